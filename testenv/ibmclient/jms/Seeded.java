import static java.nio.charset.StandardCharsets.UTF_8;

import com.ibm.mq.jakarta.jms.MQConnectionFactory;
import jakarta.jms.*;
import jakarta.jms.Queue;
import java.util.*;
import java.util.concurrent.*;

/**
 * Everyday work with default settings, from several threads whose sessions share a socket.
 * The lengths and alphabets of names, selectors, properties and bodies are drawn from a seed.
 */
public class Seeded extends JmsScenario {
    private static final int THREADS = 4;
    private static final String LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    private static final String OBJECT_NAME = LETTERS + "0123456789._";
    private static final List<String> WORDS = List.of(LETTERS, "äöüßéñçÅø", "абвгдЖЯ", "注文支払いカタカナ", "주문결제", LETTERS + "é注");
    private static final List<String> TEXTS = concat(WORDS, "a <>&\"'%_\\/=;", Target.CLIENT.equals("oldest") ? "z" : "z😀𠮷");

    private static List<String> concat(List<String> first, String... more) {
        List<String> all = new ArrayList<>(first);
        all.addAll(List.of(more));
        return all;
    }

    private static final class Draw extends Random {
        Draw(long seed) {
            super(seed);
        }

        String from(String alphabet, int length) {
            int[] characters = alphabet.codePoints().toArray();
            StringBuilder text = new StringBuilder();
            ints(length, 0, characters.length).forEach(i -> text.appendCodePoint(characters[i]));
            return text.toString();
        }

        String word(int longest) {
            return from(WORDS.get(nextInt(WORDS.size())), 1 + nextInt(longest));
        }

        String text(int length) {
            return from(TEXTS.get(nextInt(TEXTS.size())), length);
        }

        /** Mostly short, and sometimes around the client's first buffer or over several segments. */
        int bodyLength() {
            return List.of(nextInt(8), nextInt(300), nextInt(300), 3900 + nextInt(300), nextInt(70_000)).get(nextInt(5));
        }
    }

    private interface Work {
        void run(JMSContext context, Draw draw) throws Exception;
    }

