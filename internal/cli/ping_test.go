package cli

import (
	"io"
	"testing"
)

func TestPingRefusesBadFlagsBeforeItConnects(t *testing.T) {
	t.Setenv("BRIDGE_REMOTE_PASSWORD", "")
	t.Setenv("BRIDGE_REMOTE_PASSWORD_FILE", "")
	const at = "ping --conn-name 127.0.0.1(1) --channel C "
	for line, mention := range map[string]string{
		"ping":                                "--conn-name",
		"ping --conn-name mq1(x) --channel C": "host(port)",
		at + "--exclusive":                    "needs a queue",
		at + "--timeout 0s":                   "--timeout",
		at + "--password-file secret":         "--user",
	} {
		wantMentions(t, runInProcess(t.Context(), nil, io.Discard, line), mention)
	}
}

func TestRemotePasswordComesFromTheFlagsFileOrElseTheEnvironment(t *testing.T) {
	t.Setenv("BRIDGE_REMOTE_PASSWORD", "from the environment")
	t.Setenv("BRIDGE_REMOTE_PASSWORD_FILE", "")
	flags := remoteFlags{ConnName: "localhost(1414)", Channel: "C", User: "app"}
	if s, err := flags.settings(); err != nil || s.Password != "from the environment" {
		t.Errorf("the password is %q, %v", string(s.Password), err)
	}
	flags.PasswordFile = "ping_test.go.missing"
	_, err := flags.settings()
	wantMentions(t, err, flags.PasswordFile)
}
