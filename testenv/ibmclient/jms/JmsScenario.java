import jakarta.jms.*;
import jakarta.jms.Queue;
import java.util.*;
import java.util.concurrent.*;
import java.util.stream.IntStream;

/** What the JMS scenarios share. */
abstract class JmsScenario extends Scenario {
    /** How long to watch for a message that must not come. */
    static final long QUIET_MILLIS = 200;

    Session session() throws JMSException {
        return connect().createSession(false, Session.AUTO_ACKNOWLEDGE);
    }

    Session transactedSession() throws JMSException {
        return connect().createSession(true, Session.SESSION_TRANSACTED);
    }

    Queue queue(Session session) throws Exception {
        return session.createQueue(defineQueue(""));
    }

    /** Returns a topic string that nothing else uses. */
    String topicRoot() {
        return "dev/" + uniqueName();
    }

    static String nameOf(Queue queue) throws JMSException {
        return queue.getQueueName().replaceAll("^queue://[^/]*/|\\?.*", "").trim();
    }

    static int depth(Queue queue) throws Exception {
        return depth(nameOf(queue));
    }

    static void send(Session session, Destination to, Message message) throws JMSException {
        try (MessageProducer producer = session.createProducer(to)) {
            producer.send(message);
        }
    }

    static void send(Session session, Destination to, String... texts) throws JMSException {
        try (MessageProducer producer = session.createProducer(to)) {
            for (String text : texts) {
                producer.send(session.createTextMessage(text));
            }
        }
    }

    static void sendWith(Session session, Destination to, String text, Map<String, Object> properties) throws JMSException {
        Message message = session.createTextMessage(text);
        for (var property : properties.entrySet()) {
            message.setObjectProperty(property.getKey(), property.getValue());
        }
        send(session, to, message);
    }

    static String[] numbered(int count) {
        return IntStream.range(0, count).mapToObj(Integer::toString).toArray(String[]::new);
    }

    static String text(Message message) throws JMSException {
        check(message instanceof TextMessage, "not a text message: " + message);
        return ((TextMessage) message).getText();
    }

    static Message receive(MessageConsumer consumer) throws JMSException {
        Message message = consumer.receive(PATIENCE_MILLIS);
        check(message != null, "no message came");
        return message;
    }

    /** Sends a message through a new queue. */
    Message roundTrip(Session session, Message message) throws Exception {
        Queue queue = queue(session);
        send(session, queue, message);
        Message received = receive(session.createConsumer(queue));
        equal("JMSMessageID", received.getJMSMessageID(), message.getJMSMessageID());
        return received;
    }

    /** Demands these texts in this order, and then nothing. */
    static void expect(MessageConsumer consumer, String... texts) throws JMSException {
        for (String text : texts) {
            equal("the next message", text(receive(consumer)), text);
        }
        equal("a further message", consumer.receiveNoWait(), null);
    }

    static void checkDelivery(Message message, String text, int count) throws JMSException {
        equal("the text", text(message), text);
        equal("JMSXDeliveryCount of " + text, message.getIntProperty("JMSXDeliveryCount"), count);
        equal("JMSRedelivered of " + text, message.getJMSRedelivered(), count > 1);
    }

    interface Handler {
        void handle(Message message) throws Exception;
    }

    /** A listener that passes each message, once it is handled, to the scenario's thread. */
    static final class Inbox implements MessageListener {
        private final BlockingQueue<Object> outcomes = new LinkedBlockingQueue<>();
        private final Handler handler;

        Inbox() {
            this(message -> {});
        }

        Inbox(Handler handler) {
            this.handler = handler;
        }

        @Override
        public void onMessage(Message message) {
            try {
                handler.handle(message);
                outcomes.add(message);
            } catch (Exception | AssertionError e) {
                outcomes.add(e);
            }
        }

        Message next() throws InterruptedException {
            Object outcome = outcomes.poll(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
            if (outcome instanceof Throwable failure) {
                throw new AssertionError("the listener failed: " + failure, failure);
            }
            check(outcome != null, "the listener was not called");
            return (Message) outcome;
        }

        void expect(String... texts) throws Exception {
            for (String text : texts) {
                checkDelivery(next(), text, 1);
            }
        }

        void expectSilence() throws InterruptedException {
            equal("a further call of the listener", outcomes.poll(QUIET_MILLIS, TimeUnit.MILLISECONDS), null);
        }
    }
}
