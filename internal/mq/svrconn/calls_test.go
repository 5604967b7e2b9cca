package svrconn

import (
	"crypto/rand"
	"strings"
	"testing"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func TestMessagesOfManySegmentsComeBackWhole(t *testing.T) {
	inBothOrders(t, func(t *testing.T, order mqwire.Order) {
		w := newWorld(t, Options{}, "")
		for _, conversations := range []int32{0, 10} {
			c := w.dial()
			c.Order, c.terms.SegmentSize, c.terms.Conversations = order, minSegmentBytes, conversations
			handle := c.login().open()
			// All are put before any is got, so one that still shared a call's buffer would be overwritten.
			var bodies []string
			for _, length := range []int{0, 1, 1475, 1476, 1477, 1484, 1485, 5000, 5000, 5000, 300_000} {
				bodies = append(bodies, strings.Repeat(rand.Text(), length/26+1)[:length])
				c.put(handle, 0, bodies[len(bodies)-1]).want(message.ReasonNone)
			}
			for _, want := range bodies {
				if c.get(handle, 0) != want {
					t.Errorf("a message of %d bytes came back changed", len(want))
				}
			}
		}
	})
}

func TestOnlyACommitOrAnOrderlyDisconnectKeepsAUnitOfWork(t *testing.T) {
	for name, ending := range map[string]struct {
		do      func(*world, *client)
		commits bool
	}{
		"a lost socket":         {do: func(*world, *client) {}},
		"a closed server":       {do: func(w *world, _ *client) { check(w.t, w.Close()) }},
		"an ended conversation": {do: func(_ *world, c *client) { c.act(mqwire.ActionEnd, firstConversation); c.ping() }},
		"a stopped channel":     {do: func(w *world, c *client) { w.run("STOP CHANNEL(C) MODE(FORCE)"); c.awaitEnd() }},
		"a breach of protocol":  {do: func(_ *world, c *client) { c.write([]byte("not a segment")); c.awaitEnd() }},
		"half a commit":         {do: func(_ *world, c *client) { c.send(mqwire.TypeCommit, mqwire.FlagFirst, c.callBody(0)) }},
		"an unanswered commit":  {func(_ *world, c *client) { c.send(mqwire.TypeCommit, mqwire.FlagsWhole, c.callBody(0)) }, true},
		"MQDISC":                {func(_ *world, c *client) { c.call(mqwire.TypeDisconnect, 0).want(message.ReasonNone) }, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, Options{}, "")
			w.put("old")
			c := w.dial().login()
			handle := c.open()
			c.get(handle, mqwire.GetSyncpoint)
			c.put(handle, mqwire.PutSyncpoint, "new").want(message.ReasonNone)
			ending.do(w, c)
			check(t, c.conn.Close())
			w.awaitNoSockets()
			if ending.commits {
				w.wantQueue("new")
			} else if count := w.wantQueue("old")[0].BackoutCount; count != 1 {
				t.Errorf("the backout count is %d", count)
			}
			if status := must(w.admin.QueueStatus("Q")); status.InputHandles+status.OutputHandles != 0 {
				t.Errorf("handles are left: %+v", status)
			}
		})
	}
}

func TestConversationsOfASocketHaveTheirOwnUnitsOfWork(t *testing.T) {
	w := newWorld(t, Options{}, "")
	c := w.dial().login()
	c.put(c.open(), mqwire.PutSyncpoint, "first").want(message.ReasonNone)
	c.act(mqwire.ActionStart, 3)
	c.expect(mqwire.TypeSocketAction)
	c.connect("pw").want(message.ReasonNone)
	c.put(c.open(), mqwire.PutSyncpoint, "second").want(message.ReasonNone)
	c.call(mqwire.TypeCommit, 0).want(message.ReasonNone)
	check(t, c.conn.Close())
	w.awaitNoSockets()
	w.wantQueue("second")
}

func TestAFailedPutWithoutAReplyFailsItsCommit(t *testing.T) {
	w := newWorld(t, Options{}, "ALTER QLOCAL(Q) MAXDEPTH(1)")
	c := w.dial().login()
	put := c.callBody(c.open(), c.putArguments(mqwire.PutSyncpoint|mqwire.PutAsync, "a"))
	c.send(mqwire.TypePut, mqwire.FlagsWhole, put)
	c.send(mqwire.TypePut, mqwire.FlagsWhole, put)
	c.call(mqwire.TypeCommit, 0).want(message.ReasonBackedOut)
	w.wantQueue()
}

func TestAMessageThatCrossedACloseIsNotCommitted(t *testing.T) {
	w := newWorld(t, Options{}, "")
	c := w.dial().login()
	handle := c.open()
	c.send(mqwire.TypeRequest, mqwire.FlagsWhole, c.request(handle, mqwire.GetWait|mqwire.GetSyncpoint, 0, 0))
	w.put("unseen")
	c.expect(mqwire.TypeAsyncMessage)
	c.call(mqwire.TypeClose, handle, c.Append(nil, 0)).want(message.ReasonNone) // It owns up to no message.
	c.call(mqwire.TypeCommit, 0).want(message.ReasonNone)
	w.wantQueue("unseen")
}

