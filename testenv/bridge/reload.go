package bridge

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"mqbridge/testenv"
)

var reloadOutcome = regexp.MustCompile(`.*(reloaded sinks and users|the reload is refused).*\n`)

// Reload replaces the text of Options.Config, sends SIGHUP, and returns the log's line about the outcome.
func (s *Server) Reload(config string) (outcome string) {
	s.t.Helper()
	before := len(s.Log())
	testenv.Require(s.t, os.WriteFile(filepath.Join(s.Dir, "bridge.yaml"), []byte(config), 0o600))
	s.Signal(syscall.SIGHUP)
	testenv.Eventually(s.t, "the reload", func() error {
		if outcome = reloadOutcome.FindString(s.Log()[before:]); outcome == "" {
			return errors.New("it is not in the log")
		}
		return nil
	})
	return outcome
}
