package config

import (
	"cmp"
	"fmt"
	"strings"

	"mqbridge/internal/mq/mqclient"
	"mqbridge/mqcore"
	"mqbridge/sinks"
	"mqbridge/sinks/file"
	"mqbridge/sinks/http"
	"mqbridge/sinks/kafka"
	"mqbridge/sinks/nats"
	"mqbridge/sinks/queue"
)

// destination is one kind of sink, with an entry's settings for it.
type destination struct {
	// key is its key in the file, and kind its name in the status and the journal.
	key, kind string
	settings  interface{ Validate() error }
	build     func(*mqcore.Manager) (sinks.Sink, error)
	// place never holds a URL, which may hold a secret.
	place string
}

const destinationKeys = "kafka, file, nats, http or toQueue"

// destinations is the table of the kinds of sink. It returns those that the entry has.
func (s *Sink) destinations() (found []destination) {
	if k := s.Kafka; k != nil {
		found = append(found, destination{"kafka", "kafka", k, outside(kafka.New, k), "the Kafka topic " + k.Topic})
	}
	if f := s.File; f != nil {
		found = append(found, destination{"file", "file", f, outside(file.New, f), "the archive " + f.Dir})
	}
	if n := s.NATS; n != nil {
		found = append(found, destination{"nats", "nats", n, outside(nats.New, n), "the NATS subject " + n.Subject})
	}
	if h := s.HTTP; h != nil {
		found = append(found, destination{"http", "http", h, outside(http.New, h), "an HTTP endpoint, at least once"})
	}
	if q := s.ToQueue; q != nil {
		build := func(m *mqcore.Manager) (sinks.Sink, error) { return queue.New(m, *q) }
		place := "the queue " + q.Name
		if q.At != nil {
			place += whereIs(q.At) + ", at least once"
		}
		found = append(found, destination{"toQueue", "queue", q, build, place})
	}
	return found
}

// outside adapts the constructor of a sink that has no use for the queue manager.
func outside[S any](build func(S) (sinks.Sink, error), settings *S) func(*mqcore.Manager) (sinks.Sink, error) {
	return func(*mqcore.Manager) (sinks.Sink, error) { return build(*settings) }
}

// Build returns the kind and the sink of a loaded entry, for draining a queue of m.
func (s *Sink) Build(m *mqcore.Manager) (kind string, sink sinks.Sink, err error) {
	d := s.destinations()[0]
	sink, err = d.build(m)
	return d.kind, sink, err
}

// Describe says in a sentence what a loaded entry does, and in notes what its
// operator and its destination's should know.
func (s *Sink) Describe() (summary string, notes []string) {
	d := s.destinations()[0]
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	note(s.From != nil, "It opens that queue exclusively, and takes its messages away. Test the connection with bridge ping.")
	note(s.Selector != "", "It takes only messages that match %q.", s.Selector)
	note(s.Sample > 0, "It takes about %.6g%% of messages, chosen by %s.", 100*s.Sample, cmp.Or(s.SampleBy, "MsgId"))
	note(s.Mask != nil, "It masks each message, and rejects one that it cannot mask.")
	note(s.MaxBacklog > 0, "It is best-effort: beyond a backlog of %d it skips the oldest.", s.MaxBacklog)
	note(s.DeadLetterQueue == "" && (s.File == nil || s.Mask != nil), "It has no deadLetterQueue, so it stops at a message that it can never deliver.")
	note(s.ToQueue != nil && s.ToQueue.KeepReplyTo, "It keeps the reply-to fields, so whoever gets a copy can answer the original's sender.")
	if noted, ok := d.settings.(interface{ Notes(sink string) []string }); ok {
		notes = append(notes, noted.Notes(s.Name)...)
	}
	input := s.Queue
	if s.From != nil {
		input += whereIs(s.From) + ","
	}
	return fmt.Sprintf("Sink %s drains %s to %s.", s.Name, input, d.place), notes
}

// whereIs describes a loaded Remote, without its credentials.
func whereIs(r *Remote) string {
	addrs, _ := mqclient.ParseConnName(r.ConnName)
	text := fmt.Sprintf(" on queue manager %s at %s, channel %s", cmp.Or(r.QMgr, "(any)"), strings.Join(addrs, ", "), r.Channel)
	if s, err := r.Settings(); err == nil && s.UsesTLS() {
		text += ", with TLS"
	}
	return text
}
