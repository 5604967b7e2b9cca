package mqcore

import (
	"encoding/binary"
	"hash/fnv"
	"slices"
	"time"

	"mqbridge/internal/storage/pack"
	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
	"mqbridge/streamq"
)

// route is how an entry reached its queue. All the entries of a put share one
// content, the message as it was put, and each one's route turns that into the
// message that a getter sees. So copies, publications, dead letters and
// transmission messages never store a body again.
//
// A route is a run of steps, and routes join with +. A step is a tag and its fields.
type route string

const (
	tagSource       byte = iota + 1 // queue
	tagCopy                         // source queue
	tagPublication                  // subscription, CorrelId, topic or nothing
	tagDeadLetter                   // reason, time, queue, queue manager
	tagTransmission                 // queue, queue manager
	tagOriginal                     // the original's report options
	tagExpiry                       // the original's end, in hundredths of a second after the put time
	tagMasked
	tagOriginalIDs // the original's MsgId and CorrelId
	tagMoves       // their number
)

// topicProperty is where IBM MQ puts a publication's topic string.
const topicProperty = "mqps.Top"

func step(start []byte, texts ...string) route {
	for _, text := range texts {
		start = pack.AppendBytes(start, text)
	}
	return route(start)
}

func sourceStep(queue string) route { return step([]byte{tagSource}, queue) }

func copyStep(source string) route { return step([]byte{tagCopy}, source) }

// expiryStep counts from the put time, so that all the messages that are put with
// one expiry share one route in memory.
func expiryStep(putTime time.Time, expires int64) route {
	return route(binary.AppendVarint([]byte{tagExpiry}, (expires-putTime.UnixMilli())/10))
}

// firstSteps records what a put says of a message that is being moved.
func firstSteps(o *PutOptions, putTime time.Time) (r route) {
	if o.SourceQueue != "" {
		r = sourceStep(o.SourceQueue)
	}
	if o.Moves != 0 {
		r += route(binary.AppendVarint([]byte{tagMoves}, int64(o.Moves)))
	}
	if o.Masked {
		r += step([]byte{tagMasked})
	}
	if o.Original == nil {
		return r
	}
	r += route(binary.AppendVarint([]byte{tagOriginal}, int64(o.Original.Report)))
	if !o.Original.Expires.IsZero() {
		r += expiryStep(putTime, o.Original.Expires.UnixMilli())
	}
	if !o.Original.MsgID.IsZero() {
		r += step([]byte{tagOriginalIDs}, string(o.Original.MsgID[:]), string(o.Original.CorrelID[:]))
	}
	return r
}

func publicationStep(s *subscription, topic string) route {
	if s.definition.Attributes["PSPROP"] == "NONE" {
		topic = ""
	}
	return step([]byte{tagPublication}, s.name, string(s.correlID[:]), topic)
}

func deadLetterStep(reason message.Reason, now time.Time, queue, qmgr string) route {
	numbers := binary.AppendVarint(binary.AppendUvarint([]byte{tagDeadLetter}, uint64(reason)), now.UnixMilli()/10)
	return step(numbers, queue, qmgr)
}

func transmissionStep(queue, qmgr string) route { return step([]byte{tagTransmission}, queue, qmgr) }

// maxGrowth bounds the headers that a route puts in front of a body. The most for
// its length is a transmission step, whose 5 bytes or more add up to 500.
func (r route) maxGrowth() int { return 100 * len(r) }

// derivedID is the MsgId of a message that a route's last step makes. It depends
// on nothing else, so it needs no storing and a copy of that message has it too.
func (m *Manager) derivedID(origin store.Origin, r route) message.ID {
	hash := fnv.New64a()
	_, _ = hash.Write(append(binary.AppendUvarint(origin.Run[:], origin.Serial), r...))
	return m.idWith(hash.Sum64())
}

// follow takes a record along a route.
func (m *Manager) follow(r route, origin store.Origin, record *message.Record) error {
	fields := pack.NewReader([]byte(r))
	soFar := func() route { return r[:len(r)-fields.Len()] }
	copied := false
	for fields.More() {
		switch fields.Byte() {
		case tagSource:
			record.SourceQueue = fields.Text()
		case tagCopy:
			record.SourceQueue = fields.Text()
			makeCopy(record)
			copied = true
		case tagOriginal:
			record.Original = &message.Original{Report: int32(fields.Varint())}
		case tagExpiry:
			noteOriginal(record)
			record.Original.Expires = time.UnixMilli(record.PutTime.UnixMilli() + fields.Varint()*10).UTC()
		case tagOriginalIDs:
			noteOriginal(record)
			copy(record.Original.MsgID[:], fields.Bytes())
			copy(record.Original.CorrelID[:], fields.Bytes())
		case tagMoves:
			record.Moves = int32(fields.Varint())
		case tagMasked:
			record.Masked = true
		case tagPublication:
			var correlID message.ID
			_, _ = fields.Bytes(), copy(correlID[:], fields.Bytes())
			topic := fields.Text()
			if copied {
				noteOriginalIDs(record)
			}
			m.makePublication(&record.Message, m.derivedID(origin, soFar()), correlID, topic)
		case tagDeadLetter:
			record.AddDeadLetterHeader(message.DeadLetterHeader{
				Reason: message.Reason(fields.Uvarint()), PutTime: time.UnixMilli(fields.Varint() * 10).UTC(),
				DestQ: fields.Text(), DestQMgr: fields.Text(),
				PutApplType: message.ApplTypeQMgr, PutApplName: m.applName(),
			})
		case tagTransmission:
			header := message.TransmissionHeader{RemoteQ: fields.Text(), RemoteQMgr: fields.Text()}
			record.AddTransmissionHeader(header, m.derivedID(origin, soFar()), m.name)
		default:
			fields.Fail()
		}
	}
	return fields.Err()
}

// makeCopy finds the original's report options in the shared content, so no route stores them.
func makeCopy(record *message.Record) {
	report := streamq.CopyReport(record.Report)
	if report != record.Report || record.Expiry != streamq.CopyExpiry {
		noteOriginal(record)
	}
	record.Report = report
}

func noteOriginal(record *message.Record) {
	if record.Original == nil {
		record.Original = &message.Original{Report: record.Report}
	}
}

// noteOriginalIDs keeps the ids by which a replay looks for the original, before a topic replaces them.
func noteOriginalIDs(record *message.Record) {
	noteOriginal(record)
	if o := record.Original; o.MsgID.IsZero() {
		o.MsgID, o.CorrelID = record.MsgID, record.CorrelID
	}
}

func (m *Manager) makePublication(msg *message.Message, id, correlID message.ID, topic string) {
	if msg.MsgID = id; !correlID.IsZero() {
		msg.CorrelID = correlID
	}
	// One put must not cause a report from each subscriber.
	msg.Report = streamq.CopyReport(msg.Report)
	msg.UserIdentifier, msg.AccountingToken, msg.ApplIdentityData = systemUser, [32]byte{}, ""
	msg.PutApplType, msg.PutApplName, msg.ApplOriginData = message.ApplTypePublish, m.applName(), ""
	setTopic(msg, topic)
}

// setTopic changes msg.Properties in place. A blank topic is left out.
func setTopic(msg *message.Message, topic string) {
	msg.Properties = slices.DeleteFunc(msg.Properties, func(p message.Property) bool { return p.Name == topicProperty })
	if topic != "" {
		msg.Properties = append(msg.Properties, message.Property{Name: topicProperty, Value: topic})
	}
}
