import static com.ibm.mq.constants.CMQC.*;

import com.ibm.mq.MQGetMessageOptions;
import com.ibm.mq.MQMessage;
import com.ibm.mq.MQQueue;
import com.ibm.mq.MQQueueManager;
import java.util.*;
import java.util.concurrent.*;

/** Browse locks and marks, as the MQI offers them. */
public class LocksAndMarks extends BaseScenario {
    private static final int LOCK_FIRST = MQGMO_BROWSE_FIRST | MQGMO_LOCK;
    private static final int DISPATCH = MQGMO_BROWSE_FIRST | MQGMO_UNMARKED_BROWSE_MSG | MQGMO_MARK_BROWSE_CO_OP;

    private MQQueue openElsewhere(int options) throws Exception {
        return anotherConnection().accessQueue(queue(), options);
    }

    private static void reads(MQQueue q, int options, String want) throws Exception {
        equal("the body", body(get(q, options)), want);
    }

    public void lockHidesAMessageUntilItIsUnlocked() throws Exception {
        MQQueue q = open(USE), other = openElsewhere(USE);
        put(q, MQPMO_NO_SYNCPOINT, "one", "two");
        reads(q, LOCK_FIRST, "one");
        reads(other, MQGMO_BROWSE_FIRST, "two");
        get(q, MQGMO_UNLOCK);
        refused(() -> get(q, MQGMO_UNLOCK), MQRC_NO_MSG_LOCKED);
        reads(other, MQGMO_BROWSE_FIRST, "one");

        reads(q, MQGMO_BROWSE_MSG_UNDER_CURSOR | MQGMO_LOCK, "one");
        equal("what another can get", drain(other), List.of("two"));
        reads(q, MQGMO_MSG_UNDER_CURSOR, "one");
        refused(() -> get(q, MQGMO_MSG_UNDER_CURSOR), MQRC_NO_MSG_UNDER_CURSOR);
    }

    public void lockEndsWithItsHandleOrConnection() throws Exception {
        MQQueue q = open(USE);
        for (boolean disconnect : new boolean[] {false, true}) {
            MQQueueManager connection = anotherConnection();
            MQQueue locker = connection.accessQueue(queue(), MQOO_BROWSE);
            String large = "x".repeat(50_000);
            put(q, MQPMO_NO_SYNCPOINT, large);
            reads(locker, LOCK_FIRST, large);
            equal("what another can get", drain(q), List.of());
            FutureTask<String> waiting = new FutureTask<>(() -> body(await(q, PATIENCE_MILLIS)));
            new Thread(waiting).start();
            if (disconnect) {
                connection.disconnect();
            } else {
                locker.close();
            }
            equal("the body", waiting.get(), large);
        }
    }

    public void marksHideAMessageFromTheirOwners() throws Exception {
        MQQueue q = open(USE | MQOO_CO_OP), partner = openElsewhere(USE | MQOO_CO_OP), outsider = openElsewhere(USE);
        put(q, MQPMO_NO_SYNCPOINT, "one", "two");
        reads(q, DISPATCH, "one");
        refused(() -> get(partner, MQGMO_BROWSE_FIRST | MQGMO_MARK_BROWSE_CO_OP), MQRC_MSG_MARKED_BROWSE_CO_OP);
        reads(partner, DISPATCH, "two");
        refused(() -> get(q, DISPATCH), MQRC_NO_MSG_AVAILABLE);
        reads(q, MQGMO_BROWSE_MSG_UNDER_CURSOR | MQGMO_UNMARK_BROWSE_CO_OP, "one");
        reads(partner, DISPATCH, "one");

        reads(outsider, MQGMO_BROWSE_HANDLE, "one");
        reads(outsider, MQGMO_BROWSE_HANDLE, "two");
        reads(outsider, MQGMO_BROWSE_FIRST | MQGMO_UNMARK_BROWSE_HANDLE, "one");
        reads(outsider, MQGMO_BROWSE_HANDLE, "one");
        refused(() -> get(outsider, DISPATCH), MQRC_OPTIONS_ERROR);
        refused(() -> get(q, DISPATCH | MQGMO_LOCK), MQRC_OPTIONS_ERROR);
    }

    public void markIntervalCanBeInquired() throws Exception {
        int[] interval = new int[1];
        manager().inquire(new int[] {MQIA_MSG_MARK_BROWSE_INTERVAL}, interval, new byte[0]);
        equal("MARKINT", interval[0], 5000);
    }

    public void cooperatingThreadsGetEachMessageOnce() throws Exception {
        List<String> bodies = new ArrayList<>();
        for (int i = 100; i < 160; i++) {
            bodies.add(Integer.toString(i));
        }
        put(open(USE), MQPMO_SYNCPOINT, bodies.toArray(String[]::new));
        manager().commit();
        List<Callable<String>> threads = new ArrayList<>();
        BlockingQueue<MQQueue> handles = new LinkedBlockingQueue<>();
        for (int i = 0; i < 4; i++) {
            handles.add(openElsewhere(USE | MQOO_CO_OP));
        }
        bodies.forEach(unused -> threads.add(() -> {
            MQQueue q = handles.take();
            MQGetMessageOptions browse = getOptions(DISPATCH), take = getOptions(MQGMO_NO_SYNCPOINT);
            MQMessage browsed = new MQMessage(), taken = new MQMessage();
            q.get(browsed, browse);
            taken.messageId = browsed.messageId;
            q.get(taken, take);
            handles.add(q);
            return body(taken);
        }));
        ExecutorService pool = Executors.newFixedThreadPool(handles.size());
        closeLater(pool::shutdownNow);
        List<String> got = new ArrayList<>();
        for (Future<String> thread : pool.invokeAll(threads)) {
            got.add(thread.get());
        }
        equal("the bodies", got.stream().sorted().toList(), bodies);
    }
}
