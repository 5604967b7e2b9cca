package mqsc

import "context"

// channelLog prints what commands ask of the channels. testenv/channels tests the real ones.
type channelLog struct{ *bench }

func (l channelLog) note(call ...any) error {
	l.println(append([]any{"channels:"}, call...)...)
	return nil
}

func (l channelLog) Statuses() []ChannelStatus                  { return nil }
func (l channelLog) Start(_ context.Context, name string) error { return l.note("start", name) }
func (l channelLog) Ping(_ context.Context, name string) error  { return l.note("ping", name) }

func (l channelLog) Stop(_ context.Context, name string, force bool) error {
	return l.note("stop", name, "force", force)
}

func (l channelLog) Reset(_ context.Context, name string, next int32) error {
	return l.note("reset", name, "to", next)
}

func (l channelLog) Resolve(_ context.Context, name string, commit bool) error {
	return l.note("resolve", name, "commit", commit)
}

func (b *bench) session() Session { return Session{Conn: b.admin, Channels: channelLog{b}} }
