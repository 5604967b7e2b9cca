package kafka

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	testkafka "mqbridge/testenv/kafka"
)

// TestRealKafka shares one broker among its cases, each with topics of its own.
func TestRealKafka(t *testing.T) {
	broker := testkafka.Run(t, testkafka.Options{Secure: true})
	run := func(name string, test func(*testing.T, *rig)) {
		t.Run(name, func(t *testing.T) { test(t, newRig(t, broker)) })
	}
	run("RecordCarriesKeyValueAndHeaders", recordCarriesKeyValueAndHeaders)
	run("KeyedRecordsGoWhereJavaPutsThem", keyedRecordsGoWhereJavaPutsThem)
	run("EachCompression", eachCompression)
	run("BatchInDoubtIsResolvedBothWays", batchInDoubtIsResolvedBothWays)
	run("RecoveryWaitsBehindAnotherOpenTransaction", recoveryWaitsBehindAnotherOpenTransaction)
	run("RestoredFolderHalts", restoredFolderHalts)
	run("TwinIsFencedAndHalts", twinIsFencedAndHalts)
	run("SinksWithEqualSettingsShareTopics", sinksWithEqualSettingsShareTopics)
	run("DeletedMarkerHalts", deletedMarkerHalts)
	run("RecreatedTopicHalts", recreatedTopicHalts)
	run("SettingsMayChangeUnlessABatchIsInDoubt", settingsMayChangeUnlessABatchIsInDoubt)
	run("ProbesLeaveNothingAfterCompaction", probesLeaveNothingAfterCompaction)
	run("SizeLimitFollowsTheTopic", sizeLimitFollowsTheTopic)
	run("CompactedTopicNeedsKeys", compactedTopicNeedsKeys)
	run("UnfitTopicsAreOutages", unfitTopicsAreOutages)
	run("WeakReplicationIsWarnedOf", weakReplicationIsWarnedOf)
	run("EachLogin", eachLogin)
	run("FailedLoginsNameTheirCause", failedLoginsNameTheirCause)
	run("PrintedACLsAreEnoughAndEachIsNeeded", printedACLsAreEnoughAndEachIsNeeded)
	run("EncoderChoosesTheRecord", encoderChoosesTheRecord)
	run("DeadLettersShareTheFateOfTheirBatch", deadLettersShareTheFateOfTheirBatch)
	run("ProducersRightsAreEnoughAtLeastOnce", producersRightsAreEnoughAtLeastOnce)
	run("ManagedSinkMovesBetweenTopicsAndClusters", managedSinkMovesBetweenTopicsAndClusters)
	run("Contract", contract)
	run("TakeOvers", takeOvers)
	run("ResumesAfterTheBrokerRestarts", resumesAfterTheBrokerRestarts)
}

func headersOf(record *kgo.Record) map[string]string {
	headers := map[string]string{}
	for _, h := range record.Headers {
		headers[h.Key] = string(h.Value)
	}
	return headers
}

func recordCarriesKeyValueAndHeaders(t *testing.T, r *rig) {
	r.settings.Key = "correlid"
	r.open(nil)
	const ebcdic = "\xD6\xD9\xC4\xF1\x00\x25\x14\x91\x9F"
	batch := r.batch(ebcdic, "")
	m := batch.Records[0]
	m.CCSID, m.MsgID, m.CorrelID = 37, message.ID{1}, message.ID{2}
	m.Properties = []message.Property{{Name: "site", Value: int32(12)}}
	testenv.Require(t, r.tryDeliver(batch))

	r.wantTopic(ebcdic, "")
	records := r.read(r.settings.Topic)
	headers := headersOf(records[0])
	for name, want := range map[string]string{"MQ-Id": m.ID, "MQ-MsgId": m.MsgID.String(), "MQ-CorrelId": m.CorrelID.String(), "MQ-CCSID": "37", "site": "12"} {
		if headers[name] != want {
			t.Errorf("header %s is %q, want %q", name, headers[name], want)
		}
	}
	if string(records[0].Key) != m.CorrelID.String() {
		t.Errorf("the key is %q, want the CorrelId", records[0].Key)
	}
	if empty := records[1]; empty.Key != nil || empty.Value == nil {
		t.Errorf("an empty message has key %#v and value %#v, want no key and no tombstone", empty.Key, empty.Value)
	}
}

func keyedRecordsGoWhereJavaPutsThem(t *testing.T, r *rig) {
	r.settings.Key, r.settings.TopicCreation.Partitions = "ReplyToQ", 6
	r.open(nil)
	// Kafka's own tests of Utils.murmur2 give these hashes.
	hashes := map[string]int32{"21": -973932308, "foobar": -790332482, "abc": 479470107}
	batch := r.batch("21", "foobar", "abc", "foobar")
	for _, m := range batch.Records {
		m.ReplyToQ = string(m.Body)
	}
	testenv.Require(t, r.tryDeliver(batch))
	records := r.read(r.settings.Topic)
	if len(records) != 4 {
		t.Fatalf("read %d records, want 4", len(records))
	}
	for _, record := range records {
		if want := hashes[string(record.Key)] & 0x7fffffff % 6; record.Partition != want {
			t.Errorf("key %s is in partition %d, want %d", record.Key, record.Partition, want)
		}
	}
}

