package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
)

func TestThePageShowsTheseFilesExactly(t *testing.T) {
	page, err := os.ReadFile("../writing-a-sink.md")
	testenv.Require(t, err)
	for _, name := range []string{"spool.go", "spool_test.go", "main.go"} {
		source, err := os.ReadFile(name)
		testenv.Require(t, err)
		if !strings.Contains(string(page), "```go\n"+string(source)+"```\n") {
			t.Errorf("writing-a-sink.md differs from %s; paste the file into the page", name)
		}
	}
}

func TestTheProgramDrainsItsQueue(t *testing.T) {
	manager, err := mqcore.Open(t.TempDir(), mqcore.Options{})
	testenv.Require(t, err)
	defer manager.Close()
	conn, err := manager.Connect(mqcore.Identity{User: "app"})
	testenv.Require(t, err)
	testenv.Require(t, conn.Define(mqcore.LocalQueue, "ORDERS.COPY", nil, mqcore.DefineOptions{}))
	testenv.Require(t, conn.Put("ORDERS.COPY", message.NewText("hello"), mqcore.PutOptions{}))

	dir, done := t.TempDir(), make(chan error)
	ctx, interrupt := context.WithCancel(t.Context())
	go func() { done <- run(ctx, manager, dir) }()
	defer func() { interrupt(); testenv.Require(t, <-done) }()
	testenv.Eventually(t, "the message to be spooled", func() error {
		if records, err := readAll(dir); len(records) != 1 || string(records[0].Body) != "hello" {
			return fmt.Errorf("%d records: %w", len(records), err)
		}
		return nil
	})
}
