package server

import (
	"fmt"
	"log/slog"
	"path/filepath"

	"mqbridge/config"
	"mqbridge/sinks/file"
)

// archiveWarnings name the archives that another instance cannot carry on.
func archiveWarnings(dataDir string, sinks []config.Sink) (warnings []string) {
	for _, sink := range sinks {
		if withoutS3(sink) && within(dataDir, sink.File.Dir) {
			warnings = append(warnings, fmt.Sprintf("the archive of sink %s has neither S3 nor a folder outside the data folder, so it is lost with this machine, "+
				"and another leader cannot carry it on; in BRIDGE_CONFIG, set its upload, or set its dir to a folder that every instance shares", sink.Name))
		}
	}
	return warnings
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

// warnOfArchives also logs what is only likely, which the status leaves out.
func warnOfArchives(log *slog.Logger, settings *config.Settings, sinks []config.Sink) {
	if settings.Replication == nil {
		return
	}
	for _, warning := range archiveWarnings(settings.DataDir, sinks) {
		log.Warn(warning)
	}
	for _, sink := range sinks {
		if sink.File != nil && !within(settings.DataDir, sink.File.Dir) {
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

// within compares the paths as they are written. Neither need exist.
func within(parent, dir string) bool {
	parent, _ = filepath.Abs(parent) // Without a working folder, nothing relative can be opened either.
	dir, _ = filepath.Abs(dir)
	relative, err := filepath.Rel(parent, dir)
	return err == nil && filepath.IsLocal(relative)
}
