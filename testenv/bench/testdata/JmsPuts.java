import jakarta.jms.*;
import java.io.*;
import java.util.*;
import java.util.concurrent.*;

/**
 * Sends persistent messages through either provider, one in flight for each thread. It answers a line
 * "QUEUE THREADS BYTES NANOSECONDS" with the number of sends acknowledged and their rate.
 */
public class JmsPuts {
    public static void main(String[] args) {
        try (var commands = new Scanner(System.in); var answers = new PrintStream("/dev/fd/3")) {
            ConnectionFactory factory = args[0].equals("ibm") ? ibm(args[1], args[2]) : artemis(args[1]);
            while (commands.hasNext()) {
                answers.println(run(factory, commands.next(), commands.nextInt(), commands.nextInt(), commands.nextLong()));
            }
        } catch (Exception e) {
            e.printStackTrace();
            System.exit(1);
        }
    }

    // Only one provider is on the class path, so both are reached by reflection.
    static ConnectionFactory ibm(String connName, String channel) throws Exception {
        final int clientTransport = 1;
        Class<?> type = Class.forName("com.ibm.mq.jakarta.jms.MQConnectionFactory");
        Object factory = type.getConstructor().newInstance();
        type.getMethod("setTransportType", int.class).invoke(factory, clientTransport);
        type.getMethod("setConnectionNameList", String.class).invoke(factory, connName);
        type.getMethod("setChannel", String.class).invoke(factory, channel);
        return (ConnectionFactory) factory;
    }

    static ConnectionFactory artemis(String addr) throws Exception {
        return (ConnectionFactory) Class.forName("org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory")
                .getConstructor(String.class)
                .newInstance("tcp://" + addr + "?blockOnDurableSend=true&producerWindowSize=-1&cacheDestinations=true");
    }

    static String run(ConnectionFactory factory, String queue, int threads, int bytes, long nanos) throws Exception {
        var senders = new ArrayList<Sender>();
        for (int i = 0; i < threads; i++) {
            senders.add(new Sender(factory.createConnection(), queue, bytes));
        }
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        long warmUp = sendFor(pool, senders, nanos / 4);
        long began = System.nanoTime();
        long sent = sendFor(pool, senders, nanos);
        double rate = sent * 1e9 / (System.nanoTime() - began);
        pool.shutdown();
        for (Sender sender : senders) {
            sender.connection.close();
        }
        return (warmUp + sent) + " " + rate;
    }

    static long sendFor(ExecutorService pool, List<Sender> senders, long nanos) throws Exception {
        long deadline = System.nanoTime() + nanos;
        long sent = 0;
        for (Future<Long> count : senders.stream().map(s -> pool.submit(() -> s.sendUntil(deadline))).toList()) {
            sent += count.get();
        }
        return sent;
    }

    static class Sender {
        final Connection connection;
        final Session session;
        final MessageProducer producer;
        final byte[] body;
        final SplittableRandom random = new SplittableRandom();

        Sender(Connection connection, String queue, int bytes) throws JMSException {
            this.connection = connection;
            session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
            producer = session.createProducer(session.createQueue(queue));
            producer.setDeliveryMode(DeliveryMode.PERSISTENT);
            producer.setDisableMessageID(true);
            producer.setDisableMessageTimestamp(true);
            body = new byte[bytes];
        }

        long sendUntil(long deadline) throws JMSException {
            long sent = 0;
            do {
                random.nextBytes(body);
                BytesMessage message = session.createBytesMessage();
                message.writeBytes(body);
                producer.send(message);
                sent++;
            } while (System.nanoTime() - deadline < 0);
            return sent;
        }
    }
}
