package mqsc

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
)

// switchSpace has a key for each channel that the scripts start or stop. It holds the verb and the time of the channel's creation.
const switchSpace = "scripts.channels"

// A channelSwitch is the scripts' last START or STOP of one channel.
type channelSwitch struct {
	command *Command
	channel mqcore.Object
	change  Change
	record  []byte
	isNew   bool
}

func (c *Command) isSwitch() bool {
	return c.Type == catalog.Channel && (c.Verb == "START" || c.Verb == "STOP")
}

// switches logs and leaves out those of channels that do not exist.
func (s Startup) switches(m *mqcore.Manager, conn *mqcore.Conn) (found []channelSwitch) {
	seen := map[string]bool{}
	for _, script := range slices.Backward(s.Scripts) {
		for _, statement := range slices.Backward(script.Statements) {
			if text := strings.TrimSpace(statement.Text); len(text) < 2 || !strings.EqualFold(text[:2], "ST") {
				continue // It need not be parsed once more.
			}
			c, err := statement.Parse()
			if err == nil {
				c, err = c.on(conn)
			}
			if err != nil || !c.isSwitch() || seen[c.Name] {
				continue // Apply has reported any error.
			}
			seen[c.Name] = true
			w := channelSwitch{command: c, change: Change{Action: Started, Subject: subject(c.Type, c.Name), File: script.Name, Line: statement.Line}}
			if c.Verb == "STOP" {
				w.change.Action = Stopped
			}
			w.channel, err = conn.Object(c.Type, c.Name)
			if err != nil {
				s.logFailure(w, failure(err))
				continue
			}
			w.record = fmt.Appendf(nil, "%s %d", c.Verb, w.channel.Created.UnixNano())
			last, _ := m.Key(switchSpace, c.Name)
			w.isNew = !bytes.Equal(last, w.record)
			found = append(found, w)
		}
	}
	slices.Reverse(found)
	return found
}

func (s Startup) logFailure(w channelSwitch, result Result) {
	s.Logger.Warn("start-up command failed", "file", w.change.File, "line", w.change.Line, "error", strings.Join(result.Text, " "))
}

// PendingSwitches returns the new START and STOP CHANNEL commands, which SwitchChannels would carry out.
func (s Startup) PendingSwitches(m *mqcore.Manager, conn *mqcore.Conn) (changes []Change) {
	for _, w := range s.switches(m, conn) {
		if w.isNew {
			changes = append(changes, w.change)
		}
	}
	return changes
}

// SwitchChannels carries out START and STOP CHANNEL, which Apply leaves until channels can run. The last for each channel
// counts, at the first start that has it, so an operator's later START or STOP stays. Failures are logged.
func (s Startup) SwitchChannels(m *mqcore.Manager, session Session) error {
	if len(s.Scripts) == 0 {
		return nil
	}
	conn, stale := session.Conn, m.Keys(switchSpace)
	for _, w := range s.switches(m, conn) {
		name := w.command.Name
		last := stale[name]
		delete(stale, name)
		if w.isDue(session) {
			result := session.execute(w.command)
			if result.Failed() && result.Reason != reasonChannelNotActive {
				s.logFailure(w, result)
				continue
			}
			w.change.Log(s.Logger)
		}
		if bytes.Equal(last, w.record) {
			continue
		}
		if err := w.store(conn); err != nil {
			return err
		}
	}
	for name := range stale {
		if err := errors.Join(conn.DeleteKey(switchSpace, name), conn.Commit()); err != nil {
			return err
		}
	}
	return nil
}

func (w channelSwitch) store(conn *mqcore.Conn) error {
	return errors.Join(conn.SetKey(switchSpace, w.command.Name, w.record), conn.Commit())
}

// isDue repeats an old START only for a sender that is neither stopped nor running on its transmission queue.
func (w channelSwitch) isDue(session Session) bool {
	if w.command.Verb == "STOP" || w.channel.Attributes["CHLTYPE"] != "SDR" {
		return w.isNew
	}
	for _, status := range session.Channels.Statuses() {
		switch {
		case status.Name != w.channel.Name:
		case !isActive(status):
			return w.isNew
		case status.XmitQ == w.channel.Attributes["XMITQ"]:
			return false // It has carried on by itself, and START would only interrupt its first connection.
		}
	}
	return true
}
