// Package conf reads Kafka Connect's connector and worker files, and translates
// a connector's config into the settings of a Kafka sink.
//
// One table, in keys.go and keys_worker.go, says what each key means. A config
// is either the operator's own file, which may read anything, or came over the
// REST API, and is then held to what the operator allows.
package conf

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"strings"
	"time"

	"mqbridge/internal/kafka/connect/record"
	"mqbridge/internal/support/plaintext"
	"mqbridge/internal/support/secret"
	"mqbridge/sinks/kafka"
)

// Config is a connector's or a worker's keys, with references unresolved.
type Config = map[string]string

// File is one connector as a file declares it.
type File struct {
	Name   string
	Config Config
	// InitialState is "", RUNNING, PAUSED or STOPPED.
	InitialState string
	// Lines gives the line on which each key was last set.
	Lines    map[string]int
	Warnings []string
}

// Allowed is what the server's settings let configs do.
type Allowed struct {
	// Paths are the files, and folders with all that is below them, that a config from the REST API may read.
	Paths []string
	// Env are the variables that it may read. In a name, * stands for any text.
	Env []string
	// Plaintext are the links on which any config may send a password without TLS.
	Plaintext plaintext.Allowed
}

// Listener reports whether an address is the bridge's own MQ listener.
type Listener func(host string, port int) bool

// Kind is what becomes of a key.
type Kind int

// The kinds of treatment. Only Refused stops a connector.
const (
	Applied Kind = iota
	Ignored
	Unknown
	Refused
)

func (k Kind) String() string { return [...]string{"applied", "ignored", "unknown", "refused"}[k] }

// Treatment says what becomes of one key and, unless it is applied, why.
type Treatment struct {
	Key  string
	Kind Kind
	Note string
}

// Plan is a connector's config, translated. It is usable only if Problems is
// empty. No problem, warning or treatment holds what a reference resolved to.
type Plan struct {
	Name                   string
	Input                  Input
	Tasks, BatchSize       int // A BatchSize of 0 leaves it to the drain loop.
	MinBackoff, MaxBackoff time.Duration
	DeadLetterQueue        string
	Kafka                  kafka.Settings
	Encoder                *record.Encoder
	Tolerance              kafka.Tolerance

	// Treatments has one entry for each key of the config, in order of key.
	Treatments []Treatment
	Problems   []record.Problem
	// Warnings include the unknown keys, but not the Encoder's notes.
	Warnings []string

	conceal func(string) string
}

// Input is the queue that a connector reads. The fields after StateQueue are set only if it is not Local.
type Input struct {
	Local                   bool
	Queue, QMgr, StateQueue string

	// Addrs are host:port, in the order in which to try them.
	Addrs   []string
	Channel string
	// User may come from a config provider, so it belongs in no reply or log.
	User     string
	Password secret.Value
	// MQCSP is false if the credentials go in the channel's compatibility fields.
	MQCSP bool
	// TLS is nil for a channel without it.
	TLS *InputTLS
}

// InputTLS is how to secure the channel to another queue manager.
type InputTLS struct {
	// CipherSuite is a Java name, or a wildcard such as *TLS12.
	CipherSuite string
	// PeerName is a pattern for the distinguished name of the server.
	PeerName string
	// Roots is nil for the system's authorities.
	Roots    []*x509.Certificate
	Identity *tls.Certificate
}

func (in Input) String() string {
	if in.Local {
		return "local queue " + in.Queue
	}
	text := fmt.Sprintf("queue %s on queue manager %s at %s, channel %s", in.Queue, in.QMgr, strings.Join(in.Addrs, ", "), in.Channel)
	if in.TLS != nil {
		text += ", with TLS"
	}
	return text
}
