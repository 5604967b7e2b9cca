package conf

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

var (
	errStorePassword  = errors.New("the password is wrong or missing, or the store is damaged")
	errNoCertificates = errors.New("it holds no certificate; check that it is the right store, and of the type given")
)

// isJKS goes by content, as Java does: keytool writes PKCS12 by default, even to a file called .jks.
func isJKS(data []byte) bool { return bytes.HasPrefix(data, []byte{0xFE, 0xED, 0xFE, 0xED}) }

func loadJKS(data []byte, password string) (keystore.KeyStore, error) {
	store := keystore.New(keystore.WithOrderedAliases())
	err := store.Load(bytes.NewReader(data), []byte(password))
	// Without a password Java skips the digest, which the library checks last.
	if err != nil && (password != "" || !strings.Contains(err.Error(), "invalid digest")) {
		return store, errStorePassword
	}
	return store, nil
}

// javaRoots returns a store's trusted certificates and, as Java does, those of its keys.
func javaRoots(data []byte, password string) ([]*x509.Certificate, error) {
	if !isJKS(data) {
		return pkcs12Roots(data, password)
	}
	store, err := loadJKS(data, password)
	if err != nil {
		return nil, err
	}
	var certificates [][]byte
	for _, alias := range store.Aliases() {
		if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
			certificates = append(certificates, entry.Certificate.Content)
		} else if chain, _ := store.GetPrivateKeyEntryCertificateChain(alias); len(chain) > 0 {
			certificates = append(certificates, chain[0].Content)
		}
	}
	return parseRoots(certificates)
}

func pkcs12Roots(data []byte, password string) ([]*x509.Certificate, error) {
	roots, err := pkcs12.DecodeTrustStore(data, password)
	if err != nil {
		// One file may serve as both stores.
		_, leaf, others, chainErr := pkcs12.DecodeChain(data, password)
		if chainErr != nil {
			return nil, explainPKCS12(err)
		}
		roots = append(others, leaf)
	}
	if len(roots) == 0 {
		return nil, errNoCertificates
	}
	return roots, nil
}

func explainPKCS12(err error) error {
	if errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return errStorePassword
	}
	// The parser's own words would describe the bytes of a file that may be a secret.
	if strings.Contains(err.Error(), "error reading P12 data") {
		return errors.New("it is neither a JKS nor a PKCS12 store; convert it with keytool or, for a PEM store of Kafka's, set the type to PEM")
	}
	return fmt.Errorf("%w; a key store needs one key, and a trust store certificates imported with keytool", err)
}

func javaIdentity(data []byte, password, keyPassword string) (*tls.Certificate, error) {
	if !isJKS(data) {
		return pkcs12Identity(data, password)
	}
	store, err := loadJKS(data, password)
	if err != nil {
		return nil, err
	}
	aliases := slices.DeleteFunc(store.Aliases(), store.IsTrustedCertificateEntry)
	if len(aliases) != 1 {
		return nil, fmt.Errorf("it holds %d private keys; give a store with exactly one", len(aliases))
	}
	entry, err := store.GetPrivateKeyEntry(aliases[0], []byte(keyPassword))
	if err != nil {
		return nil, errors.New("the key's password is wrong or missing")
	}
	var chain [][]byte
	for _, certificate := range entry.CertificateChain {
		chain = append(chain, certificate.Content)
	}
	return keyPair(chain, entry.PrivateKey)
}

func pkcs12Identity(data []byte, password string) (*tls.Certificate, error) {
	key, leaf, others, err := pkcs12.DecodeChain(data, password)
	if err != nil {
		return nil, explainPKCS12(err)
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	// The others may include trusted certificates that are no part of the chain.
	chain := [][]byte{leaf.Raw}
	for last := leaf; !bytes.Equal(last.RawIssuer, last.RawSubject); {
		i := slices.IndexFunc(others, func(c *x509.Certificate) bool { return bytes.Equal(c.RawSubject, last.RawIssuer) })
		if i < 0 {
			break
		}
		last = others[i]
		chain, others = append(chain, last.Raw), slices.Delete(others, i, i+1)
	}
	return keyPair(chain, der)
}

// pemBlock is looser than encoding/pem, because a properties file joins the lines of a block into one.
var pemBlock = regexp.MustCompile(`-----BEGIN ([A-Z0-9 ]+)-----([A-Za-z0-9+/=\s]*)-----END `)

// pemBlocks returns the content of each block whose label ends in suffix.
func pemBlocks(text []byte, suffix string) ([][]byte, error) {
	var blocks [][]byte
	for _, match := range pemBlock.FindAllSubmatch(text, -1) {
		if !bytes.HasSuffix(match[1], []byte(suffix)) {
			continue
		}
		der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(string(match[2])), ""))
		if err != nil {
			return nil, errors.New("a PEM block is not valid base64; copy it again")
		}
		blocks = append(blocks, der)
	}
	return blocks, nil
}

func pemRoots(text []byte) ([]*x509.Certificate, error) {
	certificates, err := pemBlocks(text, "CERTIFICATE")
	if err != nil {
		return nil, err
	}
	return parseRoots(certificates)
}

func parseRoots(certificates [][]byte) ([]*x509.Certificate, error) {
	if len(certificates) == 0 {
		return nil, errNoCertificates
	}
	return x509.ParseCertificates(slices.Concat(certificates...))
}

func pemIdentity(text []byte) (*tls.Certificate, error) {
	if bytes.Contains(text, []byte("ENCRYPTED")) {
		return nil, errors.New("an encrypted PEM key is not supported; decrypt it with openssl pkey, or put it in a PKCS12 store")
	}
	keys, keyErr := pemBlocks(text, "PRIVATE KEY")
	chain, chainErr := pemBlocks(text, "CERTIFICATE")
	if err := errors.Join(keyErr, chainErr); err != nil {
		return nil, err
	}
	if len(keys) != 1 || len(chain) == 0 {
		return nil, errors.New("it must hold one PEM private key and its PEM certificates")
	}
	return keyPair(chain, keys[0])
}

// keyPair goes through PEM because that is where crypto/tls checks that a key fits its certificate.
func keyPair(chain [][]byte, key []byte) (*tls.Certificate, error) {
	var certificates []byte
	for _, der := range chain {
		certificates = append(certificates, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	}
	pair, err := tls.X509KeyPair(certificates, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	if err != nil {
		return nil, err
	}
	return &pair, nil
}
