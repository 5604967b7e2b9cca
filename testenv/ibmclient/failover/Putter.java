import static com.ibm.mq.constants.CMQC.MQRC_BACKED_OUT;

import jakarta.jms.*;
import java.util.*;
import java.util.concurrent.Semaphore;

/** Puts 0, 1, 2 and so on. It repeats a number that surely failed, and passes over one that is in doubt. */
final class Putter extends Thread {
    private static final long RETRY_MILLIS = 250, PAUSE_MILLIS = 2;

    final String queue;
    // These three are for after finish.
    final List<String> inDoubt = new ArrayList<>();
    final Set<Integer> reasons = new TreeSet<>();
    int next;
    /** When the first put that began after watch was acknowledged, or 0. */
    volatile long firstPutMillis;

    private final ConnectionFactory factory;
    private final boolean automatic, transacted;
    private final Semaphore watches = new Semaphore(0);
    private volatile boolean finishing;
    private volatile Exception failure;
    private Connection connection;
    private Session session;
    private MessageProducer producer;

    /** With automatic set, it connects only here, and leaves the rest to the client. */
    Putter(ConnectionFactory factory, String queue, boolean automatic, boolean transacted) throws JMSException {
        this.factory = factory;
        this.queue = queue;
        this.automatic = automatic;
        this.transacted = transacted;
        connect();
    }

    void watch() {
        firstPutMillis = 0;
        watches.release();
    }

    boolean hasPut() throws Exception {
        if (failure != null) {
            throw failure;
        }
        return firstPutMillis != 0;
    }

    void finish() throws Exception {
        finishing = true;
        join();
        hasPut();
        connection.close();
    }

    @Override
    public void run() {
        try {
            for (boolean watched = false; !finishing; ) {
                watched |= watches.tryAcquire();
                boolean acknowledged = put();
                if (acknowledged && watched) {
                    firstPutMillis = System.currentTimeMillis();
                    watched = false;
                }
                Thread.sleep(acknowledged ? PAUSE_MILLIS : RETRY_MILLIS);
            }
        } catch (InterruptedException | RuntimeException e) {
            failure = e;
        }
    }

    private boolean put() {
        boolean committing = false;
        try {
            if (connection == null) {
                connect();
            }
            committing = !transacted;
            producer.send(session.createTextMessage(Integer.toString(next)));
            if (transacted) {
                committing = true;
                session.commit();
            }
            next++;
            return true;
        } catch (JMSException e) {
            int reason = Scenario.reason(e);
            reasons.add(reason);
            if (committing && reason != MQRC_BACKED_OUT) {
                inDoubt.add(Integer.toString(next++));
            }
            recover();
            return false;
        }
    }

    private void connect() throws JMSException {
        connection = factory.createConnection();
        session = connection.createSession(transacted, Session.AUTO_ACKNOWLEDGE);
        producer = session.createProducer(session.createQueue(queue));
    }

    private void recover() {
        try {
            if (automatic && transacted) {
                session.rollback();
            } else if (!automatic && connection != null) {
                connection.close();
            }
        } catch (JMSException e) {
            // The connection is broken, or the unit is backed out already.
        }
        if (!automatic) {
            connection = null;
        }
    }
}