func eachCompression(t *testing.T, r *rig) {
	codecs := []string{"none", "gzip", "snappy", "lz4", "zstd"} // in the order of Kafka's numbers
	for _, codec := range codecs {
		r.settings.Compression = codec
		r.open(nil)
		r.deliver(strings.Repeat(codec, 1000))
	}
	records := r.read(r.settings.Topic)
	for i, codec := range codecs {
		if got := records[i].Attrs.CompressionType(); int(got) != i {
			t.Errorf("%s gave codec %d, want %d", codec, got, i)
		}
	}
}

func batchInDoubtIsResolvedBothWays(t *testing.T, r *rig) {
	r.open(nil)
	committed := r.batch("a", "b")
	_, err := r.sink.Deliver(t.Context(), committed)
	testenv.Require(t, err)
	if held := r.open(&committed); held != 2 {
		t.Fatalf("Kafka holds %d of a committed batch, want 2", held)
	}
	abandoned := r.batch("c", "d")
	r.abandon(abandoned)
	if held := r.open(&abandoned); held != 0 {
		t.Fatalf("Kafka holds %d of an uncommitted batch, want 0", held)
	}
	r.deliver("c", "d")
	r.wantTopic("a", "b", "c", "d")
}

func recoveryWaitsBehindAnotherOpenTransaction(t *testing.T, r *rig) {
	other := r.clone()
	other.identity = word()
	other.open(nil)
	r.open(nil)
	blocker := other.batch("never")
	other.abandon(blocker)
	hidden := r.batch("a")
	_, err := r.sink.Deliver(t.Context(), hidden)
	testenv.Require(t, err)

	admin := r.broker.Admin(t)
	end := func() int64 {
		ends, _ := admin.ListEndOffsets(t.Context(), r.settings.StateTopic)
		return ends[r.settings.StateTopic][statePartition].Offset
	}
	// Each commit adds a record and a control record.
	probed := r.sink.state.Marker.Offset + 4
	held := make(chan int, 1)
	go func() {
		n, _ := r.tryOpen(&hidden)
		held <- n
	}()
	testenv.Eventually(t, "the probe", func() error {
		if end() < probed {
			return errors.New("not written")
		}
		return nil
	})
	other.open(&blocker)
	if n := <-held; n != 1 {
		t.Fatalf("Kafka holds %d of the batch behind the open transaction, want 1", n)
	}
}

func restoredFolderHalts(_ *testing.T, r *rig) {
	beforeFirstOpen := r.clone()
	r.open(nil)
	r.deliver("a")
	restored := r.clone()
	r.deliver("b")
	r.close()
	restored.wantHalt(nil, "number 2", "older copy")
	beforeFirstOpen.wantHalt(nil, "older copy")

	restored.identity, restored.state = word(), nil // as bridge sink reset does
	restored.open(nil)
	restored.deliver("c")
	r.wantTopic("a", "b", "c")
}

func twinIsFencedAndHalts(t *testing.T, r *rig) {
	r.open(nil)
	twin := r.clone()
	twin.open(nil)
	twin.deliver("twin")
	sameNumber := r.batch("mine")
	wantOutage(t, r.tryDeliver(sameNumber), "running elsewhere")
	r.wantHalt(&sameNumber, "has run elsewhere")
	r.wantTopic("twin")
}

func sinksWithEqualSettingsShareTopics(_ *testing.T, r *rig) {
	bridges := []*rig{r, r.clone(), r.clone()}
	for _, bridge := range bridges {
		bridge.identity = word()
		bridge.open(nil)
	}
	for i := range 6 {
		bridges[i%3].deliver(fmt.Sprint(i))
		bridges[i%3].open(nil)
	}
	r.wantTopic("0", "1", "2", "3", "4", "5")
}

func deletedMarkerHalts(t *testing.T, r *rig) {
	r.open(nil)
	r.deliver("a")
	tombstone := r.sink.conn.stateRecord(r.sink.conn.transactionalID, nil)
	testenv.Require(t, r.broker.Client(t).ProduceSync(t.Context(), tombstone).FirstErr())
	r.wantHalt(nil, "was deleted")
}

