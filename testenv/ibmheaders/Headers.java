import com.ibm.mq.MQMessage;
import com.ibm.mq.constants.MQConstants;
import com.ibm.mq.headers.MQDLH;
import com.ibm.mq.headers.MQMDE;
import com.ibm.mq.headers.MQRFH2;
import com.ibm.mq.headers.MQXQH;
import com.ibm.mq.headers.pcf.MQCFGR;
import com.ibm.mq.headers.pcf.PCFMessage;
import com.ibm.mq.headers.pcf.PCFParameter;
import java.io.*;
import java.util.*;

/**
 * Answers each line of input, a request and its argument in hex, with one line:
 * what IBM's classes read from those bytes, with IBM's names for the numbers.
 */
public class Headers {
    static final HexFormat HEX = HexFormat.of();
    static final int LITTLE_ENDIAN = 546, BIG_ENDIAN = 273, UTF8 = 1208, EBCDIC = 500;

    public static void main(String[] args) throws Exception {
        var out = new PrintStream(System.out, true, "UTF-8");
        for (var lines = new Scanner(System.in); lines.hasNext(); ) {
            String request = lines.next();
            var in = new DataInputStream(new ByteArrayInputStream(HEX.parseHex(lines.next())));
            String answer = switch (request) {
                case "pcf" -> pcf(in);
                case "dlh" -> deadLetter(new MQDLH(in, LITTLE_ENDIAN, UTF8));
                case "xqh" -> transmission(in);
                case "dlh-for-mainframe" -> forMainframe(new MQDLH(in, LITTLE_ENDIAN, UTF8));
                case "rfh2" -> properties(new MQRFH2(in, LITTLE_ENDIAN, UTF8));
                case "mainframe" -> deadLetter(new MQDLH(in, BIG_ENDIAN, EBCDIC)) + " " + properties(new MQRFH2(in, BIG_ENDIAN, EBCDIC));
                default -> throw new IllegalArgumentException(request);
            };
            out.println(answer + (in.available() > 0 ? " +" + in.available() : ""));
        }
    }

    static String join(Object... values) {
        var line = new StringJoiner(" ");
        for (Object value : values) {
            line.add(value instanceof byte[] bytes ? HEX.formatHex(bytes).replaceAll("(00)+$", "") : value.toString().trim());
        }
        return line.toString();
    }

    static String pcf(DataInputStream in) throws Exception {
        var received = new MQMessage();
        received.encoding = LITTLE_ENDIAN;
        received.characterSet = UTF8;
        received.format = MQConstants.MQFMT_EVENT;
        received.write(in.readAllBytes());
        received.seek(0);
        var m = new PCFMessage(received);
        return join(MQConstants.lookup(m.getType(), "MQCFT_.*"), MQConstants.lookup(m.getCommand(), "MQCMD_.*"),
            m.getMsgSeqNumber(), m.getControl(), m.getCompCode(), MQConstants.lookup(m.getReason(), "MQRC_.*"), parameters(m.getParameters()));
    }

    static String parameters(Enumeration<?> parameters) {
        var line = new StringJoiner(" ");
        while (parameters.hasMoreElements()) {
            var p = (PCFParameter) parameters.nextElement();
            String name = p.getParameterName().split("/")[0]; // IBM lists every constant with that number.
            line.add(name + "(" + (p instanceof MQCFGR group ? parameters(group.getParameters()) : join(p.getValue())) + ")");
        }
        return line.toString();
    }

    static String deadLetter(MQDLH h) {
        return join(h.getReason(), h.getDestQName(), h.getDestQMgrName(), h.getEncoding(), h.getCodedCharSetId(), h.getFormat(),
            h.getPutApplType(), h.getPutApplName(), h.getPutDate(), h.getPutTime());
    }

    static String properties(MQRFH2 h) throws Exception {
        var line = new StringJoiner(" ").add(join(h.getEncoding(), h.getCodedCharSetId(), h.getFormat()));
        for (MQRFH2.Element folder : h.getFolders()) {
            for (MQRFH2.Element field : folder.getChildren()) {
                Object value = field.getValue();
                line.add(folder.getName() + "." + field.getName() + "=" + (value == null ? null : value.getClass().getSimpleName() + ":" + join(value)));
            }
        }
        return line.toString();
    }

    static String forMainframe(MQDLH h) throws Exception {
        var bytes = new ByteArrayOutputStream();
        h.write(new DataOutputStream(bytes), BIG_ENDIAN, EBCDIC);
        return HEX.formatHex(bytes.toByteArray());
    }

    static String transmission(DataInputStream in) throws Exception {
        var h = new MQXQH(in, LITTLE_ENDIAN, UTF8);
        var d = h.getMsgDesc();
        var e = new MQMDE(in, d.getEncoding(), d.getCodedCharSetId());
        return join(h.getRemoteQName(), h.getRemoteQMgrName(), d.getReport(), d.getMsgType(), d.getExpiry(), d.getFeedback(), d.getFormat(),
            d.getPriority(), d.getPersistence(), d.getMsgId(), d.getCorrelId(), d.getBackoutCount(), d.getReplyToQ(), d.getReplyToQMgr(),
            d.getUserIdentifier(), d.getAccountingToken(), d.getApplIdentityData(), d.getPutApplType(), d.getPutApplName(),
            d.getPutDate(), d.getPutTime(), d.getApplOriginData(),
            e.getEncoding(), e.getCodedCharSetId(), e.getFormat(), e.getGroupId(), e.getMsgSeqNumber(), e.getOffset(), e.getMsgFlags(),
            e.getOriginalLength());
    }
}
