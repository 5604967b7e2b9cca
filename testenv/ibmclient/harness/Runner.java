import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.*;

/**
 * Runs the scenarios of the classes named as arguments.
 *
 * <pre>
 * in:   a scenario's name and its arguments, with tabs between
 *       RESUME                ends a scenario's pause
 * out:  READY names           once: the scenarios that take no arguments
 *       NOTE key=value
 *       PASS name
 *       FAIL name: cause      after the stack trace
 * </pre>
 */
public final class Runner {
    static final Semaphore resumes = new Semaphore(0);
    private static final Map<String, Method> scenarios = new TreeMap<>();

    public static void main(String[] classes) throws Exception {
        Target.installKeyStores();
        for (String name : classes) {
            register(Class.forName(name));
        }
        System.out.println("READY " + String.join(" ",
            scenarios.values().stream().filter(m -> m.getParameterCount() == 0).map(Method::getName).toList()));

        ExecutorService oneAtATime = Executors.newSingleThreadExecutor();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = line.split("\t", -1);
            if (line.equals("RESUME")) {
                resumes.release();
            } else {
                oneAtATime.execute(() -> judge(words[0], Arrays.copyOfRange(words, 1, words.length)));
            }
        }
        oneAtATime.execute(() -> System.exit(0));
    }

    private static void register(Class<?> suite) {
        if (!Scenario.class.isAssignableFrom(suite) || Modifier.isAbstract(suite.getModifiers())) {
            return;
        }
        for (Method method : suite.getDeclaredMethods()) {
            if (method.getModifiers() == Modifier.PUBLIC && scenarios.put(method.getName(), method) != null) {
                throw new IllegalStateException("two scenarios are named " + method.getName());
            }
        }
    }

    private static void judge(String name, Object[] args) {
        FutureTask<Void> task = new FutureTask<>(() -> run(name, args));
        Thread thread = new Thread(task, name);
        thread.start();
        try {
            task.get(Target.LIMIT_MILLIS, TimeUnit.MILLISECONDS);
            System.out.println("PASS " + name);
        } catch (ExecutionException e) {
            fail(name, e.getCause() instanceof InvocationTargetException thrown ? thrown.getCause() : e.getCause());
        } catch (TimeoutException | InterruptedException e) {
            Throwable hang = new TimeoutException("still running after " + Target.LIMIT_MILLIS + " ms");
            hang.setStackTrace(thread.getStackTrace());
            fail(name, hang);
        }
    }

    /** Cleans up only after a pass: closing may hang, and would hide the cause of a failure. */
    private static Void run(String name, Object[] args) throws Exception {
        Method method = scenarios.get(name);
        if (method == null) {
            throw new IllegalArgumentException("no such scenario; there are " + scenarios.keySet());
        }
        Scenario scenario = (Scenario) method.getDeclaringClass().getDeclaredConstructor().newInstance();
        scenario.name = name;
        method.invoke(scenario, args);
        scenario.cleanUp();
        return null;
    }

    private static void fail(String name, Throwable failure) {
        failure.printStackTrace(System.out);
        int reason = Scenario.reason(failure);
        String cause = failure + (reason == 0 ? "" : " (reason " + reason + ")");
        System.out.println("FAIL " + name + ": " + cause.replaceAll("\\s+", " "));
    }
}
