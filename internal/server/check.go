package server

import (
	"errors"
	"fmt"
	"os"

	"mqbridge/config"
	"mqbridge/internal/journal"
	"mqbridge/mqcore"
)

// Report is what a first start with some settings would set up.
type Report struct {
	QMgr    string
	Scripts int
	Queues  []mqcore.QueueStatus
	Sinks   []config.Sink
}

// Check rehearses a first start on a scratch queue manager. It touches neither
// the data folder nor any destination, and opens no port.
func Check(settings *config.Settings, o Options) (report Report, err error) {
	s, err := newServer(settings, o)
	if err != nil {
		return report, err
	}
	scratch, err := os.MkdirTemp("", "bridge-check-")
	if err != nil {
		return report, fmt.Errorf("make a scratch queue manager: %w; set TMPDIR to a writable folder", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	log, err := journal.Open(scratch, journal.Options{SegmentBytes: 256 << 10, Logger: s.Logger})
	if err != nil {
		return report, err
	}
	m, err := mqcore.OpenLog(log, mqcore.Options{Name: settings.QMgr, Logger: s.Logger, Prepare: s.prepare})
	if err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, m.Close()) }()

	specs, err := s.sinkSpecs(m)
	if err != nil {
		return report, err
	}
	report = Report{QMgr: m.Name(), Scripts: len(s.scripts)}
	for _, spec := range specs {
		sink := s.sink(spec.Name)
		sink.Queue, sink.DeadLetterQueue = spec.Queue, spec.DeadLetterQueue
		report.Sinks = append(report.Sinks, sink)
	}
	conn, err := connect(m)
	if err != nil {
		return report, err
	}
	report.Queues, err = conn.QueueStatuses()
	return report, errors.Join(err, conn.Close())
}
