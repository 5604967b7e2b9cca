package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"mqbridge/config"
	"mqbridge/internal/server"
	"mqbridge/internal/storage/jetstream"
)

type clusterCmd struct {
	Init   clusterInitCmd   `cmd:"" help:"Create a new, empty queue manager's stream on a NATS cluster, once."`
	Import clusterImportCmd `cmd:"" help:"Put a stopped server's data folder on a NATS cluster, to be replicated."`
	Export clusterExportCmd `cmd:"" help:"End replication, and leave a stopped instance's data folder fit for one machine."`
}

type clusterInitCmd struct{}

func (*clusterInitCmd) Run(ctx context.Context, g *globals) error {
	settings, err := config.Load(os.Environ())
	if err != nil {
		return err
	}
	created, err := server.Init(ctx, settings, server.Options{Logger: warningsTo(g.stderr)})
	if err != nil {
		return orInterrupted(ctx, err)
	}
	format := "Queue manager %s exists already on the stream %s, so nothing was changed.\n"
	if created {
		format = "Created queue manager %s on the stream %s.\nStart `bridge serve` with these settings on each instance. Any that is waiting carries on by itself.\n"
	}
	_, err = fmt.Fprintf(g.stdout, format, settings.QMgr, jetstream.StreamName(settings.QMgr))
	return err
}

type clusterImportCmd struct{}

func (*clusterImportCmd) Run(ctx context.Context, g *globals) error {
	settings, err := config.Load(os.Environ())
	if err != nil {
		return err
	}
	if err := server.Import(ctx, settings, server.Options{Logger: warningsTo(g.stderr)}); err != nil {
		return orInterrupted(ctx, err)
	}
	_, err = fmt.Fprintf(g.stdout, "Queue manager %s is now on the stream %s.\n"+
		"Start `bridge serve` here with these settings, and each standby with the same ones and an empty data folder.\n",
		settings.QMgr, jetstream.StreamName(settings.QMgr))
	return err
}

type clusterExportCmd struct {
	NATSIsGone bool `name:"nats-is-gone" help:"Do not contact NATS, whose stream is lost for good. Stop every instance first, and use the last leader's folder."`
}

func (c *clusterExportCmd) Run(ctx context.Context, g *globals) error {
	settings, err := config.Load(os.Environ())
	if err != nil {
		return err
	}
	if err := server.Export(ctx, settings, server.Options{Logger: warningsTo(g.stderr)}, c.NATSIsGone); err != nil {
		return orInterrupted(ctx, err)
	}
	others := "The stream is retired, so no other instance can serve it."
	if c.NATSIsGone {
		others = "It has what this instance had received. The other instances are not fenced: never start them on their old folders."
	}
	_, err = fmt.Fprintf(g.stdout, "The data folder %s now stands alone. %s\n"+
		"Start `bridge serve` on it without BRIDGE_NATS_URL, or put it on a new stream with `bridge cluster import`.\n", settings.DataDir, others)
	return err
}

func orInterrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return errors.New("interrupted, and nothing is lost; run the same command again to finish")
	}
	return err
}
