import static com.ibm.mq.constants.CMQC.*;

import com.ibm.mq.MQMessage;
import com.ibm.mq.MQPutMessageOptions;
import com.ibm.mq.MQQueueManager;
import jakarta.jms.*;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.*;

/** Clients that the Go test kills. */
public class Crashes extends Scenario {
    private static final int BATCH = 5;

    private Session session;
    private MessageConsumer from;
    private MessageProducer to;

    /** Commits one batch, and pauses in the middle of the next. */
    public void moveAndStall(String source, String destination) throws Exception {
        open(source, destination);
        move(BATCH);
        session.commit();
        move(BATCH - 2);
        pause("uncommitted");
    }

    /** Moves batches as fast as it can until the source is empty, and notes each commit. */
    public void moveAll(String source, String destination) throws Exception {
        open(source, destination);
        for (int left = depth(source); left > 0; left -= BATCH) {
            move(BATCH);
            note("committing", left);
            session.commit();
        }
    }

    private void open(String source, String destination) throws JMSException {
        session = connect().createSession(true, Session.SESSION_TRANSACTED);
        from = session.createConsumer(session.createQueue(source));
        to = session.createProducer(session.createQueue(destination));
    }

    private void move(int count) throws JMSException {
        for (int i = 0; i < count; i++) {
            Message m = from.receive(PATIENCE_MILLIS);
            check(m != null, "a message is missing");
            to.send(session.createTextMessage(m.getBody(String.class)));
        }
    }

    /** Each connection puts its number under syncpoint. The even ones then commit and leave; the odd ones stay. */
    public void crowd(String queue, String count) throws Exception {
        List<Callable<MQQueueManager>> arrivals = new ArrayList<>();
        for (int i = 0; i < Integer.parseInt(count); i++) {
            String number = Integer.toString(i);
            arrivals.add(() -> arrive(queue, number));
        }
        ExecutorService pool = Executors.newFixedThreadPool(16);
        List<Future<MQQueueManager>> connections = pool.invokeAll(arrivals);
        for (Future<MQQueueManager> connection : connections) {
            connection.get();
        }
        pause("connected");

        List<Future<?>> departures = new ArrayList<>();
        for (int i = 0; i < connections.size(); i += 2) {
            MQQueueManager connection = connections.get(i).get();
            departures.add(pool.submit(() -> {
                connection.commit();
                connection.disconnect();
                return null;
            }));
        }
        for (Future<?> departure : departures) {
            departure.get();
        }
        pause("halved");
    }

    private static MQQueueManager arrive(String queue, String body) throws Exception {
        MQQueueManager connection = new MQQueueManager(Target.QMGR, Target.properties());
        MQMessage m = new MQMessage();
        m.format = MQFMT_STRING;
        m.persistence = MQPER_PERSISTENT;
        m.writeString(body);
        MQPutMessageOptions options = new MQPutMessageOptions();
        options.options = MQPMO_SYNCPOINT;
        connection.accessQueue(queue, MQOO_OUTPUT | MQOO_INPUT_SHARED).put(m, options);
        return connection;
    }
}
