import static java.nio.charset.StandardCharsets.UTF_8;

import com.ibm.mq.MQException;
import com.ibm.mq.jakarta.jms.MQConnectionFactory;
import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import java.io.IOException;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The base of a public class of scenarios. Each public method is one, and runs on a new instance.
 * A method with String parameters runs only when a Go test names it.
 */
public abstract class Scenario {
    /** How long to wait for what should take a moment. It is within the time limit, so that a failure says what was awaited. */
    protected static final long PATIENCE_MILLIS = Target.LIMIT_MILLIS / 2;

    protected interface Action {
        void run() throws Exception;
    }

    String name;
    private final String run = Integer.toString(new Random().nextInt(1 << 30), 36);
    private final Deque<AutoCloseable> resources = new ArrayDeque<>();
    private int names;

    /** Returns an object name that nothing else has. */
    protected String uniqueName() {
        return String.format("DEV.%.28s.%s.%d", name, run, ++names).toUpperCase(Locale.ROOT);
    }

    /** Defines a local queue with the MQSC attributes given, and returns its name. */
    protected String defineQueue(String attributes) throws IOException {
        String queue = uniqueName();
        mqsc("DEFINE QLOCAL(" + queue + ") " + attributes);
        return queue;
    }

    /** Runs a command, which must succeed, and returns the answer as JSON. */
    protected static String mqsc(String command) throws IOException {
        String request = "{\"type\":\"runCommand\",\"parameters\":{\"command\":\"" + command + "\"}}";
        String answer = Rest.call("POST", "/ibmmq/rest/v3/admin/action/qmgr/" + Target.QMGR + "/mqsc",
            request.getBytes(UTF_8), "Content-Type", "application/json").body();
        check(answer.matches("(?s).*\"overallCompletionCode\":\\s*0.*"), command + ": " + answer);
        return answer;
    }

    /** Returns one attribute from the answer to a DISPLAY command. */
    protected static String display(String object, String attribute) throws IOException {
        String answer = mqsc("DISPLAY " + object + " " + attribute);
        Matcher value = Pattern.compile("\\b" + attribute + "\\(([^)]*)\\)").matcher(answer);
        check(value.find(), "no " + attribute + " in " + answer);
        return value.group(1);
    }

    protected static int depth(String queue) throws IOException {
        return Integer.parseInt(display("QSTATUS('" + queue + "')", "CURDEPTH"));
    }

    protected static MQConnectionFactory factory() throws JMSException {
        return Target.configure(new MQConnectionFactory());
    }

    /** Returns a started JMS connection, which is closed after the scenario. */
    protected Connection connect() throws JMSException {
        Connection connection = closeLater(factory().createConnection());
        connection.start();
        return connection;
    }

    protected <R extends AutoCloseable> R closeLater(R resource) {
        resources.push(resource);
        return resource;
    }

    void cleanUp() throws Exception {
        while (!resources.isEmpty()) {
            resources.pop().close();
        }
    }

    /** Hands a value of one line to the Go test. */
    protected static void note(String key, Object value) {
        System.out.println("NOTE " + key + "=" + value);
    }

    /** Notes the key, and waits for the Go test to call Resume. */
    protected static void pause(String key) throws InterruptedException {
        note(key, "");
        Runner.resumes.acquire();
    }

    protected static void check(boolean condition, String otherwise) {
        if (!condition) {
            throw new AssertionError(otherwise);
        }
    }

    /** Demands the same type as well as the same value. */
    protected static void equal(String what, Object got, Object want) {
        if (!Objects.deepEquals(got, want)) {
            throw new AssertionError(what + " is " + show(got) + ", want " + show(want));
        }
    }

    private static String show(Object value) {
        Object shown = value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : value;
        return value == null ? "null" : String.format("%.400s (%s)", shown, value.getClass().getSimpleName());
    }

    /** Polls until the value is the one wanted. */
    protected static void eventually(String what, Callable<Object> got, Object want) throws Exception {
        long deadline = System.nanoTime() + PATIENCE_MILLIS * 1_000_000;
        Object value;
        while (!Objects.deepEquals(value = got.call(), want) && System.nanoTime() < deadline) {
            Thread.sleep(10);
        }
        equal(what, value, want);
    }

    /** Demands that the action fails with one of the reason codes, and returns the exception. */
    protected static Exception refused(Action action, int... reasons) {
        try {
            action.run();
        } catch (Exception e) {
            if (Arrays.stream(reasons).noneMatch(wanted -> wanted == reason(e))) {
                throw new AssertionError("want reason " + Arrays.toString(reasons) + ", got " + e, e);
            }
            return e;
        }
        throw new AssertionError("succeeded, want reason " + Arrays.toString(reasons));
    }

    /** Returns the reason code behind an exception, or 0. */
    protected static int reason(Throwable failure) {
        while (failure != null) {
            if (failure instanceof MQException mq) {
                return mq.getReason();
            }
            failure = failure instanceof JMSException jms && jms.getLinkedException() != null ? jms.getLinkedException() : failure.getCause();
        }
        return 0;
    }
}
