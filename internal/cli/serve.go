package cli

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"math"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"mqbridge/config"
	"mqbridge/internal/server"
)

type serveCmd struct{}

func (*serveCmd) Run(ctx context.Context, g *globals) error {
	return serve(ctx, g, func() (*config.Settings, error) { return config.Load(os.Environ()) })
}

// serve runs a server with the settings that load returns, at the start and at each SIGHUP.
func serve(ctx context.Context, g *globals, load func() (*config.Settings, error)) (err error) {
	// A SIGHUP during the start waits for it, and does not end the process.
	reload := make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)

	format, err := config.LoadLog(os.Environ())
	log := newLogger(g.stderr, format)
	slog.SetDefault(log) // for libraries that use the standard log
	defer func() {
		if err != nil && format.JSON {
			log.Error("the server cannot run", "cause", err)
			err = exitCode(1)
		}
	}()
	if err != nil {
		return err
	}
	limitMemory(log)
	paceCollector()
	settings, err := load()
	if err != nil {
		return err
	}
	started := func(info server.Info) {
		defer debug.FreeOSMemory() // An idle server would keep the garbage of its start for minutes.
		if format.JSON {
			var text strings.Builder
			welcome(&text, invocation(), settings, info)
			log.Info("welcome", "text", strings.TrimSpace(text.String()))
		} else if log.Enabled(ctx, slog.LevelInfo) {
			welcome(g.stderr, invocation(), settings, info)
		}
	}
	return server.Run(ctx, settings, server.Options{Logger: log, Version: version(), Started: started, Reload: reload, Load: load})
}

func newLogger(w io.Writer, format config.Log) *slog.Logger {
	options := &slog.HandlerOptions{Level: format.Level}
	if format.JSON {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}

// limitMemory has the garbage collector keep within the cgroup's limit, unless GOMEMLIMIT is set.
func limitMemory(log *slog.Logger) {
	switch limit, err := memlimit.Set(); {
	case errors.Is(err, memlimit.ErrCgroupsNotSupported) || errors.Is(err, memlimit.ErrNoCgroup):
	case err != nil:
		log.Warn("the memory limit does not follow the cgroup; set GOMEMLIMIT", "cause", err)
	case limit != math.MaxInt64:
		log.Info("memory is limited", "bytes", limit)
	}
}
