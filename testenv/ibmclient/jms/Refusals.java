import com.ibm.mq.jakarta.jms.MQConnectionFactory;
import jakarta.jms.*;
import jakarta.jms.Queue;
import java.util.*;

/** Mistakes get the reason code that applications look for. */
public class Refusals extends JmsScenario {
    public void wrongPassword() throws Exception {
        Exception refusal = refused(() -> factory().createConnection(Target.USER, "not-it").close(), 2035);
        check(refusal instanceof JMSSecurityException, "not a security exception: " + refusal);
        connect();
    }

    public void unknownQueue() throws Exception {
        Session session = session();
        Queue missing = session.createQueue(uniqueName());
        refused(() -> send(session, missing, "lost"), 2085);
        refused(() -> session.createConsumer(missing), 2085);
        equal("the text", text(roundTrip(session, session.createTextMessage("still usable"))), "still usable");
    }

    public void unknownChannel() throws Exception {
        MQConnectionFactory factory = factory();
        factory.setChannel("NO.SUCH.CHANNEL");
        refused(() -> factory.createConnection().close(), 2540);
    }

    public void unknownQueueManager() throws Exception {
        MQConnectionFactory factory = factory();
        factory.setQueueManager("NO.SUCH.QMGR");
        refused(() -> factory.createConnection().close(), 2058);
    }

    public void queueLimits() throws Exception {
        Session session = session();
        Queue queue = session.createQueue(defineQueue("MAXDEPTH(1) MAXMSGL(2000)"));
        refused(() -> send(session, queue, "x".repeat(3000)), 2030);
        send(session, queue, "fits");
        refused(() -> send(session, queue, "one too many"), 2053);
        expect(session.createConsumer(queue), "fits");
    }
}
