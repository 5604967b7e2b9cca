package server

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"mqbridge/config"
	"mqbridge/internal/admin/mqsc"
	"mqbridge/internal/storage/jetstream"
	"mqbridge/internal/storage/journal"
	"mqbridge/mqcore"
)

// Report is what the next start with some settings would set up.
type Report struct {
	// StartedBefore is set if the data folder holds a queue manager.
	StartedBefore bool
	// Changes are what the start would change, or keep though the scripts and connectors' files say otherwise.
	Changes []mqsc.Change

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

// Check rehearses the next start on a copy, in memory, of the queue manager in the data folder, which may be in
// use. It changes neither that folder nor any destination, and opens no port. After an error the report has the
// changes that came before it.
func Check(settings *config.Settings, o Options) (report Report, err error) {
	s, err := newServer(settings, o)
	if err != nil {
		return report, err
	}
	if settings.Replication == nil && jetstream.Marked(settings.DataDir) {
		return report, fmt.Errorf("%s: %w: set BRIDGE_NATS_URL, or take the folder off the cluster with `bridge cluster export`", settings.DataDir, journal.ErrClustered)
	}
	err = mqcore.Rehearse(settings.DataDir, mqcore.Options{Name: settings.QMgr, Logger: s.Logger, Authorizer: s.users}, func(m *mqcore.Manager) (err error) {
		report, err = s.rehearse(m)
		return err
	})
	return report, err
}

func (s *server) rehearse(m *mqcore.Manager) (report Report, err error) {
	settings := s.settings
	report = Report{QMgr: m.Name(), Scripts: len(s.scripts), Connectors: len(s.declared)}
	_, report.StartedBefore = m.Key(keySpace, keySeeded)
	report.Changes, err = s.configure(m)
	if err != nil {
		return report, err
	}
	specs, _, err := s.allSpecs(m, setup{declarations: declarations{connectors: s.declared, rehearsed: &report.Changes}})
	if err != nil {
		return report, err
	}
	if err := s.warnOfSetup(m, specs); err != nil {
		return report, err
	}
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
	report.Changes = append(report.Changes, mqsc.Startup{Scripts: s.scripts, Logger: s.Logger}.PendingSwitches(m, conn)...)
	if report.Queues, err = conn.QueueStatuses(); err == nil {
		report.Channels, err = s.clientChannels(conn)
	}
	if err == nil {
		err = s.warnOfLosses(m, conn, specs)
	}
	return report, errors.Join(err, conn.Close())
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
