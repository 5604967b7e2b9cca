import com.ibm.mq.jakarta.jms.MQQueue;
import com.ibm.msg.client.jakarta.wmq.WMQConstants;
import jakarta.jms.*;
import java.util.List;

/** The MQMD as a JMS application sets and reads it. */
public class Contexts extends JmsScenario {
    public void putDateAndTimeAreKeptAsGiven(String queueName) throws Exception {
        Session session = session();
        MQQueue queue = withDescriptor(session.createQueue(queueName));
        queue.setMQMDMessageContext(WMQConstants.WMQ_MDCTX_SET_ALL_CONTEXT);
        String blank = " ".repeat(8);
        for (List<String> given : List.of(List.of("20260521", "10214957"), List.of("20260521", blank),
                List.of(blank, "12345678"), List.of("20261340", "99999999"), List.of(blank, blank))) {
            Message message = session.createTextMessage("x");
            message.setStringProperty("JMS_IBM_MQMD_PutDate", given.get(0));
            message.setStringProperty("JMS_IBM_MQMD_PutTime", given.get(1));
            Message received = through(session, queue, message);
            equal("PutDate and PutTime",
                List.of(received.getStringProperty("JMS_IBM_MQMD_PutDate"), received.getStringProperty("JMS_IBM_MQMD_PutTime")), given);
        }
    }

    public void replyToQMgrIsFilledWithoutAReplyToQ() throws Exception {
        Session session = session();
        Message received = through(session, withDescriptor(queue(session)), session.createTextMessage("x"));
        equal("ReplyToQMgr", received.getStringProperty("JMS_IBM_MQMD_ReplyToQMgr").trim(), Target.QMGR);
        equal("JMSReplyTo", received.getJMSReplyTo(), null);
    }

    private static MQQueue withDescriptor(Queue plain) throws JMSException {
        MQQueue queue = (MQQueue) plain;
        queue.setMQMDReadEnabled(true);
        queue.setMQMDWriteEnabled(true);
        return queue;
    }

    private static Message through(Session session, Queue queue, Message message) throws JMSException {
        send(session, queue, message);
        try (MessageConsumer consumer = session.createConsumer(queue)) {
            return receive(consumer);
        }
    }
}