func recreatedTopicHalts(t *testing.T, r *rig) {
	r.open(nil)
	r.deliver("a")
	r.wantTopic("a")
	admin := r.broker.Admin(t)
	_, err := admin.DeleteTopic(t.Context(), r.settings.Topic)
	testenv.Require(t, err)
	testenv.Eventually(t, "the topic to go", func() error {
		if _, err := r.sink.conn.describe(t.Context(), r.settings.Topic); !errors.Is(err, kerr.UnknownTopicOrPartition) {
			return errors.New("still there")
		}
		return nil
	})
	r.clone().wantOutage("no longer exists", "bridge sink reset analytics")
	r.broker.CreateTopic(t, r.settings.Topic, 1)
	r.wantHalt(nil, "deleted and created again")
}

func settingsMayChangeUnlessABatchIsInDoubt(_ *testing.T, r *rig) {
	r.open(nil)
	for _, setting := range []*string{&r.settings.StateTopic, &r.settings.TransactionalIDPrefix, &r.settings.Topic} {
		r.deliver("old")
		doubt := r.batch("doubt")
		*setting += "2"
		r.wantHalt(&doubt, "in doubt", "go back")
		r.open(nil)
	}
	r.deliver("new")
	r.wantTopic("new")
}

func probesLeaveNothingAfterCompaction(t *testing.T, r *rig) {
	for range 3 {
		r.open(nil)
		r.deliver("a")
	}
	compacted := map[string][]byte{}
	for _, record := range r.read(r.settings.StateTopic) {
		if compacted[string(record.Key)] = record.Value; record.Value == nil {
			delete(compacted, string(record.Key))
		}
	}
	id := r.settings.TransactionalIDPrefix + "analytics-" + r.identity
	if len(compacted) != 1 || compacted[id] == nil {
		t.Errorf("the live keys are %q, want %s alone", compacted, id)
	}
}

func sizeLimitFollowsTheTopic(t *testing.T, r *rig) {
	const limit = 2 << 20 // above the client's default
	r.settings.Compression = "none"
	r.createTopic(r.settings.Topic, "max.message.bytes", fmt.Sprint(limit))
	r.open(nil)
	large := strings.Repeat("x", limit-2000)
	record, _ := r.sink.encoder.Encode(r.batch(large).Records[0])
	largest := large + strings.Repeat("x", limit-record.sizeAlone())
	r.deliver("a", largest, "b")
	wantRejection(t, r.tryDeliver(r.batch("c", largest+"x", "d")), 1, "max.message.bytes", fmt.Sprint(limit))
	r.deliver("c")

	r.alterTopic("max.message.bytes", fmt.Sprint(2*limit))
	wantOutage(t, r.tryDeliver(r.batch(largest+"x")), "has changed")
	r.open(nil)
	r.deliver(largest + "x")

	// The broker refuses these two together, though it would take each alone.
	r.alterTopic("max.message.bytes", "10000")
	small := strings.Repeat("y", 6000)
	refused := r.batch(small, small)
	wantOutage(t, r.tryDeliver(refused), "has changed")
	r.open(&refused)
	r.deliver(small, small)
	r.wantTopic("a", largest, "b", "c", largest+"x", small, small)
}

func compactedTopicNeedsKeys(t *testing.T, r *rig) {
	r.createTopic(r.settings.Topic, "cleanup.policy", "compact")
	r.wantOutage("is compacted", "set key")
	r.settings.Key = "ReplyToQ"
	r.open(nil)
	batch := r.batch("keyed", "keyless")
	batch.Records[0].ReplyToQ = "R1"
	wantRejection(t, r.tryDeliver(batch), 1, "no key")
}

func unfitTopicsAreOutages(_ *testing.T, r *rig) {
	r.settings.TopicCreation = TopicCreation{Disabled: true}
	r.wantOutage("does not exist; create it")
	r.settings.TopicCreation = TopicCreation{ReplicationFactor: 3}
	r.wantOutage("INVALID_REPLICATION_FACTOR", "change topicCreation")
	r.settings.TopicCreation = TopicCreation{}
	r.createTopic(r.settings.StateTopic, "cleanup.policy", "compact,delete")
	r.wantOutage("set it to compact")
}

func weakReplicationIsWarnedOf(t *testing.T, r *rig) {
	r.open(nil)
	testenv.Require(t, r.sink.connect(t.Context(), nil))
	if n := strings.Count(r.log.String(), "replicas=1"); n != 2 {
		t.Errorf("got %d warnings, want one for each topic:\n%s", n, &r.log)
	}
}

func resumesAfterTheBrokerRestarts(t *testing.T, r *rig) {
	r.open(nil)
	r.deliver("a")
	r.wantTopic("a")
	testenv.Require(t, r.broker.Stop())
	batch := r.batch("b")
	wantOutage(t, r.tryDeliver(batch), "cannot reach Kafka", "check that Kafka is running")
	r.wantOutage("cannot reach Kafka", "check that Kafka is running")

	testenv.Require(t, r.broker.Start(t.Context()))
	if held := r.open(&batch); held != 0 {
		t.Fatalf("Kafka holds %d of a batch sent while it was down", held)
	}
	r.deliver("b")
	r.wantTopic("a", "b")
}
