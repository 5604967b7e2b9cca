import static com.ibm.mq.constants.CMQC.*;

import com.ibm.mq.MQException;
import com.ibm.mq.MQMessage;
import com.ibm.mq.MQQueue;
import com.ibm.mq.MQQueueManager;
import com.ibm.mq.constants.CMQCFC;
import com.ibm.mq.headers.MQDataException;
import com.ibm.mq.headers.pcf.PCFMessage;
import com.ibm.mq.headers.pcf.PCFMessageAgent;
import java.util.List;

/** What the server lacks fails with a reason code, and leaves the connection usable. */
public class Unsupported extends BaseScenario {
    private static final int[] UNSUPPORTED = {MQRC_FUNCTION_NOT_SUPPORTED, MQRC_OPTIONS_ERROR};

    public void setIsRefused() throws Exception {
        MQQueueManager admin = connectAsAdmin();
        refused(() -> admin.accessQueue(queue(), MQOO_SET).setInhibitPut(MQQA_PUT_INHIBITED), UNSUPPORTED);
        stillWorks(admin);
    }

    public void pcfIsRefused() throws Exception {
        MQQueueManager admin = connectAsAdmin();
        // The agent would report 2033 after waiting in vain, which is not a refusal.
        refused(() -> {
            try {
                new PCFMessageAgent(admin).send(new PCFMessage(CMQCFC.MQCMD_INQUIRE_Q_MGR));
            } catch (MQDataException e) {
                throw new MQException(e.completionCode, e.reasonCode, e);
            }
        }, MQRC_FUNCTION_NOT_SUPPORTED, MQRC_CMD_SERVER_NOT_AVAILABLE, MQRC_UNKNOWN_OBJECT_NAME, MQRC_PUT_INHIBITED);
        stillWorks(admin);
    }

    public void logicalOrderIsRefused() throws Exception {
        MQQueue q = open(USE);
        MQMessage member = text("member");
        member.messageFlags = MQMF_LAST_MSG_IN_GROUP;
        refused(() -> q.put(member, putOptions(MQPMO_LOGICAL_ORDER)), UNSUPPORTED);
        put(q, MQPMO_NO_SYNCPOINT, "plain");
        refused(() -> get(q, MQGMO_LOGICAL_ORDER), UNSUPPORTED);
        equal("what is left", drain(q), List.of("plain"));
    }

    private void stillWorks(MQQueueManager connection) throws Exception {
        MQQueue q = connection.accessQueue(queue(), USE);
        put(q, MQPMO_NO_SYNCPOINT, "after");
        equal("what is left", drain(q), List.of("after"));
    }
}
