import jakarta.jms.*;

/** The two halves of a scenario in which the Go test kills the server. */
public class Redelivery extends JmsScenario {
    /** Leaves two messages unacknowledged, each in its own way, and only browses the rest. */
    public void receiveAndStall(String name) throws Exception {
        // Nothing is closed afterwards, as the server will have gone.
        Connection connection = factory().createConnection();
        connection.start();
        Session transacted = connection.createSession(true, Session.SESSION_TRANSACTED);
        Queue queue = transacted.createQueue(name);
        send(transacted, queue, "one", "two", "three", "four");
        transacted.commit();
        checkDelivery(receive(transacted.createConsumer(queue)), "one", 1);
        check(transacted.createBrowser(queue).getEnumeration().hasMoreElements(), "there is nothing to browse");
        checkDelivery(receive(connection.createSession(false, Session.CLIENT_ACKNOWLEDGE).createConsumer(queue)), "two", 1);
        pause("received");
    }

    public void receiveAfterTheKill(String name) throws Exception {
        Session session = session();
        MessageConsumer consumer = session.createConsumer(session.createQueue(name));
        checkDelivery(receive(consumer), "one", 2);
        checkDelivery(receive(consumer), "two", 2);
        checkDelivery(receive(consumer), "three", 1);
        checkDelivery(receive(consumer), "four", 1);
    }
}
