package mqwire

import "mqbridge/mqcore/message"

// On a shared socket a client sends no MQGET. It sends a Request, and the server
// answers with an AsyncMessage or a Notification whenever it can.

// Request asks for messages from one handle.
type Request struct {
	Handle int32
	// Received counts the bytes that the client has had, and Wanted those that it wants beyond them.
	Received, Wanted int32
	// MaxLength is the most of a message that the client takes, or -1.
	MaxLength           int32
	Options, WaitMillis int32
	QueueStatus, Flags  int32
	// LastIndex is the last AsyncMessage.GlobalIndex that the client had seen.
	LastIndex int32

	// Selection is nil while the handle's last one holds.
	Selection      *Selection
	SelectionIndex uint16
}

// The flags of a Request.
const (
	RequestForListener  = 0x01
	RequestHasSelection = 0x10
	// IBM's clients set RequestOfGet on every get, and add RequestAtOnce if it is not to wait.
	RequestOfGet  = 0x08
	RequestAtOnce = 0x06
)

// ParseRequest reads one.
func ParseRequest(f Fields) (Request, error) {
	r := Request{
		Handle: f.Int(4), Received: f.Int(8), Wanted: f.Int(12), MaxLength: f.Int(16),
		Options: f.Int(20), WaitMillis: f.Int(24), QueueStatus: f.Int(28), Flags: f.Int(32), LastIndex: f.Int(36),
	}
	length := 40
	if r.Flags&RequestHasSelection != 0 {
		s := &Selection{CCSID: f.Int(44), Encoding: f.Int(48), SeqNumber: f.Int(52), Offset: f.Int(56), Match: f.Int(60)}
		r.Selection, r.SelectionIndex, length = s, f.Short(40), 64
		for _, id := range s.ids() {
			if s.Match&id.bit != 0 {
				copy(id.value, f.Bytes(length, len(id.value)))
				length += len(id.value)
			}
		}
	}
	_, _, err := f.Cut("a request for messages", length)
	return r, err
}

// Append appends the body of its segment.
func (r *Request) Append(dst []byte, o Order) []byte {
	flags, s := r.Flags, r.Selection
	if s != nil {
		flags |= RequestHasSelection
	}
	dst = o.Append(dst, 1, r.Handle, r.Received, r.Wanted, r.MaxLength, r.Options, r.WaitMillis, r.QueueStatus, flags, r.LastIndex)
	if s == nil {
		return dst
	}
	const descriptorVersion = 2
	dst = o.Append(o.AppendShorts(dst, r.SelectionIndex, descriptorVersion), s.CCSID, s.Encoding, s.SeqNumber, s.Offset, s.Match)
	for _, id := range s.ids() {
		if s.Match&id.bit != 0 {
			dst = append(dst, id.value...)
		}
	}
	return dst
}

// matchedID follows a request if its bit is set.
type matchedID struct {
	bit   int32
	value []byte
}

func (s *Selection) ids() [4]matchedID {
	return [...]matchedID{{MatchMsgID, s.MsgID[:]}, {MatchCorrelID, s.CorrelID[:]}, {MatchGroupID, s.GroupID[:]}, {MatchToken, s.Token[:]}}
}

// AsyncMessage carries a message to a client.
type AsyncMessage struct {
	Handle int32
	// Index counts the handle's messages, and GlobalIndex the conversation's.
	Index, GlobalIndex int32
	SelectionIndex     uint16
	Reason             message.Reason
	// TotalLength is the message's, of which Data may be only the start.
	TotalLength int
	Token       [16]byte
	// Queue is blank if it is the same as in the last message.
	Queue      string
	Descriptor *message.Descriptor
	Data       []byte
}

// repeated is how many bytes start each of a message's segments.
const repeated = 24

