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

	"mqbridge/internal/mq/mqclient"
	"mqbridge/internal/mq/svrconn"
	"mqbridge/internal/qmgr/catalog"
	"mqbridge/internal/server/auth"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
)

// far is a queue manager with a queue Q, behind a listener.
type far struct {
	*testing.T
	manager *mqcore.Manager
	conn    *mqcore.Conn
	server  *svrconn.Server
	addr    string
	ledgers string
}

func newFar(t *testing.T) *far {
	t.Parallel()
	logger := slog.New(slog.DiscardHandler)
	m, err := mqcore.Open(t.TempDir(), mqcore.Options{Logger: logger})
	testenv.Require(t, err)
	t.Cleanup(func() { _ = m.Close() })
	f := &far{T: t, manager: m, ledgers: t.TempDir(), server: svrconn.New(svrconn.Options{Manager: m, Gate: auth.NewGate(m, auth.New("", ""), logger), Logger: logger})}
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

// run replays records 0 to count-1, and calls before ahead of each.
func (f *far) run(ctx context.Context, count int, o RemoteOptions, before func(int)) (Totals, error) {
	conn, ledger := f.dial(ctx)
	defer conn.Close()
	defer ledger.Close()
	o.Ledger, o.Preview = ledger, numbered(count, func(int) {})
	return RunRemote(ctx, conn, numbered(count, before), o)
}

func (f *far) dial(ctx context.Context) (*mqclient.Conn, *RemoteLedger) {
	conn, err := mqclient.Dial(ctx, mqclient.Settings{Addrs: []string{f.addr}, Channel: "APP"})
	testenv.Require(f, err)
	ledger, err := OpenRemoteLedger(f.ledgers, conn)
	testenv.Require(f, err)
	return conn, ledger
}

func numbered(count int, before func(int)) iter.Seq2[*message.Record, error] {
	return func(yield func(*message.Record, error) bool) {
		for i := range count {
			before(i)
			if !yield(&message.Record{ID: fmt.Sprint("id", i), SourceQueue: "Q", Message: *message.NewText(fmt.Sprint(i))}, nil) {
				return
			}
		}
	}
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
	got := f.take()
	if !errors.Is(err, context.Canceled) || first.Put != 17 || len(got) != 17 {
		t.Fatalf("got %+v, %v, with %d put", first, err, len(got))
	}
	_, err = f.run(t.Context(), 40, RemoteOptions{}, func(int) {})
	testenv.Require(t, err)
	if got = append(got, f.take()...); !slices.Equal(got, numbers(40)) {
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

func TestABrokenConnectionLeavesTheLastCommit(t *testing.T) {
	f := newFar(t)
	result, err := f.run(t.Context(), 2*remoteBatch, RemoteOptions{}, func(i int) {
		if i == remoteBatch+5 {
			_ = f.server.Close()
		}
	})
	if got := len(f.take()); err == nil || result.Put != remoteBatch || got != remoteBatch {
		t.Errorf("got %+v, %v, with %d put", result, err, got)
	}
}

// stage returns a run that has put the records and not committed them.
func (f *far) stage(records iter.Seq2[*message.Record, error]) *remotePutter {
	conn, ledger := f.dial(f.Context())
	p := newRemotePutter(conn, RemoteOptions{Ledger: ledger, Preview: records})
	p.preview(f.Context())
	testenv.Require(f, p.settleAll(f.Context(), records))
	return p
}

// die ends a run after it has stored its intent, and before or after the far commit.
func (f *far) die(p *remotePutter, committed bool) {
	testenv.Require(f, p.Ledger.storeIntent(p.unit))
	if committed {
		testenv.Require(f, p.conn.Commit(f.Context()))
	}
	testenv.Require(f, errors.Join(p.conn.Close(), p.Ledger.Close()))
}

func TestACommitWithoutAnAnswerLeavesItsIntent(t *testing.T) {
	f := newFar(t)
	p := f.stage(numbered(2, func(int) {}))
	defer p.conn.Close()
	defer p.Ledger.Close()
	_ = f.server.Close()
	err := p.commit(t.Context())
	var left intent
	testenv.Require(t, p.Ledger.read(spaceIntent, intentKey, &left))
	if err == nil || p.totals.Put != 0 || len(left.Members) != 2 {
		t.Errorf("got %+v, %v, and the intent %+v", p.totals, err, left)
	}
}

func TestOneMessageOnTheQueueSettlesADoubt(t *testing.T) {
	f := newFar(t)
	f.die(f.stage(numbered(3, func(int) {})), true)
	q, err := f.conn.Open("Q", mqcore.OpenOptions{Input: true})
	testenv.Require(t, err)
	for range 2 {
		_, err = q.Get(t.Context(), mqcore.GetOptions{})
		testenv.Require(t, err)
	}
	_, err = f.run(t.Context(), 4, RemoteOptions{}, func(int) {})
	if got := f.take(); err != nil || !slices.Equal(got, []string{"2", "3"}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestADoubtThatTheQueueCannotSettleIsTheOperators(t *testing.T) {
	for resolution, committed := range map[Resolution]bool{PutDoubted: false, SkipDoubted: true} {
		t.Run(string(resolution), func(t *testing.T) {
			f := newFar(t)
			f.die(f.stage(numbered(3, func(int) {})), committed)
			got := f.take()
			_, err := f.run(t.Context(), 4, RemoteOptions{}, func(int) {})
			if doubt, ok := errors.AsType[*Doubt](err); !ok || doubt.Count != 3 || len(f.take()) > 0 {
				t.Fatalf("got %v", err)
			}
			_, err = f.run(t.Context(), 4, RemoteOptions{InDoubt: resolution}, func(int) {})
			if got = append(got, f.take()...); err != nil || !slices.Equal(got, numbers(4)) {
				t.Errorf("got %v, %v", got, err)
			}
		})
	}
}

func TestAnEarlierTwinDoesNotSettleADoubt(t *testing.T) {
	f := newFar(t)
	twins := func(yield func(*message.Record, error) bool) {
		for r, err := range numbered(remoteBatch+1, func(int) {}) {
			r.MsgID, r.Body = message.ID{1}, []byte("twin")
			if !yield(r, err) {
				return
			}
		}
	}
	f.die(f.stage(twins), false)
	conn, ledger := f.dial(t.Context())
	defer conn.Close()
	defer ledger.Close()
	o := RemoteOptions{Ledger: ledger, Preview: twins}
	_, err := RunRemote(t.Context(), conn, twins, o)
	if doubt, ok := errors.AsType[*Doubt](err); !ok || doubt.Count != 1 {
		t.Fatalf("got %v", err)
	}
	o.InDoubt = PutDoubted
	_, err = RunRemote(t.Context(), conn, twins, o)
	if got := len(f.take()); err != nil || got != remoteBatch+1 {
		t.Errorf("got %d, %v", got, err)
	}
}
