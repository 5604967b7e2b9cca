package config

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"strings"
)

// Log says how a server writes its log.
type Log struct {
	JSON  bool
	Level slog.Level
}

// LoadLog reads the log's settings alone, so that a fault in the others can be
// logged. With an error it still returns as much as was understood.
func LoadLog(environ []string) (Log, error) {
	v, _, err := parseEnvironment(environ)
	if err != nil {
		return Log{}, err
	}
	return v.log()
}

func (v variables) log() (log Log, err error) {
	switch format := cmp.Or(v.LogFormat, v.IBMLogFormat); strings.ToLower(strings.TrimSpace(format)) {
	case "json":
		log.JSON = true
	case "", "text", "basic":
	default:
		name := "BRIDGE_LOG_FORMAT"
		if v.LogFormat == "" {
			name = "MQ_LOGGING_CONSOLE_FORMAT"
		}
		err = fmt.Errorf("%s is %q; use text or json", name, format)
	}
	if log.Level.UnmarshalText([]byte(cmp.Or(strings.TrimSpace(v.LogLevel), "info"))) != nil {
		err = errors.Join(err, fmt.Errorf("BRIDGE_LOG_LEVEL is %q; use debug, info, warn or error", v.LogLevel))
	}
	return log, err
}