// AppendSegments appends the message, in as many segments as it takes.
func (m *AsyncMessage) AppendSegments(dst []byte, h Header, segmentSize int) []byte {
	o, data := h.Order, m.Data
	var buffer [512]byte
	first := append(o.Append(buffer[:0], int32(m.Reason), int32(len(data)), int32(m.TotalLength)), m.Token[:]...)
	first = append(append(o.AppendShorts(first, 1), byte(len(m.Queue))), m.Queue...)
	first = appendZeros(first, padded(len(first))-len(first))
	first = m.Descriptor.AppendMQMD(first, 2, o.Encoding())

	h.Type, h.Flags = TypeAsyncMessage, FlagFirst
	for index := uint16(0); ; index++ {
		n := min(len(data), h.room(segmentSize)-repeated-len(first))
		if n == len(data) {
			h.Flags |= FlagLast
		}
		padding := h.padding(n)
		dst = o.Append(h.Append(dst, repeated+len(first)+n+padding), 1, m.Handle, m.Index, m.GlobalIndex, int32(n))
		dst = append(append(o.AppendShorts(dst, index, m.SelectionIndex), first...), data[:n]...)
		dst = appendZeros(dst, padding)
		if n == len(data) {
			return dst
		}
		data, first, h.Flags = data[n:], nil, 0
	}
}

// ReadFirst fills in m, but for Queue, from a message's first segment. m.Descriptor
// says where to put that. Data is new memory, of at most limit bytes.
func (m *AsyncMessage) ReadFirst(f Fields, d Dialect, limit int) (err error) {
	m.Handle, m.Index, m.GlobalIndex, m.SelectionIndex = f.Int(4), f.Int(8), f.Int(12), f.Short(22)
	m.Reason, m.TotalLength = message.Reason(f.Int(24)), int(max(f.Int(28), f.Int(32)))
	copy(m.Token[:], f.Bytes(36, len(m.Token)))
	length := int(min(f.Int(28), f.Int(32)))
	if length < 0 || length > limit {
		return malformed("a message of %d bytes, where the limit is %d", length, limit)
	}
	var data Fields
	if *m.Descriptor, data, err = d.CutDescriptor(f.From(padded(55 + int(f.Byte(54))))); err != nil {
		return err
	}
	m.Data = make([]byte, 0, length)
	return m.addData(f, data)
}

// ReadNext adds a later segment to a message that is not Whole.
func (m *AsyncMessage) ReadNext(f Fields) error {
	if f.Int(4) != m.Handle || f.Int(8) != m.Index || f.Short(20) == 0 {
		return malformed("a message breaks off after %d of its %d bytes", len(m.Data), cap(m.Data))
	}
	return m.addData(f, f.From(repeated))
}

func (m *AsyncMessage) addData(segment, data Fields) error {
	n := int(segment.Int(16))
	if n < 0 || n > len(data.Data) || n > cap(m.Data)-len(m.Data) {
		return malformed("a segment says that it holds %d bytes of a message, which it cannot", n)
	}
	m.Data = append(m.Data, data.Data[:n]...)
	return nil
}

// Whole reports whether every segment has been read.
func (m *AsyncMessage) Whole() bool { return len(m.Data) == cap(m.Data) }

// Notification is a short word about a handle or a conversation, in either direction.
type Notification struct {
	Handle, Code, Value int32
}

// The codes of notifications.
const (
	NotifyGetInhibited         = 1
	NotifyGetAllowed           = 2
	NotifyConnectionState      = 3
	NotifyConnectionStateReply = 4
	NotifyQueueState           = 5
	NotifyQueueStateReply      = 6
	NotifyQuiescing            = 7
	NotifyTransactionAllowed   = 8
	NotifyTransactionRevoke    = 9
	NotifyTransactionRevoked   = 10
	NotifyCheckMessage         = 11
	NotifyBrowseFirst          = 12
	NotifyTooLarge             = 13
	NotifyStreamingFailure     = 14
	NotifyClientEmpty          = 15
	NotifyTransactionPaused    = 16
	NotifyReconnected          = 17
)

// The states in which a conversation and a handle take messages for a listener.
const (
	ConnectionStarted = 2
	QueueListening    = 0x10
)

// ParseNotification reads one.
func ParseNotification(f Fields) Notification { return Notification{f.Int(4), f.Int(8), f.Int(12)} }

// Append appends the body of its segment.
func (n Notification) Append(dst []byte, o Order) []byte {
	return o.Append(dst, 1, n.Handle, n.Code, n.Value)
}
