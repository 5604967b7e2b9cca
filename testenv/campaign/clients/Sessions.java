import com.ibm.mq.MQException;
import com.ibm.mq.constants.MQConstants;
import com.ibm.mq.jakarta.jms.MQConnectionFactory;
import jakarta.jms.*;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.concurrent.*;

/**
 * Runs transactions in named JMS sessions, each on its own thread and connection.
 * The arguments are the queue, the name of the share property, and each host:port.
 *
 * <pre>
 * in:  NAME true|false GETS [CORRELID,SHARE,BODY]...     true commits, and false rolls back
 * out: NAME committed|backedOut|unknown [MSGID,CORRELID,HEXBODY of a get]... [MSGID of a put]...
 * </pre>
 */
public final class Sessions {
    private static final HexFormat HEX = HexFormat.of();
    private static final long RETRY_MILLIS = 100;
    private static String queueName, shareProperty;
    private static List<String> addresses;

    private final ExecutorService thread = Executors.newSingleThreadExecutor();
    private int failures;
    private Connection connection;
    private Session session;
    private MessageProducer producer;
    private MessageConsumer consumer;

    public static void main(String[] args) throws IOException {
        queueName = args[0];
        shareProperty = args[1];
        addresses = List.of(args).subList(2, args.length);
        Map<String, Sessions> sessions = new HashMap<>();
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = in.readLine()) != null; ) {
            String[] order = line.split(" ");
            Sessions named = sessions.computeIfAbsent(order[0], name -> new Sessions());
            named.thread.execute(() -> System.out.println(order[0] + " " + named.answer(order)));
        }
        Runtime.getRuntime().halt(0);
    }

    private String answer(String[] order) {
        try {
            return transact(order);
        } catch (InterruptedException | RuntimeException e) {
            e.printStackTrace();
            return "broken " + e;
        }
    }

    private String transact(String[] order) throws InterruptedException {
        StringBuilder told = new StringBuilder();
        boolean committing = false;
        try {
            if (connection == null) {
                connect();
            }
            get(Integer.parseInt(order[2]), told);
            for (int i = 3; i < order.length; i++) {
                put(order[i].split(","), told);
            }
            if (!Boolean.parseBoolean(order[1])) {
                session.rollback();
                return "backedOut" + told;
            }
            committing = true;
            session.commit();
            return "committed" + told;
        } catch (JMSException e) {
            System.err.println(order[0] + ": " + e.getErrorCode() + " " + e.getLinkedException());
            disconnect();
            boolean refused = e.getLinkedException() instanceof MQException cause
                && cause.getReason() == MQConstants.MQRC_BACKED_OUT;
            return (committing && !refused ? "unknown" : "backedOut") + told;
        }
    }

    private void get(int count, StringBuilder told) throws JMSException {
        for (Message m; count-- > 0 && (m = consumer.receiveNoWait()) != null; ) {
            told.append(' ').append(m.getJMSMessageID())
                .append(',').append(HEX.formatHex(m.getJMSCorrelationIDAsBytes()))
                .append(',').append(HEX.formatHex(((TextMessage) m).getText().getBytes(StandardCharsets.UTF_8)));
        }
    }

    private void put(String[] fields, StringBuilder told) throws JMSException {
        TextMessage m = session.createTextMessage(fields[2]);
        m.setJMSCorrelationID("ID:" + fields[0]);
        m.setIntProperty(shareProperty, Integer.parseInt(fields[1]));
        producer.send(m);
        told.append(' ').append(m.getJMSMessageID());
    }

    private void connect() throws JMSException {
        String address = addresses.get(failures % addresses.size());
        int colon = address.lastIndexOf(':');
        MQConnectionFactory factory = Target.configure(new MQConnectionFactory());
        factory.setHostName(address.substring(0, colon));
        factory.setPort(Integer.parseInt(address.substring(colon + 1)));
        connection = factory.createConnection();
        session = connection.createSession(true, Session.SESSION_TRANSACTED);
        producer = session.createProducer(session.createQueue(queueName));
        producer.setDeliveryMode(DeliveryMode.PERSISTENT);
        consumer = session.createConsumer(session.createQueue(queueName));
        connection.start();
    }

    /** Closes the connection, which rolls back, and turns to the next address. */
    private void disconnect() throws InterruptedException {
        try {
            if (connection != null) {
                connection.close();
            }
        } catch (JMSException e) {
            // It is broken already.
        }
        connection = null;
        failures++;
        Thread.sleep(RETRY_MILLIS);
    }
}
