import com.ibm.mq.jakarta.jms.MQConnectionFactory;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.jms.annotation.EnableJms;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.config.DefaultJmsListenerContainerFactory;
import org.springframework.jms.connection.CachingConnectionFactory;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.messaging.handler.annotation.SendTo;

/** An ordinary Spring Boot application, which confirms orders in transactions. */
@SpringBootConfiguration(proxyBeanMethods = false)
@EnableJms
public class OrderService {
    @Bean
    ConnectionFactory connectionFactory() throws JMSException {
        return new CachingConnectionFactory(Target.configure(new MQConnectionFactory()));
    }

    @Bean
    DefaultJmsListenerContainerFactory jmsListenerContainerFactory(ConnectionFactory connections) {
        DefaultJmsListenerContainerFactory containers = new DefaultJmsListenerContainerFactory();
        containers.setConnectionFactory(connections);
        containers.setSessionTransacted(true);
        return containers;
    }

    @Bean
    JmsTemplate jmsTemplate(ConnectionFactory connections) {
        return new JmsTemplate(connections);
    }

    @JmsListener(destination = "ORDERS", concurrency = "3-3")
    @SendTo("CONFIRMATIONS")
    String confirm(String order, @Header("JMSXDeliveryCount") int delivery) {
        if (order.equals("awkward") && delivery == 1) {
            throw new IllegalStateException("the first delivery fails on purpose");
        }
        return order + " on delivery " + delivery;
    }
}
