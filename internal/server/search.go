package server

import "mqbridge/internal/rest"

// archives returns the folders of the file sinks that are configured now.
func (s *server) archives() (archives []rest.Archive) {
	for _, sink := range *s.configured.Load() {
		if sink.File != nil {
			archives = append(archives, rest.Archive{Sink: sink.Name, Queue: sink.Queue, Dir: sink.File.Dir})
		}
	}
	return archives
}
