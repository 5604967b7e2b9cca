import com.ibm.mq.constants.MQConstants;
import com.ibm.mq.jakarta.jms.MQConnectionFactory;
import com.ibm.msg.client.jakarta.wmq.WMQConstants;
import jakarta.jms.JMSException;
import java.io.*;
import java.nio.file.*;
import java.security.*;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Base64;
import java.util.Hashtable;

/** Where and how to connect, as the Go test gave it. Every other client setting keeps its default. */
public final class Target {
    public static final String HOST = setting("host"), QMGR = setting("qmgr"), CHANNEL = setting("channel");
    public static final String USER = setting("user"), PASSWORD = setting("password"), CIPHER = setting("cipher");
    public static final String URL = setting("url"), ADMIN_PASSWORD = setting("adminPassword");
    /** "oldest" or "newest". */
    public static final String CLIENT = setting("client");
    public static final int PORT = Integer.parseInt(setting("port"));
    public static final long LIMIT_MILLIS = Long.parseLong(setting("limitMillis"));
    public static final boolean TLS = !setting("ca").isEmpty();

    private static final String STORE_PASSWORD = "throwaway";

    private static String setting(String name) {
        return System.getProperty("target." + name, "");
    }

    /** Points a JMS connection factory at the server, and returns it. */
    public static <F extends MQConnectionFactory> F configure(F factory) throws JMSException {
        factory.setTransportType(WMQConstants.WMQ_CM_CLIENT);
        factory.setHostName(HOST);
        factory.setPort(PORT);
        factory.setQueueManager(QMGR);
        factory.setChannel(CHANNEL);
        if (!USER.isEmpty()) {
            factory.setStringProperty(WMQConstants.USERID, USER);
            factory.setStringProperty(WMQConstants.PASSWORD, PASSWORD);
        }
        if (TLS) {
            factory.setSSLCipherSuite(CIPHER);
        }
        return factory;
    }

    /** Returns the properties for the base Java classes' MQQueueManager. */
    public static Hashtable<String, Object> properties() {
        Hashtable<String, Object> properties = new Hashtable<>();
        properties.put(MQConstants.HOST_NAME_PROPERTY, HOST);
        properties.put(MQConstants.PORT_PROPERTY, PORT);
        properties.put(MQConstants.CHANNEL_PROPERTY, CHANNEL);
        if (!USER.isEmpty()) {
            properties.put(MQConstants.USER_ID_PROPERTY, USER);
            properties.put(MQConstants.PASSWORD_PROPERTY, PASSWORD);
        }
        if (TLS) {
            properties.put(MQConstants.SSL_CIPHER_SUITE_PROPERTY, CIPHER);
        }
        return properties;
    }

    /** Turns the PEM files into the JVM's default trust store and key store, where applications keep them. */
    public static void installKeyStores() throws IOException, GeneralSecurityException {
        if (TLS) {
            KeyStore trusted = emptyStore();
            trusted.setCertificateEntry("authority", certificate(Files.readString(Path.of(setting("ca")))));
            install("trustStore", trusted);
        }
        if (!setting("bundle").isEmpty()) {
            String pem = Files.readString(Path.of(setting("bundle")));
            PrivateKey key = KeyFactory.getInstance("EC").generatePrivate(new PKCS8EncodedKeySpec(block(pem, "PRIVATE KEY")));
            KeyStore own = emptyStore();
            own.setKeyEntry("client", key, STORE_PASSWORD.toCharArray(), new Certificate[] {certificate(pem)});
            install("keyStore", own);
        }
    }

    private static KeyStore emptyStore() throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        return store;
    }

    private static void install(String role, KeyStore store) throws IOException, GeneralSecurityException {
        File file = new File(role + ".jks");
        try (OutputStream out = new FileOutputStream(file)) {
            store.store(out, STORE_PASSWORD.toCharArray());
        }
        System.setProperty("javax.net.ssl." + role, file.getAbsolutePath());
        System.setProperty("javax.net.ssl." + role + "Password", STORE_PASSWORD);
    }

    private static Certificate certificate(String pem) throws GeneralSecurityException {
        return CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(block(pem, "CERTIFICATE")));
    }

    private static byte[] block(String pem, String label) {
        return Base64.getMimeDecoder().decode(pem.split("-----(BEGIN|END) " + label + "-----")[1]);
    }
}
