import static java.nio.charset.StandardCharsets.UTF_8;

import com.ibm.mq.MQMessage;
import com.ibm.mq.headers.CCSID;
import java.io.*;
import java.nio.*;
import java.nio.charset.*;
import java.util.*;

/**
 * Prints whole mappings. Each argument is a CCSID, for which IBM's client chooses the charset, or a charset's name.
 *
 * "N argument name" gives the charset's name. Unless it was printed before, its mapping follows in hex:
 * "D bytes utf8" for all that decodes to one character, and "E bytes utf8" for each character that encodes.
 */
public class Charsets {
    private static final byte SHIFT_OUT = 0x0E;
    private static final HexFormat HEX = HexFormat.of();
    private static final PrintWriter out = new PrintWriter(new BufferedWriter(new OutputStreamWriter(System.out, UTF_8)));

    public static void main(String[] arguments) throws Exception {
        Map<String, String> repertoires = new HashMap<>();
        for (String argument : arguments) {
            int ccsid = argument.matches("\\d+") ? Integer.parseInt(argument) : 0;
            String name = ccsid == 0 ? argument : nameOf(ccsid);
            if (name == null) {
                continue;
            }
            out.println("N " + argument + " " + name);
            if (!Charset.isSupported(name)) {
                printClientsOwn(ccsid);
                continue;
            }
            Charset charset = Charset.forName(name);
            String repertoire = repertoires.computeIfAbsent(name, unused -> print(charset));
            if (ccsid != 0) {
                requireClientToUse(charset, ccsid, repertoire);
            }
        }
        out.flush();
    }

    private static String nameOf(int ccsid) {
        try {
            return CCSID.getCodepage(ccsid);
        } catch (UnsupportedEncodingException unknown) {
            return null;
        }
    }

    /** Returns all the characters that convert both ways. */
    private static String print(Charset charset) {
        CharsetDecoder decoder = charset.newDecoder();
        printDecodings(decoder, new byte[0]);
        if ("\u4e00".getBytes(charset)[0] == SHIFT_OUT) {
            printDecodings(decoder, new byte[] {SHIFT_OUT});
        }
        StringBuilder repertoire = new StringBuilder();
        CharsetEncoder encoder = charset.newEncoder();
        for (char c = 0; c < Character.MAX_VALUE; c++) {
            if (encoder.canEncode(c)) {
                String text = String.valueOf(c);
                byte[] code = text.getBytes(charset);
                print("E", code, text);
                if (new String(code, charset).equals(text)) {
                    repertoire.append(c);
                }
            }
        }
        return repertoire.toString();
    }

    /** Tries every byte after the start. Only EUC's codes are followed past two bytes; GB 18030's are all among those that encode. */
    private static void printDecodings(CharsetDecoder decoder, byte[] start) {
        for (int b = 0; b < 256; b++) {
            byte[] code = Arrays.copyOf(start, start.length + 1);
            code[start.length] = (byte) b;
            ByteBuffer bytes = ByteBuffer.wrap(code);
            CharBuffer chars = CharBuffer.allocate(4);
            if (decoder.reset().decode(bytes, chars, false).isError()) {
                continue;
            }
            boolean mayGoOn = code.length < (code[0] == SHIFT_OUT ? 3 : 2) || code.length < 4 && (code[0] & 0xFE) == 0x8E && b > 0xA0;
            if (chars.position() > 0 && !bytes.hasRemaining()) {
                print("D", code, chars.flip().toString());
            } else if (chars.position() == 0 && bytes.hasRemaining() && mayGoOn) {
                printDecodings(decoder, code);
            }
        }
    }

    /** Shows that the charset is indeed what the client writes and reads messages with. */
    private static void requireClientToUse(Charset charset, int ccsid, String text) throws IOException {
        MQMessage message = new MQMessage();
        message.characterSet = ccsid;
        message.writeString(text);
        byte[] written = new byte[message.getMessageLength()];
        message.seek(0);
        message.readFully(written);
        message.seek(0);
        if (!Arrays.equals(written, text.getBytes(charset)) || !message.readStringOfByteLength(written.length).equals(new String(written, charset))) {
            throw new AssertionError("the client does not convert CCSID " + ccsid + " as " + charset + " does");
        }
    }

    /** Prints a single-byte code page that the client brings with it. It reads an unassigned byte as NUL. */
    private static void printClientsOwn(int ccsid) throws IOException {
        for (int b = 0; b < 256; b++) {
            MQMessage message = new MQMessage();
            message.characterSet = ccsid;
            message.write(b);
            message.seek(0);
            String text = message.readStringOfByteLength(1);
            if (b == 0 || !text.equals("\0")) {
                print("D", new byte[] {(byte) b}, text);
                print("E", new byte[] {(byte) b}, text);
            }
        }
    }

    private static void print(String direction, byte[] code, String text) {
        out.println(direction + " " + HEX.formatHex(code) + " " + HEX.formatHex(text.getBytes(UTF_8)));
    }
}
