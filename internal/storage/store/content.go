package store

import (
	"bytes"
	"encoding/binary"
	"math"
	"time"

	"mqbridge/internal/storage/pack"
	"mqbridge/mqcore/message"
)

// A content is a message as it was put, cut into pieces:
//
//	origin      8 bytes of Run, and the serial number
//	replay of   only if a replay put it: replayOfFollows, and a record's id
//	put time    hundredths of a second after the zero time.Time
//	descriptor  numbers, then text, then ids without their trailing zeros
//	properties  a count, then name, type and value of each
//	body        the rest
//
// Expiry and BackoutCount belong to each entry, and are not here.

// Run is the random value that a queue manager draws at each start.
type Run [8]byte

// Origin tells a content from every other, in any store.
type Origin struct {
	Run Run
	// Serial counts the contents of a run.
	Serial uint64
	// ReplayOf is the record that a replay made the content from, or blank.
	ReplayOf string
}

const (
	typeNull byte = iota
	typeBool
	typeInt8
	typeInt16
	typeInt32
	typeInt64
	typeFloat32
	typeFloat64
	typeString
	typeBytes
)

func numbersOf(d *message.Descriptor) [12]*int32 {
	return [...]*int32{
		&d.Report, &d.MsgType, &d.Feedback, &d.Encoding, &d.CCSID, &d.Priority, &d.Persistence,
		&d.PutApplType, &d.MsgSeqNumber, &d.Offset, &d.MsgFlags, &d.OriginalLength,
	}
}

func textsOf(d *message.Descriptor) [7]*string {
	return [...]*string{
		&d.Format, &d.ReplyToQ, &d.ReplyToQMgr, &d.UserIdentifier, &d.ApplIdentityData, &d.PutApplName, &d.ApplOriginData,
	}
}

func idsOf(d *message.Descriptor) [4][]byte {
	return [...][]byte{d.MsgID[:], d.CorrelID[:], d.GroupID[:], d.AccountingToken[:]}
}

var zeroTimeMillis = time.Time{}.UnixMilli()

// irregularTimeFollows is no put time. In its place it announces the text of an
// IrregularPutTime, after which the put time comes.
const irregularTimeFollows = math.MinInt64

// replayOfFollows is no put time either. It announces Origin.ReplayOf.
const replayOfFollows = math.MinInt64 + 1

// AppendHeader appends all of a content that comes before the body.
func AppendHeader(dst []byte, origin Origin, d *message.Descriptor, properties []message.Property) []byte {
	dst = binary.AppendUvarint(append(dst, origin.Run[:]...), origin.Serial)
	if origin.ReplayOf != "" {
		dst = pack.AppendBytes(binary.AppendVarint(dst, replayOfFollows), origin.ReplayOf)
	}
	if d.IrregularPutTime != "" {
		dst = pack.AppendBytes(binary.AppendVarint(dst, irregularTimeFollows), d.IrregularPutTime)
	}
	dst = binary.AppendVarint(dst, (d.PutTime.UnixMilli()-zeroTimeMillis)/10)
	for _, number := range numbersOf(d) {
		dst = binary.AppendVarint(dst, int64(*number))
	}
	for _, text := range textsOf(d) {
		dst = pack.AppendBytes(dst, *text)
	}
	for _, id := range idsOf(d) {
		dst = pack.AppendBytes(dst, bytes.TrimRight(id, "\x00"))
	}
	dst = binary.AppendUvarint(dst, uint64(len(properties)))
	for _, p := range properties {
		dst = appendValue(pack.AppendBytes(dst, p.Name), p.Value)
	}
	return dst
}

func appendValue(dst []byte, value any) []byte {
	switch v := value.(type) {
	case bool:
		if v {
			return append(dst, typeBool, 1)
		}
		return append(dst, typeBool, 0)
	case int8:
		return binary.AppendVarint(append(dst, typeInt8), int64(v))
	case int16:
		return binary.AppendVarint(append(dst, typeInt16), int64(v))
	case int32:
		return binary.AppendVarint(append(dst, typeInt32), int64(v))
	case int64:
		return binary.AppendVarint(append(dst, typeInt64), v)
	case float32:
		return binary.LittleEndian.AppendUint32(append(dst, typeFloat32), math.Float32bits(v))
	case float64:
		return binary.AppendUvarint(append(dst, typeFloat64), math.Float64bits(v))
	case string:
		return pack.AppendBytes(append(dst, typeString), v)
	case []byte:
		return pack.AppendBytes(append(dst, typeBytes), v)
	}
	return append(dst, typeNull)
}

// ReadContent decodes a whole content into m, which keeps slices of data.
func ReadContent(data []byte, m *message.Message) (Origin, error) {
	r := pack.NewReader(data)
	origin := readOrigin(&r)
	m.PutTime, m.IrregularPutTime = readTime(&r)
	for _, number := range numbersOf(&m.Descriptor) {
		*number = int32(r.Varint())
	}
	for _, text := range textsOf(&m.Descriptor) {
		*text = r.Text()
	}
	for _, id := range idsOf(&m.Descriptor) {
		copy(id, r.Bytes())
	}
	for count := r.Uvarint(); count > 0 && r.Err() == nil; count-- {
		m.Properties = append(m.Properties, message.Property{Name: r.Text(), Value: readValue(&r)})
	}
	m.Body = r.Rest()
	return origin, r.Err()
}

// ReadPutTime needs only the first piece of a content.
func ReadPutTime(piece []byte) time.Time {
	r := pack.NewReader(piece)
	readOrigin(&r)
	putTime, _ := readTime(&r)
	return putTime
}

func readOrigin(r *pack.Reader) (origin Origin) {
	copy(origin.Run[:], r.Fixed(len(origin.Run)))
	origin.Serial = r.Uvarint()
	if ahead := *r; ahead.Varint() == replayOfFollows {
		origin.ReplayOf = ahead.Text()
		*r = ahead
	}
	return origin
}

func readTime(r *pack.Reader) (t time.Time, irregular string) {
	hundredths := r.Varint()
	if hundredths == irregularTimeFollows {
		irregular = r.Text()
		hundredths = r.Varint()
	}
	return time.UnixMilli(hundredths*10 + zeroTimeMillis).UTC(), irregular
}

func readValue(r *pack.Reader) any {
	switch r.Byte() {
	case typeNull:
	case typeBool:
		return r.Byte() != 0
	case typeInt8:
		return int8(r.Varint())
	case typeInt16:
		return int16(r.Varint())
	case typeInt32:
		return int32(r.Varint())
	case typeInt64:
		return r.Varint()
	case typeFloat32:
		return math.Float32frombits(r.Uint32())
	case typeFloat64:
		return math.Float64frombits(r.Uvarint())
	case typeString:
		return r.Text()
	case typeBytes:
		return r.Bytes()
	default:
		r.Fail()
	}
	return nil
}
