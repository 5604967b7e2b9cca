import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.jms.*;
import jakarta.jms.Queue;
import java.util.*;

/** Messages that cross between JMS and the other ways in and out. */
public class Interop extends JmsScenario {
    private static final Map<String, Object> PROPERTIES = Map.of("aString", "EU", "aBoolean", true, "aByte", (byte) -7,
        "aShort", (short) 300, "anInt", 70_000, "aLong", 5_000_000_000L, "aFloat", 1.5f, "aDouble", -2.25);
    private static final List<String> PROPERTIES_OVER_REST = List.of("aString;\"EU\";string", "aBoolean;true;boolean", "aByte;-7;byte",
        "aShort;300;short", "anInt;70000;integer", "aLong;5000000000;long", "aFloat;1.5;float", "aDouble;-2.25;double");

    private static String messagePath(Queue queue) throws JMSException {
        return "/ibmmq/rest/v3/messaging/qmgr/" + Target.QMGR + "/queue/" + nameOf(queue) + "/message";
    }

    public void restToJms() throws Exception {
        Session session = session();
        Queue queue = queue(session);
        Rest put = Rest.call("POST", messagePath(queue), "Grüße".getBytes(UTF_8), "Content-Type", "text/plain;charset=utf-8",
            "ibm-mq-usr", String.join(",", PROPERTIES_OVER_REST), "ibm-mq-md-correlationId", "order-17");
        Message got = receive(session.createConsumer(queue, "anInt = 70000"));
        equal("the text", text(got), "Grüße");
        equal("JMSMessageID", got.getJMSMessageID(), put.header("ibm-mq-md-messageId"));
        equal("JMSCorrelationID", got.getJMSCorrelationID(), "order-17");
        for (var property : PROPERTIES.entrySet()) {
            equal(property.getKey(), got.getObjectProperty(property.getKey()), property.getValue());
        }
    }

    public void jmsToRest() throws Exception {
        Session session = session();
        Queue queue = queue(session);
        Message sent = session.createTextMessage("Grüße");
        sent.setJMSCorrelationID("order-17");
        for (var property : PROPERTIES.entrySet()) {
            sent.setObjectProperty(property.getKey(), property.getValue());
        }
        send(session, queue, sent);
        Rest got = Rest.call("DELETE", messagePath(queue), null);
        equal("the text", got.body(), "Grüße");
        equal("the message id", got.header("ibm-mq-md-messageId"), sent.getJMSMessageID());
        equal("the correlation id", got.header("ibm-mq-md-correlationId"), "order-17");
        equal("the properties", properties(got.response().getHeaderFields()), properties(Map.of("ibm-mq-usr", PROPERTIES_OVER_REST)));
    }

    /** Quotes are optional around a plain string. */
    private static List<String> properties(Map<String, List<String>> headers) {
        return headers.entrySet().stream()
            .filter(header -> "ibm-mq-usr".equalsIgnoreCase(header.getKey()))
            .flatMap(header -> Arrays.stream(String.join(",", header.getValue()).replace("\"", "").split(",\\s*")))
            .sorted().toList();
    }

    public void ebcdicText() throws Exception {
        String text = "Grüße [1]!";
        Session session = session();
        Queue queue = queue(session);
        MessageConsumer consumer = session.createConsumer(queue);
        for (String ccsid : List.of("037", "500")) {
            Rest.call("POST", "/api/v1/queues/" + nameOf(queue) + "/messages", text.getBytes("IBM" + ccsid),
                "Content-Type", "application/octet-stream", "MQ-Format", "MQSTR", "MQ-CCSID", "" + Integer.parseInt(ccsid));
            expect(consumer, text);
        }
    }

    /** With MUSTDUP and room for one copy, the second put fails alone and the first commits. */
    public void definingExample(String source, String stream) throws Exception {
        Session session = transactedSession();
        Queue queue = session.createQueue(source);
        MessageProducer producer = session.createProducer(queue);
        Message first = session.createTextMessage("message 1");
        first.setStringProperty("region", "EU");
        producer.send(first);
        refused(() -> producer.send(session.createTextMessage("message 2")), 2053);
        session.commit();
        note("JMSMessageID", first.getJMSMessageID());

        equal("the depth of the stream queue", depth(stream), 1);
        Message copy = (Message) session.createBrowser(session.createQueue(stream)).getEnumeration().nextElement();
        equal("the copy's JMSMessageID", copy.getJMSMessageID(), first.getJMSMessageID());
        expect(session().createConsumer(queue), "message 1");
    }
}
