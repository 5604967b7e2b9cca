package mqclient

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"mqbridge/internal/mq/mqclient"
	"mqbridge/mqcore/message"
)

const (
	largeLength  = 65_001
	applTypeJava = 28
)

func id(number byte) message.ID { return message.ID(bytes.Repeat([]byte{number}, len(message.ID{}))) }

func order(number byte, body string) *message.Message {
	m := message.NewText(body)
	m.Encoding, m.Persistence, m.Priority = message.EncodingBigEndian, message.Persistent, 4
	m.MsgID, m.CorrelID = id(number), id(9)
	m.UserIdentifier, m.PutApplType, m.PutApplName = "billing", applTypeJava, "orders"
	m.PutTime = time.Unix(1_700_000_000, 0).UTC()
	return m
}

// everyCall makes the calls of calls/Calls.java, and checks their results.
func everyCall(t *testing.T, settings mqclient.Settings, queue string) mqclient.Info {
	t.Helper()
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	conn, err := mqclient.Dial(ctx, settings)
	must(err)
	defer conn.Close()

	small, large := order(1, "small"), order(2, strings.Repeat("x", largeLength))
	out, err := conn.Open(ctx, queue, mqclient.OpenOptions{Output: true, SetAllContext: true})
	must(err)
	for _, m := range []message.Message{*small, *large} {
		must(out.Put(ctx, &m, mqclient.PutOptions{Syncpoint: true, KeepContext: true}))
	}
	must(conn.Commit(ctx))
	must(out.Close(ctx))
	small.ReplyToQMgr, large.ReplyToQMgr = "QM1", "QM1" // The queue manager fills it in.

	in, err := conn.Open(ctx, queue, mqclient.OpenOptions{Input: true, Exclusive: true, Browse: true, Inquire: true})
	must(err)
	if depth, err := in.Depth(ctx); depth != 2 || err != nil {
		t.Fatalf("the depth is %d, %v; want 2", depth, err)
	}
	get := func(o mqclient.GetOptions, want *message.Message) {
		t.Helper()
		got, err := in.Get(ctx, o)
		must(err)
		if got.Descriptor != want.Descriptor || !bytes.Equal(got.Body, want.Body) {
			t.Fatalf("get %+v gave %d bytes with\n%+v, want %d with\n%+v", o, len(got.Body), got.Descriptor, len(want.Body), want.Descriptor)
		}
	}
	get(mqclient.GetOptions{BrowseFirst: true}, small)
	get(mqclient.GetOptions{BrowseNext: true}, large)
	get(mqclient.GetOptions{Syncpoint: true, MsgID: small.MsgID}, small)
	must(conn.Backout(ctx))
	small.BackoutCount++
	get(mqclient.GetOptions{Syncpoint: true}, small)
	get(mqclient.GetOptions{Syncpoint: true, Wait: 500 * time.Millisecond}, large)
	must(conn.Commit(ctx))
	for _, wait := range []time.Duration{0, 200 * time.Millisecond} {
		if _, err := in.Get(ctx, mqclient.GetOptions{Syncpoint: true, Wait: wait}); !errors.Is(err, message.ReasonNoMsgAvailable) {
			t.Fatalf("a get from the empty queue, waiting %v, gave %v", wait, err)
		}
	}
	must(in.Close(ctx))
	info := conn.Info()
	must(conn.Close())
	return info
}
