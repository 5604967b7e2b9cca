import jakarta.jms.*;
import jakarta.jms.Queue;
import java.util.*;

/** Rules of the Jakarta Messaging specification that everyday programs seldom lean on. */
public class Conformance extends JmsScenario {
    public void stringOperatorsSelectOnlyStrings() throws Exception {
        Session session = session();
        for (String selector : List.of("code NOT IN ('a')", "code NOT LIKE 'a'", "code IN ('0')", "code LIKE '%'")) {
            Queue queue = queue(session);
            Topic topic = session.createTopic(topicRoot());
            for (Destination destination : List.of(queue, topic)) {
                try (MessageConsumer consumer = session.createConsumer(destination, selector)) {
                    for (Object code : List.of(0, 0.5, false, "0")) {
                        sendWith(session, destination, code.getClass().getSimpleName(), Map.of("code", code));
                    }
                    expect(consumer, "String");
                }
            }
        }
    }

    /** The wait outlasts the time after which the server would cancel it. */
    public void noLocalSubscriberWaitsOnAfterItsOwnPublication() throws Exception {
        Session session = session();
        Topic topic = session.createTopic(topicRoot());
        MessageConsumer consumer = session.createConsumer(topic, null, true);
        send(session, topic, "own");
        equal("its own publication", consumer.receive(3 * QUIET_MILLIS), null);
        send(session(), topic, "another's");
        expect(consumer, "another's");
    }

    public void receiveWaitsOnAfterMovingAPoisonMessage() throws Exception {
        Session session = transactedSession();
        String backoutQueue = defineQueue("");
        Queue queue = session.createQueue(defineQueue("BOTHRESH(1) BOQNAME(" + backoutQueue + ")"));
        send(session, queue, "poison");
        session.commit();
        MessageConsumer consumer = session.createConsumer(queue);
        receive(consumer);
        session.rollback();
        equal("the moved message", consumer.receive(3 * QUIET_MILLIS), null);
        session.commit();
        equal("the depths", List.of(depth(queue), depth(backoutQueue)), List.of(0, 1));
    }

    public void selectorThatComparesUnlikeLiteralsIsInvalid() throws Exception {
        Session session = session();
        for (Destination destination : List.of(queue(session), session.createTopic(topicRoot()))) {
            for (String selector : List.of("TRUE = 0", "1 <> FALSE", "'1' = 1")) {
                Exception refusal = refused(() -> session.createConsumer(destination, selector), 2459);
                check(refusal instanceof InvalidSelectorException, selector + " gave " + refusal);
            }
        }
    }
}
