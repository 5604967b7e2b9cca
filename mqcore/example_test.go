package mqcore_test

import (
	"context"
	"fmt"
	"os"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func Example() {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)

	manager, err := mqcore.Open(dir, mqcore.Options{})
	check(err)
	defer manager.Close()
	conn, err := manager.Connect(mqcore.Identity{User: "shop"})
	check(err)

	replace := mqcore.DefineOptions{Replace: true}
	check(conn.Define(mqcore.LocalQueue, "ORDERS.COPY", nil, replace))
	check(conn.Define(mqcore.LocalQueue, "ORDERS",
		mqcore.Attributes{"DEFPSIST": "YES", "STREAMQ": "ORDERS.COPY", "STRMQOS": "MUSTDUP"}, replace))

	order := message.NewText("two pizzas")
	check(conn.Put("ORDERS", order, mqcore.PutOptions{}))

	copies, err := conn.Open("ORDERS.COPY", mqcore.OpenOptions{Input: true})
	check(err)
	copied, err := copies.Get(context.Background(), mqcore.GetOptions{MsgID: order.MsgID})
	check(err)
	fmt.Printf("%s, from %s\n", copied.Body, copied.SourceQueue)
	// Output: two pizzas, from ORDERS
}
