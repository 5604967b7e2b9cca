package main

import (
	"context"
	"log/slog"
	"os"

	"mqbridge/config"
	"mqbridge/internal/server"
)

type serveCmd struct{}

func (*serveCmd) Run(ctx context.Context, g *globals) error {
	settings, err := config.Load(os.Environ())
	if err != nil {
		return err
	}
	return serve(ctx, g, settings)
}

func serve(ctx context.Context, g *globals, settings *config.Settings) error {
	return server.Run(ctx, settings, server.Options{
		Logger:  slog.New(slog.NewTextHandler(g.stderr, nil)),
		Version: version(),
		Started: func(info server.Info) { welcome(g.stderr, invocation(), settings, info) },
	})
}
