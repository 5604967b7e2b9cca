import jakarta.jms.*;
import jakarta.jms.Queue;
import java.util.*;
import java.util.concurrent.*;

/** Synchronous consumers, selectors and browsers. */
public class Receiving extends JmsScenario {
    public void connectAndClose() throws Exception {
        String queue = defineQueue(""), status = "QSTATUS(" + queue + ")";
        Connection connection = connect();
        Session session = connection.createSession();
        session.createProducer(session.createQueue(queue));
        equal("the handles open for output", display(status, "OPPROCS"), "1");
        connection.close();
        equal("the handles left", display(status, "OPPROCS"), "0");
    }

    public void sendOnly() throws Exception {
        Session session = session();
        Queue queue = queue(session);
        send(session, queue, "one", "two");
        equal("the depth", depth(queue), 2);
    }

    public void receiveNoWait() throws Exception {
        Session session = session();
        Queue queue = queue(session);
        send(session, queue, "one");
        checkDelivery(session.createConsumer(queue).receiveNoWait(), "one", 1);
        equal("the depth", depth(queue), 0);
    }

    public void emptyQueue() throws Exception {
        Session session = session();
        Queue queue = queue(session);
        MessageConsumer consumer = session.createConsumer(queue);
        equal("receiveNoWait", consumer.receiveNoWait(), null);
        long start = System.nanoTime();
        equal("receive", consumer.receive(QUIET_MILLIS), null);
        check(System.nanoTime() - start > QUIET_MILLIS * 900_000, "receive did not wait");
        send(session, queue, "later");
        expect(consumer, "later");
    }

    public void receiveWaits() throws Exception {
        Session session = session();
        Queue queue = queue(session);
        Future<Message> waiting = blockedReceive(session().createConsumer(queue));
        send(session, queue, "at last");
        equal("the text", text(waiting.get()), "at last");
    }

    public void closeEndsAWait() throws Exception {
        Connection connection = connect();
        Session session = connection.createSession();
        Queue queue = queue(session);
        Future<Message> waiting = blockedReceive(session.createConsumer(queue));
        connection.close();
        equal("the interrupted receive", waiting.get(), null);
        Session next = session();
        send(next, queue, "kept");
        expect(next.createConsumer(queue), "kept");
    }

    private static Future<Message> blockedReceive(MessageConsumer consumer) throws Exception {
        FutureTask<Message> task = new FutureTask<>(consumer::receive);
        new Thread(task).start();
        try {
            throw new AssertionError("an empty queue gave " + task.get(QUIET_MILLIS, TimeUnit.MILLISECONDS));
        } catch (TimeoutException stillWaiting) {
            return task;
        }
    }

    public void selectByProperty() throws Exception {
        Session session = session();
        Queue queue = queue(session);
        sendWith(session, queue, "small", Map.of("region", "EU", "total", 5));
        sendWith(session, queue, "abroad", Map.of("region", "US", "total", 500));
        send(session, queue, "bare");
        sendWith(session, queue, "large", Map.of("region", "EU", "total", 500));
        expect(session.createConsumer(queue, "region = 'EU' AND total > 100"), "large");
        expect(session.createConsumer(queue, "region IS NULL"), "bare");
        expect(session.createConsumer(queue), "small", "abroad");
    }

    public void selectByCorrelationId() throws Exception {
        List<String> ids = List.of("other", "ID:" + "0a".repeat(24), "short", "x".repeat(24) + "1", "x".repeat(24) + "2");
        Session session = session();
        Queue queue = queue(session);
        for (String id : ids) {
            Message message = session.createTextMessage(id);
            message.setJMSCorrelationID(id);
            send(session, queue, message);
        }
        for (int i = ids.size() - 1; i > 0; i--) {
            expect(session.createConsumer(queue, "JMSCorrelationID = '" + ids.get(i) + "'"), ids.get(i));
        }
        expect(session.createConsumer(queue), "other");
    }

    public void selectByMessageId() throws Exception {
        Session session = session();
        Queue queue = queue(session);
        Message wanted = session.createTextMessage("wanted");
        send(session, queue, "before");
        send(session, queue, wanted);
        send(session, queue, "after");
        expect(session.createConsumer(queue, "JMSMessageID = '" + wanted.getJMSMessageID() + "'"), "wanted");
        expect(session.createConsumer(queue), "before", "after");
    }

    public void browser() throws Exception {
        Session session = session();
        Queue queue = queue(session);
        equal("an empty queue", browse(session.createBrowser(queue)), List.of());
        String large = "x".repeat(100_000);
        sendWith(session, queue, "one", Map.of("n", 1));
        sendWith(session, queue, large, Map.of("n", 2));
        sendWith(session, queue, "three", Map.of("n", 3));
        equal("all", browse(session.createBrowser(queue)), List.of("one", large, "three"));
        equal("the selected", browse(session.createBrowser(queue, "n <> 2")), List.of("one", "three"));
        expect(session.createConsumer(queue), "one", large, "three");
    }

    private static List<String> browse(QueueBrowser browser) throws JMSException {
        try (browser) {
            List<String> texts = new ArrayList<>();
            for (Enumeration<?> messages = browser.getEnumeration(); messages.hasMoreElements(); ) {
                texts.add(text((Message) messages.nextElement()));
            }
            return texts;
        }
    }

    /** A socket carries ten conversations, so these need three. */
    public void manySessions() throws Exception {
        Connection connection = connect();
        String queue = defineQueue("");
        List<Session> sessions = new ArrayList<>();
        for (String text : numbered(25)) {
            Session session = connection.createSession(Session.SESSION_TRANSACTED);
            send(session, session.createQueue(queue), text);
            sessions.add(session);
        }
        List<String> committed = new ArrayList<>();
        for (int i = 0; i < sessions.size(); i++) {
            if (i % 2 == 0) {
                sessions.get(i).commit();
                committed.add(Integer.toString(i));
            }
            sessions.get(i).close();
        }
        Session session = connection.createSession();
        expect(session.createConsumer(session.createQueue(queue)), committed.toArray(String[]::new));
    }

    public void jmsContext() throws Exception {
        JMSContext context = closeLater(factory().createContext(JMSContext.SESSION_TRANSACTED));
        Queue queue = context.createQueue(defineQueue(""));
        context.createProducer().send(queue, "undone");
        context.rollback();
        context.createProducer().setProperty("n", 1).send(queue, "kept");
        context.commit();
        equal("the body", context.createConsumer(queue, "n = 1").receiveBody(String.class, PATIENCE_MILLIS), "kept");
        context.commit();
        equal("the depth", depth(queue), 0);
    }
}
