// Spool drains the queue ORDERS.COPY of a data folder into files, until it is interrupted.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/signal"
	"time"

	"mqbridge/mqcore"
	"mqbridge/sinks/sinkrun"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: spool DATA_FOLDER OUTPUT_FOLDER")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	manager, err := mqcore.Open(os.Args[1], mqcore.Options{})
	if err == nil {
		err = errors.Join(run(ctx, manager, os.Args[2]), manager.Close())
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, manager *mqcore.Manager, dir string) error {
	runner, err := sinkrun.Start(manager, nil, sinkrun.Route{Name: "spool", Queue: "ORDERS.COPY", Sink: spool{dir}})
	if err != nil {
		return err
	}
	<-ctx.Done()
	grace, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	return runner.Stop(grace)
}
