package cli

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"mqbridge/testenv/s3"
)

func TestArchiveCommandsReadAFolderAndItsBucket(t *testing.T) {
	server := s3.Start(t)
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/archive_s3.txtar"},
		Setup: func(env *testscript.Env) error {
			env.Values[serverProcessKey{}] = &serverProcess{}
			useFreePorts(env.Setenv)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			for name, value := range server.Environment() {
				env.Setenv(name, value)
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"serve": scriptServe, "terminate": scriptTerminate},
	})
}
