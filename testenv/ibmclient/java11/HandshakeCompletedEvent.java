package javax.net.ssl;

import java.math.BigInteger;
import java.security.Principal;
import java.security.PublicKey;
import java.security.cert.Certificate;
import java.util.Date;
import javax.security.cert.CertificateEncodingException;
import javax.security.cert.X509Certificate;

/**
 * Stands in for the JDK's class under the oldest client. That client calls getPeerCertificateChain
 * after each TLS handshake, and waits for ever if it throws, as it does on Java 17.
 */
@SuppressWarnings("removal")
public class HandshakeCompletedEvent extends java.util.EventObject {
    private final transient SSLSession session;

    public HandshakeCompletedEvent(SSLSocket socket, SSLSession session) {
        super(socket);
        this.session = session;
    }

    public SSLSocket getSocket() {
        return (SSLSocket) source;
    }

    public SSLSession getSession() {
        return session;
    }

    public String getCipherSuite() {
        return session.getCipherSuite();
    }

    public Certificate[] getLocalCertificates() {
        return session.getLocalCertificates();
    }

    public Certificate[] getPeerCertificates() throws SSLPeerUnverifiedException {
        return session.getPeerCertificates();
    }

    public X509Certificate[] getPeerCertificateChain() throws SSLPeerUnverifiedException {
        Certificate[] certificates = getPeerCertificates();
        X509Certificate[] chain = new X509Certificate[certificates.length];
        for (int i = 0; i < chain.length; i++) {
            chain[i] = new Legacy((java.security.cert.X509Certificate) certificates[i]);
        }
        return chain;
    }

    /** A certificate that the handshake has verified, in the old API's type. */
    private static final class Legacy extends X509Certificate {
        private final java.security.cert.X509Certificate real;

        Legacy(java.security.cert.X509Certificate real) { this.real = real; }

        public Principal getSubjectDN() { return real.getSubjectDN(); }
        public Principal getIssuerDN() { return real.getIssuerDN(); }
        public BigInteger getSerialNumber() { return real.getSerialNumber(); }
        public int getVersion() { return real.getVersion() - 1; }
        public Date getNotBefore() { return real.getNotBefore(); }
        public Date getNotAfter() { return real.getNotAfter(); }
        public String getSigAlgName() { return real.getSigAlgName(); }
        public String getSigAlgOID() { return real.getSigAlgOID(); }
        public byte[] getSigAlgParams() { return real.getSigAlgParams(); }
        public PublicKey getPublicKey() { return real.getPublicKey(); }
        public String toString() { return real.toString(); }

        public byte[] getEncoded() throws CertificateEncodingException {
            try {
                return real.getEncoded();
            } catch (java.security.cert.CertificateEncodingException e) {
                throw new CertificateEncodingException(e.getMessage());
            }
        }

        public void checkValidity() { throw new UnsupportedOperationException(); }
        public void checkValidity(Date date) { throw new UnsupportedOperationException(); }
        public void verify(PublicKey key) { throw new UnsupportedOperationException(); }
        public void verify(PublicKey key, String provider) { throw new UnsupportedOperationException(); }
    }
}
