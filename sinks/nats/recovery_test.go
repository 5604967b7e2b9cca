package nats

import (
	"os"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"mqbridge/sinks"
	"mqbridge/testenv"
	testnats "mqbridge/testenv/nats"
)

func TestHalfABatchIsFoundAmongOthersMessagesAfterTheWindowAndARestart(t *testing.T) {
	for name, transform := range map[string]*jetstream.SubjectTransformConfig{"Plain": nil, "Renamed": {Source: "orders.*", Destination: "renamed"}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.configure(jetstream.StreamConfig{Duplicates: shortWindow, AllowDirect: true, SubjectTransform: transform})
			r.open(nil, 0)
			batch := batchOf("a", "b", "c", "d")
			r.publish(r.settings.Subject, "another publisher's")
			r.deliverUnheard(batch, 2)
			r.publish(r.settings.Subject, "another publisher's")
			r.outlastWindow()
			r.server.Restart()

			r.open(&batch, 2)
			r.deliver(attemptAt(batch.Records[2:]...))
			r.wantStream("a", "b", "c", "d")
			r.wantPossibleRepeats(0)
		})
	}
}

func TestConsumedMessagesAreVouchedForByALaterOneOrCountedAsPossibleRepeats(t *testing.T) {
	for name, c := range map[string]struct {
		consumed, held int
		repeats        uint64
	}{"Some": {2, 3, 0}, "All": {3, 0, 3}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.configure(jetstream.StreamConfig{Retention: jetstream.WorkQueuePolicy})
			consumer, err := r.handle().CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "worker"})
			r.must(err)
			r.open(nil, 0)
			batch := batchOf("a", "b", "c", "d")
			r.deliverUnheard(batch, 3)
			for range c.consumed {
				m, err := consumer.Next()
				r.must(err)
				r.must(m.DoubleAck(t.Context()))
			}
			testenv.Eventually(t, "consumed messages to go", func() error {
				if r.handle().CachedInfo().State.FirstSeq <= uint64(c.consumed) {
					return os.ErrExist
				}
				return nil
			})
			r.open(&batch, c.held)
			r.wantPossibleRepeats(c.repeats)

			// Within the duplicate window, even these do not repeat.
			r.deliver(attemptAt(batch.Records[c.held:]...))
			r.wantStream([]string{"a", "b", "c", "d"}[c.consumed:]...)
		})
	}
}

func TestAPublishThatLandsAfterRecoveryIsNeitherDoubledNorTakenForARestore(t *testing.T) {
	inBothModes(t, func(t *testing.T, atomic bool) {
		r := newRig(t)
		r.configure(jetstream.StreamConfig{AllowAtomicPublish: atomic})
		r.open(nil, 0)
		late := batchOf("a", "b", "c")
		r.open(&late, 0)
		r.deliverUnheard(late, 2)

		again := attemptAt(late.Records...)
		r.open(&again, 2)
		r.deliver(attemptAt(late.Records...))
		r.wantStream("a", "b", "c")
	})
}

func TestALatePublishDoesNotVouchForAMessageThatOvertookIt(t *testing.T) {
	r := newRig(t)
	r.open(nil, 0)
	late := batchOf("ordinary")
	r.open(&late, 0)
	r.deliverUnheard(late, 1)
	overtaken := attemptAt(batchOf("urgent").Records[0], late.Records[0])
	r.open(&overtaken, 0)
}

func TestARestoredDataFolderHaltsUntilItIsReset(t *testing.T) {
	r := newRig(t)
	r.open(nil, 0)
	backup, first, second := r.state, batchOf("a", "b"), batchOf("c")
	r.deliver(first)
	r.deliver(second)
	for _, restored := range []struct {
		state   []byte
		inDoubt *sinks.Batch
	}{{backup, nil}, {backup, &first}, {nil, nil}} {
		r.state = restored.state
		_, err := r.tryOpen(restored.inDoubt)
		wantHalt(t, err, "restored from an older copy")
	}
	r.reset()
	r.open(nil, 0)
	r.deliver(attemptAt(second.Records[0], batchOf("d").Records[0]))
	r.wantStream("a", "b", "c", "d")
}

func TestADeletedStreamIsNotQuietlyReplaced(t *testing.T) {
	r := newRig(t)
	r.open(nil, 0)
	r.deliver(batchOf("a"))
	r.must(r.js.DeleteStream(t.Context(), r.stream))
	_, err := r.tryOpen(nil)
	wantOutage(t, err, "is gone")

	r.configure(jetstream.StreamConfig{})
	r.publish(r.settings.Subject, "as long as the old one")
	_, err = r.tryOpen(nil)
	wantHalt(t, err, "created again")

	r.reset()
	r.open(nil, 0)
	r.must(r.js.DeleteStream(t.Context(), r.stream))
	r.configure(jetstream.StreamConfig{})
	_, err = r.tryDeliver(batchOf("b"))
	wantHalt(t, err, "created again")
	r.wantStream()
}

