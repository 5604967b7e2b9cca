import jakarta.jms.*;
import jakarta.jms.Queue;
import java.util.*;
import java.util.concurrent.*;

/** receiveBody, for which the client locks a message while it checks the type of its body. */
public class BrowseLocks extends JmsScenario {
    private JMSContext context(int mode) throws JMSException {
        return closeLater(factory().createContext(mode));
    }

    public void receiveBodyInEachMode() throws Exception {
        for (int mode : new int[] {JMSContext.AUTO_ACKNOWLEDGE, JMSContext.DUPS_OK_ACKNOWLEDGE, JMSContext.CLIENT_ACKNOWLEDGE, JMSContext.SESSION_TRANSACTED}) {
            JMSContext context = context(mode);
            Queue queue = context.createQueue(defineQueue(""));
            String large = "x".repeat(100_001);
            send(session(), queue, "one", large, "three");
            JMSConsumer consumer = context.createConsumer(queue);
            equal("the first body", consumer.receiveBody(String.class), "one");
            equal("the second body", consumer.receiveBody(String.class, PATIENCE_MILLIS), large);
            equal("the third body", consumer.receiveBodyNoWait(String.class), "three");
            equal("a further body", consumer.receiveBodyNoWait(String.class), null);
            equal("a further body", consumer.receiveBody(String.class, 20), null);
            equal("the depth", depth(queue), 0);
        }
    }

    public void receiveBodyWaitsForAMessage() throws Exception {
        JMSContext context = context(JMSContext.AUTO_ACKNOWLEDGE);
        Session sender = session();
        for (Destination from : List.of(context.createQueue(defineQueue("")), context.createTopic(topicRoot()))) {
            JMSConsumer consumer = context.createConsumer(from);
            Future<String> body = CompletableFuture.supplyAsync(() -> consumer.receiveBody(String.class, PATIENCE_MILLIS));
            send(sender, from, "late");
            equal("the body", body.get(), "late");
        }
    }

    public void bodyOfAnotherTypeStaysQueued() throws Exception {
        JMSContext context = context(JMSContext.AUTO_ACKNOWLEDGE);
        Queue queue = context.createQueue(defineQueue(""));
        context.createProducer().send(queue, "one").send(queue, "two");
        JMSConsumer consumer = context.createConsumer(queue);
        for (String text : List.of("one", "two")) {
            try {
                consumer.receiveBody(Map.class, PATIENCE_MILLIS);
                check(false, "a text was received as a map");
            } catch (MessageFormatRuntimeException expected) {
                // The first goes to the same consumer, and the second to another.
                JMSConsumer next = text.equals("one") ? consumer : context(JMSContext.AUTO_ACKNOWLEDGE).createConsumer(queue);
                checkDelivery(next.receive(PATIENCE_MILLIS), text, 1);
            }
        }
    }

    public void threadsReceiveEachBodyOnce() throws Exception {
        JMSContext first = context(JMSContext.AUTO_ACKNOWLEDGE);
        Queue queue = first.createQueue(defineQueue(""));
        BlockingQueue<String> bodies = new LinkedBlockingQueue<>();
        ExecutorService pool = Executors.newCachedThreadPool();
        closeLater(pool::shutdownNow);
        List<Future<?>> threads = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            JMSConsumer consumer = closeLater(first.createContext(JMSContext.AUTO_ACKNOWLEDGE)).createConsumer(queue);
            threads.add(pool.submit(() -> {
                for (String body; !(body = consumer.receiveBody(String.class, PATIENCE_MILLIS)).equals("end"); ) {
                    bodies.add(body);
                }
            }));
        }
        Session sender = session();
        send(sender, queue, numbered(100));
        send(sender, queue, "end", "end", "end", "end");
        for (Future<?> thread : threads) {
            thread.get();
        }
        equal("the bodies", bodies.stream().sorted(Comparator.comparing(Integer::valueOf)).toArray(String[]::new), numbered(100));
    }
}
