package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	amqp "github.com/rabbitmq/amqp091-go"

	"mqbridge/testenv"
)

const rabbitExchange = "orders"

// rabbitPuts publishes to a fanout of two quorum queues, and waits for each confirm.
// Classic queues would be faster, but they confirm without a sync.
type rabbitPuts struct{ url string }

func (r *rabbitPuts) start(t *scope) []int {
	for _, program := range []string{"rabbitmq-server", "epmd"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not on PATH; run `micromamba create -p DIR -c conda-forge rabbitmq-server`, and add DIR/bin", program)
		}
	}
	dir, addr, mapperPort := t.TempDir(), testenv.FreeAddr(t), reservePort(t)
	// Left to itself, Erlang starts a port mapper that listens everywhere and outlives it.
	mapper := startServer(t, exec.Command("epmd", "-address", "127.0.0.1", "-port", mapperPort))
	testenv.Require(t, mapper.Await(t.Context(), accepts("127.0.0.1:"+mapperPort)))

	config := filepath.Join(dir, "rabbitmq.conf")
	testenv.Require(t, os.WriteFile(config, []byte("listeners.tcp.1 = "+addr+"\nlog.console = true\nlog.console.level = warning\nlog.file = false\n"), 0o600))
	cmd := exec.Command("rabbitmq-server")
	cmd.Env = append(os.Environ(),
		"HOME="+dir,
		"ERL_EPMD_ADDRESS=127.0.0.1", "ERL_EPMD_PORT="+mapperPort,
		"ERL_AFLAGS=-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
		"RABBITMQ_NODENAME=bench@localhost", "RABBITMQ_DIST_PORT="+reservePort(t),
		"RABBITMQ_CONFIG_FILE="+config, "RABBITMQ_MNESIA_BASE="+dir, "RABBITMQ_LOG_BASE="+dir,
		"RABBITMQ_ENABLED_PLUGINS_FILE="+filepath.Join(dir, "plugins"),
		// With input allowed, the script becomes the server instead of its parent.
		"RABBITMQ_ALLOW_INPUT=1",
		// Schedulers that spin would take the clients' share of the cores.
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=-noinput +sbwt none +sbwtdcpu none +sbwtdio none")
	server := startServer(t, cmd)
	testenv.Require(t, server.Await(t.Context(), accepts(addr)))
	r.url = "amqp://guest:guest@" + addr
	return []int{server.PID()}
}

func (r *rabbitPuts) channel(t *scope) *amqp.Channel {
	conn, err := amqp.Dial(r.url)
	testenv.Require(t, err)
	t.Cleanup(func() { conn.Close() })
	channel, err := conn.Channel()
	testenv.Require(t, err)
	return channel
}

func (r *rabbitPuts) prepare(t *scope) {
	channel := r.channel(t)
	testenv.Require(t, channel.ExchangeDeclare(rabbitExchange, amqp.ExchangeFanout, true, false, false, false, nil))
	for _, queue := range []string{originalsQueue, copiesQueue} {
		_, err := channel.QueueDeclare(queue, true, false, false, false, amqp.Table{amqp.QueueTypeArg: amqp.QueueTypeQuorum})
		testenv.Require(t, err)
		testenv.Require(t, channel.QueueBind(queue, "", rabbitExchange, false, nil))
		t.Cleanup(func() {
			_, err := channel.QueueDelete(queue, false, false, false)
			testenv.Require(t, err)
		})
	}
}

func (r *rabbitPuts) connect(t *scope) putFunc {
	channel := r.channel(t)
	testenv.Require(t, channel.Confirm(false))
	return func(ctx context.Context, body []byte) error {
		confirm, err := channel.PublishWithDeferredConfirm(rabbitExchange, "", false, false,
			amqp.Publishing{DeliveryMode: amqp.Persistent, Body: body})
		if err != nil {
			return err
		}
		stored, err := confirm.WaitContext(ctx)
		if err == nil && !stored {
			return errors.New("RabbitMQ refused a message")
		}
		return err
	}
}

func (r *rabbitPuts) depths(t *scope) (depths []int) {
	channel := r.channel(t)
	for _, name := range []string{originalsQueue, copiesQueue} {
		queue, err := channel.QueueDeclarePassive(name, true, false, false, false, nil)
		testenv.Require(t, err)
		depths = append(depths, queue.Messages)
	}
	return depths
}
