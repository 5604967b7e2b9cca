import static com.ibm.mq.constants.CMQC.*;

import com.ibm.mq.MQMessage;
import com.ibm.mq.MQQueue;
import com.ibm.mq.MQQueueManager;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;

/** Moving messages. */
public class PutAndGet extends BaseScenario {
    public void putAndGet() throws Exception {
        MQQueue q = open(USE);
        MQMessage sent = text("order");
        sent.priority = 7;
        sent.correlationId = id("correlation");
        sent.replyToQueueName = "REPLIES";
        sent.messageType = MQMT_REQUEST;
        q.put(sent);
        check(!Arrays.equals(sent.messageId, MQMI_NONE), "the put returned no MsgId");

        MQMessage got = get(q, MQGMO_NO_WAIT);
        equal("body", body(got), "order");
        equal("MsgId", got.messageId, sent.messageId);
        equal("CorrelId", got.correlationId, id("correlation"));
        equal("priority", got.priority, 7);
        equal("persistence", got.persistence, MQPER_PERSISTENT);
        equal("message type", got.messageType, MQMT_REQUEST);
        equal("format", got.format, MQFMT_STRING);
        equal("reply queue", got.replyToQueueName.trim(), "REPLIES");
        equal("reply queue manager", got.replyToQueueManagerName.trim(), Target.QMGR);
        refused(() -> get(q, MQGMO_NO_WAIT), MQRC_NO_MSG_AVAILABLE);
    }

    public void put1() throws Exception {
        MQMessage sent = text("order");
        manager().put(queue(), sent);
        MQMessage got = get(open(USE), MQGMO_NO_WAIT);
        equal("body", body(got), "order");
        equal("MsgId", got.messageId, sent.messageId);
        refused(() -> manager().put("NO.SUCH.QUEUE", text("lost")), MQRC_UNKNOWN_OBJECT_NAME);
    }

    public void getWaits() throws Exception {
        MQQueue q = open(USE);
        long start = System.nanoTime();
        refused(() -> await(q, 300), MQRC_NO_MSG_AVAILABLE);
        check(System.nanoTime() - start >= 250_000_000, "the get did not wait");

        FutureTask<MQMessage> waiting = new FutureTask<>(() -> await(q, PATIENCE_MILLIS));
        new Thread(waiting).start();
        MQQueueManager sender = anotherConnection();
        sender.put(queue(), text("late"));
        equal("body", body(waiting.get()), "late");
    }

    public void getById() throws Exception {
        MQQueue q = open(USE);
        MQMessage second = text("second"), third = text("third");
        third.correlationId = id("third");
        put(q, MQPMO_NO_SYNCPOINT, "first");
        q.put(second);
        q.put(third);

        MQMessage byCorrelId = new MQMessage(), byMsgId = new MQMessage(), absent = new MQMessage();
        byCorrelId.correlationId = id("third");
        q.get(byCorrelId);
        equal("body by CorrelId", body(byCorrelId), "third");
        byMsgId.messageId = second.messageId;
        q.get(byMsgId);
        equal("body by MsgId", body(byMsgId), "second");
        absent.correlationId = id("absent");
        refused(() -> q.get(absent), MQRC_NO_MSG_AVAILABLE);
        equal("what is left", drain(q), List.of("first"));
    }

    public void browse() throws Exception {
        MQQueue q = open(USE);
        put(q, MQPMO_NO_SYNCPOINT, "a", "b", "c");
        equal("first body", body(get(q, MQGMO_BROWSE_FIRST)), "a");
        equal("next body", body(get(q, MQGMO_BROWSE_NEXT)), "b");
        equal("body under the cursor", body(get(q, MQGMO_MSG_UNDER_CURSOR)), "b");
        equal("next body", body(get(q, MQGMO_BROWSE_NEXT)), "c");
        refused(() -> get(q, MQGMO_BROWSE_NEXT), MQRC_NO_MSG_AVAILABLE);
        equal("first body", body(get(q, MQGMO_BROWSE_FIRST)), "a");
        equal("what is left", drain(q), List.of("a", "c"));
    }

    public void truncation() throws Exception {
        MQQueue q = open(USE);
        put(q, MQPMO_NO_SYNCPOINT, "0123456789", "next");
        MQMessage kept = new MQMessage(), cut = new MQMessage();
        refused(() -> q.get(kept, getOptions(MQGMO_NO_WAIT), 4), MQRC_TRUNCATED_MSG_FAILED);
        equal("full length", kept.getTotalMessageLength(), 10);
        equal("depth", q.getCurrentDepth(), 2);

        refused(() -> q.get(cut, getOptions(MQGMO_ACCEPT_TRUNCATED_MSG), 4), MQRC_TRUNCATED_MSG_ACCEPTED);
        equal("body", body(cut), "0123");
        equal("full length", cut.getTotalMessageLength(), 10);
        equal("what is left", drain(q), List.of("next"));
    }

    public void commitAndBackout() throws Exception {
        MQQueue q = open(USE), other = anotherConnection().accessQueue(queue(), USE);
        put(q, MQPMO_SYNCPOINT, "abandoned");
        manager().backout();
        put(q, MQPMO_SYNCPOINT, "kept");
        equal("what another connection gets", drain(other), List.of());
        manager().commit();

        equal("body", body(get(q, MQGMO_SYNCPOINT)), "kept");
        equal("what another connection gets", drain(other), List.of());
        manager().backout();
        MQMessage again = get(q, MQGMO_SYNCPOINT);
        equal("body", body(again), "kept");
        equal("backout count", again.backoutCount, 1);
        manager().commit();
        equal("depth", other.getCurrentDepth(), 0);
    }

    public void conversion() throws Exception {
        MQQueue q = open(USE);
        MQMessage ebcdic = new MQMessage();
        ebcdic.format = MQFMT_STRING;
        ebcdic.characterSet = 500;
        ebcdic.write("Grüße [1]".getBytes("IBM500"));
        q.put(ebcdic);

        MQMessage stored = get(q, MQGMO_BROWSE_FIRST), converted = new MQMessage();
        equal("CCSID", stored.characterSet, 500);
        equal("body", bytes(stored), "Grüße [1]".getBytes("IBM500"));
        converted.characterSet = 1208;
        q.get(converted, getOptions(MQGMO_CONVERT));
        equal("CCSID", converted.characterSet, 1208);
        equal("body", body(converted), "Grüße [1]");
    }

    public void largeMessage() throws Exception {
        byte[] data = new byte[20 << 20];
        new Random(1).nextBytes(data);
        MQMessage sent = new MQMessage();
        sent.persistence = MQPER_PERSISTENT;
        sent.write(data);
        MQQueue q = open(USE);
        refused(() -> q.put(sent), MQRC_MSG_TOO_BIG_FOR_Q);
        mqsc("ALTER QLOCAL(" + queue() + ") MAXMSGL(33554432)");
        q.put(sent);
        check(Arrays.equals(data, bytes(get(q, MQGMO_NO_WAIT))), "the message came back changed");
        equal("depth", q.getCurrentDepth(), 0);
    }

    private static byte[] id(String text) {
        return Arrays.copyOf(text.getBytes(StandardCharsets.US_ASCII), MQ_CORREL_ID_LENGTH);
    }
}
