import java.io.*;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.util.*;
import org.apache.activemq.artemis.api.core.*;
import org.apache.activemq.artemis.core.config.DivertConfiguration;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.io.aio.AIOSequentialFileFactory;
import org.apache.activemq.artemis.core.server.*;

/** An Artemis broker that diverts a copy of ORDERS to COPIES, and syncs before it acknowledges. */
public class Artemis {
    static ActiveMQServer server;

    public static void main(String[] args) {
        try (var commands = new Scanner(System.in); var answers = new PrintStream("/dev/fd/3")) {
            while (commands.hasNext()) {
                answers.println(switch (commands.next()) {
                    case "settings" -> settings();
                    case "start" -> start(args[0], commands.next().split(":"));
                    case "depths" -> server.locateQueue("ORDERS").getDurableMessageCount() + " "
                            + server.locateQueue("COPIES").getDurableMessageCount();
                    case "clear" -> server.locateQueue("ORDERS").deleteAllReferences() + " "
                            + server.locateQueue("COPIES").deleteAllReferences();
                    default -> throw new IllegalArgumentException("unknown command");
                });
            }
        } catch (Exception e) {
            e.printStackTrace();
            System.exit(1);
        }
    }

    /** Lists the journal settings worth trying, as TYPE:BUFFER_TIMEOUT. `artemis create` takes the time of a sync. */
    static String settings() throws IOException {
        long sync = syncNanos();
        var settings = new StringJoiner(",");
        for (String type : hasLibaio() ? List.of("NIO", "MAPPED", "ASYNCIO") : List.of("NIO", "MAPPED")) {
            settings.add(type + ":" + sync).add(type + ":" + sync / 8);
        }
        return settings.toString();
    }

    /** The working folder is the library path. The binding loads only where libaio is installed. */
    static boolean hasLibaio() throws IOException {
        String binding = "libartemis-native-64.so";
        try (InputStream in = ClassLoader.getSystemResourceAsStream("lib/linux-x86_64/" + binding)) {
            return in != null && Files.copy(in, Path.of(binding)) > 0 && AIOSequentialFileFactory.isSupported();
        }
    }

    static long syncNanos() throws IOException {
        long[] times = new long[101];
        try (var file = FileChannel.open(Path.of("probe"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            for (int i = 0; i < times.length; i++) {
                long began = System.nanoTime();
                file.write(ByteBuffer.allocate(4096), 0);
                file.force(false);
                times[i] = System.nanoTime() - began;
            }
        }
        Arrays.sort(times);
        return times[times.length / 2];
    }

    static String start(String addr, String[] journal) throws Exception {
        if (server != null) {
            server.stop();
        }
        var config = new ConfigurationImpl();
        config.setBrokerInstance(Files.createTempDirectory(Path.of("").toAbsolutePath(), "broker").toFile());
        config.setSecurityEnabled(false).setJMXManagementEnabled(false).setGlobalMaxSize(-1).setMaxDiskUsage(-1);
        config.setPersistenceEnabled(true).setJournalDatasync(true).setJournalSyncNonTransactional(true).setJournalSyncTransactional(true);
        config.setJournalType(JournalType.valueOf(journal[0])).setJournalMinFiles(10);
        config.setJournalBufferTimeout_NIO(Integer.parseInt(journal[1])).setJournalBufferTimeout_AIO(Integer.parseInt(journal[1]));
        config.addAcceptorConfiguration("core", "tcp://" + addr + "?protocols=CORE");
        for (String queue : List.of("ORDERS", "COPIES")) {
            config.addQueueConfiguration(QueueConfiguration.of(queue).setRoutingType(RoutingType.ANYCAST).setDurable(true));
        }
        config.addDivertConfiguration(new DivertConfiguration()
                .setName("copy").setRoutingName("copy").setAddress("ORDERS").setForwardingAddress("COPIES").setExclusive(false));
        server = ActiveMQServers.newActiveMQServer(config);
        server.start();
        return "started";
    }
}
