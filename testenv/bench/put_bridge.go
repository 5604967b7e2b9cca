package main

import (
	"context"

	"mqbridge/internal/mq/mqclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
)

const (
	putChannel = "BENCH.SVRCONN"
	putObjects = `
DEFINE CHANNEL(` + putChannel + `) CHLTYPE(SVRCONN) SHARECNV(1)
DEFINE QLOCAL(` + copiesQueue + `) MAXDEPTH(999999999)
DEFINE QLOCAL(` + originalsQueue + `) MAXDEPTH(999999999)
`
	putStreaming = `ALTER QLOCAL(` + originalsQueue + `) STREAMQ(` + copiesQueue + `) STRMQOS(MUSTDUP)`
	putArchive   = `sinks: [{name: archive, queue: ` + copiesQueue + `, file: {dir: archive}}]`
)

// bridgePuts puts persistent messages through the MQ port, outside syncpoint.
type bridgePuts struct {
	// copied sets STREAMQ, and archived has a sink drain the copies.
	copied, archived bool
	// env holds further settings.
	env    []string
	server *bridge.Server
}

func (b *bridgePuts) options() bridge.Options {
	options := bridge.Options{MQSC: putObjects, Config: "sinks: []", Env: b.env}
	if b.copied {
		options.MQSC += putStreaming
	}
	if b.archived {
		options.Config = putArchive
	}
	return options
}

func (b *bridgePuts) start(t *scope) []int {
	b.server = bridge.Run(t, b.options())
	return []int{b.server.PID()}
}

// queues returns those on which messages stay.
func (b *bridgePuts) queues() []string {
	if b.copied && !b.archived {
		return []string{originalsQueue, copiesQueue}
	}
	return []string{originalsQueue}
}

func (b *bridgePuts) prepare(t *scope) {
	t.Cleanup(func() {
		for _, queue := range b.queues() {
			result, err := b.server.Client.MQSC(context.Background(), "CLEAR QLOCAL("+queue+")")
			testenv.Require(t, err)
			if result.Completion != 0 {
				t.Fatal(result.Text)
			}
		}
	})
}

func (b *bridgePuts) open(t *scope, name string, o mqclient.OpenOptions) *mqclient.Queue {
	conn, err := mqclient.Dial(t.Context(), mqclient.Settings{Addrs: []string{b.server.MQAddr}, Channel: putChannel})
	testenv.Require(t, err)
	t.Cleanup(func() { conn.Close() })
	queue, err := conn.Open(t.Context(), name, o)
	testenv.Require(t, err)
	return queue
}

func (b *bridgePuts) connect(t *scope) putFunc {
	queue := b.open(t, originalsQueue, mqclient.OpenOptions{Output: true})
	return func(ctx context.Context, body []byte) error {
		m := message.New(body)
		m.Persistence = message.Persistent
		return queue.Put(ctx, m, mqclient.PutOptions{})
	}
}

func (b *bridgePuts) depths(t *scope) (depths []int) {
	for _, name := range b.queues() {
		depth, err := b.open(t, name, mqclient.OpenOptions{Inquire: true}).Depth(t.Context())
		testenv.Require(t, err)
		depths = append(depths, depth)
	}
	return depths
}
