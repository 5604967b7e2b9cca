package mqclient

import (
	"bufio"
	"bytes"
	"context"
	"net"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/text/encoding/charmap"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore/message"
)

// script is a server that answers as ours never would. It turns text into its
// code page by itself, and not by the codec under test.
type script struct {
	mqwire.Order
	ccsid   uint16
	charset *charmap.Charmap
	level   byte
	// heartbeat is in seconds.
	heartbeat int32
	// answer, unless it returns false, takes the place of the usual one.
	answer func(*script, mqwire.Header, mqwire.Fields) bool

	conn net.Conn
	// stored is the last put's descriptor and data.
	stored []byte
}

func asciiScript() *script {
	return &script{Order: mqwire.LittleEndian, ccsid: 819, charset: charmap.ISO8859_1, level: 17, heartbeat: 300}
}

func (s *script) text(text string) []byte { return must(s.charset.NewEncoder().Bytes([]byte(text))) }

func (s *script) send(h mqwire.Header, t mqwire.Type, flags byte, parts ...[]byte) {
	h.Order, h.CCSID, h.Type, h.Flags = s.Order, s.ccsid, t, flags
	body := slices.Concat(parts...)
	segment := append(h.Append(nil, len(body)), body...)
	copy(segment, s.text("TSH"+string(h.Form)))
	_, _ = s.conn.Write(segment) // The client reports a broken connection.
}

func (s *script) reply(h mqwire.Header, completion, reason int32, results []byte) {
	s.send(h, h.Type.Reply(), mqwire.FlagsWhole, mqwire.AppendReply(nil, s.Order, completion, reason, 2, len(results)), results)
}

func (s *script) serve() {
	defer s.conn.Close()
	for reader := mqwire.NewReader(bufio.NewReader(s.conn), segmentSize); ; {
		h, length, err := reader.Header()
		if err != nil {
			return
		}
		body, _ := reader.AppendBody(nil, length) // The next header fails too.
		if f := (mqwire.Fields{Data: body, Order: h.Order}); s.answer == nil || !s.answer(s, h, f) {
			s.answerAsUsual(h, f)
		}
	}
}

func (s *script) answerAsUsual(h mqwire.Header, f mqwire.Fields) {
	switch {
	case h.Type == mqwire.TypeInitialData:
		id := mqwire.Fields{Data: make([]byte, 208), Order: s.Order}
		id.SetBytes(0, append(s.text("ID  "), s.level)...)
		id.SetInt(12, segmentSize)
		id.SetInt(16, 4096)
		id.SetBytes(48, s.text("FAR")...)
		id.SetInt(96, s.heartbeat)
		id.SetInt(128, 1)
		s.send(h, h.Type, byte(bitIf(h.Form == mqwire.Plain, int32(mqwire.FlagError))), id.Data)
	case h.Type == mqwire.TypeCredentials:
		s.send(h, mqwire.TypeStatus, mqwire.FlagAccepted)
	case h.Type == mqwire.TypeHeartbeat && h.Flags&mqwire.FlagConfirm != 0:
		s.send(h, h.Type, 0)
	case h.Type == mqwire.TypeInquire:
		s.reply(h, 0, 0, s.Append(f.From(16).Data, 943, 1, int32(s.ccsid), 0))
	case h.Type == mqwire.TypePut:
		s.stored = slices.Concat(f.Bytes(16, 364), f.Bytes(536, int(f.Int(532))))
		s.reply(h, 0, 0, f.Bytes(16, 520))
	case h.Type == mqwire.TypeRequest && s.stored != nil:
		n := int32(len(s.stored) - 364)
		s.send(h, mqwire.TypeAsyncMessage, mqwire.FlagsWhole, s.Append(nil, 1, 2, 1, 1, n, 0, 0, n, n), make([]byte, 20), s.stored)
		s.stored = nil
		fallthrough
	case h.Type == mqwire.TypeRequest && h.Flags&mqwire.FlagConfirm != 0:
		s.send(h, mqwire.TypeNotification, mqwire.FlagFirst, s.Append(nil, 1, 2, mqwire.NotifyCheckMessage, 0))
	case h.Type >= mqwire.TypeConnect:
		s.reply(h, 0, 0, nil)
	}
}

func (s *script) dial(t *testing.T) (*Conn, error) {
	near, far := net.Pipe()
	s.conn = far
	served := make(chan struct{})
	go func() {
		defer close(served)
		s.serve()
	}()
	t.Cleanup(func() { <-served })
	p := must(Settings{Addrs: []string{"pipe"}, Channel: "C", User: "app", Password: "pw"}.plan())
	c, err := p.start(t.Context(), "pipe", near)
	if err == nil {
		t.Cleanup(func() { _ = c.Close() })
	}
	return c, err
}

func (s *script) open(t *testing.T) *Queue {
	return must(must(s.dial(t)).Open(t.Context(), "ORDERS", OpenOptions{Input: true, Output: true}))
}

