package replay

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"net"
	"slices"
	"sync"
	"testing"

	"mqbridge/internal/auth"
	"mqbridge/internal/catalog"
	"mqbridge/internal/channel"
	"mqbridge/internal/mqclient"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
)

// far is a queue manager with a queue Q, behind a listener.
type far struct {
	*testing.T
	conn   *mqcore.Conn
	server *channel.Server
	addr   string
}

func newFar(t *testing.T) *far {
	t.Parallel()
	logger := slog.New(slog.DiscardHandler)
	m, err := mqcore.Open(t.TempDir(), mqcore.Options{Logger: logger})
	testenv.Require(t, err)
	t.Cleanup(func() { _ = m.Close() })
	f := &far{T: t, server: channel.New(channel.Options{Manager: m, Gate: auth.NewGate(m, auth.New("", ""), logger), Logger: logger})}
	f.conn, err = m.Connect(mqcore.Identity{Privileged: true})
	testenv.Require(t, err)
	testenv.Require(t, f.conn.Define(mqcore.LocalQueue, "Q", nil, mqcore.DefineOptions{}))
	testenv.Require(t, f.conn.Define(catalog.Channel, "APP", mqcore.Attributes{"CHLTYPE": "SVRCONN"}, mqcore.DefineOptions{}))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Require(t, err)
	f.addr = listener.Addr().String()
	var serving sync.WaitGroup
	serving.Go(func() { _ = f.server.Serve(listener) })
	t.Cleanup(func() {
		_ = f.server.Close()
		_ = listener.Close()
		serving.Wait()
	})
	return f
}

// run replays records 0 to count-1, and calls before ahead of each and once more at the end.
func (f *far) run(ctx context.Context, count int, o RemoteOptions, before func(int)) (RemoteResult, error) {
	conn, err := mqclient.Dial(ctx, mqclient.Settings{Addrs: []string{f.addr}, Channel: "APP"})
	testenv.Require(f, err)
	defer conn.Close()
	var records iter.Seq2[*message.Record, error] = func(yield func(*message.Record, error) bool) {
		for i := range count {
			before(i)
			if !yield(&message.Record{ID: fmt.Sprint("id", i), SourceQueue: "Q", Message: *message.NewText(fmt.Sprint(i))}, nil) {
				return
			}
		}
	}
	return RunRemote(ctx, conn, records, o)
}

func (f *far) take() (bodies []string) {
	q, err := f.conn.Open("Q", mqcore.OpenOptions{Input: true})
	testenv.Require(f, err)
	defer q.Close()
	for {
		r, err := q.Get(f.Context(), mqcore.GetOptions{})
		if err != nil {
			return bodies
		}
		bodies = append(bodies, string(r.Body))
	}
}

func numbers(count int) (all []string) {
	for i := range count {
		all = append(all, fmt.Sprint(i))
	}
	return all
}

func TestAnInterruptedRemoteReplayResumesWithoutRepeats(t *testing.T) {
	f := newFar(t)
	testenv.Require(t, f.conn.Alter(mqcore.QMgr, "", mqcore.Attributes{"MAXUMSGS": "7"}, mqcore.AlterOptions{}))
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	first, err := f.run(ctx, 40, RemoteOptions{}, func(i int) {
		if i == 17 {
			interrupt()
		}
	})
	if !errors.Is(err, context.Canceled) || first.Done.Count != 17 || first.Doubt != nil {
		t.Fatalf("got %+v, %v", first, err)
	}
	mark, err := ParseMark(first.Done.String())
	testenv.Require(t, err)
	if _, err := f.run(t.Context(), 10, RemoteOptions{Resume: mark}, func(int) {}); !errors.Is(err, ErrOtherSelection) {
		t.Errorf("a shorter selection got %v", err)
	}
	_, err = f.run(t.Context(), 40, RemoteOptions{Resume: mark}, func(int) {})
	testenv.Require(t, err)
	if got := f.take(); !slices.Equal(got, numbers(40)) {
		t.Errorf("got %v", got)
	}
}

func TestARemoteReplayWaitsForRoom(t *testing.T) {
	f := newFar(t)
	testenv.Require(t, f.conn.Alter(mqcore.LocalQueue, "Q", mqcore.Attributes{"MAXDEPTH": "3"}, mqcore.AlterOptions{}))
	var got []string
	consume := func(_ Totals, waiting error) {
		if waiting != nil {
			got = append(got, f.take()...)
		}
	}
	_, err := f.run(t.Context(), 10, RemoteOptions{Options: Options{Report: consume}}, func(int) {})
	testenv.Require(t, err)
	if got = append(got, f.take()...); !slices.Equal(got, numbers(10)) {
		t.Errorf("got %v", got)
	}
}

func TestABrokenConnectionLeavesTheMarkAtTheLastCommit(t *testing.T) {
	f := newFar(t)
	result, err := f.run(t.Context(), 2*remoteBatch, RemoteOptions{}, func(i int) {
		if i == remoteBatch+5 {
			_ = f.server.Close()
		}
	})
	if got := len(f.take()); err == nil || result.Done.Count != remoteBatch || got != remoteBatch || result.Doubt != nil {
		t.Errorf("got %+v, %v, with %d put", result, err, got)
	}
}

func TestACommitWithoutAnAnswerIsInDoubt(t *testing.T) {
	f := newFar(t)
	conn, err := mqclient.Dial(t.Context(), mqclient.Settings{Addrs: []string{f.addr}, Channel: "APP"})
	testenv.Require(t, err)
	defer conn.Close()
	unit := Doubt{Count: 1, IfPut: Mark{}.after("Q", "id0")}
	p := remotePutter{conn: conn, unit: unit}
	_ = f.server.Close()
	if err := p.commit(t.Context()); err == nil || p.result.Doubt == nil || *p.result.Doubt != unit || p.result.Done.Count != 0 {
		t.Errorf("got %+v, %v", p.result, err)
	}
}
