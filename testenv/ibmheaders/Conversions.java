import com.ibm.mq.headers.*;
import java.io.*;
import java.nio.*;
import java.util.*;

/**
 * Prints chains of headers with the text HELLO behind them, as IBM's classes write them. Each line has a chain's name, its
 * Format, and its bytes in hex: first for a mainframe, in CCSID 37, and then for a PC, in 1208.
 */
public class Conversions {
    static final Map<String, String> FORMATS = Map.of("DLH", "MQDEAD", "MDE", "MQHMDE", "RFH2", "MQHRF2", "RFH", "MQHRF",
        "IIH", "MQIMS", "CIH", "MQCICS", "WIH", "MQHWIH", "XQH", "MQXMIT", "TEXT", "MQSTR", "SEGMENTS", "MQIMSVS");

    public static void main(String[] chains) throws Exception {
        for (String chain : chains) {
            String[] parts = chain.split("-");
            System.out.println(String.join(" ", chain, FORMATS.get(parts[0]), write(parts, 273, 37, "IBM037"), write(parts, 546, 1208, "UTF-8")));
        }
    }

    static String write(String[] parts, int encoding, int ccsid, String charset) throws Exception {
        var bytes = new ByteArrayOutputStream();
        for (int i = 0; i < parts.length - 1; i++) {
            String format = String.format("%-8s", FORMATS.get(parts[i + 1]));
            if (parts[i].equals("RFH2")) {
                bytes.write(rfh2(encoding, ccsid, charset, format));
            } else {
                header(parts[i], encoding, ccsid, format).write(new DataOutputStream(bytes), encoding, ccsid);
            }
        }
        for (int i = 0; i < 2; i++) {
            if (parts[parts.length - 1].equals("SEGMENTS")) {
                bytes.write(encoding == 273 ? new byte[] {0, 9, 1, 2} : new byte[] {9, 0, 1, 2});
            }
            bytes.write("HELLO".getBytes(charset));
        }
        return HexFormat.of().formatHex(bytes.toByteArray());
    }

    /** IBM's MQRFH2 fails to write itself in the other byte order. */
    static byte[] rfh2(int encoding, int ccsid, String charset, String format) throws Exception {
        byte[] folder = "<usr><a>1</a></usr> ".getBytes("UTF-8");
        var h = ByteBuffer.allocate(40 + folder.length).order(encoding == 273 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
        h.put("RFH ".getBytes(charset)).putInt(2).putInt(h.capacity()).putInt(encoding).putInt(ccsid).put(format.getBytes(charset));
        return h.putInt(0).putInt(1208).putInt(folder.length).put(folder).array();
    }

    static MQHeader header(String name, int encoding, int ccsid, String format) throws Exception {
        if (name.equals("XQH")) {
            var h = new MQXQH();
            h.setRemoteQName("Orders");
            h.getMsgDesc().setReplyToQ("Replies");
            describe(h.getMsgDesc(), encoding, ccsid, format);
            return h;
        }
        MQHeader h = switch (name) {
            case "DLH" -> fill(new MQDLH());
            case "MDE" -> fill(new MQMDE());
            case "WIH" -> fill(new MQWIH());
            case "IIH" -> fill(new MQIIH());
            case "CIH" -> fill(new MQCIH());
            default -> {
                var rfh = new MQRFH();
                rfh.addNameValuePair("MQPSTopic", "a/[b]");
                yield rfh;
            }
        };
        boolean reserved = name.equals("IIH") || name.equals("CIH");
        describe(h, reserved ? 0 : encoding, reserved ? 0 : ccsid, format);
        return h;
    }

    static void describe(MQHeader h, int encoding, int ccsid, String format) {
        h.setValue("Encoding", encoding);
        h.setValue("CodedCharSetId", ccsid);
        h.setValue("Format", format);
    }

    /** Gives every field a value of its own that any wrong conversion would change. */
    static MQHeader fill(MQHeader h) {
        int count = 0;
        for (Object each : h.fields()) {
            var field = (MQHeader.Field) each;
            Object value = field.getValue();
            count++;
            if (Set.of("StrucId", "Version", "StrucLength").contains(field.getName())) {
                continue;
            }
            if (value instanceof Integer) {
                field.setValue(0x41420000 + count);
            } else if (value instanceof String text) {
                field.setValue(("f" + count + "x".repeat(48)).substring(0, Math.max(1, text.length())));
            } else if (value instanceof byte[] bytes) {
                Arrays.fill(bytes, (byte) (0x40 + count));
                field.setValue(bytes);
            }
        }
        return h;
    }
}
