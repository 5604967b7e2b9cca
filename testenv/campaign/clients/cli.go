package clients

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mqbridge/testenv/campaign/history"
)

const commandBatch = 20

// What the commands tell their user when they fail.
var (
	putCount   = regexp.MustCompile(`put (\d+) messages? to `)
	putInDoubt = regexp.MustCompile(`lines \d+ to (\d+) were all put or none was`)
	getCount   = regexp.MustCompile(`removed (\d+) messages? from `)
	getInDoubt = []byte("may still be on the queue")
)

func (w *worker) runCommand() error {
	count := 1 + w.random.IntN(commandBatch)
	if w.random.IntN(2) == 0 {
		return w.putCommand(count)
	}
	return w.getCommand(count)
}

// putCommand records each line as a unit, as the command chooses its own batches.
func (w *worker) putCommand(count int) error {
	units := make([]*history.Unit, count)
	var lines []byte
	for i := range units {
		units[i] = w.record.Begin(1)
		lines = appendRecords(lines, units[i], units[i].Puts())
	}
	_, told, _, err := w.command(lines, "put", w.config.Queue, "--json", "--new-context")
	if err != nil {
		return err
	}
	put, ok := numberIn(putCount, told)
	if !ok {
		return fmt.Errorf("bridge put did not say how much it put: %s", told)
	}
	lastInDoubt, _ := numberIn(putInDoubt, told)
	for i, u := range units {
		switch {
		case i < put:
			u.End(history.Committed)
		case i < lastInDoubt:
			u.End(history.Unknown)
		default:
			u.End(history.BackedOut)
		}
	}
	return nil
}

func (w *worker) getCommand(count int) error {
	out, told, failed, err := w.command(nil, "get", w.config.Queue, "--json", "--count", strconv.Itoa(count))
	if err != nil {
		return err
	}
	lines := slices.Collect(bytes.Lines(out))
	removed := len(lines)
	if failed {
		var ok bool
		if removed, ok = numberIn(getCount, told); !ok || removed > len(lines) {
			return fmt.Errorf("bridge get printed %d messages, and said: %s", len(lines), told)
		}
	}
	others := history.BackedOut
	if bytes.Contains(told, getInDoubt) {
		others = history.Unknown
	}
	return errors.Join(w.recordPrinted(lines[:removed], history.Committed), w.recordPrinted(lines[removed:], others))
}

func (w *worker) recordPrinted(lines [][]byte, outcome history.Outcome) error {
	if len(lines) == 0 {
		return nil
	}
	u := w.record.Begin(0)
	defer u.End(outcome)
	return recordGets(u, bytes.Join(lines, nil))
}

// command runs the binary. Exit status 1 is a failure that it explains; any other is an error.
func (w *worker) command(stdin []byte, args ...string) (stdout, stderr []byte, failed bool, err error) {
	var out, told bytes.Buffer
	cmd := exec.CommandContext(w.settling, w.config.Binary, args...)
	url := w.url()
	if w.config.Replicated {
		url = strings.Join(w.config.URLs, ",")
	}
	cmd.Env = []string{"BRIDGE_URL=" + url}
	if w.config.Password != "" {
		cmd.Env = append(cmd.Env, "BRIDGE_USER="+w.config.User, "BRIDGE_PASSWORD="+w.config.Password)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(stdin), &out, &told
	if err = cmd.Run(); err != nil {
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
			return nil, nil, true, fmt.Errorf("%s: %w: %s", cmd, err, &told)
		}
		w.moveOn()
	}
	return out.Bytes(), told.Bytes(), err != nil, nil
}

func numberIn(pattern *regexp.Regexp, text []byte) (int, bool) {
	match := pattern.FindSubmatch(text)
	if match == nil {
		return 0, false
	}
	n, err := strconv.Atoi(string(match[1]))
	return n, err == nil
}
