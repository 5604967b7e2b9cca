import com.ibm.mq.jakarta.jms.MQConnectionFactory;
import com.ibm.msg.client.jakarta.wmq.WMQConstants;
import java.util.ArrayList;
import java.util.List;

/** Applications that know two addresses, and keep putting while the Go test kills the leader. */
public class Failover extends Scenario {
    /**
     * Runs a Putter for each queue. A name with AUTO asks for the client's automatic reconnection, and
     * one with TX for transactions. After each pause, notes when each has put again, by the wall clock.
     */
    public void putThroughKills(String connectionNames, String queues, String kills) throws Exception {
        List<Putter> putters = new ArrayList<>();
        for (String queue : queues.split(",")) {
            MQConnectionFactory factory = factory();
            factory.setConnectionNameList(connectionNames);
            boolean automatic = queue.contains("AUTO");
            if (automatic) {
                factory.setClientReconnectOptions(WMQConstants.WMQ_CLIENT_RECONNECT);
            }
            putters.add(new Putter(factory, queue, automatic, queue.contains("TX")));
        }
        putters.forEach(Thread::start);
        awaitPuts(putters);
        for (int i = 0; i < Integer.parseInt(kills); i++) {
            pause("putting");
            awaitPuts(putters);
            for (Putter putter : putters) {
                note("resumed " + putter.queue, putter.firstPutMillis);
            }
        }
        for (Putter putter : putters) {
            putter.finish();
            note("sent " + putter.queue, putter.next);
            note("in doubt " + putter.queue, String.join(" ", putter.inDoubt));
            note("reasons " + putter.queue, putter.reasons);
        }
    }

    private static void awaitPuts(List<Putter> putters) throws Exception {
        putters.forEach(Putter::watch);
        for (Putter putter : putters) {
            eventually("a put to " + putter.queue, putter::hasPut, true);
        }
    }
}
