package conf

import (
	"net"
	"slices"
	"strings"

	"mqbridge/internal/support/secret"
	"mqbridge/internal/support/tlsconfig"
	"mqbridge/sinks/kafka"
)

// A client is the layers of a Kafka client's settings, the strongest first. The last is the worker's.
type client []layer

type layer struct {
	from   *source
	prefix string
}

// find returns the strongest setting of a key. A blank one hides those beneath it.
func (c client) find(name string) setting {
	for _, l := range c {
		if _, ok := l.from.raw[l.prefix+name]; ok {
			return setting{l.from, l.prefix + name}
		}
	}
	return setting{c[0].from, c[0].prefix + name}
}

func (c client) get(name string) string { return c.find(name).get() }

func (c client) uses(part string) bool { return strings.Contains(c.get("security.protocol"), part) }

// connection returns where the brokers are, and how to log in to them.
func (c client) connection() kafka.Settings {
	k := kafka.Settings{Brokers: c.brokers(), ClientID: c.get("client.id")}
	if c.uses("SASL") {
		k.SASL = c.sasl()
	} else {
		c.ignore("sasl.", "security.protocol does not use SASL")
	}
	if c.uses("SSL") {
		k.TLS = c.tls()
	} else {
		c.ignore("ssl.", "security.protocol does not use SSL")
	}
	return k
}

func (c client) ignore(prefix, reason string) {
	c[0].from.ignore(reason, c[0].from.names(c[0].prefix+prefix)...)
}

// brokers falls back on the one key that a producer inherits from the top of the worker's file.
func (c client) brokers() []string {
	v := c.find("bootstrap.servers")
	if !v.isSet() {
		v = setting{c[len(c)-1].from, "bootstrap.servers"}
	}
	brokers := splitList(v.get())
	if len(brokers) == 0 {
		v.refuse("no Kafka brokers are named; set bootstrap.servers in the worker's file or, without one, BRIDGE_KAFKA_BROKERS")
	}
	for i, broker := range brokers {
		// Java's client allows a listener's name in front.
		if _, addr, ok := strings.Cut(broker, "://"); ok {
			brokers[i] = addr
		}
		if host, port, _ := net.SplitHostPort(brokers[i]); host == "" || strings.ContainsAny(host, "/@ ") || !isPort(port) {
			v.refuse("entry %d is not host:port; write it like localhost:9092", i+1)
		}
	}
	return brokers
}

func (c client) sasl() kafka.SASL {
	mechanism, config := c.find("sasl.mechanism"), c.find("sasl.jaas.config")
	name := strings.ToUpper(mechanism.get())
	if !slices.Contains([]string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"}, name) {
		shown := "GSSAPI (Kerberos), which is the default,"
		if mechanism.isSet() {
			shown = mechanism.quote()
		}
		mechanism.refuse("the mechanism %s is not supported; use PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512", shown)
		return kafka.SASL{}
	}
	user, password, err := jaasLogin(config.get())
	if err != nil {
		config.refuse("%v", err)
	}
	return kafka.SASL{Mechanism: name, Username: user, Password: secret.Value(password)}
}

func (c client) tls() kafka.TLS {
	// Only an empty value turns the check off. A reference that resolves to nothing does not.
	algorithm := c.find("ssl.endpoint.identification.algorithm")
	_, written := algorithm.from.raw[algorithm.name]
	return kafka.TLS{Enabled: true, Material: &tlsconfig.Material{
		Roots: c.roots(), Identity: c.identity(), SkipHostname: written && !algorithm.isSet(),
	}}
}
