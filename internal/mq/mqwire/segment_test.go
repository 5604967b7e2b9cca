package mqwire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"

	"mqbridge/mqcore/message"
)

var orders = []Order{BigEndian, LittleEndian}

type segment struct {
	Header
	body []byte
}

// decode returns the segments of a stream, and the error that ended it.
func decode(stream io.Reader, limit int) (segments []segment, err error) {
	for r := NewReader(bufio.NewReader(stream), limit); ; {
		h, length, err := r.Header()
		if err != nil {
			return segments, err
		}
		body, err := r.AppendBody(nil, length)
		if err != nil {
			return segments, err
		}
		segments = append(segments, segment{h, body})
	}
}

// split decodes one call, and checks that each segment has its header and only the ends are flagged.
func split(t *testing.T, stream []byte, want Header, size int) []segment {
	t.Helper()
	segments, err := decode(iotest.HalfReader(bytes.NewReader(stream)), size)
	if !errors.Is(err, io.EOF) || len(segments) == 0 {
		t.Fatalf("%d segments, then %v", len(segments), err)
	}
	for i, s := range segments {
		if want.Flags = 0; i == 0 {
			want.Flags = FlagFirst
		}
		if i == len(segments)-1 {
			want.Flags |= FlagLast
		} else if s.Len()+len(s.body) != size {
			t.Fatalf("segment %d of %d is not full", i, len(segments))
		}
		if s.Header != want {
			t.Fatalf("segment %d has %+v, want %+v", i, s.Header, want)
		}
	}
	return segments
}

func noise(length int) []byte {
	data := make([]byte, length)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestHeadersHaveThePublishedLayout(t *testing.T) {
	const unit = "\x00\x00\x00\x00\x00\x00\x00\x00"
	for want, h := range map[string]Header{
		"TSH \x00\x00\x00\x21" + "\x01\x01\x31\x00" + unit + "\x00\x00\x01\x11\x04\xb8\x00\x00": {
			Form: Plain, Order: BigEndian, Type: TypeInitialData, Flags: FlagsWhole | FlagConfirm,
		},
		"TSHM\x00\x00\x00\x29\x00\x00\x00\x03\x00\x00\x00\x01" + "\x02\x86\x10\x00" + unit + "\x22\x02\x00\x00\xb8\x04\x00\x00": {
			Form: Multiplexed, Conversation: 3, Request: 1, Order: LittleEndian, Type: TypePut, Flags: FlagFirst,
		},
	} {
		if got := h.Append(nil, 5); string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestASplitCallJoinsUpAgain(t *testing.T) {
	const size = 64
	random := rand.New(rand.NewPCG(1, 2))
	for _, order := range orders {
		for _, h := range []Header{{Form: Plain}, {Form: Multiplexed, Conversation: 7, Request: 9}} {
			h.Order, h.Type = order, TypePut
			for length := range 5 * size {
				data := noise(length)
				a := random.IntN(length + 1)
				b := a + random.IntN(length-a+1)
				var joined []byte
				for _, s := range split(t, AppendSegments(nil, h, size, nil, data[:a], data[a:b], nil, data[b:]), h, size) {
					joined = append(joined, s.body...)
				}
				if !bytes.Equal(joined, appendZeros(data, h.padding(length))) {
					t.Fatalf("%+v: %d bytes in parts at %d and %d came back changed", h, length, a, b)
				}
			}
		}
	}
}

func TestASplitMessageJoinsUpAgain(t *testing.T) {
	const size = 600
	for _, order := range orders {
		h := Header{Form: Multiplexed, Conversation: 3, Request: 1, Order: order, Type: TypeAsyncMessage}
		for length := range 3 * size {
			sent := message.New(noise(length))
			sent.CorrelID = message.ID{1, 2, 3}
			m := AsyncMessage{
				Handle: 2, Index: 5, GlobalIndex: 8, SelectionIndex: 4, TotalLength: length + 1, Token: [16]byte{9},
				Queue: "ORDERS"[:length%7], Descriptor: &sent.Descriptor, Data: sent.Body,
			}
			var joined []byte
			for i, s := range split(t, m.AppendSegments(nil, h, size), h, size) {
				f := Fields{s.body, order}
				if f.Int(4) != 2 || f.Int(8) != 5 || f.Int(12) != 8 || int(f.Short(20)) != i || f.Short(22) != 4 {
					t.Fatalf("segment %d starts with %x", i, s.body[:24])
				}
				data := f.From(24)
				if i == 0 {
					d, _, rest, err := CutDescriptor(f.From((55 + len(m.Queue) + 3) &^ 3))
					if err != nil || d.CorrelID != sent.CorrelID || f.Text(55, int(f.Byte(54))) != m.Queue ||
						int(f.Int(28)) != length || int(f.Int(32)) != length+1 || f.Byte(36) != 9 {
						t.Fatalf("the first segment is %x: %v", s.body, err)
					}
					data = rest
				}
				if padded(int(f.Int(16))) != len(data.Data) {
					t.Fatalf("segment %d says %d bytes and has %d", i, f.Int(16), len(data.Data))
				}
				joined = append(joined, data.Data[:f.Int(16)]...)
			}
			if !bytes.Equal(joined, sent.Body) {
				t.Fatalf("order %d: %d bytes came back changed", order, length)
			}
		}
	}
}

func TestABadHeaderIsRefusedWithoutItsBody(t *testing.T) {
	for name, change := range map[string]struct {
		at   int
		text string
	}{
		"another protocol":     {0, "GET "},
		"another form":         {3, "X"},
		"shorter than itself":  {4, "\x00\x00\x00\x1b"},
		"one over the limit":   {4, "\x00\x00\x01\x01"},
		"four gigabytes":       {4, "\xff\xff\xff\xff"},
		"no byte order":        {8, "\x00"},
		"a compressed message": {11, "\x02"},
	} {
		stream := Header{Form: Plain, Order: BigEndian}.Append(nil, 10)
		copy(stream[change.at:], change.text)
		if _, err := decode(bytes.NewReader(stream), 256); !errors.Is(err, ErrMalformed) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzSegments(f *testing.F) {
	for _, order := range orders {
		for _, form := range []Form{Plain, Control, Multiplexed} {
			f.Add(AppendSegments(nil, Header{Form: form, Conversation: 1, Order: order, Type: TypePut}, 64, noise(70)))
		}
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		const limit = 512
		segments, err := decode(bytes.NewReader(stream), limit)
		if !errors.Is(err, ErrMalformed) && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("ended with %v", err)
		}
		var written []byte
		for _, s := range segments {
			written = append(s.Append(written, len(s.body)), s.body...)
		}
		again, _ := decode(iotest.OneByteReader(bytes.NewReader(written)), limit)
		if len(written) > len(stream) || !slices.EqualFunc(segments, again, func(a, b segment) bool {
			return a.Header == b.Header && bytes.Equal(a.body, b.body)
		}) {
			t.Fatalf("%+v was written and read back as %+v", segments, again)
		}
	})
}
