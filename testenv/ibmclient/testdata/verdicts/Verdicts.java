import com.ibm.mq.MQException;

/** One scenario for each way in which a scenario can end. */
public class Verdicts extends Scenario {
    public void passes() throws Exception {
        note("depth", depth(defineQueue("")));
    }

    public void echoes(String word) throws Exception {
        pause("waiting");
        note("word", word);
    }

    public void fails() throws Exception {
        throw new IllegalStateException("wrapped", new MQException(2, 2053, this));
    }

    public void hangs() throws Exception {
        Thread.currentThread().join();
    }
}
