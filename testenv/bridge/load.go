package bridge

import (
	"context"
	"strconv"
	"sync"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
)

// Load is an application that puts persistent messages, numbered from 0, to one queue.
type Load struct {
	stop    context.CancelFunc
	running sync.WaitGroup
	// Both belong to the goroutine until it has ended.
	acknowledged []int
	unknown      map[int]bool
}

// StartLoad puts up to 200 messages a second, through any restarts of the
// server, until Stop. A dress that is not nil may alter each descriptor.
func (s *Server) StartLoad(queue string, dress func(n int, m *message.Message)) *Load {
	const perPut, interval = 5, 25 * time.Millisecond
	loading, stop := context.WithCancel(s.t.Context())
	l := &Load{stop: stop, unknown: map[int]bool{}}
	s.t.Cleanup(func() { l.Stop() })
	l.running.Go(func() {
		pace := time.NewTicker(interval)
		defer pace.Stop()
		for first := 0; loading.Err() == nil; first += perPut {
			records := make([]*message.Record, perPut)
			for i := range records {
				records[i] = &message.Record{Message: *message.NewText(strconv.Itoa(first + i))}
				records[i].Persistence = message.Persistent
				if dress != nil {
					dress(first+i, &records[i].Message)
				}
			}
			_, err := s.Client.Put(s.t.Context(), queue, records, apiclient.PutOptions{})
			for n := first; n < first+perPut; n++ {
				if err == nil {
					l.acknowledged = append(l.acknowledged, n)
				} else if apiclient.IsUnknown(err) {
					l.unknown[n] = true
				}
			}
			<-pace.C
		}
	})
	return l
}

// Stop lets the put in flight finish. It returns the numbers that were
// acknowledged, in order, and those that may or may not have been stored.
func (l *Load) Stop() (acknowledged []int, unknown map[int]bool) {
	l.stop()
	l.running.Wait()
	return l.acknowledged, l.unknown
}
