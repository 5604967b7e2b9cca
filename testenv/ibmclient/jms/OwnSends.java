import jakarta.jms.*;
import jakarta.jms.Queue;

/** A transaction receives what it has sent itself. */
public class OwnSends extends JmsScenario {
    public void transactionReceivesItsOwnSend() throws Exception {
        Session session = transactedSession(), other = session();
        String copies = defineQueue("");
        Queue queue = session.createQueue(defineQueue("STREAMQ(" + copies + ") STRMQOS(MUSTDUP)"));
        MessageConsumer own = session.createConsumer(queue), others = other.createConsumer(queue);
        send(session, queue, "undone");
        checkDelivery(own.receiveNoWait(), "undone", 1);
        session.rollback();

        send(session, queue, "taken", "left");
        expect(others);
        equal("the first browsed", text((Message) session.createBrowser(queue).getEnumeration().nextElement()), "taken");
        checkDelivery(own.receiveNoWait(), "taken", 1);
        session.commit();
        expect(others, "left");
        expect(other.createConsumer(other.createQueue(copies)), "taken", "left");
    }
}
