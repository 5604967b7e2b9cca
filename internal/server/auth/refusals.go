package auth

import (
	"fmt"
	"log/slog"
	"sync/atomic"

	"golang.org/x/time/rate"
)

const refusalBurst, refusalsPerSecond = 30, 1

// refusalLog writes at a bounded rate, because strangers decide how often it is called.
type refusalLog struct {
	logger  *slog.Logger
	limit   *rate.Limiter
	skipped atomic.Int64
}

func newRefusalLog(logger *slog.Logger) *refusalLog {
	return &refusalLog{logger: logger, limit: rate.NewLimiter(refusalsPerSecond, refusalBurst)}
}

func (l *refusalLog) warn(text string, args ...any) {
	if !l.limit.Allow() {
		l.skipped.Add(1)
		return
	}
	if skipped := l.skipped.Swap(0); skipped > 0 {
		args = append(args, "unlogged", skipped)
	}
	l.logger.Warn(text, args...)
}

// clip bounds a stranger's text.
func clip(text string) string { return fmt.Sprintf("%.64s", text) }
