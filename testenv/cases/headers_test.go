package cases

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"testing"

	"mqbridge/mqcore/message"
)

var readingMQMD = keys{"mq.message.mqmd.read": "true"}

// Values of the descriptor's MsgFlags.
const flagSegment, flagLastSegment, flagInGroup = 0x02, 0x04, 0x08

func TestARawValueIsUntouchedBesideItsCopiedProperty(t *testing.T) {
	r := newRig(t)
	r.create("raw", 1, raw, copying)
	m := jms(bigEndian, "jms_text", "order", "<usr><site dt='i4'>12</site></usr>")
	r.put("IN", m)
	record := r.only("raw")
	expect(t, "the value", []string{string(record.Value)}, string(m.Body))
	expect(t, "site", headers("site", record), "12")
}

func TestDescriptorHeadersAreReversible(t *testing.T) {
	r := newRig(t)
	r.create("mqmd", 1, text, copying, readingMQMD)
	m := message.NewText("order")
	m.Priority, m.MsgFlags = 5, flagInGroup
	for i := range m.CorrelID {
		m.CorrelID[i], m.GroupID[i] = byte(i+1), byte(0xFF-i)
	}
	r.put("IN", m)
	record := r.only("mqmd")
	expect(t, "CorrelId", headers("JMS_IBM_MQMD_CorrelId", record), "ID:"+hex.EncodeToString(m.CorrelID[:]))
	expect(t, "GroupId", headers("JMS_IBM_MQMD_GroupId", record), base64.StdEncoding.EncodeToString(m.GroupID[:]))
	expect(t, "Priority", headers("JMS_IBM_MQMD_Priority", record), "5")
}

func TestKeyingOnReplyToQKeepsARequesterInOnePartition(t *testing.T) {
	r := newRig(t)
	r.create("replies", 6, text, keys{"mqbridge.key": "ReplyToQ"})
	for _, replyTo := range []string{"R1", "R2", "R1"} {
		m := message.NewText(replyTo)
		m.ReplyToQ = replyTo
		r.put("IN", m)
	}
	partitions := map[string][]int32{}
	for _, record := range r.delivered("replies") {
		expect(t, "the key", []string{string(record.Key)}, string(record.Value))
		partitions[string(record.Key)] = append(partitions[string(record.Key)], record.Partition)
	}
	if first := partitions["R1"]; len(first) != 2 || first[0] != first[1] || len(partitions["R2"]) != 1 {
		t.Errorf("the keys' partitions are %v", partitions)
	}
}

func TestAGroupStaysInOrderInThePartitionThatJavaPicks(t *testing.T) {
	r := newRig(t)
	r.create("groups", 6, text, keys{"mq.record.builder.key.header": "JMSXGroupID"})
	for sequence := 1; sequence <= 3; sequence++ {
		m := jms(bigEndian, "jms_text", fmt.Sprint(sequence), fmt.Sprintf("<jms><Gid>G1</Gid><Seq>%d</Seq></jms>", sequence))
		m.GroupID, m.MsgSeqNumber, m.MsgFlags = message.ID{'G', '1'}, int32(sequence), flagInGroup
		r.put("IN", m)
	}
	const javasPartition = 2 // BuiltInPartitioner.partitionForKey("G1", 6), in kafka-clients 4.3.1
	records := r.delivered("groups")
	expect(t, "the group", values(records), "1", "2", "3")
	for _, record := range records {
		if string(record.Key) != "G1" || record.Partition != javasPartition {
			t.Errorf("key %q is in partition %d, want G1 in %d", record.Key, record.Partition, javasPartition)
		}
	}
}

func TestOneProcessCopiesPropertiesFromTwoQueues(t *testing.T) {
	r := newRig(t)
	for _, queue := range []string{"IN", "IN2"} {
		r.create(queue, 1, text, copying, keys{"mq.queue": queue})
		r.put(queue, jms(bigEndian, "jms_text", "from "+queue, "<usr><type>order</type></usr>"))
	}
	for _, queue := range []string{"IN", "IN2"} {
		record := r.only(queue)
		expect(t, queue, append(headers("type", record), string(record.Value)), "order", "from "+queue)
	}
}

func TestSegmentsArriveWithTheirOffsetsAndFlags(t *testing.T) {
	r := newRig(t)
	r.create("segments", 1, raw, copying, readingMQMD)
	segments := texts("one ", "two ", "end.")
	for i, m := range segments {
		m.GroupID, m.Offset, m.MsgFlags, m.OriginalLength = message.ID{7}, int32(4*i), flagSegment, 4
	}
	segments[2].MsgFlags |= flagLastSegment
	r.put("IN", segments...)
	records := r.delivered("segments")
	expect(t, "the values", values(records), "one ", "two ", "end.")
	expect(t, "the offsets", headers("JMS_IBM_MQMD_Offset", records...), "0", "4", "8")
	expect(t, "the flags", headers("JMS_IBM_MQMD_MsgFlags", records...), "2", "2", "6")
}
