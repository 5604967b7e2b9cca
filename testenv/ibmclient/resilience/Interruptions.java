import static com.ibm.mq.constants.CMQC.*;

import com.ibm.mq.jakarta.jms.MQConnectionFactory;
import com.ibm.msg.client.jakarta.wmq.WMQConstants;
import jakarta.jms.*;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;

/** Clients that outlast silence, a restart and a stopped channel. */
public class Interruptions extends Scenario {
    /** Pauses first with no call in progress, then in a waiting receive. */
    public void outlastHeartbeats(String queueName) throws Exception {
        List<JMSException> problems = new CopyOnWriteArrayList<>();
        Connection connection = closeLater(eagerFactory().createConnection());
        connection.setExceptionListener(problems::add);
        connection.start();
        Session session = connection.createSession(true, Session.SESSION_TRANSACTED);
        Queue queue = session.createQueue(queueName);
        MessageProducer producer = session.createProducer(queue);
        MessageConsumer consumer = session.createConsumer(queue);

        producer.send(session.createTextMessage("held"));
        pause("idle");
        session.commit();
        equal("the message held while idle", consumer.receive(PATIENCE_MILLIS).getBody(String.class), "held");
        session.commit();

        FutureTask<Message> waiting = new FutureTask<>(consumer::receive);
        new Thread(waiting).start();
        pause("waiting");
        equal("the awaited message", waiting.get().getBody(String.class), "late");
        session.commit();
        equal("what the exception listener heard", problems, List.of());
    }

    /** Asks for a heartbeat every second. The oldest client reads no JSON channel table, and takes the channel's interval. */
    private static MQConnectionFactory eagerFactory() throws Exception {
        MQConnectionFactory factory = factory();
        if (Target.CLIENT.equals("newest")) {
            Path table = Files.writeString(Path.of("ccdt.json"), """
                {"channel": [{"name": "%s", "type": "clientConnection",
                  "clientConnection": {"connection": [{"host": "%s", "port": %d}], "queueManager": "%s"},
                  "transmissionSecurity": {"cipherSpecification": "%s"},
                  "connectionManagement": {"heartbeatInterval": 1}}]}
                """.formatted(Target.CHANNEL, Target.HOST, Target.PORT, Target.QMGR, Target.TLS ? Target.CIPHER : ""));
            factory.setChannel("");
            factory.setCCDTURL(table.toUri().toURL());
        }
        return factory;
    }

    /** Pauses for the server to be killed and started again, then goes on with the same objects. */
    public void outlastRestart(String queueName) throws Exception {
        MQConnectionFactory factory = factory();
        factory.setConnectionNameList(Target.HOST + "(" + Target.PORT + ")");
        factory.setClientReconnectOptions(WMQConstants.WMQ_CLIENT_RECONNECT);
        Connection connection = closeLater(factory.createConnection());
        Session listening = connection.createSession(), sending = connection.createSession();
        Session transacted = connection.createSession(Session.SESSION_TRANSACTED);
        Queue queue = sending.createQueue(queueName);
        List<String> heard = new CopyOnWriteArrayList<>();
        listening.createConsumer(queue).setMessageListener(m -> heard.add(textOf(m)));
        connection.start();
        MessageProducer producer = sending.createProducer(queue), inUnit = transacted.createProducer(queue);

        producer.send(sending.createTextMessage("before"));
        eventually("what the listener heard", () -> heard, List.of("before"));
        awaitSettled(queueName);
        inUnit.send(transacted.createTextMessage("interrupted"));
        pause("connected");

        producer.send(sending.createTextMessage("after"));
        refused(transacted::commit, MQRC_BACKED_OUT);
        inUnit.send(transacted.createTextMessage("repeated"));
        transacted.commit();
        eventually("what the listener heard", () -> heard, List.of("before", "after", "repeated"));
        awaitSettled(queueName);
    }

    /** Stops the channel under a unit of work, and starts it again. */
    public void stopAndStartChannel(String queue) throws Exception {
        String channel = "(" + Target.CHANNEL + ")";
        Session session = factory().createConnection().createSession(Session.SESSION_TRANSACTED);
        session.createProducer(session.createQueue(queue)).send(session.createTextMessage("cut off"));
        equal("the status", display("CHSTATUS" + channel, "STATUS"), "RUNNING");
        equal("the channel's user", display("CHSTATUS" + channel, "MCAUSER"), Target.USER);
        check(display("CHSTATUS" + channel, "CONNAME").startsWith("127.0.0.1"), "CONNAME is not the client's address");

        mqsc("STOP CHANNEL" + channel + " MODE(FORCE)");
        eventually("the status", () -> display("CHSTATUS" + channel, "STATUS"), "STOPPED");
        refused(session::commit, MQRC_CONNECTION_BROKEN);
        refused(this::connect, MQRC_CHANNEL_NOT_AVAILABLE);
        awaitSettled(queue);

        mqsc("START CHANNEL" + channel);
        Session again = connect().createSession();
        again.createProducer(again.createQueue(queue)).send(again.createTextMessage("resumed"));
        equal("the first message", textOf(again.createConsumer(again.createQueue(queue)).receiveNoWait()), "resumed");
        equal("the status", display("CHSTATUS" + channel, "STATUS"), "RUNNING");
    }

    private static void awaitSettled(String queue) throws Exception {
        eventually("the depth", () -> depth(queue), 0);
        eventually("UNCOM", () -> display("QSTATUS(" + queue + ")", "UNCOM"), "NO");
    }

    private static String textOf(Message m) {
        try {
            return m.getBody(String.class);
        } catch (JMSException e) {
            throw new AssertionError(e);
        }
    }
}
