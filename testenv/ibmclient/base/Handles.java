import static com.ibm.mq.constants.CMQC.*;

import com.ibm.mq.MQMessage;
import com.ibm.mq.MQQueue;
import com.ibm.mq.MQQueueManager;
import java.nio.charset.StandardCharsets;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.GregorianCalendar;

/** What an open handle tells and allows. */
public class Handles extends BaseScenario {
    public void inquire() throws Exception {
        mqsc("ALTER QLOCAL(" + queue() + ") MAXDEPTH(2) DESCR('Orders') BOQNAME(POISON)");
        MQQueue q = open(USE);
        put(q, MQPMO_NO_SYNCPOINT, "a", "b");
        refused(() -> put(q, MQPMO_NO_SYNCPOINT, "c"), MQRC_Q_FULL);
        equal("depth", q.getCurrentDepth(), 2);
        equal("maximum depth", q.getMaximumDepth(), 2);
        equal("queue type", q.getQueueType(), MQQT_LOCAL);
        equal("input count", q.getOpenInputCount(), 1);
        equal("description", q.getDescription().trim(), "Orders");

        int[] numbers = new int[2];
        byte[] names = new byte[2 * MQ_Q_NAME_LENGTH];
        q.inquire(new int[] {MQCA_Q_NAME, MQIA_MAX_Q_DEPTH, MQCA_BACKOUT_REQ_Q_NAME, MQIA_Q_TYPE}, numbers, names);
        equal("integer attributes", Arrays.toString(numbers), "[2, 1]");
        equal("character attributes", new String(names, StandardCharsets.US_ASCII), String.format("%-48s%-48s", queue(), "POISON"));
        equal("queue manager name", manager().getAttributeString(MQCA_Q_MGR_NAME, MQ_Q_MGR_NAME_LENGTH).trim(), Target.QMGR);
        refused(() -> open(MQOO_OUTPUT).getCurrentDepth(), MQRC_NOT_OPEN_FOR_INQUIRE);
    }

    public void modelQueue() throws Exception {
        MQQueue q = manager().accessQueue("SYSTEM.DEFAULT.MODEL.QUEUE", USE, null, "REPLY.*", null);
        String name = q.getName().trim();
        check(name.matches("REPLY\\.\\w+"), "the dynamic queue is named " + name);
        equal("definition type", q.getDefinitionType(), MQQDT_TEMPORARY_DYNAMIC);
        MQMessage reply = text("reply");
        refused(() -> q.put(reply), MQRC_PERSISTENT_NOT_ALLOWED);
        reply.persistence = MQPER_NOT_PERSISTENT;
        anotherConnection().put(name, reply);
        equal("body", body(await(q, PATIENCE_MILLIS)), "reply");
        q.close();
        refused(() -> manager().accessQueue(name, MQOO_OUTPUT), MQRC_UNKNOWN_OBJECT_NAME);
    }

    public void exclusiveInput() throws Exception {
        MQQueueManager rival = anotherConnection();
        MQQueue owner = open(MQOO_INPUT_EXCLUSIVE);
        refused(() -> rival.accessQueue(queue(), MQOO_INPUT_SHARED), MQRC_OBJECT_IN_USE);
        owner.close();
        rival.accessQueue(queue(), MQOO_INPUT_SHARED);
        refused(() -> open(MQOO_INPUT_EXCLUSIVE), MQRC_OBJECT_IN_USE);
    }

    public void adminSetsAllContext() throws Exception {
        MQQueue q = connectAsAdmin().accessQueue(queue(), USE | MQOO_SET_ALL_CONTEXT);
        MQMessage sent = text("moved");
        sent.userId = "alice";
        sent.applicationIdData = "identity";
        sent.putApplicationName = "billing";
        sent.putApplicationType = MQAT_CICS;
        sent.applicationOriginData = "orig";
        sent.putDateTime = GregorianCalendar.from(ZonedDateTime.parse("2020-02-29T10:20:30Z"));
        q.put(sent, putOptions(MQPMO_SET_ALL_CONTEXT));

        MQMessage got = get(q, MQGMO_NO_WAIT);
        equal("user", got.userId.trim(), "alice");
        equal("identity data", got.applicationIdData.trim(), "identity");
        equal("application name", got.putApplicationName.trim(), "billing");
        equal("application type", got.putApplicationType, MQAT_CICS);
        equal("origin data", got.applicationOriginData, "orig");
        equal("put time", got.putDateTime.toInstant().toString(), "2020-02-29T10:20:30Z");
    }

    public void appCannotSetContext() throws Exception {
        refused(() -> open(MQOO_OUTPUT | MQOO_SET_ALL_CONTEXT), MQRC_NOT_AUTHORIZED);
        MQQueue q = open(USE);
        MQMessage forged = text("order");
        forged.userId = "alice";
        refused(() -> q.put(forged, putOptions(MQPMO_SET_ALL_CONTEXT)), MQRC_NOT_OPEN_FOR_SET_ALL);
        q.put(forged);
        equal("user", get(q, MQGMO_NO_WAIT).userId.trim(), "app");
    }
}
