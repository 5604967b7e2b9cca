package sinkrun_test

import (
	"context"
	"fmt"
	"os"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
	"mqbridge/sinks/sinkrun"
)

// forward is a whole sink. It cannot tell what became of a batch in doubt, so
// it delivers at least once.
type forward chan string

func (forward) Open(context.Context, sinks.Session) (sinks.Receipt, error) {
	return sinks.Receipt{}, nil
}

func (f forward) Deliver(ctx context.Context, batch sinks.Batch) (sinks.Receipt, error) {
	for _, record := range batch.Records {
		select {
		case f <- string(record.Body):
		case <-ctx.Done():
			return sinks.Receipt{}, ctx.Err()
		}
	}
	return sinks.Receipt{}, nil
}

func (forward) Close() error { return nil }

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func Example() {
	dir, err := os.MkdirTemp("", "sinkrun")
	must(err)
	defer func() { must(os.RemoveAll(dir)) }()
	manager, err := mqcore.Open(dir, mqcore.Options{})
	must(err)
	defer func() { must(manager.Close()) }()
	conn, err := manager.Connect(mqcore.Identity{User: "app"})
	must(err)
	must(conn.Define(mqcore.LocalQueue, "ORDERS", mqcore.Attributes{"DEFPSIST": "YES"}, mqcore.DefineOptions{}))

	bodies := make(forward)
	runner, err := sinkrun.Start(manager, nil, sinkrun.Route{Name: "mine", Queue: "ORDERS", Sink: bodies})
	must(err)
	must(conn.Put("ORDERS", message.NewText("hello"), mqcore.PutOptions{}))
	fmt.Println(<-bodies)

	_, err = runner.Do(context.Background(), "pause", "mine")
	must(err)
	status := runner.Statuses()["mine"]
	fmt.Println(status.State, status.Backlog)
	must(runner.Stop(context.Background()))
	// Output:
	// hello
	// paused 0
}