    private void onEachThread(String seed, int rounds, Work work) throws Exception {
        JMSContext parent = closeLater(factory().createContext());
        ExecutorService threads = Executors.newFixedThreadPool(THREADS);
        List<Future<?>> results = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            JMSContext context = closeLater(parent.createContext(JMSContext.AUTO_ACKNOWLEDGE));
            Draw draw = new Draw(Long.parseLong(seed) * THREADS + i);
            results.add(threads.submit(() -> {
                for (int round = 0; round < rounds; round++) {
                    work.run(context, draw);
                }
                return null;
            }));
        }
        threads.shutdown();
        for (Future<?> result : results) {
            result.get();
        }
    }

    private synchronized String name(Draw draw) {
        String unique = uniqueName().replaceAll("^DEV\\.[A-Z]*", "DEV");
        return unique + "." + draw.from(OBJECT_NAME, draw.nextInt(48 - unique.length()));
    }

    private static String quoted(String text) {
        return "'" + text.replace("'", "''") + "'";
    }

    /** Each caller opens a consumer for its own reply, while one service answers them all. */
    public void seededRequestsGetTheirReplies(String seed) throws Exception {
        JMSContext service = closeLater(factory().createContext());
        Queue requests = service.createQueue(defineQueue("")), replies = service.createQueue(defineQueue(""));
        service.createConsumer(requests).setMessageListener(request -> {
            try {
                service.createProducer().setJMSCorrelationID(request.getJMSCorrelationID()).send(request.getJMSReplyTo(), "re: " + text(request));
            } catch (JMSException e) {
                throw new AssertionError(e);
            }
        });
        onEachThread(seed, 60, (context, draw) -> {
            String id = new UUID(draw.nextLong(), draw.nextLong()) + draw.text(draw.nextInt(6)) + ".", body = draw.text(draw.bodyLength());
            context.createProducer().setJMSCorrelationID(id).setJMSReplyTo(replies).send(requests, body);
            try (JMSConsumer consumer = context.createConsumer(replies, "JMSCorrelationID=" + quoted(id))) {
                equal("the reply", consumer.receiveBody(String.class, PATIENCE_MILLIS), "re: " + body);
            }
        });
    }

    public void seededMessagesCrossQueues(String seed) throws Exception {
        onEachThread(seed, 25, (context, draw) -> {
            String name = name(draw);
            mqsc("DEFINE QLOCAL('" + name + "')");
            Queue queue = draw.nextInt(4) == 0 ? context.createTemporaryQueue() : context.createQueue(name);
            exchange(context, draw, queue, selector -> context.createConsumer(queue, selector));
        });
    }

    public void seededMessagesCrossTopics(String seed) throws Exception {
        onEachThread(seed, 25, (context, draw) -> {
            String name = name(draw);
            Topic topic = draw.nextInt(4) == 0 ? context.createTemporaryTopic() : context.createTopic("dev/" + name + "/" + draw.word(40));
            exchange(context, draw, topic, selector -> context.createConsumer(topic, selector));
        });
    }

    public void seededDurableSubscriptionsResume(String seed) throws Exception {
        onEachThread(seed, 6, (publisher, draw) -> {
            String name = name(draw), subscription = draw.word(120), body = draw.text(draw.bodyLength()) + ".";
            Topic topic = publisher.createTopic("dev/" + name + "/" + draw.word(40));
            try (JMSContext context = factory().createContext()) {
                context.setClientID(name + draw.word(20));
                context.createDurableConsumer(topic, subscription).close();
                publisher.createProducer().send(topic, body);
                try (JMSConsumer consumer = context.createDurableConsumer(topic, subscription)) {
                    equal("the publication", consumer.receiveBody(String.class, PATIENCE_MILLIS), body);
                }
                context.unsubscribe(subscription);
            }
        });
    }

    /** Sends one message that the selector refuses and one that it takes. */
    private static void exchange(JMSContext context, Draw draw, Destination to, java.util.function.Function<String, JMSConsumer> open) throws Exception {
        String key = "p" + draw.word(20), value = draw.text(draw.nextInt(60)) + ".", type = draw.word(20), body = draw.text(draw.bodyLength()) + ".";
        try (JMSConsumer consumer = open.apply(key + " = " + quoted(value))) {
            JMSProducer producer = context.createProducer().setJMSType(type);
            if (to instanceof TemporaryQueue || draw.nextBoolean()) {
                producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
            }
            producer.setProperty(key, value + "x").send(to, "not selected");
            producer.setProperty(key, value);
            Object sent = List.of(body, body.getBytes(UTF_8), Map.of(key, body)).get(draw.nextInt(3));
            Class<?> kind;
            if (sent instanceof String text) {
                kind = String.class;
                producer.send(to, text);
            } else if (sent instanceof byte[] bytes) {
                kind = byte[].class;
                producer.send(to, bytes);
            } else {
                kind = Map.class;
                producer.send(to, Map.<String, Object>of(key, body));
            }
            Message message = consumer.receive(PATIENCE_MILLIS);
            check(message != null, "nothing came from " + to + " for " + key + " = " + quoted(value));
            equal("the body", message.getBody(kind), sent);
            equal("the property", message.getStringProperty(key), value);
            equal("JMSType", message.getJMSType(), type);
        }
    }

    /** A client names its channel in its own code page, as one on z/OS or IBM i does. */
    public void connectsInAnyCodePage() throws Exception {
        for (int ccsid : new int[] {37, 500, 930, 943, 1047, 1208, 1252}) {
            MQConnectionFactory factory = factory();
            factory.setCCSID(ccsid);
            try (JMSContext context = factory.createContext()) {
                Queue queue = context.createQueue(defineQueue(""));
                context.createProducer().setProperty("n", 1).send(queue, "Grüße");
                equal("the text in CCSID " + ccsid, text(context.createConsumer(queue, "n = 1").receive(PATIENCE_MILLIS)), "Grüße");
            }
        }
    }
}
