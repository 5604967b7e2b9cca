import com.ibm.mq.jakarta.jms.MQDestination;
import com.ibm.mq.jakarta.jms.MQXAConnectionFactory;
import com.ibm.msg.client.jakarta.wmq.WMQConstants;
import jakarta.jms.*;
import jakarta.jms.Queue;
import java.util.*;
import java.util.concurrent.*;
import javax.transaction.xa.*;

/**
 * Features that may be refused. Each must work in full, or throw at the call that asks for it and
 * leave nothing behind. The note "outcome" says which.
 */
public class Extras extends JmsScenario {
    /** Returns false if the request was refused. A broken connection is no refusal. */
    private static boolean granted(Action request) throws Exception {
        try {
            request.run();
            note("outcome", "works");
            return true;
        } catch (JMSException | JMSRuntimeException | XAException e) {
            if (reason(e) == 2009 || reason(e) == 2195) {
                throw e;
            }
            String detail = e instanceof XAException xa ? "XA error " + xa.errorCode : "reason " + reason(e);
            note("outcome", "refused, " + detail + ": " + e.toString().replaceAll("\\s+", " "));
            return false;
        }
    }

    private record Branch(int getFormatId, byte[] getGlobalTransactionId, byte[] getBranchQualifier) implements Xid {}

    public void xa() throws Exception {
        Session onlooker = session();
        Queue queue = queue(onlooker);
        MessageConsumer consumer = onlooker.createConsumer(queue);
        Xid xid = new Branch(1, uniqueName().getBytes(), new byte[] {1});
        XASession[] session = {null};
        if (!granted(() -> {
            session[0] = closeLater(Target.configure(new MQXAConnectionFactory()).createXAConnection()).createXASession();
            session[0].getXAResource().start(xid, XAResource.TMNOFLAGS);
        })) {
            expect(consumer);
            return;
        }
        XAResource resource = session[0].getXAResource();
        send(session[0], queue, "in two phases");
        resource.end(xid, XAResource.TMSUCCESS);
        equal("the vote", resource.prepare(xid), XAResource.XA_OK);
        equal("the prepared branches", resource.recover(XAResource.TMSTARTRSCAN | XAResource.TMENDRSCAN).length, 1);
        expect(consumer);
        resource.commit(xid, false);
        expect(consumer, "in two phases");
    }

    /** The queue has room for one, so the second send must not be reported as complete. */
    public void asynchronousSend() throws Exception {
        Session session = session();
        Queue queue = session.createQueue(defineQueue("MAXDEPTH(1)"));
        MessageProducer producer = session.createProducer(queue);
        Completion first = new Completion(), second = new Completion();
        if (!granted(() -> producer.send(session.createTextMessage("fits"), first))) {
            equal("the depth", depth(queue), 0);
            return;
        }
        first.get();
        refused(() -> {
            producer.send(session.createTextMessage("one too many"), second);
            second.get();
        }, 2053);
        expect(session().createConsumer(queue), "fits");
    }

    private static final class Completion extends CompletableFuture<Message> implements CompletionListener {
        @Override
        public void onCompletion(Message message) {
            complete(message);
        }

        @Override
        public void onException(Message message, Exception failure) {
            completeExceptionally(failure);
        }
    }

    public void deliveryDelay() throws Exception {
        long delay = 1000;
        Session session = session();
        Queue queue = queue(session);
        MessageProducer producer = session.createProducer(queue);
        MessageConsumer consumer = session.createConsumer(queue);
        if (!granted(() -> {
            producer.setDeliveryDelay(delay);
            producer.send(session.createTextMessage("later"));
        })) {
            expect(consumer);
            return;
        }
        Message got = receive(consumer);
        check(System.currentTimeMillis() >= got.getJMSTimestamp() + delay - 100, "the message came early");
        equal("the text", text(got), "later");
    }

    public void sharedSubscription() throws Exception {
        checkShared(Session::createSharedConsumer);
    }

    public void sharedDurableSubscription() throws Exception {
        checkShared(Session::createSharedDurableConsumer);
    }

    private interface Subscriber {
        MessageConsumer subscribe(Session session, Topic topic, String name) throws JMSException;
    }

    private void checkShared(Subscriber subscriber) throws Exception {
        Session one = session(), other = session();
        Topic topic = one.createTopic(topicRoot());
        String subscription = uniqueName();
        List<MessageConsumer> consumers = new ArrayList<>();
        if (!granted(() -> consumers.add(subscriber.subscribe(one, topic, subscription)))) {
            return;
        }
        consumers.add(subscriber.subscribe(other, topic, subscription));
        send(one, topic, "one", "two");
        equal("the first consumer's", text(receive(consumers.get(0))), "one");
        expect(consumers.get(1), "two");
        expect(consumers.get(0));
    }

    public void readAhead() throws Exception {
        String[] texts = numbered(50);
        Session session = session();
        Queue queue = queue(session);
        MessageProducer producer = session.createProducer(queue);
        producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
        for (String text : texts) {
            producer.send(session.createTextMessage(text));
        }
        ((MQDestination) queue).setReadAheadAllowed(WMQConstants.WMQ_READ_AHEAD_ALLOWED_ENABLED);
        MessageConsumer[] consumer = {null};
        if (granted(() -> consumer[0] = session.createConsumer(queue))) {
            expect(consumer[0], texts);
        }
        equal("the depth", depth(queue), consumer[0] == null ? texts.length : 0);
    }
}
