import jakarta.jms.*;
import jakarta.jms.Queue;
import java.util.*;
import java.util.concurrent.*;

/** What application servers use: one browser marks each message, and a pool of sessions gets them by token. */
public class ConnectionConsumers extends JmsScenario {
    private static final int SESSIONS = 3, MESSAGES = 40;

    /** Runs each session on a thread of its own, and commits after it if it is transacted. */
    private final class Pool implements ServerSessionPool {
        private final BlockingQueue<ServerSession> idle = new LinkedBlockingQueue<>();
        private final ExecutorService threads = Executors.newCachedThreadPool();
        final Inbox inbox;

        Pool(Connection connection, boolean transacted, Handler handler) throws JMSException {
            closeLater(threads::shutdown);
            ThreadLocal<Session> current = new ThreadLocal<>();
            inbox = new Inbox(message -> {
                handler.handle(message);
                if (transacted && message.propertyExists("failOnce") && !message.getJMSRedelivered()) {
                    current.get().rollback();
                } else if (transacted) {
                    current.get().commit();
                }
            });
            for (int i = 0; i < SESSIONS; i++) {
                Session session = connection.createSession(transacted, Session.AUTO_ACKNOWLEDGE);
                session.setMessageListener(inbox);
                idle.add(new ServerSession() {
                    public Session getSession() {
                        return session;
                    }

                    public void start() {
                        threads.execute(() -> {
                            current.set(session);
                            session.run();
                            idle.add(this);
                        });
                    }
                });
            }
        }

        Pool(Connection connection, boolean transacted) throws JMSException {
            this(connection, transacted, message -> {});
        }

        public ServerSession getServerSession() throws JMSException {
            try {
                return idle.take();
            } catch (InterruptedException e) {
                throw new JMSException("interrupted");
            }
        }

        void expectInAnyOrder(String... texts) throws Exception {
            List<String> got = new ArrayList<>();
            while (got.size() < texts.length) {
                got.add(text(inbox.next()));
            }
            equal("the texts", got.stream().sorted().toList(), Arrays.stream(texts).sorted().toList());
            inbox.expectSilence();
        }
    }

    private void consume(Connection connection, Destination from, String selector, Pool pool, int batch) throws JMSException {
        closeLater(connection.createConnectionConsumer(from, selector, pool, batch)::close);
    }

    public void poolDrainsAQueueOnSeveralSessionsAtOnce() throws Exception {
        Session sender = session();
        Queue queue = queue(sender);
        send(sender, queue, numbered(MESSAGES));
        Connection connection = connect();
        CountDownLatch together = new CountDownLatch(SESSIONS);
        Pool pool = new Pool(connection, false, message -> {
            together.countDown();
            check(together.await(PATIENCE_MILLIS, TimeUnit.MILLISECONDS), "the sessions never ran together");
        });
        consume(connection, queue, null, pool, 1);
        pool.expectInAnyOrder(numbered(MESSAGES));
        send(sender, queue, "late", "x".repeat(100_001));
        pool.expectInAnyOrder("late", "x".repeat(100_001));
        eventually("the depth", () -> depth(queue), 0);
    }

    public void twoConnectionConsumersShareAQueue() throws Exception {
        Session sender = session();
        Queue queue = queue(sender);
        BlockingQueue<String> texts = new LinkedBlockingQueue<>();
        for (int i = 0; i < 2; i++) {
            Connection connection = connect();
            consume(connection, queue, null, new Pool(connection, true, message -> texts.add(text(message))), 5);
        }
        send(sender, queue, numbered(MESSAGES));
        eventually("the number of messages", texts::size, MESSAGES);
        equal("the texts", texts.stream().sorted(Comparator.comparing(Integer::valueOf)).toArray(String[]::new), numbered(MESSAGES));
        eventually("the depth", () -> depth(queue), 0);
    }

    public void connectionConsumerSelectsAndRedelivers() throws Exception {
        Session sender = session();
        Queue queue = queue(sender);
        Connection connection = connect();
        Pool pool = new Pool(connection, true);
        consume(connection, queue, "region = 'EU'", pool, 1);
        sendWith(sender, queue, "other", Map.of("region", "US"));
        sendWith(sender, queue, "wanted", Map.of("region", "EU", "failOnce", true));
        Map<Integer, Message> deliveries = new HashMap<>();
        for (int i = 0; i < 2; i++) {
            Message message = pool.inbox.next();
            deliveries.put(message.getIntProperty("JMSXDeliveryCount"), message);
        }
        checkDelivery(deliveries.get(1), "wanted", 1);
        checkDelivery(deliveries.get(2), "wanted", 2);
        pool.inbox.expectSilence();
        expect(sender.createConsumer(queue), "other");
    }

    public void connectionConsumerOnATopic() throws Exception {
        Session sender = session();
        Topic topic = sender.createTopic(topicRoot());
        Connection connection = connect();
        Pool pool = new Pool(connection, false);
        consume(connection, topic, null, pool, 2);
        send(sender, topic, numbered(MESSAGES));
        pool.expectInAnyOrder(numbered(MESSAGES));
    }

    public void durableConnectionConsumerGetsWhatItMissed() throws Exception {
        Session sender = session();
        Topic topic = sender.createTopic(topicRoot());
        Connection connection = closeLater(factory().createConnection());
        connection.setClientID(uniqueName());
        connection.start();
        Pool pool = new Pool(connection, true);
        ConnectionConsumer consumer = connection.createDurableConnectionConsumer(topic, "pool", null, pool, 1);
        send(sender, topic, "present");
        pool.expectInAnyOrder("present");
        consumer.close();

        send(sender, topic, numbered(MESSAGES));
        consumer = connection.createDurableConnectionConsumer(topic, "pool", null, pool, 1);
        pool.expectInAnyOrder(numbered(MESSAGES));
        consumer.close();
        connection.createSession(false, Session.AUTO_ACKNOWLEDGE).unsubscribe("pool");
    }
}
