package svrconn

import (
	"testing"
	"testing/synctest"
	"time"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore/message"
)

var never time.Time

// idler has logged in and has one uncommitted put. Time is synctest's.
func idler(t *testing.T, channel string) (*world, *client) {
	w := newUnreachableWorld(t, Options{}, "ALTER CHANNEL(C) CHLTYPE(SVRCONN) "+channel)
	c := w.pipe().login()
	c.put(c.open(), mqwire.PutSyncpoint, "a").want(message.ReasonNone)
	check(t, c.conn.SetDeadline(time.Now().Add(24*time.Hour)))
	return w, c
}

func TestASilentClientIsDroppedAfterUnansweredHeartbeats(t *testing.T) {
	// The first interval passes with the login in it, so it does not count as silence.
	for channel, want := range map[string]time.Duration{"HBINT(300)": 4 * 300 * time.Second, "HBINT(1)": minPatience + 2*time.Second} {
		synctest.Test(t, func(t *testing.T) {
			w, c := idler(t, channel)
			start, asked := time.Now(), 0
			for c.skipTo(mqwire.TypeHeartbeat) {
				asked++
			}
			if got := time.Since(start); got != want || asked < 2 {
				t.Errorf("%s: dropped after %v and %d heartbeats, want %v", channel, got, asked, want)
			}
			w.awaitNoSockets()
			w.wantQueue()
		})
	}
}

func TestAClientThatAnswersHeartbeatsMayIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, c := idler(t, "HBINT(5)")
		for range 100 {
			if h, _ := c.expect(mqwire.TypeHeartbeat); h.Flags&mqwire.FlagConfirm == 0 {
				t.Fatal("the server answered an answer")
			}
			c.control(mqwire.TypeHeartbeat, 0, nil)
		}
		c.call(mqwire.TypeCommit, 0).want(message.ReasonNone)
		w.wantQueue("a")
	})
}

func TestWithoutHeartbeatsASilentClientStays(t *testing.T) {
	for _, channel := range []string{"HBINT(0)", "HBINT(5) SHARECNV(0)"} {
		synctest.Test(t, func(t *testing.T) {
			w, c := idler(t, channel)
			time.Sleep(time.Hour)
			c.call(mqwire.TypeCommit, 0).want(message.ReasonNone)
			w.wantQueue("a")
		})
	}
}

func TestAClientThatStopsReadingIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, c := idler(t, "HBINT(0)")
		c.send(mqwire.TypeSet, mqwire.FlagsWhole, c.callBody(0))
		time.Sleep(writeTimeout)
		w.awaitNoSockets()
		w.wantQueue()
	})
}
