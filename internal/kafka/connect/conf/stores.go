package conf

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
)

var storeTypes = []string{"JKS", "PKCS12", "PEM"}

func (c client) roots() []*x509.Certificate {
	inline, location := c.find("ssl.truststore.certificates"), c.find("ssl.truststore.location")
	switch {
	case inline.isSet() && location.isSet():
		inline.refuse("%s is set too; keep one, and leave the other blank", location.name)
	case inline.isSet():
		return fromInline(inline, inline.get(), pemRoots)
	case c.get("ssl.truststore.type") == "PEM":
		return fromFile(location, pemRoots)
	default:
		return trustStore(location, c.find("ssl.truststore.password"))
	}
	return nil
}

func (c client) identity() *tls.Certificate {
	key, chain, location := c.find("ssl.keystore.key"), c.find("ssl.keystore.certificate.chain"), c.find("ssl.keystore.location")
	switch {
	case key.isSet() && location.isSet():
		key.refuse("%s is set too; keep one, and leave the other blank", location.name)
	case key.isSet() != chain.isSet():
		key.refuse("ssl.keystore.key and ssl.keystore.certificate.chain go together; set both")
	case key.isSet():
		return fromInline(key, key.get()+"\n"+chain.get(), pemIdentity)
	case c.get("ssl.keystore.type") == "PEM":
		return fromFile(location, pemIdentity)
	default:
		return keyStore(location, c.find("ssl.keystore.password"), c.find("ssl.key.password"))
	}
	return nil
}

func trustStore(location, password setting) []*x509.Certificate {
	return fromFile(location, func(data []byte) ([]*x509.Certificate, error) { return javaRoots(data, password.get()) })
}

func keyStore(location, password, keyPassword setting) *tls.Certificate {
	return fromFile(location, func(data []byte) (*tls.Certificate, error) {
		return javaIdentity(data, password.get(), cmp.Or(keyPassword.get(), password.get()))
	})
}

func fromInline[T any](v setting, text string, parse func([]byte) (T, error)) T {
	parsed, err := parse([]byte(text))
	if err != nil {
		v.refuse("%v", err)
	}
	return parsed
}

// fromFile parses the file that a setting names. It returns nothing if there is none, or after refusing the setting.
func fromFile[T any](location setting, parse func([]byte) (T, error)) (parsed T) {
	if !location.isSet() {
		return parsed
	}
	data, err := readConfined(location.get(), location.from.worker.storePaths, location.from.trusted)
	if err == nil {
		parsed, err = parse(data)
	}
	if err != nil {
		location.refuse("cannot use %s: %v", location.quote(), err)
	}
	return parsed
}
