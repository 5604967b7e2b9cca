import jakarta.jms.*;
import jakarta.jms.Queue;
import java.util.*;
import java.util.concurrent.*;

/** Asynchronous consumers. */
public class Listeners extends JmsScenario {
    public void listener() throws Exception {
        Session sender = session(), session = session();
        Queue queue = queue(sender);
        send(sender, queue, "before");
        Inbox inbox = listen(session.createConsumer(queue));
        inbox.expect("before");
        String large = "x".repeat(200_000);
        send(sender, queue, "after", large);
        inbox.expect("after", large);
        session.close();
        equal("the depth", depth(queue), 0);
    }

    private static Inbox listen(MessageConsumer consumer) throws JMSException {
        Inbox inbox = new Inbox();
        consumer.setMessageListener(inbox);
        return inbox;
    }

    public void selectiveListener() throws Exception {
        Session sender = session();
        Queue queue = queue(sender);
        Inbox inbox = listen(session().createConsumer(queue, "n = 2"));
        sendWith(sender, queue, "one", Map.of("n", 1));
        sendWith(sender, queue, "two", Map.of("n", 2));
        inbox.expect("two");
        expect(sender.createConsumer(queue), "one");
    }

    public void transactedListener() throws Exception {
        Session other = session(), session = transactedSession();
        Queue in = queue(other), out = queue(other);
        send(other, in, "one", "two");
        MessageProducer forward = session.createProducer(out);
        Inbox inbox = new Inbox(message -> {
            forward.send(session.createTextMessage(text(message)));
            if (message.getJMSRedelivered()) {
                session.commit();
            } else {
                session.rollback();
            }
        });
        session.createConsumer(in).setMessageListener(inbox);
        for (String text : List.of("one", "two")) {
            checkDelivery(inbox.next(), text, 1);
            checkDelivery(inbox.next(), text, 2);
        }
        session.close();
        expect(other.createConsumer(out), "one", "two");
        equal("the depth", depth(in), 0);
    }

    public void twoListenersOnASession() throws Exception {
        Connection connection = closeLater(factory().createConnection());
        Session session = connection.createSession(), sender = session();
        Queue left = queue(session), right = queue(session);
        Inbox lefts = listen(session.createConsumer(left)), rights = listen(session.createConsumer(right));
        connection.start();
        for (String text : numbered(10)) {
            send(sender, left, "left " + text);
            send(sender, right, "right " + text);
        }
        for (String text : numbered(10)) {
            lefts.expect("left " + text);
            rights.expect("right " + text);
        }
        connection.close();
        equal("the messages left", depth(left) + depth(right), 0);
    }

    public void stopAndStart() throws Exception {
        Connection connection = closeLater(factory().createConnection());
        Session sender = session();
        Queue queue = queue(sender);
        Inbox inbox = listen(connection.createSession().createConsumer(queue));
        for (String text : numbered(3)) {
            send(sender, queue, text);
            inbox.expectSilence();
            connection.start();
            inbox.expect(text);
            connection.stop();
        }
        connection.close();
        equal("the depth", depth(queue), 0);
    }

    /** Whatever is on its way to a listener at the close must reach the next consumer, once. */
    public void closeWhileBusy() throws Exception {
        String[] texts = numbered(200);
        Queue queue = filledQueue(texts);
        List<String> seen = new CopyOnWriteArrayList<>();
        for (int round = 0; round < 4; round++) {
            Connection connection = connect();
            Session session = connection.createSession();
            MessageConsumer consumer = session.createConsumer(queue);
            Inbox inbox = new Inbox(message -> {
                seen.add(text(message));
                Thread.sleep(5); // the work that the close interrupts
            });
            consumer.setMessageListener(inbox);
            if (seen.size() < texts.length) {
                inbox.next();
            }
            List.<AutoCloseable>of(connection, session, consumer).get(round % 3).close();
            connection.close();
        }
        MessageConsumer rest = session().createConsumer(queue);
        for (Message message; (message = rest.receiveNoWait()) != null; ) {
            seen.add(text(message));
        }
        equal("the messages", seen, List.of(texts));
    }

    /** A message that is on its way when the connection stops must not be committed unseen. */
    public void stopThenCommitUnderLoad() throws Exception {
        String[] texts = numbered(400);
        Queue queue = filledQueue(texts);
        List<String> seen = new CopyOnWriteArrayList<>();
        for (int round = 0; round < 30 && seen.size() < texts.length; round++) {
            Connection connection = connect();
            Session session = connection.createSession(Session.SESSION_TRANSACTED);
            Inbox inbox = new Inbox(message -> seen.add(text(message)));
            session.createConsumer(queue).setMessageListener(inbox);
            inbox.next();
            connection.stop();
            session.commit();
            connection.close();
        }
        MessageConsumer rest = session().createConsumer(queue);
        for (Message message; (message = rest.receiveNoWait()) != null; ) {
            seen.add(text(message));
        }
        equal("the messages", seen, List.of(texts));
    }

    public void fiveHundredInOrder() throws Exception {
        String[] texts = numbered(500);
        Queue queue = filledQueue(texts);
        Session session = session();
        Inbox inbox = listen(session.createConsumer(queue));
        inbox.expect(texts);
        session.close();
        inbox.expectSilence();
        equal("the depth", depth(queue), 0);
    }

    private Queue filledQueue(String... texts) throws Exception {
        Session session = transactedSession();
        Queue queue = queue(session);
        send(session, queue, texts);
        session.commit();
        return queue;
    }

    public void requestAndReply() throws Exception {
        Session service = session(), caller = session();
        Queue requests = queue(service);
        Inbox served = new Inbox(request -> {
            Message reply = service.createTextMessage("re: " + text(request));
            reply.setJMSCorrelationID(request.getJMSMessageID());
            send(service, request.getJMSReplyTo(), reply);
        });
        service.createConsumer(requests).setMessageListener(served);

        TemporaryQueue replies = caller.createTemporaryQueue();
        Message request = caller.createTextMessage("price?");
        request.setJMSReplyTo(replies);
        send(caller, requests, request);
        served.next();
        try (MessageConsumer consumer = caller.createConsumer(replies)) {
            Message reply = receive(consumer);
            equal("the reply", text(reply), "re: price?");
            equal("JMSCorrelationID", reply.getJMSCorrelationID(), request.getJMSMessageID());
        }
        Queue byName = caller.createQueue(nameOf(replies));
        replies.delete();
        refused(() -> send(caller, byName, "too late"), 2085);
    }

    public void temporaryQueueEndsWithItsConnection() throws Exception {
        Connection owner = connect();
        Session session = session();
        Queue byName = session.createQueue(nameOf(owner.createSession().createTemporaryQueue()));
        equal("the depth", depth(byName), 0);
        owner.close();
        refused(() -> session.createProducer(byName).send(session.createMessage(), DeliveryMode.NON_PERSISTENT, 4, 0), 2085);
    }
}
