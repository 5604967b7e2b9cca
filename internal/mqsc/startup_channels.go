package mqsc

import (
	"log/slog"
	"slices"
	"strings"

	"mqbridge/internal/catalog"
	"mqbridge/mqcore"
)

// StartupChannels carries out the START and STOP of senders and receivers, which
// StartupScripts leaves until channels can run. The last for each channel counts. Failures are logged.
func (s Session) StartupChannels(scripts []Script, log *slog.Logger) {
	done := map[string]bool{}
	for _, script := range slices.Backward(scripts) {
		for _, statement := range slices.Backward(script.Statements) {
			c, err := statement.Parse()
			if err == nil {
				c, err = c.on(s.Conn)
			}
			if err != nil {
				continue // StartupScripts has reported it
			}
			channel, switches := c.switchedChannel(s.Conn)
			if !switches || done[c.Name] {
				continue
			}
			done[c.Name] = true
			if c.Verb == "START" && s.resumed(channel) {
				continue
			}
			if result := s.execute(c); result.Failed() {
				log.Warn("start-up command failed", "file", script.Name, "line", statement.Line, "error", strings.Join(result.Text, " "))
			}
		}
	}
}

// switchedChannel returns the sender or receiver, if any, that the command starts or stops.
func (c *Command) switchedChannel(conn *mqcore.Conn) (mqcore.Object, bool) {
	if c.Type != catalog.Channel || c.Verb != "START" && c.Verb != "STOP" {
		return mqcore.Object{}, false
	}
	channel, err := conn.Object(c.Type, c.Name)
	return channel, err == nil && isMessageChannel(channel)
}

// resumed reports whether a sender has carried on by itself, so that START would only interrupt its first connection.
func (s Session) resumed(channel mqcore.Object) bool {
	return slices.ContainsFunc(s.Channels.Statuses(), func(status ChannelStatus) bool {
		return status.Name == channel.Name && isActive(status) && status.XmitQ == channel.Attributes["XMITQ"]
	})
}
