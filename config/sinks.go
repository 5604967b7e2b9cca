package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"mqbridge/internal/flow/drain"
	"mqbridge/internal/mq/mqclient"
	"mqbridge/internal/qmgr/catalog"
	"mqbridge/sinks/file"
	"mqbridge/sinks/http"
	"mqbridge/sinks/kafka"
	"mqbridge/sinks/nats"
	"mqbridge/sinks/queue"
)

// Filter says which messages a sink gets, and how much of each.
type Filter = drain.Filter

// Remote says how to reach another queue manager.
type Remote = mqclient.Remote

// Sink is one entry under sinks. Exactly one destination is set.
type Sink struct {
	Name            string `yaml:"name"`
	Queue           string `yaml:"queue"`
	DeadLetterQueue string `yaml:"deadLetterQueue"`
	// From is the queue manager that has Queue, if it is not this one. DeadLetterQueue is always local.
	From *Remote `yaml:"from"`

	Filter     `yaml:",inline"`
	MaxBacklog int `yaml:"maxBacklog"`

	Kafka   *kafka.Settings `yaml:"kafka"`
	File    *file.Settings  `yaml:"file"`
	NATS    *nats.Settings  `yaml:"nats"`
	HTTP    *http.Settings  `yaml:"http"`
	ToQueue *queue.Settings `yaml:"toQueue"`

	// Line is where the entry starts in the file.
	Line int `yaml:"-"`
}

type document struct {
	Sinks       []Sink       `yaml:"sinks"`
	Replication *Replication `yaml:"replication"`
}

func loadFile(path string, e environment, kafkaDefaults kafka.Settings) (document, error) {
	var doc document
	d, err := decodeFile(path, e, &doc)
	if err != nil {
		return document{}, err
	}
	lineOfName := map[string]int{}
	for i := range doc.Sinks {
		s, at := &doc.Sinks[i], fmt.Sprintf("sinks[%d]", i)
		s.Line = d.lines[at]
		if first, taken := lineOfName[s.Name]; taken && s.Name != "" {
			d.fail(s.Line, "the sink on line %d is named %s too; rename one", first, s.Name)
		}
		lineOfName[s.Name] = s.Line
		// Only an absent key takes the default: an empty variable must not send orders elsewhere.
		if s.Kafka != nil && d.lines[at+".kafka.topic"] == 0 {
			s.Kafka.Topic = kafkaDefaults.Topic
		}
		if s.Kafka != nil && d.lines[at+".kafka.brokers"] == 0 {
			s.Kafka.Brokers = kafkaDefaults.Brokers
		}
		s.validate(d, at)
	}
	return doc, errors.Join(d.problems...)
}

func (s *Sink) validate(d *decoder, at string) {
	check := func(key string, err error) {
		if err == nil {
			return
		}
		// A destination reports a problem a line, most starting with the key at fault.
		for problem := range strings.SplitSeq(err.Error(), "\n") {
			word, _, _ := strings.Cut(problem, " ")
			path := at + "." + key
			d.fail(cmp.Or(d.lines[path+"."+strings.TrimSuffix(word, ":")], d.lines[path], s.Line), "%s: %s", key, problem)
		}
	}
	if s.Name == "" {
		d.fail(s.Line, "the sink has no name; add one, such as name: analytics")
	} else {
		check("name", drain.CheckName(s.Name))
	}
	if s.Queue == "" {
		d.fail(s.Line, "the sink has no queue; add the one to drain, such as queue: ORDERS.COPY")
	} else {
		check("queue", catalog.CheckName(catalog.QLocal, s.Queue))
	}
	if s.DeadLetterQueue != "" {
		check("deadLetterQueue", catalog.CheckName(catalog.QLocal, s.DeadLetterQueue))
	}
	if s.From != nil {
		_, err := s.From.Settings()
		check("from", err)
	}
	s.validateFilter(d, at)
	if found := s.destinations(); len(found) == 1 {
		check(found[0].key, found[0].settings.Validate())
	} else {
		d.fail(s.Line, "a sink has one destination: %s; for several, list several sinks with the same queue", destinationKeys)
	}
}

func (s *Sink) validateFilter(d *decoder, at string) {
	filter := s.Filter
	if err := filter.Validate(); err != nil {
		key, _, _ := strings.Cut(err.Error(), ":")
		d.fail(cmp.Or(d.lines[at+"."+key], s.Line), "%v", err)
	}
	// These zero values mean all messages, which is not what a 0 or an empty variable asks for.
	if line := d.lines[at+".sample"]; line != 0 && s.Sample == 0 {
		d.fail(line, "sample: give a share above 0, such as 0.01 for 1%%, or leave it out to take every message")
	}
	if line := d.lines[at+".selector"]; line != 0 && strings.TrimSpace(s.Selector) == "" {
		d.fail(line, "selector: it is blank; leave it out to take every message")
	}
	if s.MaxBacklog < 0 {
		d.fail(d.lines[at+".maxBacklog"], "maxBacklog: it is negative; give a number of messages, or leave it out")
	}
}
