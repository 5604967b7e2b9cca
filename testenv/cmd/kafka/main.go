// Command kafka runs a real Kafka broker on loopback until it is interrupted.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"mqbridge/testenv"
	"mqbridge/testenv/kafka"
)

func main() {
	var options kafka.Options
	flag.IntVar(&options.Port, "port", 9092, "the plain listener's port; 0 takes a free one")
	flag.BoolVar(&options.Secure, "secure", false, "add SASL_SSL and mutual TLS listeners, and enforce ACLs on them")
	dir := flag.String("dir", "", "keep the data in this folder (default: a temporary one, removed at exit)")
	flag.Parse()

	if err := run(*dir, options); err != nil {
		fmt.Fprintln(os.Stderr, "kafka:", err)
		os.Exit(1)
	}
}

func run(dir string, options kafka.Options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	if dir == "" {
		if dir, err = os.MkdirTemp("", "kafka-"); err != nil {
			return err
		}
		defer os.RemoveAll(dir)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}

	fmt.Fprintf(os.Stderr, "starting Kafka %s in %s; the first run downloads it\n", kafka.Version, dir)
	// As on a broker out of the box, so that kcat can produce to a new topic.
	options.Properties = map[string]string{"auto.create.topics.enable": "true"}
	broker, err := kafka.New(ctx, dir, options)
	if err != nil {
		return err
	}
	if err := broker.Start(ctx); err != nil {
		return err
	}
	if options.Secure {
		fmt.Printf("SASL_SSL on %s: user %s, password %s\n", broker.SASLAddr, kafka.User, kafka.Password)
		fmt.Printf("SSL on %s: certificate %s, key %s\n", broker.MutualTLSAddr, broker.ClientCert.CertFile, broker.ClientCert.KeyFile)
		fmt.Printf("certificate authority: %s\n", broker.Authority.CertFile)
	}
	fmt.Printf("Kafka is ready on %s\n", broker.Addr)

	select {
	case <-ctx.Done():
		return broker.Stop()
	case <-broker.Done():
		return fmt.Errorf("the broker ended:\n%s", testenv.Tail(broker.LogPath(), 30))
	}
}
