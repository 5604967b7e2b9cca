package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"mqbridge/config"
	"mqbridge/internal/storage/jetstream"
	"mqbridge/internal/storage/journal"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// Init creates the queue manager that the settings name on their cluster, unless it is there already.
func Init(ctx context.Context, settings *config.Settings, o Options) (created bool, err error) {
	if settings.Replication == nil {
		return false, errors.New("there is no cluster to create the queue manager on; set BRIDGE_NATS_URL and BRIDGE_QMGR, as its servers will have them")
	}
	return jetstream.Init(ctx, memberOptions(settings, o))
}

// Import puts a stopped server's data folder on the cluster that the settings name.
func Import(ctx context.Context, settings *config.Settings, o Options) error {
	if settings.Replication == nil {
		return errors.New("there is no cluster to import to; set BRIDGE_NATS_URL, and the other settings that the server will have")
	}
	if err := checkArchivesSurvive(settings); err != nil {
		return err
	}
	if err := checkDataFolder(settings.DataDir); err != nil {
		return err
	}
	if !jetstream.Marked(settings.DataDir) { // or else this carries on an import that has been checked
		if err := checkImportable(settings, o); err != nil {
			return whileStopped(err)
		}
	}
	warnOfArchives(o.Logger, settings, settings.Sinks)
	return whileStopped(jetstream.Import(ctx, memberOptions(settings, o)))
}

// checkImportable recovers the folder, as the stream is named after the settings and
// no member could lead one that held a damaged journal or another queue manager's.
func checkImportable(settings *config.Settings, o Options) error {
	m, err := mqcore.Open(settings.DataDir, mqcore.Options{Name: settings.QMgr, Logger: o.Logger})
	if errors.Is(err, message.ReasonQMgrNameError) {
		return fmt.Errorf("%w; the name is BRIDGE_QMGR, which every instance must set alike", err)
	} else if err != nil {
		return err
	}
	return m.Close()
}

// Export ends a cluster, and leaves a stopped member's data folder fit for one machine.
// Without NATS it keeps what the folder has, which on a standby may not be all.
func Export(ctx context.Context, settings *config.Settings, o Options, withoutNATS bool) error {
	switch {
	case !jetstream.Marked(settings.DataDir):
		return fmt.Errorf("%s belongs to no cluster, so there is nothing to export; set BRIDGE_DATA_DIR to the folder of one of its instances", settings.DataDir)
	case withoutNATS:
		return whileStopped(jetstream.Detach(ctx, jetstream.Options{Dir: settings.DataDir, QMgr: settings.QMgr, Logger: o.Logger}))
	case settings.Replication == nil:
		return errors.New("the folder must first catch up with its stream; set BRIDGE_NATS_URL as the server had it or, if NATS is gone for good, add --nats-is-gone")
	}
	err := jetstream.Export(ctx, memberOptions(settings, o))
	if err != nil && !errors.Is(err, journal.ErrLocked) && !errors.Is(err, jetstream.ErrHalted) { // A halt has its own next step.
		return fmt.Errorf("the export is not done: %w; mend that and run it again or, if NATS is gone for good, add --nats-is-gone", err)
	}
	return whileStopped(err)
}

func checkDataFolder(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, "journal")); err != nil {
		return fmt.Errorf("%s is not a data folder: %w; set BRIDGE_DATA_DIR to the server's", dir, err)
	}
	return nil
}

func whileStopped(err error) error {
	if errors.Is(err, journal.ErrLocked) {
		return fmt.Errorf("nothing was moved; stop the server of this data folder first: %w", err)
	}
	return err
}
