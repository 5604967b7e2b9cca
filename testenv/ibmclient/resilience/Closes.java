import static com.ibm.mq.constants.CMQC.*;

import jakarta.jms.*;
import jakarta.jms.Queue;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;

/** Closes and failures that race a receive or a listener, from several threads on shared sockets. */
public class Closes extends Scenario {
    private static final int THREADS = 4;
    /** A step that takes longer is stuck. */
    private static final long STUCK_SECONDS = 20;

    private enum Closed { CONNECTION, SESSION, CONSUMER }

    private enum Style { RECEIVE, TIMED_RECEIVE, LISTENER }

    private static final int[] MODES = {
        Session.AUTO_ACKNOWLEDGE, Session.CLIENT_ACKNOWLEDGE, Session.DUPS_OK_ACKNOWLEDGE, Session.SESSION_TRANSACTED};

    private final ExecutorService threads = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        return thread;
    });

    /** Counts, by acknowledgement mode, the messages that the application saw again. */
    private final Map<Integer, Integer> redelivered = new ConcurrentHashMap<>();

    /** Every message reaches the application or stays queued, and none comes again once it is acknowledged. */
    public void closesLoseNothing(String closes, String seed) throws Exception {
        int rounds = Integer.parseInt(closes) / THREADS;
        List<Future<?>> workers = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            Worker worker = new Worker(new Random(Long.parseLong(seed) + i), defineQueue(""));
            workers.add(threads.submit(() -> {
                for (int round = 0; round < rounds; round++) {
                    worker.race(round);
                }
                return null;
            }));
        }
        for (Future<?> worker : workers) {
            worker.get();
        }
        note("redelivered by mode", redelivered);
    }

    private final class Worker {
        private final Random random;
        private final Session sender;
        private final Queue queue;
        private final MessageProducer producer;
        private final Set<Integer> seen = ConcurrentHashMap.newKeySet(), acknowledged = ConcurrentHashMap.newKeySet();
        private final List<String> faults = new CopyOnWriteArrayList<>();
        private final Connection lasting;
        private volatile boolean closing;
        private int sent;
        private volatile int firstMode;

        Worker(Random random, String queueName) throws JMSException {
            this.random = random;
            lasting = connect();
            sender = lasting.createSession(Session.SESSION_TRANSACTED);
            queue = sender.createQueue(queueName);
            producer = sender.createProducer(queue);
        }

        /** Takes each combination in turn. One round in four has no message, so that its receive waits. */
        void race(int round) throws Exception {
            Closed closed = Closed.values()[round % 3];
            Style style = Style.values()[round / 3 % 3];
            int mode = MODES[round / 9 % 4];
            firstMode = mode;
            int first = sent, delivery = random.nextInt(4) == 0 ? DeliveryMode.NON_PERSISTENT : DeliveryMode.PERSISTENT;
            String what = "round " + round + " (" + closed + ", " + style + ", mode " + mode + ", delivery " + delivery + ")";
            for (int count = random.nextInt(4) * 4; count > 0; count--) {
                producer.send(sender.createTextMessage(Integer.toString(sent++)), delivery, 4, 0);
            }
            sender.commit();

            Connection connection = closed == Closed.CONNECTION ? factory().createConnection() : lasting;
            Session session = connection.createSession(mode);
            MessageConsumer consumer = session.createConsumer(queue);
            connection.start();
            Future<?> receiver = threads.submit(() -> consume(session, consumer, style));
            if (style == Style.LISTENER) {
                finish(what + ": setting the listener", receiver);
            }
            LockSupport.parkNanos(random.nextInt(1 << random.nextInt(10, 23)));
            AutoCloseable target = List.of(connection, session, consumer).get(closed.ordinal());
            closing = true;
            finish(what + ": the close", threads.submit(() -> close(target)));
            finish(what + ": the receive", receiver);
            closing = false;

            // A session that outlives its consumer goes on, and its next acknowledgement covers all that it has got.
            if (closed == Closed.CONSUMER) {
                drain(session);
                session.close();
            }
            drain(sender);
            for (int number = first; number < sent; number++) {
                check(seen.contains(number), what + ": message " + (number - first) + " of " + (sent - first) + " is lost");
            }
            equal(what + ": the faults", faults, List.of());
        }

        private Void consume(Session session, MessageConsumer consumer, Style style) throws JMSException {
            int mode = modeOrZero(session);
            try {
                if (style == Style.LISTENER) {
                    consumer.setMessageListener(message -> take(session, mode, message));
                    return null;
                }
                for (Message message; (message = consumer.receive(style == Style.RECEIVE ? 0 : 60_000)) != null; ) {
                    take(session, mode, message);
                }
            } catch (JMSException closedMeanwhile) {
                // Which exception a closed object throws is the client's affair.
            }
            return null;
        }

        private void drain(Session session) throws JMSException {
            try (MessageConsumer consumer = session.createConsumer(queue)) {
                for (Message message; (message = consumer.receiveNoWait()) != null; ) {
                    take(session, session.getAcknowledgeMode(), message);
                }
            }
        }

        private void take(Session session, int mode, Message message) {
            try {
                int number = Integer.parseInt(message.getBody(String.class));
                if (acknowledged.contains(number)) {
                    faults.add("message " + number + " came again after its acknowledgement");
                }
                if (!seen.add(number)) {
                    redelivered.merge(firstMode, 1, Integer::sum);
                    if (!message.getJMSRedelivered()) {
                        faults.add("message " + number + " came again without JMSRedelivered");
                    }
                }
                switch (mode) {
                    case Session.CLIENT_ACKNOWLEDGE -> message.acknowledge();
                    case Session.SESSION_TRANSACTED -> session.commit();
                    default -> {
                        return; // The client acknowledges when it sees fit.
                    }
                }
                // During another thread's close, the client's acknowledge() can return without sending a commit.
                if (mode == Session.SESSION_TRANSACTED || !closing) {
                    acknowledged.add(number);
                }
            } catch (JMSException closedMeanwhile) {
                // The message may come again.
            }
        }
    }

    private static int modeOrZero(Session session) {
        try {
            return session.getAcknowledgeMode();
        } catch (JMSException closedMeanwhile) {
            return Session.AUTO_ACKNOWLEDGE;
        }
    }

    private static Void close(AutoCloseable resource) throws Exception {
        resource.close();
        return null;
    }

    private static <T> T finish(String what, Future<T> step) throws Exception {
        try {
            return step.get(STUCK_SECONDS, TimeUnit.SECONDS);
        } catch (TimeoutException e) {
            Thread.getAllStackTraces().forEach((thread, stack) -> {
                if (thread.getName().startsWith("Thread-") && Arrays.toString(stack).contains("ibm")) {
                    System.out.println(thread + " " + Arrays.toString(Arrays.copyOf(stack, Math.min(stack.length, 14))));
                }
            });
            throw new AssertionError(what + " is stuck");
        }
    }

    /** The refusal comes so soon that the client has not yet begun to wait for it. */
    public void inhibitedReceivesFail(String times) throws Exception {
        Session session = connect().createSession();
        Queue queue = session.createQueue(defineQueue("GET(DISABLED)"));
        for (int i = Integer.parseInt(times); i > 0; i--) {
            try (MessageConsumer consumer = session.createConsumer(queue)) {
                finish("the receive", threads.submit(() -> refused(consumer::receive, MQRC_GET_INHIBITED)));
            }
        }
    }

    /** A listener is held while its queue is GET(DISABLED), and then goes on. */
    public void inhibitedListenersResume() throws Exception {
        String name = defineQueue("GET(DISABLED)");
        Connection connection = connect();
        Session session = connection.createSession(), sender = connection.createSession();
        MessageProducer producer = sender.createProducer(sender.createQueue(name));
        BlockingQueue<Message> heard = new LinkedBlockingQueue<>();
        session.createConsumer(session.createQueue(name)).setMessageListener(heard::add);
        for (String body : List.of("disabled from the start", "disabled while listening")) {
            mqsc("ALTER QLOCAL(" + name + ") GET(DISABLED)");
            producer.send(sender.createTextMessage(body));
            equal("a message from a disabled queue", heard.poll(200, TimeUnit.MILLISECONDS), null);
            mqsc("ALTER QLOCAL(" + name + ") GET(ENABLED)");
            equal("the message", finish("the listener", threads.submit(heard::take)).getBody(String.class), body);
        }
    }

    /** In a default context receiveBody waits in a browse. */
    public void closeEndsReceiveBodyWithNull() throws Exception {
        try (JMSContext context = factory().createContext()) {
            JMSConsumer consumer = context.createConsumer(context.createQueue(defineQueue("")));
            FutureTask<String> receive = new FutureTask<>(() -> consumer.receiveBody(String.class));
            Thread receiver = new Thread(receive);
            receiver.start();
            while (!receive.isDone() && !waitsForMessage(receiver)) {
                Thread.yield();
            }
            finish("the close", threads.submit(() -> close(consumer)));
            equal("the body", finish("the receive", receive), null);
        }
    }

    /** A close during receiveBody can make the client return the body and omit the get. The repeat must say that it is one. */
    public void bodiesThatComeAgainAreMarked(String times) throws Exception {
        JMSContext context = closeLater(factory().createContext());
        Queue queue = context.createQueue(defineQueue(""));
        Random random = new Random(1);
        int repeats = 0;
        for (int i = Integer.parseInt(times); i > 0; i--) {
            context.createProducer().send(queue, "order " + i);
            JMSContext racing = context.createContext(JMSContext.AUTO_ACKNOWLEDGE);
            JMSConsumer consumer = racing.createConsumer(queue);
            Future<String> receive = threads.submit(() -> {
                try {
                    return consumer.receiveBody(String.class, 1000);
                } catch (JMSRuntimeException closedMeanwhile) {
                    return null;
                }
            });
            LockSupport.parkNanos(random.nextInt(1 << random.nextInt(10, 21)));
            finish("the close", threads.submit(() -> close(racing)));
            String body = finish("the receive", receive);
            try (JMSConsumer rest = context.createConsumer(queue)) {
                Message left = rest.receiveNoWait();
                check(body != null || left != null, "order " + i + " is lost");
                if (body != null && left != null) {
                    repeats++;
                    check(left.getJMSRedelivered(), "order " + i + " came again without JMSRedelivered");
                }
            }
        }
        note("repeats", repeats);
    }

    private static boolean waitsForMessage(Thread thread) {
        String stack = Arrays.toString(thread.getStackTrace());
        return stack.contains("Object.wait") && stack.contains("proxyMQGET");
    }

    /** The server has a waiting client ask again several times within this wait, which must not shorten it. */
    public void longWaitsRunTheirCourse() throws Exception {
        Session session = connect().createSession(Session.SESSION_TRANSACTED), sender = connect().createSession();
        Queue queue = session.createQueue(defineQueue(""));
        MessageProducer producer = sender.createProducer(queue);
        MessageConsumer consumer = session.createConsumer(queue);
        producer.send(sender.createTextMessage("first"));
        equal("the first message", consumer.receive().getBody(String.class), "first");
        long start = System.currentTimeMillis();
        equal("a message from an empty queue", consumer.receive(1000), null);
        check(System.currentTimeMillis() - start >= 990, "the wait was cut short");
        session.rollback();
        equal("the delivery count", consumer.receive().getIntProperty("JMSXDeliveryCount"), 2);
    }

    /** STOP CHANNEL in its default mode breaks receives and units of work, and START CHANNEL lets everyone back. */
    public void quiesceAndStartChannel(String queueName, String times) throws Exception {
        String channel = "CHANNEL(" + Target.CHANNEL + ")";
        for (int i = Integer.parseInt(times); i > 0; i--) {
            Connection connection = factory().createConnection();
            connection.start();
            Session working = connection.createSession(Session.SESSION_TRANSACTED), waiting = connection.createSession();
            MessageProducer producer = working.createProducer(working.createQueue(queueName));
            MessageConsumer consumer = waiting.createConsumer(waiting.createQueue(queueName));
            producer.send(working.createTextMessage("cut off"));
            Future<?> receive = threads.submit(() -> refused(consumer::receive, MQRC_CONNECTION_BROKEN));

            mqsc("STOP " + channel);
            refused(() -> producer.send(working.createTextMessage("too late")), MQRC_CONNECTION_BROKEN);
            finish("the receive", receive);
            refused(this::connect, MQRC_CHANNEL_NOT_AVAILABLE);
            mqsc("START " + channel);
        }
        Session again = connect().createSession();
        again.createProducer(again.createQueue(queueName)).send(again.createTextMessage("resumed"));
    }
}
