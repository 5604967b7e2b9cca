package conf

import (
	"net"
	"slices"
	"strconv"
	"strings"
)

// checkPolicy applies the worker's override policy, which binds the operator's own files too.
func (p *planner) checkPolicy() {
	for _, name := range p.names(overridePrefix) {
		if !p.worker.overridable(name[len(overridePrefix):]) {
			p.refuse(name, "the worker's %s does not let a connector set this key; remove it, or change the policy", policyKey)
		}
	}
}

// guardCredentials keeps a caller of the REST API from sending a secret that
// it does not know to brokers of its own choice, or over a weaker connection.
func (p *planner) guardCredentials(producer client) {
	const brokersKey = overridePrefix + "bootstrap.servers"
	inherited := p.inheritedCredential(producer)

	if p.has(brokersKey) && !p.knownBrokers(producer.brokers()) {
		const advice = "or have the operator list these brokers in the worker's " + allowedBrokersKey
		if inherited != "" {
			p.refuse(brokersKey, "other brokers may not be sent the worker's %s; override that too, %s", inherited, advice)
		}
		for _, name := range p.names(overridePrefix) {
			if p.refers(name) {
				p.refuse(brokersKey, "other brokers may not be sent what %s refers to; write the value itself, %s", name, advice)
			}
		}
		if producer.uses("SSL") && p.has(overridePrefix+"ssl.keystore.location") {
			p.refuse(brokersKey, "other brokers may not be shown a key store of this host; give the key in %sssl.keystore.key, %s", overridePrefix, advice)
		}
	}
	if inherited == "" {
		return
	}
	for _, name := range p.names(overridePrefix) {
		rest := name[len(overridePrefix):]
		if p.row(name) != nil && protectsCredentials(rest) && !p.sameAsWorker(rest) {
			p.refuse(name, "this key may not be changed while the connector logs in with the worker's %s; remove it, or give the connector credentials of its own", inherited)
		}
	}
}

// guardLogin is guardCredentials for another queue manager.
func (p *planner) guardLogin(in Input) {
	if p.knownQueueManagers(in.Addrs) {
		return
	}
	const advice = "have the operator list every one of these addresses in the worker's " + allowedQMgrsKey
	for _, name := range []string{"mq.user.name", "mq.password"} {
		if p.refers(name) {
			p.refuse(nameListKey, "this queue manager may not be sent what %s refers to; write the value itself, or %s", name, advice)
		}
	}
	if in.TLS != nil && p.has("mq.ssl.keystore.location") {
		p.refuse(nameListKey, "this queue manager may not be shown a key store of this host; %s", advice)
	}
}

func (p *planner) knownQueueManagers(addrs []string) bool {
	known := map[string]bool{}
	for _, entry := range p.shared.list(allowedQMgrsKey) {
		host, port, ok := parseConnectionName(entry)
		if !ok {
			p.refuse(nameListKey, "an entry of the worker's %s is not host(port); write it like mq.example.com(1414)", allowedQMgrsKey)
			continue
		}
		known[strings.ToLower(net.JoinHostPort(host, strconv.Itoa(port)))] = true
	}
	return !slices.ContainsFunc(addrs, func(addr string) bool { return !known[strings.ToLower(addr)] })
}

// inheritedCredential names a key of the worker with which the producer would log in, or is "".
func (p *planner) inheritedCredential(producer client) string {
	var names []string
	if producer.uses("SASL") {
		names = append(names, "sasl.jaas.config")
	}
	if producer.uses("SSL") {
		names = append(names, "ssl.keystore.location", "ssl.keystore.key")
	}
	for _, name := range names {
		if v := producer.find(name); v.from == p.shared && v.isSet() {
			return v.name
		}
	}
	return ""
}

func (p *planner) knownBrokers(brokers []string) bool {
	known := slices.Concat(p.worker.kafka.Brokers, p.shared.list(producerPrefix+"bootstrap.servers"), p.shared.list(allowedBrokersKey))
	for _, broker := range brokers {
		if !slices.ContainsFunc(known, func(k string) bool { return strings.EqualFold(k, broker) }) {
			return false
		}
	}
	return true
}

func protectsCredentials(name string) bool {
	return slices.Contains([]string{"security.protocol", "sasl.mechanism", "ssl.endpoint.identification.algorithm",
		"ssl.truststore.location", "ssl.truststore.certificates"}, name)
}

// sameAsWorker compares what is written, so that the answer tells nothing about a reference.
func (p *planner) sameAsWorker(name string) bool {
	theirs, written := p.shared.raw[producerPrefix+name]
	if !written && name == "ssl.endpoint.identification.algorithm" {
		theirs = "https"
	}
	return strings.TrimSpace(p.raw[overridePrefix+name]) == strings.TrimSpace(theirs)
}
