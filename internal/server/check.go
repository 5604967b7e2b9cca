package server

import (
	"errors"
	"fmt"
	"os"
	"syscall"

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
	// Channels are the SVRCONN channels, other than SYSTEM.*. There are none if MQ clients are not served.
	Channels []mqcore.Object
	// Connectors counts those that are declared in files.
	Connectors int
	// Notes are what a replicated server needs that cannot be checked from here.
	Notes []string

	contacts []contact
}

// Check rehearses a first start on a scratch queue manager. It changes neither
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
	log, err := journal.Open(scratch, journal.Options{SegmentBytes: s.scratchSegmentBytes(), Logger: s.Logger})
	if err != nil {
		return report, err
	}
	m, err := mqcore.OpenLog(log, mqcore.Options{Name: settings.QMgr, Logger: s.Logger, Prepare: s.prepare})
	if err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, m.Close()) }()

	specs, _, err := s.allSpecs(m, setup{declarations: declarations{connectors: s.declared}})
	if err != nil {
		return report, err
	}
	if err := s.warnOfSetup(m, specs); err != nil {
		return report, err
	}
	report = Report{QMgr: m.Name(), Scripts: len(s.scripts), Connectors: len(s.declared)}
	if report.contacts, err = s.contacts(specs); err != nil {
		return report, err
	}
	for _, spec := range specs {
		if spec.Managed {
			continue
		}
		sink := s.sink(spec.Name)
		if err := s.checkArchiveDir(sink); err != nil {
			return report, err
		}
		if sink.File != nil && settings.Replication == nil { // A replicated journal is not lost with this disk.
			for _, warning := range sink.File.Warnings(settings.DataDir) {
				s.Logger.Warn(fmt.Sprintf("sink %s: %s", sink.Name, warning))
			}
		}
		sink.Queue, sink.DeadLetterQueue = spec.Queue, spec.DeadLetterQueue
		report.Sinks = append(report.Sinks, sink)
	}
	if settings.Replication != nil {
		warnOfArchives(s.Logger, settings, report.Sinks)
		report.Notes = archiveNotes(settings.DataDir, report.Sinks)
	}
	conn, err := privileged(m)
	if err != nil {
		return report, err
	}
	if report.Queues, err = conn.QueueStatuses(); err == nil {
		report.Channels, err = s.clientChannels(conn)
	}
	if err == nil {
		err = s.warnOfLosses(m, conn, specs)
	}
	return report, errors.Join(err, conn.Close())
}

// scratchSegmentBytes keeps the scratch journal small, yet with room for the scripts:
// a journal does not grow until they have run.
func (s *server) scratchSegmentBytes() int64 {
	const least, perStatement, most = 256 << 10, 4 << 10, 16 << 20
	size := int64(least)
	for _, script := range s.scripts {
		size += perStatement * int64(len(script.Statements))
	}
	return min(size, most)
}

// checkArchiveDir refuses a dir that can never be made. A server starts all the
// same, as it does when any other destination is in trouble.
func (s *server) checkArchiveDir(sink config.Sink) error {
	if sink.File == nil {
		return nil
	}
	info, err := os.Stat(sink.File.Dir)
	if err == nil && !info.IsDir() || errors.Is(err, syscall.ENOTDIR) {
		where := "BRIDGE_DATA_DIR"
		if s.settings.File != "" {
			where = fmt.Sprintf("%s:%d", s.settings.File, sink.Line)
		}
		return fmt.Errorf("%s: sink %s: dir %s is a file, or lies under one; name a folder, or move the file", where, sink.Name, sink.File.Dir)
	}
	return nil
}
