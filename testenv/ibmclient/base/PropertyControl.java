import static com.ibm.mq.constants.CMQC.*;

import com.ibm.mq.MQMessage;
import com.ibm.mq.MQQueue;
import java.util.Collections;
import java.util.List;

/** What PROPCTL and the get's own options make of a message's properties. */
public class PropertyControl extends BaseScenario {
    private String formOf(String control, int options) throws Exception {
        MQQueue q = manager().accessQueue(defineQueue("PROPCTL(" + control + ")"), USE);
        MQMessage sent = text("body");
        sent.setStringProperty("region", "EU");
        q.put(sent);
        MQMessage got = get(q, options);
        boolean named = Collections.list(got.getPropertyNames("%")).contains("region");
        String data = body(got);
        if (got.format.equals(MQFMT_RF_HEADER_2)) {
            check(data.contains(">EU</region>") && data.endsWith("body"), "the data is " + data);
            return "RFH2";
        }
        equal("the body", data, "body");
        return named ? "properties" : "bare";
    }

    public void queueDecidesForAPlainGet() throws Exception {
        // The classes for Java ask for an RFH2 and then act as a message handle, which only FORCE overrides.
        equal("the forms under NONE, COMPAT, ALL and FORCE",
            List.of(formOf("NONE", 0), formOf("COMPAT", 0), formOf("ALL", 0), formOf("FORCE", 0)),
            List.of("properties", "properties", "properties", "RFH2"));
    }

    public void getOverridesTheQueue() throws Exception {
        for (String control : new String[] {"NONE", "COMPAT", "ALL", "FORCE", "V6COMPAT"}) {
            equal("without properties under " + control, formOf(control, MQGMO_NO_PROPERTIES), "bare");
            equal("a forced RFH2 under " + control, formOf(control, MQGMO_PROPERTIES_FORCE_MQRFH2), "RFH2");
            equal("for compatibility under " + control, formOf(control, MQGMO_PROPERTIES_COMPATIBILITY), "RFH2");
            equal("in a handle under " + control, formOf(control, MQGMO_PROPERTIES_IN_HANDLE), "properties");
        }
    }
}