func TestTheServersByteOrderAndCodePageAreTakenUp(t *testing.T) {
	for name, s := range map[string]*script{
		"little-endian ASCII": asciiScript(),
		"big-endian EBCDIC":   {Order: mqwire.BigEndian, ccsid: 37, charset: charmap.CodePage037, level: 10},
		"unknown ASCII":       {Order: mqwire.BigEndian, ccsid: 4242, charset: charmap.ISO8859_1, level: 12},
	} {
		t.Run(name, func(t *testing.T) {
			var sent []byte
			s.answer = func(_ *script, h mqwire.Header, f mqwire.Fields) bool {
				if h.Form != mqwire.Plain && h.Order == s.Order {
					sent = append(sent, f.Data...)
				}
				return false
			}
			q, m := s.open(t), described()
			check(t, q.Put(t.Context(), m, PutOptions{KeepContext: true}))
			if got := wantBody(t, q, GetOptions{Wait: patience}, "body"); got.Descriptor != m.Descriptor || q.conn.QMgr() != "FAR" {
				t.Errorf("got %+v from %s, want %+v", got, q.conn.QMgr(), m)
			}
			wantNone(t, q, GetOptions{})
			for _, text := range []string{"ID  ", "UID ", "CAUT", "apppw", "FCNO", "ORDERS ", "MD  ", "MQSTR ", "REPLY ", "till ", "20240229", "PMO "} {
				if !bytes.Contains(sent, s.text(text)) {
					t.Errorf("%q was not sent in the server's code page", text)
				}
			}
		})
	}
}

func TestWhatOnlyIBMsServerRefuses(t *testing.T) {
	old := asciiScript()
	old.level = 8
	_, err := old.dial(t)
	wantReason(t, err, message.ReasonChannelConfigError, "level 8, which is too old")

	strict := asciiScript()
	strict.answer = func(s *script, h mqwire.Header, f mqwire.Fields) bool {
		if h.Type == mqwire.TypeInitialData && f.Byte(4) > highestPlainLevel {
			t.Errorf("level %d was offered with a plain password", f.Byte(4))
		}
		if h.Type == mqwire.TypeConnect {
			s.reply(h, mqwire.CompletionFailed, int32(reasonPasswordProtection), nil)
		}
		return h.Type == mqwire.TypeConnect
	}
	_, err = strict.dial(t)
	wantReason(t, err, reasonPasswordProtection, "use TLS")
}

func TestACommitThatWarnsOfABackoutHasFailed(t *testing.T) {
	s := asciiScript()
	s.answer = func(s *script, h mqwire.Header, _ mqwire.Fields) bool {
		if h.Type == mqwire.TypeCommit {
			s.reply(h, mqwire.CompletionWarning, int32(message.ReasonBackedOut), nil)
		}
		return h.Type == mqwire.TypeCommit
	}
	wantReason(t, must(s.dial(t)).Commit(t.Context()), message.ReasonBackedOut, "cannot commit")
}

func TestHeartbeatsGoBothWaysBetweenCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, flags := asciiScript(), make(chan byte, 100)
		s.answer = func(_ *script, h mqwire.Header, _ mqwire.Fields) bool {
			if h.Type == mqwire.TypeHeartbeat {
				flags <- h.Flags
			}
			return false
		}
		c := must(s.dial(t))
		s.send(mqwire.Header{Form: mqwire.Control}, mqwire.TypeHeartbeat, mqwire.FlagConfirm)
		start := time.Now()
		if got := []byte{<-flags, <-flags, <-flags, <-flags}; !bytes.Equal(got, []byte{0, 1, 1, 1}) || time.Since(start) != 900*time.Second {
			t.Errorf("got heartbeats with flags %v in %v", got, time.Since(start))
		}
		check(t, c.Commit(t.Context()))
	})
}

func TestASilentServerIsGivenUp(t *testing.T) {
	for name, test := range map[string]struct {
		heartbeat       int32
		context, latest time.Duration
	}{
		"by heartbeat":           {300, time.Hour, 6 * time.Minute},
		"without heartbeats":     {0, time.Hour, 8 * time.Minute},
		"soon after the context": {300, time.Second, time.Second + grace},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, silent := asciiScript(), false
				s.heartbeat = test.heartbeat
				s.answer = func(_ *script, h mqwire.Header, _ mqwire.Fields) bool {
					silent = silent || h.Type == mqwire.TypeRequest
					return silent
				}
				q, start := s.open(t), time.Now()
				ctx, cancel := context.WithTimeout(t.Context(), test.context)
				defer cancel()
				_, err := q.Get(ctx, GetOptions{Wait: time.Second})
				if wantReason(t, err, message.ReasonConnectionBroken, ""); time.Since(start) > test.latest || q.conn.Err() == nil {
					t.Errorf("gave up after %v", time.Since(start))
				}
			})
		})
	}
}
