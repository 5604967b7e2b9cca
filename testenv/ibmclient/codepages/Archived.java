import jakarta.jms.*;

/** The two ends of a JMS text's way through an archive. */
public class Archived extends Scenario {
    private static final String ORDER = "Order 17\n[Grüße]";

    public void sendForTheArchive(String ccsid, String name) throws Exception {
        Session session = connect().createSession(false, Session.AUTO_ACKNOWLEDGE);
        var queue = (com.ibm.mq.jakarta.jms.MQDestination) session.createQueue(name);
        queue.setCCSID(Integer.parseInt(ccsid));
        Message message = session.createTextMessage(ORDER);
        message.setStringProperty("card", "4111");
        message.setIntProperty("total", 17);
        session.createProducer(queue).send(message);
    }

    public void receiveTheEdited(String name) throws Exception {
        Session session = connect().createSession(false, Session.AUTO_ACKNOWLEDGE);
        try (MessageConsumer consumer = session.createConsumer(session.createQueue(name))) {
            var got = (TextMessage) consumer.receive(PATIENCE_MILLIS);
            equal("the text", got.getText(), ORDER + " für Jürgen");
            equal("the deleted property", got.propertyExists("card"), false);
            equal("the changed property", got.getObjectProperty("total"), 18);
            equal("the added property", got.getObjectProperty("region"), "EU");
        }
    }
}
