//go:build linux && amd64

package campaign

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/campaign/history"
)

// plantLimit is the most messages of a run that ends by planting.
const plantLimit = 100_000

// putWitnesses puts acknowledged messages at the head of every sink, and returns them.
func (c *campaign) putWitnesses() []history.Key {
	unit := c.history.NewClient("witness", sourceQueue).Begin(16 * history.Shares)
	var records []*message.Record
	for _, key := range unit.Puts() {
		m := message.NewText(string(key.Body()))
		m.MsgID, m.CorrelID = key.MsgID(), key.CorrelID()
		m.Properties = []message.Property{{Name: history.ShareProperty, Value: key.Share()}}
		records = append(records, &message.Record{Message: *m})
		unit.Sent(key, m.MsgID)
	}
	_, err := c.leader().api.Put(c.t.Context(), sourceQueue, records, apiclient.PutOptions{})
	testenv.Require(c.t, err)
	unit.End(history.Committed)
	return unit.Puts()
}

// plant harms the real destinations of a run that has passed, and reads them again.
func (c *campaign) plant(t *testing.T, witnesses []history.Key) {
	witness := witnesses[slices.IndexFunc(witnesses, func(k history.Key) bool { return k.Share() == queueShare })]
	ctx := t.Context()
	testenv.Require(t, c.leader().api.Get(ctx, targetQueue, apiclient.GetOptions{MsgID: witness.MsgID()}, func(*message.Record) error { return nil }))
	stream, err := c.jetStream.Stream(ctx, streamName)
	testenv.Require(t, err)
	testenv.Require(t, stream.DeleteMsg(ctx, stream.CachedInfo().State.FirstSeq))
	testenv.Require(t, c.kafka.Client(t).ProduceSync(ctx, &kgo.Record{Topic: topic, Value: witness.Body(), Headers: []kgo.RecordHeader{
		{Key: "MQ-MsgId", Value: []byte(witness.MsgID().String())},
		{Key: "MQ-CorrelId", Value: []byte(witness.CorrelID().String())},
	}}).FirstErr())

	want := map[string]history.Kind{"queue again": history.Missing, "nats again": history.Missing, "kafka again": history.Duplicate}
	var harmed []destination
	for _, d := range c.destinations() {
		if d.Name += " again"; want[d.Name] != "" {
			harmed = append(harmed, d)
		}
	}
	report := c.check(harmed)
	t.Log(report.Err())
	for where, kind := range want {
		if !slices.ContainsFunc(report.Examples, func(v history.Violation) bool { return v.Where == where && v.Kind == kind }) {
			t.Errorf("no violation %q is reported in %s", kind, where)
		}
	}
}