func TestAListenersMessageThatCrossedACloseComesBackAsRedelivered(t *testing.T) {
	w := newWorld(t, Options{}, "")
	c := w.dial().login()
	handle := c.open()
	started := mqwire.Notification{Code: mqwire.NotifyConnectionState, Value: mqwire.ConnectionStarted}
	c.send(mqwire.TypeNotification, mqwire.FlagsWhole, started.Append(nil, c.Order))
	c.send(mqwire.TypeRequest, mqwire.FlagsWhole, c.request(handle, mqwire.GetSyncpoint, mqwire.RequestForListener, 0))
	w.put("perhaps seen")
	c.expect(mqwire.TypeAsyncMessage)
	c.call(mqwire.TypeClose, handle, c.Append(nil, 0)).want(message.ReasonNone)
	c.call(mqwire.TypeCommit, 0).want(message.ReasonNone)
	if count := w.wantQueue("perhaps seen")[0].BackoutCount; count != 1 {
		t.Errorf("the backout count is %d", count)
	}
}

func TestASuspendedListenerIsSentNothing(t *testing.T) {
	const suspended = 3
	w := newWorld(t, Options{}, "")
	c := w.dial().login()
	handle := c.open()
	setState := func(state int32) {
		n := mqwire.Notification{Code: mqwire.NotifyConnectionState, Value: state}
		c.send(mqwire.TypeNotification, mqwire.FlagsWhole|mqwire.FlagConfirm, n.Append(nil, c.Order))
		c.expect(mqwire.TypeNotification)
	}
	w.put("first")
	w.put("second")
	setState(mqwire.ConnectionStarted)
	c.send(mqwire.TypeRequest, mqwire.FlagsWhole, c.request(handle, 0, mqwire.RequestForListener, 0))
	c.expect(mqwire.TypeAsyncMessage)
	setState(suspended)
	c.send(mqwire.TypeRequest, mqwire.FlagsWhole, c.request(handle, 0, 0, 1))
	setState(suspended)
	setState(suspended)
	w.wantQueue("second")
	setState(mqwire.ConnectionStarted)
	c.expect(mqwire.TypeAsyncMessage)
}

func TestAMessageThatDoesNotFitStaysOnItsQueue(t *testing.T) {
	w := newWorld(t, Options{}, "")
	w.put("too long")
	c := w.dial().login()
	c.call(mqwire.TypeGet, c.open(), c.getArguments(0, 3)).want(message.ReasonTruncatedMsgFailed)
	w.wantQueue("too long")
}

func TestANoticeInsideASplitPutDoesNotBecomeItsData(t *testing.T) {
	w := newWorld(t, Options{}, "")
	c := w.dial().login()
	const body = "pay 100 to account 12345678"
	put := c.callBody(c.open(), c.putArguments(0, body))
	c.send(mqwire.TypePut, mqwire.FlagFirst, put[:len(put)-8])
	c.send(mqwire.TypeNotification, mqwire.FlagsWhole, mqwire.Notification{Code: mqwire.NotifyTransactionAllowed}.Append(nil, c.Order))
	c.send(mqwire.TypePut, mqwire.FlagLast, put[len(put)-8:])
	if c.skipTo(mqwire.TypePut.Reply()) {
		w.wantQueue(body)
	} else {
		w.wantQueue()
	}
}

func TestWhatIsNotSupportedIsRefusedAtOnce(t *testing.T) {
	inBothOrders(t, func(t *testing.T, order mqwire.Order) {
		c := newWorld(t, Options{}, "").dial()
		c.Order = order
		handle := c.login().open()
		for kind := mqwire.TypeFirstXA; kind <= mqwire.TypeLastXA; kind++ {
			if result := c.call(kind, 0).completion; result != -3 {
				t.Errorf("XA call %#x returned %d, want XAER_RMERR", kind, result)
			}
		}
		c.call(mqwire.TypeSet, handle, c.Append(nil, 1, 1, 0, 10, 1)).want(message.ReasonFunctionNotSupported)
		c.call(mqwire.TypeSubRequest, handle).want(message.ReasonFunctionNotSupported)
		for _, verb := range []int32{-1, 0, 2, 3, 4, 5, 8, 99} {
			c.call(mqwire.TypeSPI, handle, c.spiArguments(verb)).want(message.ReasonFunctionNotSupported)
		}
		c.put(handle, 0, "the conversation goes on").want(message.ReasonNone)
	})
}

// BenchmarkPut puts 1 KiB that is not persistent, and waits for each reply. The
// client allocates nothing, so the allocations are the server's.
func BenchmarkPut(b *testing.B) {
	const size, batch = 1 << 10, 4096
	w := newWorld(b, Options{}, "")
	c := w.dial().login()
	check(b, c.conn.SetDeadline(never))
	put := c.segments(mqwire.TypePut, c.callBody(c.open(), c.putArguments(0, strings.Repeat("x", size))))
	drain := must(w.admin.Open("Q", mqcore.OpenOptions{Input: true, Shared: true}))
	var answer []byte
	b.SetBytes(size)
	b.ReportAllocs()
	for n := 1; b.Loop(); n++ {
		c.write(put)
		_, length, err := c.reader.Header()
		if err == nil {
			answer, err = c.reader.AppendBody(answer[:0], length)
		}
		if reason := c.fields(answer).Int(8); err != nil || reason != 0 {
			b.Fatalf("reason %d: %v", reason, err)
		}
		if n%batch == 0 {
			b.StopTimer()
			for range batch {
				must(drain.Get(b.Context(), mqcore.GetOptions{}))
			}
			b.StartTimer()
		}
	}
}
