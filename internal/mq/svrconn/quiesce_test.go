package svrconn

import (
	"testing"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore/message"
)

func TestAQuiescedChannelLetsAUnitOfWorkCommitAndThenCloses(t *testing.T) {
	for name, ending := range map[string]struct {
		do   func(c *client, handle int32)
		want []string
	}{
		"a commit": {func(c *client, _ int32) { c.call(mqwire.TypeCommit, 0).want(message.ReasonNone) }, []string{"open"}},
		"a further put": {do: func(c *client, handle int32) {
			c.write(c.segments(mqwire.TypePut, c.callBody(handle, c.putArguments(0, "late"))))
		}},
		"silence": {do: func(*client, int32) {}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, Options{}, "")
			c := w.dial().login()
			handle := c.open()
			c.put(handle, mqwire.PutSyncpoint, "open").want(message.ReasonNone)
			w.run("STOP CHANNEL(C)")
			ending.do(c, handle)
			if c.skipTo(mqwire.TypePut.Reply()) {
				t.Error("a put was answered after the stop")
			}
			w.awaitNoSockets()
			w.wantQueue(ending.want...)
		})
	}
}
