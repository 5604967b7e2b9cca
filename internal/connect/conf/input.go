package conf

import (
	"cmp"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mqbridge/internal/secret"
)

func (p *planner) input(own Listener) Input {
	in := Input{Local: true, Queue: checkedQueue(setting{p.source, "mq.queue"}), QMgr: p.get("mq.queue.manager")}
	var addrs []string
	for i, entry := range p.list(nameListKey) {
		host, port, ok := parseConnectionName(entry)
		if !ok {
			p.refuse(nameListKey, "entry %d of %s is not host(port); write it like mq.example.com(1414)", i+1, p.quote(nameListKey))
		}
		in.Local = in.Local && ok && own != nil && own(host, port)
		addrs = append(addrs, net.JoinHostPort(host, strconv.Itoa(port)))
	}
	if in.Local {
		p.ignore("the queue is local, whatever its queue manager is called", "mq.queue.manager")
		p.ignore("the queue is local, so no channel is opened", slices.Concat(p.names("mq.ssl."),
			[]string{"mq.channel.name", "mq.user.name", "mq.password", "mq.user.authentication.mqcsp"})...)
		p.ignore("a local queue is delivered exactly once without a state queue", "mq.exactly.once.state.queue")
		return in
	}

	in.Addrs, in.Channel, in.StateQueue = addrs, p.get("mq.channel.name"), checkedQueue(setting{p.source, "mq.exactly.once.state.queue"})
	in.User, in.Password, in.MQCSP = p.get("mq.user.name"), secret.Value(p.get("mq.password")), p.flag("mq.user.authentication.mqcsp")
	in.TLS = p.inputTLS()
	if in.Channel == "" {
		p.refuse("mq.channel.name", "%s names another queue manager, which needs a channel; set one, or remove the list to read a local queue", nameListKey)
	}
	return in
}

var queueName = regexp.MustCompile(`^[A-Za-z0-9._/%]{1,48}$`)

// checkedQueue also takes the URI that JMS does, without options or a queue manager.
func checkedQueue(v setting) string {
	name := strings.TrimPrefix(v.get(), "queue:///")
	if v.isSet() && !queueName.MatchString(name) {
		v.refuse("%s is not a queue name; use up to 48 letters, digits and the signs . _ / %%", v.quote())
	}
	return name
}

var (
	connectionName = regexp.MustCompile(`^([^\s()]+)\s*(?:\(\s*(\d+)\s*\))?$`)
	hostName       = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)
)

func parseConnectionName(entry string) (host string, port int, ok bool) {
	parts := connectionName.FindStringSubmatch(entry)
	if parts == nil {
		return "", 0, false
	}
	host, digits := strings.Trim(parts[1], "[]"), cmp.Or(parts[2], "1414")
	port, _ = strconv.Atoi(digits)
	_, notIP := netip.ParseAddr(host)
	return host, port, isPort(digits) && (notIP == nil || hostName.MatchString(host))
}

func (p *planner) inputTLS() *InputTLS {
	const suiteKey = "mq.ssl.cipher.suite"
	if !p.has(suiteKey) {
		p.ignore("without "+suiteKey+" the channel does not use TLS", p.names("mq.ssl.")...)
		if p.has("mq.ssl.truststore.location") || p.has("mq.ssl.keystore.location") || p.has("mq.ssl.peer.name") {
			p.warn("the channel does not use TLS although mq.ssl keys are set; set %s to turn it on", suiteKey)
		}
		return nil
	}
	ssl := func(name string) setting { return setting{p.source, "mq.ssl." + name} }
	return &InputTLS{
		CipherSuite: p.get(suiteKey), IBMCipherMappings: p.flag("mq.ssl.use.ibm.cipher.mappings"), PeerName: p.get("mq.ssl.peer.name"),
		Roots:    trustStore(ssl("truststore.location"), ssl("truststore.password")),
		Identity: keyStore(ssl("keystore.location"), ssl("keystore.password"), ssl("keystore.password")),
	}
}
