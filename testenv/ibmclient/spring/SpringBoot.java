import jakarta.jms.Message;
import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jms.core.JmsTemplate;

/** Runs OrderService, and is its customer. */
public class SpringBoot extends Scenario {
    public void listenerConfirmsEachOrderOnce() throws Exception {
        try (ConfigurableApplicationContext application = SpringApplication.run(OrderService.class)) {
            JmsTemplate jms = application.getBean(JmsTemplate.class);
            jms.setReceiveTimeout(PATIENCE_MILLIS);
            List<String> wanted = new ArrayList<>(List.of("awkward on delivery 2")), confirmed = new ArrayList<>();
            jms.convertAndSend("ORDERS", "awkward");
            for (int i = 10; i < 30; i++) {
                jms.convertAndSend("ORDERS", "order " + i);
                wanted.add("order " + i + " on delivery 1");
            }
            while (confirmed.size() < wanted.size()) {
                Object confirmation = jms.receiveAndConvert("CONFIRMATIONS");
                check(confirmation != null, "only these were confirmed: " + confirmed);
                confirmed.add((String) confirmation);
            }
            equal("the confirmations", confirmed.stream().sorted().toList(), wanted);

            Message reply = jms.sendAndReceive("ORDERS", session -> session.createTextMessage("urgent"));
            check(reply != null, "no reply came to the temporary queue");
            equal("the reply", reply.getBody(String.class), "urgent on delivery 1");
        }
        equal("the orders left", depth("ORDERS"), 0);
        equal("the confirmations left", depth("CONFIRMATIONS"), 0);
        equal("the copies", depth("ORDERS.COPY"), 22);
        eventually("the readers left", () -> display("QSTATUS(ORDERS)", "IPPROCS"), "0");
    }
}
