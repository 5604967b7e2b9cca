package conf

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mqbridge/internal/kafka/connect/record"
	"mqbridge/internal/mq/mqclient"
	"mqbridge/internal/support/plaintext"
	"mqbridge/internal/support/secret"
	"mqbridge/internal/support/spelling"
	"mqbridge/internal/support/tlsconfig"
)

const (
	stateQueueKey = "mq.exactly.once.state.queue"
	suiteKey      = "mq.ssl.cipher.suite"
)

func (p *planner) input(own Listener, allowed plaintext.Allowed) Input {
	in := Input{Local: true, Queue: checkedQueue(setting{p.source, "mq.queue"}), QMgr: p.get("mq.queue.manager")}
	if in.StateQueue = checkedQueue(setting{p.source, stateQueueKey}); in.StateQueue != "" && in.StateQueue == in.Queue {
		p.refuse(stateQueueKey, "it is the queue to drain; name the state queue that Kafka Connect used, or remove the key")
	}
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
		p.refuseMisspeltAddress()
		p.ignore("the queue is local, so no channel is opened", slices.Concat(p.names("mq.ssl."),
			[]string{"mq.channel.name", "mq.user.name", "mq.password", "mq.user.authentication.mqcsp"})...)
		return in
	}

	in.Addrs, in.Channel = addrs, p.get("mq.channel.name")
	in.User, in.Password, in.MQCSP = p.get("mq.user.name"), secret.Value(p.get("mq.password")), p.flag("mq.user.authentication.mqcsp")
	if in.User == "" {
		p.ignore("without mq.user.name no password is sent", "mq.password")
	}
	in.TLS = p.inputTLS()
	if in.Channel == "" {
		p.refuse("mq.channel.name", "%s names another queue manager, which needs a channel; set one, or remove the list to read a local queue", nameListKey)
	}
	p.checkClient(in)
	p.checkPlaintext(in, allowed)
	if !p.trusted {
		p.guardLogin(in)
	}
	return in
}

// checkPlaintext refuses a channel to another machine without TLS, if the config was meant to have TLS or has a password.
// IBM's client would scramble that password, and this one cannot.
func (p *planner) checkPlaintext(in Input, allowed plaintext.Allowed) {
	if in.TLS == nil && p.expectsTLS() && slices.ContainsFunc(in.Addrs, plaintext.BeyondLoopback) {
		p.refuse(suiteKey, "without it the other mq.ssl keys have no effect, and the channel would run without TLS; set it, or remove them")
		return
	}
	err := allowed.CheckSend(plaintext.Remote, "set "+suiteKey, in.Client().PlaintextPasswordAddrs()...)
	if err != nil {
		p.refuse("mq.password", "%s", p.concealAll(err.Error()))
	}
}

func (p *planner) expectsTLS() bool {
	return p.has("mq.ssl.truststore.location") || p.has("mq.ssl.keystore.location") || p.has("mq.ssl.peer.name")
}

// refuseMisspeltAddress is for a local input, which may be local only because of the typing error.
func (p *planner) refuseMisspeltAddress() {
	const maxEdits = 5
	for _, name := range p.names("") {
		if p.row(name) != nil || !p.has(name) {
			continue
		}
		if meant := spelling.Suggest(strings.ToLower(name), []string{nameListKey, "mq.ccdt.url"}, min(maxEdits, len(name)/3)); meant != "" {
			p.refuse(name, "no such key is known, and without an address the bridge's own queue would be drained%s", meant)
		}
	}
}

// CheckQMgr adds a problem if the plan would drain a queue of own, the bridge's queue manager,
// although its config names another. As in IBM MQ, a name that starts with * matches any.
func (p *Plan) CheckQMgr(own string) {
	named := p.Input.QMgr
	if !p.Input.Local || named == "" || named == own || strings.HasPrefix(named, "*") {
		return
	}
	p.Problems = append(p.Problems, record.Problem{Key: "mq.queue.manager", Text: p.Conceal(fmt.Sprintf(
		"it names %q, but the connector would read the bridge's own queue, on %s; to reach another queue manager set "+
			"%s and mq.channel.name, as bindings mode cannot, or else write %[2]s", named, own, nameListKey))})
}

// checkClient puts each key to the client by itself, to learn which one it refuses.
func (p *planner) checkClient(in Input) {
	whole := in.Client()
	for _, part := range []struct {
		key      string
		settings mqclient.Settings
	}{
		{"mq.channel.name", mqclient.Settings{Channel: whole.Channel}},
		{"mq.queue.manager", mqclient.Settings{QMgr: whole.QMgr}},
		{suiteKey, mqclient.Settings{CipherSuite: whole.CipherSuite}},
		{"mq.ssl.peer.name", mqclient.Settings{PeerName: whole.PeerName}},
		{"mq.user.name", mqclient.Settings{User: whole.User, Password: whole.Password, Compatibility: whole.Compatibility}},
	} {
		s := part.settings
		s.Addrs, s.Channel = []string{"localhost:1414"}, cmp.Or(s.Channel, "ANY")
		if err := s.Check(); err != nil && p.refers(part.key) {
			p.refuse(part.key, "the MQ client cannot use what %s refers to; bridge ping says why, if it is given the value", p.quote(part.key))
		} else if err != nil {
			p.refuse(part.key, "%v", err)
		}
	}
}

// Client returns how to connect to the queue manager of an input that is not Local.
func (in Input) Client() mqclient.Settings {
	s := mqclient.Settings{Addrs: in.Addrs, QMgr: in.QMgr, Channel: in.Channel, Compatibility: !in.MQCSP}
	if in.User != "" {
		s.User, s.Password = in.User, in.Password
	}
	if t := in.TLS; t != nil {
		// As in IBM's client, it is the peer name and not the host's that identifies a queue manager.
		s.TLS = tlsconfig.Settings{Enabled: true, Material: &tlsconfig.Material{Roots: t.Roots, Identity: t.Identity, SkipHostname: len(t.Roots) > 0 || t.PeerName != ""}}
		s.CipherSuite, s.PeerName = t.CipherSuite, t.PeerName
	}
	return s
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
	if !p.has(suiteKey) {
		p.ignore("without "+suiteKey+" the channel does not use TLS", p.names("mq.ssl.")...)
		if p.expectsTLS() {
			p.warn("the channel does not use TLS although mq.ssl keys are set; set %s to turn it on", suiteKey)
		}
		return nil
	}
	ssl := func(name string) setting { return setting{p.source, "mq.ssl." + name} }
	return &InputTLS{
		CipherSuite: p.get(suiteKey), PeerName: p.get("mq.ssl.peer.name"),
		Roots:    trustStore(ssl("truststore.location"), ssl("truststore.password")),
		Identity: keyStore(ssl("keystore.location"), ssl("keystore.password"), ssl("keystore.password")),
	}
}
