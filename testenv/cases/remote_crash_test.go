package cases

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
)

var sharedID = message.ID{'s', 'a', 'm', 'e'}

func TestARemoteQueueIsDrainedExactlyOnceThroughTwentyKills(t *testing.T) {
	r, far := remoteRig(t)
	urgent := func(n int) bool { return n%11 == 0 }
	load := far.StartLoad(farQueue, func(n int, m *message.Message) {
		if urgent(n) {
			m.Priority = 9
		}
		if n%3 == 0 {
			m.MsgID = sharedID
		}
	})
	random := rand.New(rand.NewPCG(7, 20))
	var delivered uint64 // by the running process, before the last kill
	for kill := range 20 {
		r.await("orders", "to deliver again", func(sink apiclient.SinkStatus) bool { return sink.Delivered > delivered })
		time.Sleep(time.Duration(random.Int64N(int64(60 * time.Millisecond)))) // picks a point in a batch
		if kill%4 == 3 {
			far.Kill()
			delivered = r.await("orders", "to notice", retrying).Delivered
			far.Start()
		} else {
			r.Kill()
			delivered = 0
			r.Start()
		}
	}
	acknowledged, unknown := load.Stop()
	records := r.deliveredFrom(far)

	want, got := map[bool][]string{}, map[bool][]string{}
	for _, n := range acknowledged {
		want[urgent(n)] = append(want[urgent(n)], strconv.Itoa(n))
	}
	overtook, highest, sharing := 0, -1, 0
	for i, id := range headers("MQ-MsgId", records...) {
		n, err := strconv.Atoi(string(records[i].Value))
		testenv.Require(t, err)
		if unknown[n] {
			delete(unknown, n) // it may come once
		} else {
			got[urgent(n)] = append(got[urgent(n)], strconv.Itoa(n))
		}
		if n > highest+1 {
			overtook++
		}
		highest = max(highest, n)
		if id == sharedID.String() {
			sharing++
		}
	}
	expect(t, "the ordinary messages", got[false], want[false]...)
	expect(t, "the urgent messages", got[true], want[true]...)
	if overtook == 0 || sharing < len(acknowledged)/4 {
		t.Errorf("%d messages overtook others and %d shared an id, so the run proves too little", overtook, sharing)
	}
	if largest := largestTransaction(records); largest < farUnit/2 || largest > farUnit {
		t.Errorf("the largest batch has %d messages, and MAXUMSGS is %d", largest, farUnit)
	}
	t.Logf("%d records, of which %d share a MsgId and %d overtook; the largest batch has %d", len(records), sharing, overtook, largestTransaction(records))
}

// largestTransaction relies on the marker that ends each transaction taking an offset.
func largestTransaction(records []*kgo.Record) (largest int) {
	first := 0
	for i, record := range records {
		if i > 0 && record.Offset != records[i-1].Offset+1 {
			first = i
		}
		largest = max(largest, i-first+1)
	}
	return largest
}

// killBetweenTheCommits delivers "first", and then kills the draining bridge when
// Kafka has committed a batch of the numbers 0 to 14, which share one MsgId, and the far end has not.
func killBetweenTheCommits(t *testing.T) (r, far *rig, inKafka []string) {
	t.Parallel()
	link := newKafkaLink(t)
	far = farEnd(t)
	r = drainer(t, link.Front, far)
	far.put(farQueue, message.NewText("first"))
	r.deliveredFrom(far)

	ack := kmsg.EndTxn
	link.muteAfter.Store(&ack)
	batch := texts(numbers(15)...)
	for _, m := range batch {
		m.MsgID = sharedID
	}
	far.put(farQueue, batch...)
	testenv.Eventually(t, "Kafka to hold the batch", func() error {
		records, err := r.broker.ReadToEnd(t.Context(), r.prefix+"orders")
		if inKafka = values(records); err == nil && len(records) == 1 {
			return fmt.Errorf("it has %q", inKafka)
		}
		return err
	})
	r.Kill()
	link.muteAfter.Store(nil)
	testenv.Eventually(t, "the far end to back the batch out", func() error {
		if waiting := far.browse(farQueue); len(waiting) != len(batch) {
			return fmt.Errorf("it offers %d messages of %d", len(waiting), len(batch))
		}
		return nil
	})
	return r, far, inKafka
}

func TestAnUrgentArrivalBetweenTheCommitsIsNotTakenForTheBatch(t *testing.T) {
	r, far, inKafka := killBetweenTheCommits(t)
	urgent, later := message.NewText("urgent"), message.NewText("later")
	urgent.Priority, urgent.MsgID, later.MsgID = 9, sharedID, sharedID
	far.put(farQueue, urgent, later)
	r.Start()
	rest := numbers(15)[len(inKafka)-1:]
	expect(t, "Kafka", values(r.deliveredFrom(far)), slices.Concat(inKafka, []string{"urgent"}, rest, []string{"later"})...)
}

func TestLosingTheDataFolderMidBatchLosesNothingAndSaysWhatMayRepeat(t *testing.T) {
	r, far, inKafka := killBetweenTheCommits(t)
	testenv.Require(t, os.RemoveAll(r.DataDir))
	far.put(farQueue, message.NewText("later"))
	logged := len(r.Log())
	r.Start()
	expect(t, "Kafka", values(r.deliveredFrom(far)), slices.Concat(inKafka, numbers(15), []string{"later"})...)
	mention(t, r.Log()[logged:], "may repeat", "15 messages at the head of "+farQueue, sharedID.String())
}
