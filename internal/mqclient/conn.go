// Package mqclient is a client of IBM MQ's channel protocol.
package mqclient

import (
	"context"
	"errors"
	"time"

	"mqbridge/mqcore/message"
)

// Info is what a connection has learnt of its queue manager.
type Info struct {
	Address, QMgrID, Product, Cipher              string
	ProtocolLevel, CommandLevel, MaxMessageLength int
	Heartbeat                                     time.Duration
}

// Conn is one MQI connection. Its calls take turns.
type Conn struct{}

// Queue is an open queue.
type Queue struct{}

// OpenOptions say what a queue is opened for.
type OpenOptions struct{ Input, Exclusive, Browse, Output, Inquire, SetAllContext bool }

// GetOptions shape a get.
type GetOptions struct {
	Wait                               time.Duration
	Syncpoint, BrowseFirst, BrowseNext bool
	MsgID                              message.ID
}

// PutOptions shape a put.
type PutOptions struct{ Syncpoint, KeepContext bool }

func (s Settings) plan() (int, error)               { return 0, nil }
func Dial(context.Context, Settings) (*Conn, error) { return nil, errors.ErrUnsupported }
func (*Conn) QMgr() string                          { return "" }
func (*Conn) Info() Info                            { return Info{} }
func (*Conn) Open(context.Context, string, OpenOptions) (*Queue, error) {
	return nil, errors.ErrUnsupported
}
func (*Conn) Commit(context.Context) error                { return errors.ErrUnsupported }
func (*Conn) Backout(context.Context) error               { return errors.ErrUnsupported }
func (*Conn) Close() error                                { return errors.ErrUnsupported }
func (*Conn) Err() error                                  { return errors.ErrUnsupported }
func (*Conn) MaxUncommitted(context.Context) (int, error) { return 0, errors.ErrUnsupported }
func (*Queue) Get(context.Context, GetOptions) (*message.Message, error) {
	return nil, errors.ErrUnsupported
}
func (*Queue) Put(context.Context, *message.Message, PutOptions) error { return errors.ErrUnsupported }
func (*Queue) Depth(context.Context) (int, error)                      { return 0, errors.ErrUnsupported }
func (*Queue) Close(context.Context) error                             { return errors.ErrUnsupported }
