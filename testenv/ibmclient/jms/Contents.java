import jakarta.jms.*;
import jakarta.jms.Queue;
import java.util.*;

/** Bodies, properties and headers arrive as they were sent. */
public class Contents extends JmsScenario {
    private static final String TEXT = "Grüße, 世界 😀 <&>";
    /** Client 9.0.4.0 cannot read back a character beyond U+FFFF from the XML that it writes itself. */
    private static final String XML_TEXT = Target.CLIENT.equals("oldest") ? TEXT.replace("😀", "") : TEXT;

    public void textBody() throws Exception {
        Session session = session();
        equal("the text", text(roundTrip(session, session.createTextMessage(TEXT))), TEXT);
    }

    public void bytesBody() throws Exception {
        checkBytes("", 1000);
    }

    public void twentyMegabytes() throws Exception {
        checkBytes("MAXMSGL(33554432)", 20 << 20);
    }

    private void checkBytes(String attributes, int size) throws Exception {
        byte[] body = new byte[size];
        new Random(size).nextBytes(body);
        Session session = session();
        Queue queue = session.createQueue(defineQueue(attributes));
        BytesMessage message = session.createBytesMessage();
        message.writeBytes(body);
        send(session, queue, message);
        equal("the first byte that differs", Arrays.mismatch(receive(session.createConsumer(queue)).getBody(byte[].class), body), -1);
        equal("the depth", depth(queue), 0);
    }

    public void mapBody() throws Exception {
        Map<String, Object> entries = Map.of("text", XML_TEXT, "count", 7, "total", 12.5, "paid", true, "raw", new byte[] {0, -1});
        Session session = session();
        MapMessage message = session.createMapMessage();
        for (var entry : entries.entrySet()) {
            message.setObject(entry.getKey(), entry.getValue());
        }
        MapMessage received = (MapMessage) roundTrip(session, message);
        for (var entry : entries.entrySet()) {
            equal(entry.getKey(), received.getObject(entry.getKey()), entry.getValue());
        }
    }

    public void streamBody() throws Exception {
        List<Object> items = List.of(XML_TEXT, 7, Long.MIN_VALUE, 12.5, true, new byte[] {0, -1});
        Session session = session();
        StreamMessage message = session.createStreamMessage();
        for (Object item : items) {
            message.writeObject(item);
        }
        StreamMessage received = (StreamMessage) roundTrip(session, message);
        for (Object item : items) {
            equal("the next item", received.readObject(), item);
        }
    }

    public void objectBody() throws Exception {
        ArrayList<Object> order = new ArrayList<>(List.of(TEXT, 7));
        Session session = session();
        equal("the object", ((ObjectMessage) roundTrip(session, session.createObjectMessage(order))).getObject(), order);
    }

    public void typedProperties() throws Exception {
        Map<String, Object> properties = Map.of("aString", XML_TEXT, "anEmptyString", "", "aBoolean", true, "aByte", (byte) -7,
            "aShort", (short) 300, "anInt", 70_000, "aLong", Long.MAX_VALUE, "aFloat", 1.5f, "aDouble", -2.25e100);
        Session session = session();
        Message message = session.createMessage();
        for (var property : properties.entrySet()) {
            message.setObjectProperty(property.getKey(), property.getValue());
        }
        Message received = roundTrip(session, message);
        for (var property : properties.entrySet()) {
            equal(property.getKey(), received.getObjectProperty(property.getKey()), property.getValue());
        }
    }

    public void headers() throws Exception {
        String correlationId = "an order number that is longer than 24 bytes";
        Session session = session();
        Queue queue = queue(session), replies = queue(session);
        Message sent = session.createTextMessage("order");
        sent.setJMSCorrelationID(correlationId);
        sent.setJMSReplyTo(replies);
        sent.setJMSType("invoice");
        session.createProducer(queue).send(sent, DeliveryMode.NON_PERSISTENT, 7, 600_000);

        Message got = receive(session.createConsumer(queue));
        check(sent.getJMSMessageID().matches("ID:(?!0{48})[0-9a-f]{48}"), "JMSMessageID is " + sent.getJMSMessageID());
        equal("JMSMessageID", got.getJMSMessageID(), sent.getJMSMessageID());
        equal("JMSCorrelationID", got.getJMSCorrelationID(), correlationId);
        equal("JMSReplyTo", nameOf((Queue) got.getJMSReplyTo()), nameOf(replies));
        equal("JMSDestination", nameOf((Queue) got.getJMSDestination()), nameOf(queue));
        equal("JMSType", got.getJMSType(), "invoice");
        equal("JMSPriority", got.getJMSPriority(), 7);
        equal("JMSDeliveryMode", got.getJMSDeliveryMode(), DeliveryMode.NON_PERSISTENT);
        equal("JMSExpiration", got.getJMSExpiration(), sent.getJMSExpiration());
        equal("JMSTimestamp", got.getJMSTimestamp(), sent.getJMSTimestamp());
        equal("JMSXUserID", got.getStringProperty("JMSXUserID").trim(), Target.USER);
    }

    public void priorityOrder() throws Exception {
        Session session = session();
        Queue queue = queue(session);
        MessageProducer producer = session.createProducer(queue);
        for (int priority : new int[] {4, 0, 9}) {
            producer.send(session.createTextMessage("p" + priority), DeliveryMode.PERSISTENT, priority, 0);
        }
        expect(session.createConsumer(queue), "p9", "p4", "p0");
    }

    public void expiry() throws Exception {
        Session session = session();
        Queue queue = queue(session);
        session.createProducer(queue).send(session.createTextMessage("brief"), DeliveryMode.PERSISTENT, 4, 200);
        send(session, queue, "lasting");
        eventually("the number of records", () -> Rest.call("GET", "/api/v1/queues/" + nameOf(queue) + "/records", null).body().lines().count(), 1L);
        expect(session.createConsumer(queue), "lasting");
    }
}
