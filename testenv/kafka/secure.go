package kafka

import (
	"encoding/base64"
	"fmt"
	"maps"
	"time"

	"mqbridge/testenv/certs"
)

// The user of a secure broker. It starts with no ACLs.
const (
	User      = "bridge"
	Password  = "bridge-secret"
	Principal = "User:" + User
)

// UnsecuredToken returns an unsigned JWT that OAUTHBEARER accepts, for an
// hour, as the user given.
func UnsecuredToken(user string) string {
	encode := base64.RawURLEncoding.EncodeToString
	now := time.Now()
	claims := fmt.Appendf(nil, `{"sub":%q,"iat":%d,"exp":%d}`, user, now.Unix(), now.Add(time.Hour).Unix())
	return encode([]byte(`{"alg":"none"}`)) + "." + encode(claims) + "."
}

// secure makes the certificates, and adds the secured listeners' properties.
func (b *Broker) secure(properties map[string]string) (err error) {
	if b.SASLAddr, err = address(0); err != nil {
		return err
	}
	if b.MutualTLSAddr, err = address(0); err != nil {
		return err
	}
	if b.Authority, err = certs.NewAuthority(b.dir); err != nil {
		return err
	}
	if b.ClientCert, err = b.Authority.Issue(User); err != nil {
		return err
	}
	server, err := b.Authority.Issue("broker")
	if err != nil {
		return err
	}
	const sasl, modules = "listener.name.sasl_ssl.", "org.apache.kafka.common.security."
	maps.Copy(properties, map[string]string{
		"authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"super.users":           "User:ANONYMOUS", // whoever comes in by a plain listener

		"ssl.keystore.type":                 "PEM",
		"ssl.keystore.location":             server.BundleFile,
		"ssl.truststore.type":               "PEM",
		"ssl.truststore.location":           b.Authority.CertFile,
		"ssl.principal.mapping.rules":       "RULE:^CN=(.*)$/$1/",
		"listener.name.ssl.ssl.client.auth": "required",

		"sasl.enabled.mechanisms":               "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
		sasl + "plain.sasl.jaas.config":         modules + `plain.PlainLoginModule required user_` + User + `="` + Password + `";`,
		sasl + "scram-sha-256.sasl.jaas.config": modules + "scram.ScramLoginModule required;",
		sasl + "scram-sha-512.sasl.jaas.config": modules + "scram.ScramLoginModule required;",
		sasl + "oauthbearer.sasl.jaas.config":   modules + `oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";`,
	})
	return nil
}

// scramArguments make the storage formatter store User's SCRAM credentials.
func scramArguments() []string {
	const credentials = "=[name=" + User + ",password=" + Password + "]"
	return []string{"--add-scram", "SCRAM-SHA-256" + credentials, "--add-scram", "SCRAM-SHA-512" + credentials}
}
