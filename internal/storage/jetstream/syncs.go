package jetstream

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	js "github.com/nats-io/nats.go/jetstream"
)

const (
	// varzSubject is answered only in an account that imports it from the system account.
	varzSubject = "$SYS.REQ.SERVER.PING.VARZ"
	// syncPollBeats is how many heartbeats pass between two questions: 30 s.
	syncPollBeats = 120
)

// syncPoll learns whether the stream's servers sync before they acknowledge.
type syncPoll struct {
	first sync.Once

	mu      sync.Mutex
	servers []string
	// always has each server's last answer, so that one that is down or slow raises no warning.
	always map[string]bool
}

// warning notes which servers have the stream. Only its first call waits for their answers.
func (p *syncPoll) warning(ctx context.Context, s *stream, info *js.StreamInfo) string {
	var servers []string
	if c := info.Cluster; c != nil && c.Leader != "" {
		servers = []string{c.Leader}
		for _, peer := range c.Replicas {
			servers = append(servers, peer.Name)
		}
	} else {
		servers = []string{s.conn.ConnectedServerName()}
	}
	slices.Sort(servers)
	p.mu.Lock()
	if p.servers = servers; p.always == nil {
		p.always = map[string]bool{}
	}
	p.mu.Unlock()
	p.first.Do(func() { p.ask(ctx, s) })

	const risk = "a power cut can lose acknowledged messages"
	p.mu.Lock()
	defer p.mu.Unlock()
	var warning string
	for _, name := range servers {
		if always, heard := p.always[name]; !heard {
			warning = "sync_interval cannot be checked from this NATS account; see that every server has `sync_interval: always`, or " + risk
		} else if !always {
			return fmt.Sprintf("NATS server %s does not have `sync_interval: always`, so %s; set it on every server", name, risk)
		}
	}
	return warning
}

// askOften makes up for a late answer, and notices a server that has been set up anew.
func (p *syncPoll) askOften(ctx context.Context, s *stream) {
	interval := syncPollBeats * s.timing.Heartbeat
	for pause(ctx, interval); ctx.Err() == nil; pause(ctx, interval) {
		p.ask(ctx, s)
	}
}

func (p *syncPoll) ask(ctx context.Context, s *stream) {
	p.mu.Lock()
	unheard := slices.Clone(p.servers)
	p.mu.Unlock()
	replies, err := s.conn.SubscribeSync(s.conn.NewInbox())
	if err != nil {
		return
	}
	defer func() { _ = replies.Unsubscribe() }()
	if s.conn.PublishRequest(varzSubject, replies.Subject, nil) != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, s.timing.Resend)
	defer cancel()
	for len(unheard) > 0 {
		reply, err := replies.NextMsgWithContext(ctx)
		if err != nil {
			return
		}
		name, always := parseVarz(reply.Data)
		if i := slices.Index(unheard, name); i >= 0 {
			unheard = slices.Delete(unheard, i, i+1)
			p.mu.Lock()
			p.always[name] = always
			p.mu.Unlock()
		}
	}
}

func parseVarz(b []byte) (server string, syncAlways bool) {
	var varz struct {
		Data struct {
			Name      string `json:"server_name"`
			JetStream struct {
				Config struct {
					SyncAlways bool `json:"sync_always"`
				} `json:"config"`
			} `json:"jetstream"`
		} `json:"data"`
	}
	_ = json.Unmarshal(b, &varz) // Any other reply names no server.
	return varz.Data.Name, varz.Data.JetStream.Config.SyncAlways
}
