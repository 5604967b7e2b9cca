package clients

import (
	"bufio"
	_ "embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"mqbridge/testenv"
	"mqbridge/testenv/campaign/history"
	"mqbridge/testenv/ibmclient"
)

const jmsBatch = 10

//go:embed Sessions.java
var sessionsSource []byte

// jvm runs Sessions.java, which describes the lines that pass between the two.
type jvm struct {
	orders  io.Writer
	logPath string
	// replies has a channel for each session, with room for the one reply that it may owe.
	replies map[string]chan []string
	ended   chan struct{}
	stop    func()
}

func startJVM(t testing.TB, c Config) *jvm {
	t.Helper()
	dir := t.TempDir()
	testenv.Require(t, os.WriteFile(filepath.Join(dir, "Sessions.java"), sessionsSource, 0o600))
	target := ibmclient.Target{
		Addr: c.MQAddrs[0], QMgr: c.QMgr, Channel: c.Channel, Flags: []string{"-Xmx128m"},
	}
	if c.Password != "" {
		target.User, target.Password = c.User, c.Password
	}
	cmd := ibmclient.Newest.Compile(t, dir).Command(t, target, "Sessions",
		append([]string{c.Queue, history.ShareProperty}, c.MQAddrs...)...)
	j := &jvm{logPath: filepath.Join(dir, "jvm.log"), replies: map[string]chan []string{}, ended: make(chan struct{})}
	for i := range c.JMS {
		j.replies[fmt.Sprintf("jms-%d", i)] = make(chan []string, 1)
	}
	log, err := os.Create(j.logPath)
	testenv.Require(t, err)
	defer log.Close()
	cmd.Stderr = log
	j.orders, err = cmd.StdinPipe()
	testenv.Require(t, err)
	out, err := cmd.StdoutPipe()
	testenv.Require(t, err)
	testenv.Require(t, cmd.Start())
	go func() {
		defer close(j.ended)
		for lines := bufio.NewScanner(out); lines.Scan(); {
			fields := strings.Fields(lines.Text())
			if len(fields) > 1 && j.replies[fields[0]] != nil {
				j.replies[fields[0]] <- fields[1:]
			}
		}
	}()
	j.stop = sync.OnceFunc(func() {
		_ = cmd.Process.Kill() // It may have ended.
		<-j.ended
		_ = cmd.Wait() // It was killed.
	})
	return j
}

var jmsOutcomes = map[string]history.Outcome{
	"committed": history.Committed, "backedOut": history.BackedOut, "unknown": history.Unknown,
}

// transactInJMS has the client's session run a transaction of puts, of gets, or of both.
func (w *worker) transactInJMS() error {
	puts, gets := 1+w.random.IntN(jmsBatch), 1+w.random.IntN(jmsBatch)
	switch w.random.IntN(3) {
	case 0:
		puts = 0
	case 1:
		gets = 0
	}
	u := w.record.Begin(puts)
	keys := u.Puts()
	order := fmt.Appendf(nil, "%s %t %d", w.name, !w.backsOut(), gets)
	for _, key := range keys {
		correlID := key.CorrelID()
		order = fmt.Appendf(order, " %x,%d,%s", correlID[:], key.Share(), key.Body())
	}
	if _, err := w.jvm.orders.Write(append(order, '\n')); err != nil {
		return fmt.Errorf("%w: %s", err, testenv.Tail(w.jvm.logPath, 20))
	}
	select {
	case reply := <-w.jvm.replies[w.name]:
		return recordReply(u, keys, reply)
	case <-w.jvm.ended:
		return fmt.Errorf("the JVM ended: %s", testenv.Tail(w.jvm.logPath, 20))
	case <-w.settling.Done():
		return errors.New("a transaction never ended")
	}
}

func recordReply(u *history.Unit, keys []history.Key, reply []string) error {
	outcome, ok := jmsOutcomes[reply[0]]
	if !ok {
		return fmt.Errorf("the session failed: %s", strings.Join(reply, " "))
	}
	for _, item := range reply[1:] {
		parts := strings.Split(item, ",")
		msgID, err := parseID(parts[0])
		if err != nil {
			return err
		}
		if len(parts) == 1 {
			u.Sent(keys[0], msgID)
			keys = keys[1:]
			continue
		}
		correlID, idErr := parseID(parts[1])
		body, bodyErr := hex.DecodeString(parts[2])
		if err := errors.Join(idErr, bodyErr); err != nil {
			return err
		}
		u.Got(history.Message{Body: body, MsgID: msgID, CorrelID: correlID})
	}
	u.End(outcome)
	return nil
}
