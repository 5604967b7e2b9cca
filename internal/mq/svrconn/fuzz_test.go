package svrconn

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"testing"

	"mqbridge/internal/mq/mqwire"
)

// A script is a run of steps, each a type, flags, a length in two bytes, and a body.
func step(kind mqwire.Type, flags byte, body []byte) []byte {
	return append(binary.BigEndian.AppendUint16([]byte{byte(kind), flags}, uint16(len(body))), body...)
}

func seedScripts(c *client) [][]byte {
	const handle = 2
	call := func(kind mqwire.Type, arguments ...[]byte) []byte {
		return step(kind, mqwire.FlagsWhole, c.callBody(handle, arguments...))
	}
	notice := func(code, value int32) []byte {
		return step(mqwire.TypeNotification, mqwire.FlagConfirm, mqwire.Notification{Handle: handle, Code: code, Value: value}.Append(nil, c.Order))
	}
	put := call(mqwire.TypePut, c.putArguments(mqwire.PutSyncpoint, "a"))
	options := c.structure("LPOO", 3, 88)
	options.SetInt(8, openForAll)
	sd := c.structure("SD", 1, 312)
	sd.SetInt(8, mqwire.SubCreate|mqwire.SubManaged)
	sd.SetInt(120, 312)
	sd.SetInt(128, 4)
	subscription := append(sd.Data, "news"...)
	extra := c.structure("", 1, 32)
	extra.SetInt(16, 32)
	return [][]byte{
		slices.Concat(put, call(mqwire.TypeCommit), put, call(mqwire.TypeBackout)),
		slices.Concat(call(mqwire.TypePut1, c.queueDescriptor(), c.putArguments(mqwire.PutAsync, "a")), call(mqwire.TypeStat, make([]byte, 228))),
		slices.Concat(call(mqwire.TypeGet, c.getArguments(mqwire.GetBrowseFirst|mqwire.GetConvert, 2)), call(mqwire.TypeGet, c.getArguments(mqwire.GetUnderCursor, 99))),
		slices.Concat(step(mqwire.TypeRequest, mqwire.FlagConfirm, c.request(handle, mqwire.GetSyncpoint, 0, 0)), call(mqwire.TypeClose, c.Append(nil, 0))),
		slices.Concat(notice(mqwire.NotifyConnectionState, mqwire.ConnectionStarted), step(mqwire.TypeRequest, 0, c.request(handle, 0, mqwire.RequestForListener, 0)),
			put, notice(mqwire.NotifyTransactionAllowed, 1)),
		slices.Concat(call(mqwire.TypeOpen, c.queueDescriptor(), c.Append(nil, openForAll), make([]byte, 84)), call(mqwire.TypeDisconnect)),
		call(mqwire.TypeInquire, c.Append(nil, 2, 1, 48, 3, 2016)),
		call(mqwire.TypeSubscribe, c.Append(nil, 0), subscription),
		call(mqwire.TypeSPI, c.spiArguments(verbQuery)),
		call(mqwire.TypeSPI, c.spiArguments(verbOpen, options.Data, c.queueDescriptor())),
		call(mqwire.TypeSPI, c.spiArguments(verbSubscribe, c.Append(nil, 0), extra.Data, subscription)),
		call(mqwire.TypeSPI, c.spiArguments(verbNotify, make([]byte, 32))),
		call(mqwire.TypeFirstXA),
	}
}

// FuzzConversation sends any segments to a conversation that has logged in and
// has Q open. The server must answer in whole segments, and once the client has
// gone must hold nothing of it.
func FuzzConversation(f *testing.F) {
	for _, order := range []mqwire.Order{mqwire.BigEndian, mqwire.LittleEndian} {
		for _, script := range seedScripts(&client{Order: order}) {
			f.Add(script, order == mqwire.LittleEndian)
		}
	}
	shared := newUnreachableWorld(f, Options{}, "")
	f.Fuzz(func(t *testing.T, script []byte, littleEndian bool) {
		w := *shared
		w.t = t
		check(t, w.admin.Clear("Q"))
		w.put("waiting")
		c := w.pipe() // Sockets would use up the machine's ports.
		if littleEndian {
			c.Order = mqwire.LittleEndian
		}
		c.login().open()

		ended := make(chan error)
		go func() {
			for {
				if _, _, err := c.next(); err != nil {
					ended <- err
					return
				}
			}
		}()
		for len(script) >= 4 {
			end := min(4+int(binary.BigEndian.Uint16(script[2:])), len(script))
			c.send(mqwire.Type(script[0]), script[1], script[4:end])
			script = script[end:]
		}
		c.control(mqwire.TypeStatus, mqwire.FlagClose, nil)
		if err := <-ended; !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("the replies ended with %v", err)
		}
		w.awaitNoSockets()
		for _, status := range must(w.admin.QueueStatuses()) {
			if status.Uncommitted+status.InputHandles+status.OutputHandles != 0 {
				t.Fatalf("something is left: %+v", status)
			}
		}
		w.byID.Range(func(any, any) bool {
			t.Fatal("a connection id is left")
			return false
		})
	})
}
