package mqcore_test

import (
	"testing"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func (f *fixture) defineChannel(settings string) {
	f.Helper()
	f.must(f.conn.Define("CHANNEL", "APP", attributes("CHLTYPE=SVRCONN "+settings), mqcore.DefineOptions{}))
}

func (f *fixture) client(address string) (*mqcore.Conn, error) {
	return f.m.Connect(mqcore.Identity{Channel: "APP", Address: address})
}

func TestInstanceLimitsCountSocketsAndClosingFreesThem(t *testing.T) {
	f := newFixture(t)
	f.defineChannel("MAXINST=3 MAXINSTC=2")
	for range 2 {
		var clients []*mqcore.Conn
		for _, step := range []struct{ address, refusal string }{
			{"192.0.2.1:1", ""}, {"192.0.2.1:2", ""}, {"192.0.2.1:3", "MAXINSTC(2)"},
			{"192.0.2.2:1", ""}, {"192.0.2.3:1", "MAXINST(3)"}, {"192.0.2.1:1", ""},
		} {
			conn, err := f.client(step.address)
			if step.refusal != "" {
				f.fails(err, message.ReasonChannelNotAvailable, step.refusal)
				continue
			}
			f.must(err)
			clients = append(clients, conn)
		}
		for _, conn := range clients {
			f.must(conn.Close())
			f.must(conn.Close())
		}
		connections, err := f.conn.Connections()
		f.must(err)
		channels, err := f.conn.ChannelStatuses()
		f.must(err)
		if len(connections) != 1 || len(channels) != 0 {
			t.Fatalf("left behind: %+v and %+v", connections, channels)
		}
	}
}

func TestOnlyAStartedSvrconnChannelIsAvailable(t *testing.T) {
	f := newFixture(t)
	_, err := f.m.Channel("APP")
	f.fails(err, message.ReasonUnknownChannelName)
	_, err = f.m.Channel("SYSTEM.DEF.SENDER")
	f.fails(err, message.ReasonChannelConfigError)

	f.defineChannel("")
	_, err = f.conn.StopChannel("APP", mqcore.StopChannelOptions{})
	f.must(err)
	f.restart()
	_, err = f.m.Channel("APP")
	f.fails(err, message.ReasonChannelNotAvailable)

	f.must(f.conn.Delete("CHANNEL", "APP", mqcore.DeleteOptions{}))
	f.advance(1)
	f.defineChannel("")
	_, err = f.m.Channel("APP")
	f.must(err)
}

func TestStopConnectionCutsOffThatClientAlone(t *testing.T) {
	f := newFixture(t)
	f.defineChannel("")
	var cuts [2]int
	var ids [2][24]byte
	for i := range ids {
		conn, err := f.m.Connect(mqcore.Identity{Channel: "APP", Disconnect: func() { cuts[i]++ }})
		f.must(err)
		ids[i] = conn.ID()
	}
	f.must(f.conn.StopConnection(ids[1]))
	if cuts != [2]int{0, 1} {
		t.Errorf("the clients were cut off %v times", cuts)
	}
	f.fails(f.conn.StopConnection(f.conn.ID()), message.ReasonFunctionNotSupported)
}

func BenchmarkConnectAndClose(b *testing.B) {
	f := newFixture(b)
	b.ReportAllocs()
	for b.Loop() {
		f.must(f.connect().Close())
	}
}
