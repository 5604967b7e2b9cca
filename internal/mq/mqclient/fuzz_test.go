package mqclient

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"testing"
	"time"

	"mqbridge/internal/mq/svrconn"
	"mqbridge/mqcore/message"
)

// replay is a socket whose server has said all that it will.
type replay struct {
	net.Conn
	said io.Reader
}

func (r replay) Read(b []byte) (int, error)     { return r.said.Read(b) }
func (replay) Write(b []byte) (int, error)      { return len(b), nil }
func (replay) Close() error                     { return nil }
func (replay) SetReadDeadline(time.Time) error  { return nil }
func (replay) SetWriteDeadline(time.Time) error { return nil }

// overheard is a socket that keeps what it reads.
type overheard struct {
	net.Conn
	said io.Reader
}

func (o overheard) Read(b []byte) (int, error) { return o.said.Read(b) }

// converse makes each kind of call, and returns their errors.
func converse(ctx context.Context, conn net.Conn) []error {
	p := must(Settings{Addrs: []string{"fuzz"}, Channel: "C", User: "app", Password: "pw"}.plan())
	c, err := p.start(ctx, "fuzz", conn)
	if err != nil {
		return []error{err}
	}
	q, err := c.Open(ctx, "Q", OpenOptions{Input: true, Browse: true, Output: true, Inquire: true})
	if err != nil {
		return []error{err, c.Close()}
	}
	putErr := q.Put(ctx, message.NewText("body"), PutOptions{})
	_, depthErr := q.Depth(ctx)
	_, browseErr := q.Get(ctx, GetOptions{BrowseFirst: true})
	_, getErr := q.Get(ctx, GetOptions{Wait: patience, Syncpoint: true})
	return []error{putErr, depthErr, browseErr, getErr, c.Commit(ctx), q.Close(ctx), c.Close()}
}

func FuzzServerReplies(f *testing.F) {
	for _, sharing := range []string{"SHARECNV(10)", "SHARECNV(0)"} {
		w := newWorld(f, svrconn.Options{}, "ALTER CHANNEL(C) CHLTYPE(SVRCONN) "+sharing)
		conn := must(new(net.Dialer).DialContext(f.Context(), "tcp", w.Addrs[0]))
		var said bytes.Buffer
		check(f, errors.Join(converse(f.Context(), overheard{conn, io.TeeReader(conn, &said)})...))
		f.Add(said.Bytes())
	}
	f.Fuzz(func(t *testing.T, said []byte) {
		for _, err := range converse(t.Context(), replay{said: bytes.NewReader(said)}) {
			if err != nil && !errors.As(err, new(message.Reason)) {
				t.Errorf("an error without a reason: %v", err)
			}
		}
	})
}
