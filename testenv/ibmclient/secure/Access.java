import static com.ibm.mq.constants.CMQC.*;

import com.ibm.mq.jakarta.jms.MQConnectionFactory;
import jakarta.jms.*;

/** Who gets in, and as whom. The channels, queues and records are in objects.mqsc. */
public class Access extends Scenario {
    private static final String CLERK = "clerk", CLERK_PASSWORD = System.getProperty("clerk.password");

    public void putNeedsNoAuthorityOnTheStreamQueue() throws Exception {
        Session session = session(plain("OPEN"), CLERK, CLERK_PASSWORD);
        Queue source = session.createQueue("ORDERS"), copies = session.createQueue("ORDERS.COPY");
        int before = depth("ORDERS.COPY");
        session.createProducer(source).send(session.createTextMessage("order"));
        equal("the number of copies", depth("ORDERS.COPY"), before + 1);

        refused(() -> session.createProducer(copies).send(session.createTextMessage("forged")), MQRC_NOT_AUTHORIZED);
        refused(() -> session.createConsumer(copies).receiveNoWait(), MQRC_NOT_AUTHORIZED);
        refused(() -> session.createBrowser(copies).getEnumeration().hasMoreElements(), MQRC_NOT_AUTHORIZED);
        refused(() -> session.createConsumer(source).receiveNoWait(), MQRC_NOT_AUTHORIZED);
        equal("the number of copies", depth("ORDERS.COPY"), before + 1);
    }

    public void wrongPasswordIsRefused() throws Exception {
        refused(() -> session(plain("OPEN"), CLERK, "mistyped"), MQRC_NOT_AUTHORIZED);
    }

    public void channelRuleRefusesAnAddress() throws Exception {
        refused(() -> session(plain("BARRED")), MQRC_NOT_AUTHORIZED);
    }

    public void channelRuleRefusesOneUser() throws Exception {
        refused(() -> session(plain("NO.CLERKS"), CLERK, CLERK_PASSWORD), MQRC_NOT_AUTHORIZED);
        equal("the sender", senderThrough(plain("NO.CLERKS")), Target.USER);
    }

    /** With ADOPTCTX(NO) the password is checked, and the channel then decides who the client is. */
    public void mcaUserReplacesTheClientsUser() throws Exception {
        String connAuth = display("QMGR", "CONNAUTH").trim();
        mqsc("ALTER QMGR CONNAUTH(KEEP.MCAUSER)");
        try {
            mqsc("REFRESH SECURITY TYPE(CONNAUTH)");
            equal("the sender", senderThrough(plain("AS.CLERK")), CLERK);
            Session session = session(plain("AS.CLERK"));
            refused(() -> session.createConsumer(session.createQueue("ORDERS")).receiveNoWait(), MQRC_NOT_AUTHORIZED);
        } finally {
            mqsc("ALTER QMGR CONNAUTH('" + connAuth + "')");
            mqsc("REFRESH SECURITY TYPE(CONNAUTH)");
        }
    }

    public void cipherSpecRefusesAPlainClient() throws Exception {
        refused(() -> session(plain("ENCRYPTED")), MQRC_JSSE_ERROR, MQRC_SSL_INITIALIZATION_ERROR);
        equal("the sender", senderThrough(tls("ENCRYPTED")), Target.USER);
    }

    public void channelNeedsTls(String channel) throws Exception {
        refused(() -> session(plain(channel)), MQRC_JSSE_ERROR, MQRC_SSL_INITIALIZATION_ERROR);
        session(tls(channel));
    }

    public void certificateIsAccepted(String channel) throws Exception {
        equal("the sender", senderThrough(tls(channel)), Target.USER);
    }

    public void certificateIsRefused(String channel) throws Exception {
        refused(() -> session(tls(channel)),
            MQRC_JSSE_ERROR, MQRC_SSL_INITIALIZATION_ERROR, MQRC_SSL_PEER_NAME_MISMATCH, MQRC_Q_MGR_NOT_AVAILABLE);
    }

    /** Returns the user that the server stamps on a message. */
    private String senderThrough(MQConnectionFactory factory) throws Exception {
        Session sender = session(factory), reader = session(plain("OPEN"), "admin", Target.ADMIN_PASSWORD);
        Message sent = sender.createTextMessage("order");
        sender.createProducer(sender.createQueue("ORDERS")).send(sent);
        String selector = "JMSMessageID = '" + sent.getJMSMessageID() + "'";
        Message got = reader.createConsumer(reader.createQueue("ORDERS"), selector).receiveNoWait();
        check(got != null, "the message did not arrive");
        return got.getStringProperty("JMSXUserID").trim();
    }

    private Session session(MQConnectionFactory factory) throws JMSException {
        return session(factory, Target.USER, Target.PASSWORD);
    }

    private Session session(MQConnectionFactory factory, String user, String password) throws JMSException {
        Connection connection = closeLater(factory.createConnection(user, password));
        connection.start();
        return connection.createSession();
    }

    private static MQConnectionFactory tls(String channel) throws JMSException {
        MQConnectionFactory factory = factory();
        factory.setChannel(channel);
        return factory;
    }

    private static MQConnectionFactory plain(String channel) throws JMSException {
        MQConnectionFactory factory = tls(channel);
        factory.setSSLCipherSuite(null);
        return factory;
    }
}
