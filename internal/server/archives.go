package server

import (
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"

	"mqbridge/config"
	"mqbridge/sinks/file"
)

// checkArchivesSurvive refuses a replicated server an archive that no other instance could have.
func checkArchivesSurvive(settings *config.Settings) error {
	if settings.Replication == nil {
		return nil
	}
	var faults []error
	for _, sink := range settings.Sinks {
		switch {
		case !withoutS3(sink) || !within(settings.DataDir, sink.File.Dir):
		case settings.File == "":
			faults = append(faults, errors.New("the default archive is in the data folder, so its copies would be lost with the leader; "+
				"set BRIDGE_CONFIG to a file of sinks, in which any archive has an upload or a dir that every instance shares"))
		default:
			faults = append(faults, fmt.Errorf("%s: sink %s: the archive is in the data folder, so its copies would be lost with the leader; "+
				"in BRIDGE_CONFIG, set its upload, or set its dir to a folder that every instance shares", Place(settings.File, sink.Line), sink.Name))
		}
	}
	return errors.Join(faults...)
}

// archiveNotes name the folders that must be shared. Whether they are cannot be seen from one machine.
func archiveNotes(dataDir string, sinks []config.Sink) (notes []string) {
	for _, sink := range sinks {
		if withoutS3(sink) && !within(dataDir, sink.File.Dir) {
			notes = append(notes, fmt.Sprintf("the archive of sink %s has no S3, so its folder %s must be shared by every instance", sink.Name, sink.File.Dir))
		}
	}
	return notes
}

// warnOfArchives logs the folders that must be shared, and those that seem not to be.
func warnOfArchives(log *slog.Logger, settings *config.Settings, sinks []config.Sink) {
	if settings.Replication == nil {
		return
	}
	for _, sink := range sinks {
		if sink.File != nil {
			for _, doubt := range sink.File.ReplicatedWarnings(settings.DataDir) {
				log.Warn(fmt.Sprintf("sink %s: %s", sink.Name, doubt))
			}
		}
	}
	for _, note := range archiveNotes(settings.DataDir, sinks) {
		log.Info(note)
	}
}

func withoutS3(sink config.Sink) bool { return sink.File != nil && sink.File.Upload == file.Upload{} }

// within reports whether dir is parent or lies under it. Neither need exist.
func within(parent, dir string) bool {
	relative, err := filepath.Rel(resolve(parent), resolve(dir))
	return err == nil && filepath.IsLocal(relative)
}

// resolve follows the symbolic links in as much of a path as exists.
func resolve(path string) string {
	path, _ = filepath.Abs(path) // Without a working folder, nothing relative can be opened either.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}
