package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"mqbridge/internal/mq/mqclient"
	"mqbridge/mqcore/message"
)

type pingCmd struct {
	Queue string `arg:"" optional:"" help:"A queue to open and browse as well."`
	remoteFlags

	Exclusive bool          `help:"Also open the queue for exclusive input, as a sink does. For that moment no other consumer can open it."`
	Timeout   time.Duration `default:"1m" help:"How long all the steps may take."`
}

func (c *pingCmd) Run(ctx context.Context, g *globals) error {
	if c.Exclusive && c.Queue == "" {
		return errors.New("--exclusive needs a queue; name it after ping")
	}
	if c.Timeout <= 0 {
		return errors.New("--timeout must be above zero, such as 30s")
	}
	settings, err := c.settings()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()

	report := &pingReport{out: g.stdout, usesTLS: c.usesTLS(), step: "connect"}
	settings.Trace = report.dialled
	if err := c.check(ctx, settings, report); err != nil {
		report.line("FAIL", report.step, err.Error())
		return exitCode(1)
	}
	return nil
}

// check makes the calls of a sink, short of a get that would take a message.
func (c *pingCmd) check(ctx context.Context, settings mqclient.Settings, report *pingReport) error {
	conn, err := mqclient.Dial(ctx, settings)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()

	report.step = "limits"
	switch limit, err := conn.MaxUncommitted(ctx); {
	case errors.Is(err, message.ReasonNotAuthorized):
		report.line("note", report.step, "the user may not inquire of the queue manager, so its MAXUMSGS is unknown")
	case err != nil:
		return err
	default:
		report.passed("MAXUMSGS is %d", limit)
	}

	if c.Queue != "" {
		if err := c.checkQueue(ctx, conn, report); err != nil {
			return err
		}
	}

	report.step = "backout"
	if err := conn.Backout(ctx); err != nil {
		return err
	}
	report.passed("there was nothing to undo")

	report.step = "disconnect"
	if err := conn.Close(); err != nil {
		return err
	}
	report.passed("no message was taken or put")
	return nil
}

func (c *pingCmd) checkQueue(ctx context.Context, conn *mqclient.Conn, report *pingReport) error {
	report.step = "open"
	queue, err := conn.Open(ctx, c.Queue, mqclient.OpenOptions{Browse: true, Input: c.Exclusive, Exclusive: c.Exclusive})
	if err != nil {
		return err
	}
	if c.Exclusive {
		report.passed("%s, for browsing and exclusive input", c.Queue)
	} else {
		report.passed("%s, for browsing; --exclusive also tries input", c.Queue)
	}

	report.step = "browse"
	switch m, err := queue.Get(ctx, mqclient.GetOptions{BrowseFirst: true}); {
	case errors.Is(err, message.ReasonNoMsgAvailable):
		report.passed("the queue is empty; run this again when it holds a message, to see one read")
	case err != nil:
		return err
	default:
		report.passed("the first message has %d bytes, format %q, CCSID %d", len(m.Body), m.Format, m.CCSID)
	}

	report.step = "close"
	if err := queue.Close(ctx); err != nil {
		return err
	}
	report.passed("%s", c.Queue)
	return nil
}

// pingReport prints a line for each step.
type pingReport struct {
	out     io.Writer
	usesTLS bool
	// step is the one under way.
	step string
}

// stepAfter gives what follows each step that mqclient.Dial traces.
var stepAfter = map[string]string{"connect": "negotiation", "TLS": "negotiation", "negotiation": "login", "login": "inquiry"}

func (r *pingReport) dialled(step, detail string) {
	r.line("ok", step, detail)
	if r.step = stepAfter[step]; step == "connect" && r.usesTLS {
		r.step = "TLS"
	}
}

func (r *pingReport) passed(format string, args ...any) {
	r.line("ok", r.step, fmt.Sprintf(format, args...))
}

func (r *pingReport) line(verdict, step, detail string) {
	_, _ = fmt.Fprintf(r.out, "%-4s  %-11s  %s\n", verdict, step, printable(detail))
}
