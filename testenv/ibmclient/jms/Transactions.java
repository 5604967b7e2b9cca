import jakarta.jms.*;
import jakarta.jms.Queue;
import java.util.*;

/** Units of work, acknowledgement and poison messages. */
public class Transactions extends JmsScenario {
    public void transactedSend() throws Exception {
        Session session = transactedSession();
        Queue queue = queue(session);
        MessageConsumer onlooker = session().createConsumer(queue);
        send(session, queue, "undone");
        session.rollback();
        send(session, queue, "one", "two");
        expect(onlooker);
        session.commit();
        expect(onlooker, "one", "two");
    }

    public void transactedReceive() throws Exception {
        Session session = transactedSession();
        Queue queue = queue(session);
        send(session(), queue, "one", "two");
        MessageConsumer consumer = session.createConsumer(queue);
        for (int delivery = 1; delivery <= 3; delivery++) {
            session.rollback();
            checkDelivery(receive(consumer), "one", delivery);
            checkDelivery(receive(consumer), "two", delivery);
        }
        session.commit();
        session.close();
        equal("the depth", depth(queue), 0);
    }

    public void closeRollsBack() throws Exception {
        Session session = transactedSession(), other = session();
        Queue in = queue(session), out = queue(session);
        send(other, in, "order");
        receive(session.createConsumer(in));
        send(session, out, "invoice");
        session.close();
        checkDelivery(receive(other.createConsumer(in)), "order", 2);
        equal("the depth", depth(out), 0);
    }

    public void clientAcknowledge() throws Exception {
        Session session = connect().createSession(false, Session.CLIENT_ACKNOWLEDGE), other = session();
        Queue queue = queue(session);
        send(other, queue, "one", "two", "three");
        MessageConsumer consumer = session.createConsumer(queue);
        receive(consumer).acknowledge();
        checkDelivery(receive(consumer), "two", 1);
        session.recover();
        Message again = receive(consumer);
        checkDelivery(again, "two", 2);
        again.acknowledge();
        checkDelivery(receive(consumer), "three", 1);
        session.close();
        expect(other.createConsumer(queue), "three");
    }

    public void poisonReceived() throws Exception {
        Session session = transactedSession();
        Queue backout = queue(session), queue = guardedQueue(session, backout);
        Message poison = sendPoison(queue);
        MessageConsumer consumer = session.createConsumer(queue);
        for (int delivery = 1; delivery <= 3; delivery++) {
            checkDelivery(receive(consumer), "poison", delivery);
            session.rollback();
        }
        checkDelivery(receive(consumer), "good", 1);
        session.commit();
        checkMoved(poison, queue, backout);
    }

    public void poisonToListener() throws Exception {
        Session session = transactedSession();
        Queue backout = queue(session), queue = guardedQueue(session, backout);
        Message poison = sendPoison(queue);
        Inbox inbox = new Inbox(message -> {
            if (text(message).equals("poison")) {
                session.rollback();
            } else {
                session.commit();
            }
        });
        session.createConsumer(queue).setMessageListener(inbox);
        for (int delivery = 1; delivery <= 3; delivery++) {
            checkDelivery(inbox.next(), "poison", delivery);
        }
        inbox.expect("good");
        checkMoved(poison, queue, backout);
    }

    private Queue guardedQueue(Session session, Queue backout) throws Exception {
        return session.createQueue(defineQueue("BOTHRESH(3) BOQNAME(" + nameOf(backout) + ")"));
    }

    private Message sendPoison(Queue queue) throws Exception {
        Session session = session();
        Message poison = session.createTextMessage("poison");
        poison.setIntProperty("n", 7);
        send(session, queue, poison);
        send(session, queue, "good");
        return poison;
    }

    private void checkMoved(Message poison, Queue queue, Queue backout) throws Exception {
        Message moved = receive(session().createConsumer(backout));
        equal("the text", text(moved), "poison");
        equal("JMSMessageID", moved.getJMSMessageID(), poison.getJMSMessageID());
        equal("the property", moved.getObjectProperty("n"), 7);
        equal("the messages left", depth(queue) + depth(backout), 0);
    }
}
