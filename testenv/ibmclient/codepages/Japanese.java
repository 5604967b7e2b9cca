import static com.ibm.mq.constants.CMQC.*;

import com.ibm.mq.MQGetMessageOptions;
import com.ibm.mq.MQMessage;
import com.ibm.mq.MQQueue;
import com.ibm.mq.MQQueueManager;
import com.ibm.mq.headers.MQIIH;
import com.ibm.mq.jakarta.jms.MQDestination;
import com.ibm.msg.client.jakarta.wmq.WMQConstants;
import jakarta.jms.*;

/** Japanese text in the code pages of mainframes and PCs. */
public class Japanese extends Scenario {
    /** Kanji, kana of both widths, Latin letters and a line end. */
    private static final String ORDER = "注文 No.17\n東京都 ｶﾀｶﾅ ひらがな";

    /** Notes the JMSMessageID of each queue's message. */
    public void send(String ccsid, String queues) throws Exception {
        Session session = connect().createSession(false, Session.AUTO_ACKNOWLEDGE);
        for (String name : queues.split(",")) {
            var queue = (MQDestination) session.createQueue(name);
            queue.setCCSID(Integer.parseInt(ccsid));
            Message message = session.createTextMessage(ORDER);
            session.createProducer(queue).send(message);
            note(name, message.getJMSMessageID());
        }
    }

    public void theQueueManagerConvertsForAJmsReceiver() throws Exception {
        Session session = connect().createSession(false, Session.AUTO_ACKNOWLEDGE);
        var queue = (MQDestination) session.createQueue(defineQueue(""));
        queue.setReceiveConversion(WMQConstants.WMQ_RECEIVE_CONVERSION_QMGR);
        for (int[] ccsids : new int[][] {{930, 943}, {943, 930}, {5035, 1208}, {1208, 954}}) {
            queue.setCCSID(ccsids[0]);
            queue.setReceiveCCSID(ccsids[1]);
            session.createProducer(queue).send(session.createTextMessage(ORDER));
            try (MessageConsumer consumer = session.createConsumer(queue)) {
                var got = (TextMessage) consumer.receive(PATIENCE_MILLIS);
                equal("the text", got.getText(), ORDER);
                equal("the charset", got.getStringProperty("JMS_IBM_Character_Set"), com.ibm.mq.headers.CCSID.getCodepage(ccsids[1]));
            }
        }
    }

    public void aGetConvertsAnImsHeaderAndItsText() throws Exception {
        MQQueueManager manager = new MQQueueManager(Target.QMGR, Target.properties());
        closeLater(manager::disconnect);
        MQQueue queue = manager.accessQueue(defineQueue(""), MQOO_OUTPUT | MQOO_INPUT_SHARED);
        MQMessage sent = new MQMessage();
        sent.format = MQFMT_IMS;
        sent.characterSet = 939;
        MQIIH header = new MQIIH();
        header.setFormat(MQFMT_STRING);
        header.setLTermOverride("TERM1");
        header.write(sent, sent.encoding, sent.characterSet);
        sent.writeString(ORDER);
        queue.put(sent);

        MQMessage got = new MQMessage();
        got.characterSet = 943;
        MQGetMessageOptions options = new MQGetMessageOptions();
        options.options = MQGMO_CONVERT;
        queue.get(got, options);
        equal("the CCSID", got.characterSet, 943);
        equal("the terminal", new MQIIH(got, got.encoding, got.characterSet).getLTermOverride().trim(), "TERM1");
        equal("the text", got.readStringOfByteLength(got.getDataLength()), ORDER);
    }
}
