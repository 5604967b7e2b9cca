package server

import "mqbridge/internal/api/rest"

// archives returns the folders of the file sinks that are configured now.
func (s *server) archives() (archives []rest.Archive) {
	for _, sink := range *s.configured.Load() {
		if sink.File == nil {
			continue
		}
		archive := rest.Archive{Sink: sink.Name, Queue: sink.Queue, Dir: sink.File.Dir}
		if s.settings.Replication != nil {
			archive.OnlyIn = sink.File.Upload.URL
		}
		archives = append(archives, archive)
	}
	return archives
}
