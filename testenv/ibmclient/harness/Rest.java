import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.util.Base64;

/** An answer from the server's HTTP port, which scenarios use as a witness that is independent of the channel. */
public record Rest(String body, HttpURLConnection response) {
    /** Sends a request as admin, and throws unless it succeeds. The body may be null; headers are names and values in turn. */
    public static Rest call(String method, String path, byte[] body, String... headers) throws IOException {
        HttpURLConnection http = (HttpURLConnection) URI.create(Target.URL + path).toURL().openConnection(Proxy.NO_PROXY);
        http.setRequestMethod(method);
        if (!Target.ADMIN_PASSWORD.isEmpty()) {
            byte[] credentials = ("admin:" + Target.ADMIN_PASSWORD).getBytes(UTF_8);
            http.setRequestProperty("Authorization", "Basic " + Base64.getEncoder().encodeToString(credentials));
        }
        http.setRequestProperty("ibm-mq-rest-csrf-token", "x");
        for (int i = 0; i < headers.length; i += 2) {
            http.setRequestProperty(headers[i], headers[i + 1]);
        }
        if (body != null) {
            http.setDoOutput(true);
            http.getOutputStream().write(body);
        }
        boolean failed = http.getResponseCode() >= 400;
        try (InputStream in = failed ? http.getErrorStream() : http.getInputStream()) {
            String text = in == null ? "" : new String(in.readAllBytes(), UTF_8);
            if (failed) {
                throw new IOException(method + " " + path + ": " + http.getResponseCode() + " " + text);
            }
            return new Rest(text, http);
        }
    }

    public String header(String name) {
        return response.getHeaderField(name);
    }
}
