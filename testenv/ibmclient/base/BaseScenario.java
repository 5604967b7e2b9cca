import static com.ibm.mq.constants.CMQC.*;

import com.ibm.mq.MQException;
import com.ibm.mq.MQGetMessageOptions;
import com.ibm.mq.MQMessage;
import com.ibm.mq.MQPutMessageOptions;
import com.ibm.mq.MQQueue;
import com.ibm.mq.MQQueueManager;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Hashtable;
import java.util.List;

/** Gives each scenario a queue and a connection of its own, and short forms of the base Java calls. */
public abstract class BaseScenario extends Scenario {
    static final int USE = MQOO_OUTPUT | MQOO_INPUT_SHARED | MQOO_BROWSE | MQOO_INQUIRE;

    private String queue;
    private MQQueueManager manager;

    String queue() throws IOException {
        return queue == null ? queue = defineQueue("") : queue;
    }

    MQQueueManager manager() throws MQException {
        return manager == null ? manager = anotherConnection() : manager;
    }

    MQQueue open(int options) throws Exception {
        return manager().accessQueue(queue(), options);
    }

    MQQueueManager anotherConnection() throws MQException {
        return connectWith(Target.properties());
    }

    MQQueueManager connectAsAdmin() throws MQException {
        Hashtable<String, Object> properties = Target.properties();
        properties.put(USER_ID_PROPERTY, "admin");
        properties.put(PASSWORD_PROPERTY, Target.ADMIN_PASSWORD);
        return connectWith(properties);
    }

    MQQueueManager connectWith(Hashtable<String, Object> properties) throws MQException {
        MQQueueManager connection = new MQQueueManager(Target.QMGR, properties);
        closeLater(connection::disconnect);
        return connection;
    }

    static MQMessage text(String body) throws IOException {
        MQMessage m = new MQMessage();
        m.format = MQFMT_STRING;
        m.characterSet = 1208;
        m.persistence = MQPER_PERSISTENT;
        m.write(body.getBytes(StandardCharsets.UTF_8));
        return m;
    }

    static byte[] bytes(MQMessage m) throws IOException {
        byte[] data = new byte[m.getDataLength()];
        m.readFully(data);
        return data;
    }

    static String body(MQMessage m) throws IOException {
        return new String(bytes(m), StandardCharsets.UTF_8);
    }

    static MQPutMessageOptions putOptions(int options) {
        MQPutMessageOptions pmo = new MQPutMessageOptions();
        pmo.options = options;
        return pmo;
    }

    static MQGetMessageOptions getOptions(int options) {
        MQGetMessageOptions gmo = new MQGetMessageOptions();
        gmo.options = options;
        return gmo;
    }

    static void put(MQQueue q, int options, String... bodies) throws Exception {
        for (String body : bodies) {
            q.put(text(body), putOptions(options));
        }
    }

    static MQMessage get(MQQueue q, int options) throws MQException {
        MQMessage m = new MQMessage();
        q.get(m, getOptions(options));
        return m;
    }

    static MQMessage await(MQQueue q, long milliseconds) throws MQException {
        MQGetMessageOptions gmo = getOptions(MQGMO_WAIT);
        gmo.waitInterval = (int) milliseconds;
        MQMessage m = new MQMessage();
        q.get(m, gmo);
        return m;
    }

    /** Gets until the queue is empty. */
    static List<String> drain(MQQueue q) throws Exception {
        List<String> bodies = new ArrayList<>();
        while (true) {
            try {
                bodies.add(body(get(q, MQGMO_NO_SYNCPOINT)));
            } catch (MQException e) {
                if (e.reasonCode != MQRC_NO_MSG_AVAILABLE) {
                    throw e;
                }
                return bodies;
            }
        }
    }
}
