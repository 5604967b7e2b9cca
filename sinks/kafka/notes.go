package kafka

import "fmt"

// acl is one permission, in the words of kafka-acls.sh.
type acl struct {
	operation string
	resource  string // "topic" or "transactional-id"
	name      string
	prefixed  bool
	purpose   string
}

// acls lists all that a sink needs. Describe is left out, as Write implies it.
func (s Settings) acls(sinkName string, t Tolerance) []acl {
	list := []acl{
		{"Write", "topic", s.Topic, false, "deliver messages"},
		{"DescribeConfigs", "topic", s.Topic, false, "learn the size limit"},
	}
	if s.transactional() {
		list = append(list,
			acl{"Write", "topic", s.StateTopic, false, "record progress"},
			acl{"Read", "topic", s.StateTopic, false, "recover progress"},
			acl{"DescribeConfigs", "topic", s.StateTopic, false, "check that it is compacted"},
			acl{"Write", "transactional-id", s.transactionalIDStem(sinkName), true, "use transactions"},
		)
	}
	created := s.topics()
	if t.DeadLetterTopic != "" {
		created = append(created, t.DeadLetterTopic)
		list = append(list,
			acl{"Write", "topic", t.DeadLetterTopic, false, "deliver dead letters"},
			acl{"DescribeConfigs", "topic", t.DeadLetterTopic, false, "learn the size limit"},
		)
	}
	if !s.TopicCreation.Disabled {
		for _, topic := range created {
			list = append(list, acl{"Create", "topic", topic, false, "only if it does not exist yet"})
		}
	}
	return list
}

// flags returns the arguments of kafka-acls.sh that name the permission.
func (a acl) flags() string {
	flags := fmt.Sprintf("--operation %s --%s %s", a.operation, a.resource, a.name)
	if a.prefixed {
		flags += " --resource-pattern-type prefixed"
	}
	return flags
}

// Notes returns, as lines of text, what the cluster's administrator and the
// topic's consumers must know about the sink of this name.
func (s Settings) Notes(sinkName string) []string { return s.NotesWith(sinkName, Tolerance{}) }

// NotesWith is Notes for a sink that has a Tolerance.
func (s Settings) NotesWith(sinkName string, t Tolerance) []string {
	s = s.withDefaults()
	notes := []string{fmt.Sprintf("Consumers of %s want isolation.level=read_committed; others also see aborted attempts, as duplicates.", s.Topic)}
	if !s.transactional() {
		notes[0] = fmt.Sprintf("Delivery to %s is at least once: a batch can repeat after a failure. Consumers can deduplicate on the MQ-Id header.", s.Topic)
	}
	notes = append(notes, "If the cluster checks ACLs, run kafka-acls.sh --bootstrap-server BROKER --add --allow-principal User:NAME with each of:")
	for _, a := range s.acls(sinkName, t) {
		notes = append(notes, fmt.Sprintf("  %s  # %s", a.flags(), a.purpose))
	}
	if s.TLS.InsecureSkipVerify {
		notes = append(notes, "Warning: tls.insecureSkipVerify lets any server pose as a broker. Set tls.caFile instead.")
	}
	return notes
}
