import jakarta.jms.*;
import jakarta.jms.Queue;
import java.util.*;

/** Publish and subscribe. */
public class Topics extends JmsScenario {
    public void topicFanOut() throws Exception {
        Session session = session();
        Topic topic = session.createTopic(topicRoot());
        send(session, topic, "unheard");
        MessageConsumer first = session.createConsumer(topic);
        Inbox second = new Inbox();
        session().createConsumer(topic).setMessageListener(second);
        send(session, topic, "one", "two");
        expect(first, "one", "two");
        second.expect("one", "two");
    }

    public void topicWildcards() throws Exception {
        Session session = session();
        String root = topicRoot();
        MessageConsumer all = session.createConsumer(session.createTopic(root + "/#"));
        MessageConsumer prices = session.createConsumer(session.createTopic(root + "/+/price"));
        String[] leaves = {"/eu/price", "/eu/stock", "/eu/fr/price", "/us/price"};
        for (String leaf : leaves) {
            send(session, session.createTopic(root + leaf), leaf);
        }
        expect(all, leaves);
        equal("JMSDestination", ((Topic) receive(prices).getJMSDestination()).getTopicName(), session.createTopic(root + "/eu/price").getTopicName());
        expect(prices, "/us/price");
    }

    public void topicSelector() throws Exception {
        Session session = session();
        Topic topic = session.createTopic(topicRoot());
        MessageConsumer consumer = session.createConsumer(topic, "total > 100");
        sendWith(session, topic, "small", Map.of("total", 5));
        sendWith(session, topic, "large", Map.of("total", 500));
        expect(consumer, "large");
    }

    public void transactedPublish() throws Exception {
        Session session = transactedSession();
        Topic topic = session.createTopic(topicRoot());
        MessageConsumer consumer = session().createConsumer(topic);
        send(session, topic, "undone");
        session.rollback();
        send(session, topic, "kept");
        expect(consumer);
        session.commit();
        expect(consumer, "kept");
    }

    public void noLocal() throws Exception {
        Session session = session();
        Topic topic = session.createTopic(topicRoot());
        MessageConsumer consumer = session.createConsumer(topic, null, true);
        send(session, topic, "own");
        send(session(), topic, "another's");
        expect(consumer, "another's");
    }

    public void temporaryTopic() throws Exception {
        Session session = session();
        TemporaryTopic topic = session.createTemporaryTopic(), other = session.createTemporaryTopic();
        try (MessageConsumer consumer = session.createConsumer(topic)) {
            send(session, other, "elsewhere");
            send(session(), topic, "here");
            expect(consumer, "here");
        }
        topic.delete();
    }

    public void durableSubscriber() throws Exception {
        Session publisher = session();
        Topic topic = publisher.createTopic(topicRoot());
        String clientId = uniqueName();
        // DISPLAY SUB fails when nothing matches.
        mqsc("DEFINE SUB(" + uniqueName() + ") TOPICSTR('" + topicRoot() + "') DEST(" + defineQueue("") + ")");
        try (Connection connection = connectAs(clientId)) {
            MessageConsumer subscriber = connection.createSession().createDurableSubscriber(topic, "prices");
            send(publisher, topic, "while connected");
            expect(subscriber, "while connected");
        }
        send(publisher, topic, "while away", "still away");
        try (Connection connection = connectAs(clientId)) {
            Session session = connection.createSession();
            try (MessageConsumer subscriber = session.createDurableSubscriber(topic, "prices")) {
                expect(subscriber, "while away", "still away");
            }
            send(publisher, topic, "discarded with the subscription");
            check(mqsc("DISPLAY SUB(*)").contains(clientId), "DISPLAY SUB lacks the subscription");
            session.unsubscribe("prices");
            check(!mqsc("DISPLAY SUB(*)").contains(clientId), "the subscription outlived unsubscribe");
            send(publisher, topic, "unheard");
            expect(session.createDurableSubscriber(topic, "prices"));
        }
    }

    private Connection connectAs(String clientId) throws JMSException {
        Connection connection = factory().createConnection();
        connection.setClientID(clientId);
        connection.start();
        return connection;
    }
}
