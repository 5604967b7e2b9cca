import static com.ibm.mq.constants.CMQC.*;

/** A client that the Go test kills. */
public class HeldLock extends BaseScenario {
    public void lockAndStall(String queue) throws Exception {
        get(manager().accessQueue(queue, MQOO_BROWSE), MQGMO_BROWSE_FIRST | MQGMO_LOCK);
        pause("locked");
    }
}
