import static com.ibm.mq.constants.CMQC.*;

import com.ibm.mq.jakarta.jms.MQConnectionFactory;
import jakarta.jms.*;

/** One attempt each, under the rules that the test has just set. The queue is ORDERS. */
public class Restricted extends Scenario {
    public void putsAndGets(String channel, String user) throws Exception {
        Session session = session(channel, user);
        Queue queue = session.createQueue("ORDERS");
        Message sent = session.createTextMessage("order");
        session.createProducer(queue).send(sent);
        String selector = "JMSMessageID = '" + sent.getJMSMessageID() + "'";
        check(session.createConsumer(queue, selector).receiveNoWait() != null, "the message did not arrive");
    }

    public void cannotConnect(String channel, String user) throws Exception {
        refused(() -> session(channel, user), MQRC_NOT_AUTHORIZED, MQRC_Q_MGR_NOT_AVAILABLE);
    }

    public void cannotPut(String channel, String user) throws Exception {
        Session session = session(channel, user);
        refused(() -> session.createProducer(session.createQueue("ORDERS")).send(session.createTextMessage("order")), MQRC_NOT_AUTHORIZED);
    }

    public void cannotPutLongProperties(String channel, String user) throws Exception {
        Session session = session(channel, user);
        Message message = session.createTextMessage("order");
        message.setStringProperty("note", "x".repeat(2000));
        refused(() -> session.createProducer(session.createQueue("ORDERS")).send(message), MQRC_PROPERTIES_TOO_BIG);
    }

    public void isCutOffWhileItWaits(String channel, String user) throws Exception {
        Session session = session(channel, user);
        MessageConsumer consumer = session.createConsumer(session.createQueue("ORDERS"));
        pause("connected");
        refused(() -> consumer.receive(PATIENCE_MILLIS), MQRC_CONNECTION_BROKEN);
    }

    private Session session(String channel, String user) throws JMSException {
        MQConnectionFactory factory = factory();
        factory.setChannel(channel);
        Connection connection = closeLater(factory.createConnection(user, "secret"));
        connection.start();
        return connection.createSession();
    }
}
