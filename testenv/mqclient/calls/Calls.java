import static com.ibm.mq.constants.CMQC.*;

import com.ibm.mq.*;
import java.nio.charset.StandardCharsets;
import java.util.*;

/** The calls that calls_test.go makes with the bridge's client, in the same order. */
public class Calls extends Scenario {
    private static final int GET = MQGMO_FAIL_IF_QUIESCING | MQGMO_PROPERTIES_FORCE_MQRFH2;

    public void everyCall(String port, String channel, String queue, String largeLength) throws Exception {
        Hashtable<String, Object> properties = Target.properties();
        properties.put(PORT_PROPERTY, Integer.parseInt(port));
        properties.put(CHANNEL_PROPERTY, channel);
        properties.put(USE_MQCSP_AUTHENTICATION_PROPERTY, true);
        MQQueueManager manager = new MQQueueManager(Target.QMGR, properties);

        MQQueue out = manager.accessQueue(queue, MQOO_OUTPUT | MQOO_SET_ALL_CONTEXT | MQOO_FAIL_IF_QUIESCING);
        put(out, 1, "small".getBytes(StandardCharsets.UTF_8));
        put(out, 2, "x".repeat(Integer.parseInt(largeLength)).getBytes(StandardCharsets.UTF_8));
        manager.commit();
        out.close();

        MQQueue in = manager.accessQueue(queue, MQOO_INPUT_EXCLUSIVE | MQOO_BROWSE | MQOO_INQUIRE | MQOO_FAIL_IF_QUIESCING);
        equal("depth", in.getCurrentDepth(), 2);
        get(in, MQGMO_BROWSE_FIRST, 0, 0);
        get(in, MQGMO_BROWSE_NEXT, 0, 0);
        get(in, MQGMO_SYNCPOINT, 0, 1);
        manager.backout();
        get(in, MQGMO_SYNCPOINT, 0, 0);
        get(in, MQGMO_SYNCPOINT | MQGMO_WAIT, 500, 0);
        manager.commit();
        refused(() -> get(in, MQGMO_SYNCPOINT, 0, 0), MQRC_NO_MSG_AVAILABLE);
        refused(() -> get(in, MQGMO_SYNCPOINT | MQGMO_WAIT, 200, 0), MQRC_NO_MSG_AVAILABLE);
        in.close();
        manager.disconnect();
    }

    private static byte[] id(int number) {
        byte[] id = new byte[24];
        Arrays.fill(id, (byte) number);
        return id;
    }

    private static void put(MQQueue queue, int number, byte[] body) throws Exception {
        MQMessage m = new MQMessage();
        m.format = MQFMT_STRING;
        m.characterSet = 1208;
        m.persistence = MQPER_PERSISTENT;
        m.priority = 4;
        m.messageId = id(number);
        m.correlationId = id(9);
        m.userId = "billing";
        m.putApplicationType = MQAT_JAVA;
        m.putApplicationName = "orders";
        m.putDateTime = new GregorianCalendar(TimeZone.getTimeZone("UTC"));
        m.putDateTime.setTimeInMillis(1_700_000_000_000L);
        m.write(body);
        MQPutMessageOptions options = new MQPutMessageOptions();
        options.options = MQPMO_SYNCPOINT | MQPMO_SET_ALL_CONTEXT | MQPMO_FAIL_IF_QUIESCING;
        queue.put(m, options);
    }

    private static void get(MQQueue queue, int how, int waitMillis, int number) throws Exception {
        MQMessage m = new MQMessage();
        m.messageId = id(number);
        MQGetMessageOptions options = new MQGetMessageOptions();
        options.options = GET | how;
        options.waitInterval = waitMillis;
        queue.get(m, options);
    }
}
