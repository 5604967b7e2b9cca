package config

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"
)

func TestAPasswordComesFromOurVariableThenIBMsSecretThenIBMsVariable(t *testing.T) {
	secrets := t.TempDir()
	if err := os.WriteFile(filepath.Join(secrets, "mqAdminPassword"), []byte("mounted\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for ours, want := range map[string]Secret{"": "mounted", "ours": "ours"} {
		v := variables{AdminPassword: secretVariable{Value: ours}, IBMAdminPassword: "old", IBMAppPassword: "old-app"}
		v.adoptIBMPasswords(secrets)
		admin, _ := v.AdminPassword.read("admin")
		app, _ := v.AppPassword.read("app")
		if admin != want || app != "old-app" {
			t.Errorf("with %q: got %q and %q", ours, string(admin), string(app))
		}
	}
}

func TestCommandsLogInWithIBMsVariable(t *testing.T) {
	if c, err := LoadClient([]string{"MQ_APP_PASSWORD=passw0rd"}); err != nil || c.User != "app" || c.Password != "passw0rd" {
		t.Errorf("got user %s, %v", c.User, err)
	}
}

func TestTheLogsSettings(t *testing.T) {
	for _, c := range []struct {
		environ []string
		want    Log
		refused bool
	}{
		{environ: []string{"MQ_LOGGING_CONSOLE_FORMAT=JSON", "BRIDGE_LOG_LEVEL=Debug"}, want: Log{true, slog.LevelDebug}},
		{environ: []string{"MQ_LOGGING_CONSOLE_FORMAT=json", "BRIDGE_LOG_FORMAT=text"}},
		{environ: []string{"MQ_LOGGING_CONSOLE_FORMAT=basic"}},
		{environ: []string{"BRIDGE_LOG_FORMAT=xml"}, refused: true},
		{environ: []string{"BRIDGE_LOG_FORMAT=json", "BRIDGE_LOG_LEVEL=loud"}, want: Log{JSON: true}, refused: true},
	} {
		if got, err := LoadLog(c.environ); got != c.want || (err != nil) != c.refused {
			t.Errorf("%v: got %+v, %v", c.environ, got, err)
		}
	}
}

func TestMQDevIsTrueFalseOrUnset(t *testing.T) {
	for text, want := range map[string]Developer{"": DeveloperAuto, "true": DeveloperOn, "TRUE ": DeveloperOn, "false": DeveloperOff} {
		if s, err := Load([]string{"MQ_DEV=" + text}); err != nil || s.Developer != want {
			t.Errorf("%q: got %+v, %v", text, s, err)
		}
	}
	if _, err := Load([]string{"MQ_DEV=ture"}); err == nil {
		t.Error("a misspelt value was accepted")
	}
}
