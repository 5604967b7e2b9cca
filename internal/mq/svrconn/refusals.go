package svrconn

import (
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore/message"
)

// Each pair of a call and a reason has its own allowance, so that a client which repeats
// one mistake does not hide another's. The pairs are few, as the server chooses both.
const (
	refusalBurst    = 5
	refusalInterval = 10 * time.Second
)

// refusalLog records refused MQI calls. A reply has room for the reason code alone,
// so the log is where an operator learns the cause.
type refusalLog struct {
	logger *slog.Logger
	mu     sync.Mutex
	kinds  map[refusalKind]*refusalCount
}

type refusalKind struct {
	call   string
	reason message.Reason
}

type refusalCount struct {
	limit    *rate.Limiter
	unlogged int
}

// admit reports whether to log a refusal, and how many of its kind went unlogged before it.
func (l *refusalLog) admit(kind refusalKind) (unlogged int, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	count := l.kinds[kind]
	if count == nil {
		count = &refusalCount{limit: rate.NewLimiter(rate.Every(refusalInterval), refusalBurst)}
		l.kinds[kind] = count
	}
	if !count.limit.Allow() {
		count.unlogged++
		return 0, false
	}
	unlogged, count.unlogged = count.unlogged, 0
	return unlogged, true
}

// isEveryday reports whether a reason is one that a correct application meets in normal work.
func isEveryday(reason message.Reason) bool {
	switch reason {
	case message.ReasonNone, message.ReasonNoMsgAvailable, message.ReasonQFull, message.ReasonXwaitCanceled:
		return true
	default:
		return false
	}
}

// logRefusal logs a call that failed. The object and the options are blank if it has none.
func (c *conversation) logRefusal(call, object, options string, err error) {
	reason := message.ReasonOf(err)
	if isEveryday(reason) {
		return
	}
	unlogged, ok := c.refusals.admit(refusalKind{call, reason})
	if !ok {
		return
	}
	args := []any{"call", call, "reason", int32(reason), "error", err}
	for _, field := range [...][2]string{
		{"object", object}, {"options", options}, {"user", c.user}, {"application", c.application},
		{"channel", c.peer.Channel}, {"address", c.socket.conn.RemoteAddr().String()},
	} {
		if field[1] != "" {
			args = append(args, field[0], field[1])
		}
	}
	if unlogged > 0 {
		args = append(args, "unlogged", unlogged)
	}
	c.refusals.logger.Warn("an MQ call was refused", args...)
}

// logRefusedCall is logRefusal for a call that has arguments.
func (c *conversation) logRefusedCall(in *invocation, err error) {
	if isEveryday(message.ReasonOf(err)) {
		return
	}
	call := mqwire.Describe(in.header.Type, in.arguments)
	if in.header.Type == mqwire.TypeSPI {
		call = describeSPI(in.arguments)
	}
	if o := c.objects[in.handle]; call.Object == "" && o != nil && o.queue != nil {
		call.Object = o.queue.Name()
	}
	// IBM's Java clients look for a security policy unasked, and this answer tells them that there is none.
	if call.Object == catalog.PolicyQueue && errors.Is(err, message.ReasonUnknownObjectName) {
		return
	}
	c.logRefusal(call.Name, call.Object, call.Options, err)
}

// logRefusedRequest is logRefusal for a request for messages, which applications know as a get or a listener.
func (c *conversation) logRefusedRequest(o *object, err error) {
	if isEveryday(message.ReasonOf(err)) {
		return
	}
	call := "MQGET"
	if o.listener {
		call = "MQCB"
	}
	c.logRefusal(call, o.queue.Name(), mqwire.GetOptionNames(o.options), err)
}