func TestAStreamIsStillRecognisedAfterChangesPurgesAndRestarts(t *testing.T) {
	r := newRig(t)
	r.open(nil, 0)
	r.deliver(batchOf("a"))
	r.configure(jetstream.StreamConfig{MaxMsgs: 10})
	r.must(r.handle().Purge(t.Context()))
	for range 2 {
		r.server.Restart()
		r.open(nil, 0)
		r.deliver(batchOf("b"))
		r.js = testnats.Connect(t, r.server.URL)
		r.configure(jetstream.StreamConfig{MaxMsgs: 20})
	}
	r.wantStream("b", "b")
}

func TestAServerThatLostMessagesHaltsTheSink(t *testing.T) {
	r := newRig(t)
	r.open(nil, 0)
	r.deliver(batchOf("a"))
	r.server.Stop()
	backup := t.TempDir()
	r.must(os.CopyFS(backup, os.DirFS(r.server.StoreDir())))
	r.server.Restart()
	r.open(nil, 0)
	r.deliver(batchOf("b"))
	r.server.Stop()
	r.must(os.RemoveAll(r.server.StoreDir()))
	r.must(os.CopyFS(r.server.StoreDir(), os.DirFS(backup)))
	r.server.Restart()
	_, err := r.tryOpen(nil)
	wantHalt(t, err, "NATS has lost messages")
}

func TestTheSubjectMayChangeUnlessABatchIsInDoubtInAnotherStream(t *testing.T) {
	r := newRig(t)
	r.configure(jetstream.StreamConfig{})
	r.open(nil, 0)
	batch := batchOf("a", "b")
	r.deliverUnheard(batch, 1)

	r.settings.Subject = "elsewhere"
	_, err := r.tryOpen(&batch)
	wantHalt(t, err, "would now go to stream ELSEWHERE")
	r.settings.Subject = "other." + r.stream
	r.open(&batch, 1)

	r.settings.Subject, r.stream = "elsewhere", "ELSEWHERE"
	r.open(nil, 0)
	r.deliver(attemptAt(batch.Records[1]))
	r.wantStream("b")
}

func TestAReplicatedStreamKeepsEachMessageOnceThroughFullnessAndTheLossOfItsLeader(t *testing.T) {
	cluster := testnats.StartCluster(t, 3)
	r := rigAt(t, cluster.URL)
	r.js = testnats.Connect(t, cluster.URL)
	var held int
	reopen := func(inDoubt *sinks.Batch) {
		testenv.Eventually(t, "the sink to open", func() (err error) {
			held, err = r.tryOpen(inDoubt)
			if err != nil {
				wantOutage(t, err, "")
			}
			return err
		})
	}
	reopen(nil)
	if replicas := r.handle().CachedInfo().Config.Replicas; replicas != 3 {
		t.Fatalf("by default the sink made a stream of %d replicas in a cluster", replicas)
	}
	config := jetstream.StreamConfig{Replicas: 3, AllowAtomicPublish: true, Discard: jetstream.DiscardNew, MaxMsgs: 5}
	r.configure(config)
	r.deliver(batchOf("a", "b", "c"))
	batch := batchOf("d", "e", "f", "g")
	_, err := r.tryDeliver(batch)
	wantOutage(t, err, "maximum messages exceeded")
	config.MaxMsgs = 0
	r.configure(config)

	cluster.Servers[r.handle().CachedInfo().Cluster.Leader].Stop()
	reopen(&batch)
	r.deliver(attemptAt(batch.Records[held:]...))
	r.js = testnats.Connect(t, cluster.URL)
	r.wantStream("a", "b", "c", "d", "e", "f", "g")
}

func TestStateOfVersion1OpensAndNoOtherDoes(t *testing.T) {
	const fixture = `{"version":1,"stream":"ORDERS","created":"2026-01-02T03:04:05.000000006Z","subject":"orders","sequence":41,"abandoned":["a-7"],"possibleRepeats":3}`
	saved, err := parseState([]byte(fixture))
	if err != nil || saved.Sequence != 41 || string(saved.encode()) != fixture {
		t.Errorf("got %s, %v", saved.encode(), err)
	}
	for _, text := range []string{`{"version":2,"stream":"ORDERS"}`, `{"version":1,"topic":"orders"}`, `junk`} {
		_, err := parseState([]byte(text))
		wantHalt(t, err, "saved state")
	}
}
