package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"mqbridge/internal/admin/mqsc"
	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
)

type mqscCmd struct {
	QMgr   string `arg:"" optional:"" name:"qmgr" help:"Run only if the queue manager has this name."`
	File   string `short:"f" xor:"file" placeholder:"PATH" help:"Read commands from this file, not from standard input."`
	NoEcho bool   `short:"e" help:"Leave the commands out of the report."`
	Verify bool   `short:"v" xor:"verify" help:"Check the syntax only, without a server."`
	Dump   bool   `xor:"file,verify" help:"Write a script that rebuilds the configuration, and run nothing."`
}

func (c *mqscCmd) Run(ctx context.Context, g *globals) error {
	code, err := c.run(ctx, g)
	if err != nil {
		fmt.Fprintf(g.stderr, "bridge: %v\n", interruptedOr(ctx, err))
		return exitCode(mqsc.ExitCannotRun)
	}
	if code != mqsc.ExitOK {
		return exitCode(code)
	}
	return nil
}

func (c *mqscCmd) run(ctx context.Context, g *globals) (int, error) {
	script := g.stdin
	if c.File != "" && c.File != "-" {
		file, err := os.Open(c.File)
		if err != nil {
			return 0, err
		}
		defer file.Close()
		script = file
	}
	transcript := mqsc.Transcript{NoEcho: c.NoEcho}
	if !c.Verify {
		client, err := g.client()
		if err != nil {
			return 0, err
		}
		status, err := client.Status(ctx)
		if err != nil {
			return 0, err
		}
		if c.QMgr != "" && c.QMgr != status.QMgr {
			return 0, message.Errorf(message.ReasonQMgrNameError,
				"the queue manager at %s is %s, not %s; set BRIDGE_URL to the one that you mean", client.URL(), status.QMgr, c.QMgr)
		}
		transcript.QMgr, transcript.Execute = status.QMgr, remoteMQSC(ctx, client)
	}
	if c.Dump {
		return mqsc.ExitOK, dump(g.stdout, transcript.Execute)
	}
	input := untilDone(ctx, script)
	defer input.Close()
	return transcript.Run(g.stdout, input)
}

// dump writes the whole script or none of it.
func dump(out io.Writer, execute func(string) (mqsc.Result, error)) error {
	result, err := execute(mqsc.DumpCommand)
	if err != nil {
		return err
	}
	text := strings.Join(result.Text, "\n")
	if result.Failed() {
		return errors.New(text)
	}
	_, err = fmt.Fprintln(out, text)
	return err
}

func remoteMQSC(ctx context.Context, client *apiclient.Client) func(string) (mqsc.Result, error) {
	return func(text string) (mqsc.Result, error) {
		r, err := client.MQSC(ctx, text)
		if apiclient.IsUnknown(err) {
			err = fmt.Errorf("the command may or may not have run: %w", err)
		}
		return mqsc.Result{Completion: r.Completion, Reason: message.Reason(r.Reason), Syntax: r.Syntax, Text: r.Text}, err
	}
}

// untilDone lets an interrupt end a wait for input. The read itself cannot be
// interrupted, so its goroutine is not waited for.
func untilDone(ctx context.Context, in io.Reader) io.ReadCloser {
	r, w := io.Pipe()
	stop := context.AfterFunc(ctx, func() { w.CloseWithError(errInterrupted) })
	go func() {
		defer stop()
		_, err := io.Copy(w, in)
		w.CloseWithError(err)
	}()
	return r
}
