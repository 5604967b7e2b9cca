package jetstream

import (
	"context"
	"time"
)

// A shortcut is a second connection, to the server that leads the stream. It spares each
// append a hop each way. Nothing relies on it: a record that it fails to store is sent
// again the usual way, and the first connection is never disturbed, as it carries the heartbeats.

// shortcutLoop looks for one whenever the stream's leader or a connection has moved.
func (l *leaderLog) shortcutLoop() {
	defer l.dropShortcut()
	var sought [2]string
	for ; l.alive.Err() == nil; pause(l.alive, l.m.timing.Heartbeat) {
		leader, own, shortcut := l.m.view.streamLeader(), l.m.conn.server(), l.shortcut.Load()
		if sought == [2]string{leader, own} && (shortcut == nil || shortcut.conn.server() == leader) {
			continue
		}
		l.dropShortcut()
		if sought = [2]string{leader, own}; leader == "" || own == "" || leader == own {
			continue
		}
		if conn := connectTo(l.alive, l.m.options, leader); conn != nil {
			direct := *l.m.stream
			direct.conn = conn
			l.shortcut.Store(&direct)
		}
	}
}

func (l *leaderLog) dropShortcut() {
	if shortcut := l.shortcut.Swap(nil); shortcut != nil {
		shortcut.conn.close()
	}
}

// store is stream.append, by the shortcut if that works.
func (l *leaderLog) store(record link, message []byte) error {
	if shortcut := l.shortcut.Load(); shortcut != nil && shortcut.offer(l.alive, record, message) == nil {
		return nil
	}
	return l.m.stream.append(l.alive, record, message)
}

// connectTo returns nil if it does not find the named server. NATS does not say
// which address has which name, so it goes round them all.
func connectTo(ctx context.Context, o Options, server string) *connection {
	c, err := connect(ctx, o)
	if err != nil {
		return nil
	}
	defer context.AfterFunc(ctx, c.hangUp)()
	for tries := 2 * len(c.Servers()); c.server() != server; tries-- {
		if tries == 0 || !c.moveOn(ctx) {
			c.close()
			return nil
		}
	}
	return c
}

// moveOn reports whether it has reconnected, which is to the next address that answers.
func (c *connection) moveOn(ctx context.Context) bool {
	began := time.Now()
	if c.ForceReconnect() != nil {
		return false
	}
	for ; ctx.Err() == nil && time.Since(began) < 2*connectTimeout; pause(ctx, retryPause) {
		if since, _ := c.connectedSince(); since.After(began) {
			return true
		}
	}
	return false
}
