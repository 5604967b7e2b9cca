// Package cli is the bridge's command line, with a file for each command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"mqbridge/config"
	"mqbridge/internal/api/apiclient"
)

// commands is the command line. A command's Run method may take a
// context.Context, which SIGINT and SIGTERM end, and the *globals.
type commands struct {
	VersionFlag kong.VersionFlag `name:"version" help:"Print the version."`

	Serve   serveCmd   `cmd:"" group:"Server" help:"Run the queue manager and its sinks."`
	Connect connectCmd `cmd:"" group:"Server" help:"Serve, and run MQ source connectors as Kafka's connect-standalone does."`
	Check   checkCmd   `cmd:"" group:"Server" help:"Check settings, start-up scripts, sinks and connectors, with no server."`
	Drain   drainCmd   `cmd:"" group:"Server" help:"Deliver all that is queued now, seal the archives, and exit."`
	Cluster clusterCmd `cmd:"" group:"Server" help:"Create a queue manager on a NATS cluster, or move one on or off."`
	Status  statusCmd  `cmd:"" group:"Server" help:"Show queues, lost copies, sinks and replication."`
	Health  healthCmd  `cmd:"" group:"Server" help:"Exit 0 if the server can take a durable put."`
	Ping    pingCmd    `cmd:"" group:"Server" help:"Check another queue manager step by step, and take no message."`
	Sink    sinkCmd    `cmd:"" group:"Server" help:"Pause, resume, skip, reset or remove a sink."`
	MQSC    mqscCmd    `cmd:"" group:"Server" name:"mqsc" help:"Run MQSC commands, as runmqsc does."`
	User    userCmd    `cmd:"" group:"Server" help:"Add, remove or list the users of the users file."`
	Put     putCmd     `cmd:"" group:"Messages" help:"Put or publish a persistent message for each line of standard input."`
	Get     getCmd     `cmd:"" group:"Messages" help:"Print messages and remove them from a queue."`
	Browse  browseCmd  `cmd:"" group:"Messages" help:"Print messages and leave them on a queue."`
	Tail    tailCmd    `cmd:"" group:"Messages" help:"Print messages as they arrive on a queue, and take none."`
	Search  searchCmd  `cmd:"" group:"Messages" help:"Find a MsgId or a CorrelId on the queues and in the archives."`
	Move    moveCmd    `cmd:"" group:"Messages" help:"Move messages from one queue to another, with their ids and context."`
	Requeue requeueCmd `cmd:"" group:"Messages" help:"Move dead letters back to where they were bound, or to another queue."`
	Archive archiveCmd `cmd:"" group:"Messages" help:"Read an archive."`
	Replay  replayCmd  `cmd:"" group:"Messages" help:"Put archived messages back on their queues, each once."`

	Acknowledge acknowledgeCmd `cmd:"" group:"Server" help:"Acknowledge the lost copies that status shows."`

	Completion completionCmd `cmd:"" group:"Program" help:"Print a script that makes a shell complete commands and flags."`
	Version    versionCmd    `cmd:"" group:"Program" help:"Print the version."`
}

// globals is what every command shares. Data goes to stdout, and notices to stderr.
type globals struct {
	stdin          io.Reader
	stdout, stderr io.Writer
}

// client returns a client of the server that the environment names.
func (*globals) client() (*apiclient.Client, error) {
	settings, err := config.LoadClient(os.Environ())
	if err != nil {
		return nil, err
	}
	return apiclient.New(apiclient.Options{
		URL: settings.URL, User: settings.User, Password: string(settings.Password), TLS: settings.TLS, Plaintext: settings.Plaintext,
	})
}

// exitCode is an error that ends the program with that status, and prints nothing.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func (c exitCode) ExitCode() int { return int(c) }

func newParser(ctx context.Context) *kong.Kong {
	return kong.Must(&commands{},
		kong.Name("bridge"),
		kong.Vars{"version": versionLine()},
		kong.Description("A durable queue manager that streams copies of messages to Kafka and to archives. Settings come from BRIDGE_* variables."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Help(printHelp),
		kong.BindTo(ctx, (*context.Context)(nil)))
}

// Main runs the command that the process's arguments name, and returns its exit status.
// A blank version stands for the one in the build info.
func Main(version string) int {
	stampedVersion = version
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the program at once, which loses nothing that was acknowledged.
	context.AfterFunc(ctx, stop)

	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parser := newParser(ctx)
	kongplete.Complete(parser) // answers and exits if a shell is asking
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "bridge: %v; see `bridge --help`\n", err)
		return 2
	}

	err = command.Run(&globals{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr})
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "bridge: %v\n", err)
		return 1
	}
	return 0
}
