package secret

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestValueIsReadButNeverWritten(t *testing.T) {
	var settings struct{ Password Value }
	if err := yaml.Unmarshal([]byte("password: hunter2"), &settings); err != nil || settings.Password != "hunter2" {
		t.Fatalf("decoded %q with error %v", string(settings.Password), err)
	}
	var out bytes.Buffer
	fmt.Fprintf(&out, "%v %+[1]v %#[1]v %[2]s %[2]q %[2]d\n", settings, settings.Password)
	for _, handler := range []slog.Handler{slog.NewTextHandler(&out, nil), slog.NewJSONHandler(&out, nil)} {
		slog.New(handler).Info("settings", "all", settings, "one", settings.Password)
	}
	if err := errors.Join(json.NewEncoder(&out).Encode(settings), yaml.NewEncoder(&out).Encode(settings)); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(out.String(), "hunter2") || strings.Count(out.String(), hidden) != 12 {
		t.Errorf("want the value hidden 12 times:\n%s", &out)
	}
}

func TestFileIsReadAsEditorsSaveIt(t *testing.T) {
	setting := Setting{Name: "password", File: filepath.Join(t.TempDir(), "password")}
	for _, c := range []struct{ content, want, wantErr string }{
		{content: " a b \n  ", want: " a b"},
		{content: "rotated\n", want: "rotated"},
		{content: "\uFEFFnotepad\r\n\r\n", want: "notepad"},
		{content: "\n", wantErr: "is empty"},
		{content: "\xff\xfea\x00", wantErr: "UTF-8"},
	} {
		if err := os.WriteFile(setting.File, []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := setting.Read()
		if got != c.want || (err == nil) != (c.wantErr == "") || !strings.Contains(fmt.Sprint(err), c.wantErr) {
			t.Errorf("%q gave %q and %v, want %q and %q", c.content, got, err, c.want, c.wantErr)
		}
	}
}

func TestErrorsNameTheSetting(t *testing.T) {
	for want, setting := range map[string]Setting{
		"token is missing; set it or tokenFile": {Name: "token"},
		"token and tokenFile are both set":      {Name: "token", Value: "a", File: "b"},
		"tokenFile: open absent":                {Name: "token", File: "absent"},
	} {
		if _, err := setting.Require(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
