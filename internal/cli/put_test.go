package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/alecthomas/kong"

	"mqbridge/internal/api/rest"
	"mqbridge/internal/server/auth"
	"mqbridge/mqcore"
)

// serveQueues points the commands at a server that has the queue Q.
func serveQueues(t *testing.T, commands ...string) {
	log, users := slog.New(slog.DiscardHandler), auth.New("", "")
	manager, err := mqcore.Open(t.TempDir(), mqcore.Options{Logger: log, Authorizer: users})
	if err != nil {
		t.Fatal(err)
	}
	handler := rest.New(rest.Options{Manager: manager, Users: users, Logger: log})
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		handler.Close()
		server.Close()
		manager.Close()
	})
	t.Setenv("BRIDGE_URL", server.URL)
	outputOf(t, "DEFINE QLOCAL(Q)\n"+strings.Join(commands, "\n"), "mqsc")
}

func runInProcess(ctx context.Context, stdin io.Reader, stdout io.Writer, line string) error {
	command, err := kong.Must(&commands{}, kong.BindTo(ctx, (*context.Context)(nil))).Parse(strings.Fields(line))
	if err != nil {
		return err
	}
	return command.Run(&globals{stdin: stdin, stdout: stdout, stderr: io.Discard})
}

func outputOf(t *testing.T, stdin, line string) string {
	t.Helper()
	var out strings.Builder
	if err := runInProcess(t.Context(), strings.NewReader(stdin), &out, line); err != nil {
		t.Fatalf("%s: %v\n%s", line, err, &out)
	}
	return out.String()
}

func wantOutput(t *testing.T, line, want string) {
	t.Helper()
	if got := outputOf(t, "", line); got != want {
		t.Errorf("%s printed %.200q, want %.200q", line, got, want)
	}
}

func wantMentions(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("%v\nlacks %q", got, part)
		}
	}
}

const correlHex = "0102030405060708090a0b0c0d0e0f101112131415161718"

func TestPutReadsLinesAsUsersSaveThem(t *testing.T) {
	serveQueues(t)
	for _, input := range []string{"a\n é\n", "a\n é", "\uFEFFa\r\n\r\n é\r\n \r\n", "\xff\xfea\x00\r\x00\n\x00 \x00\xe9\x00"} {
		outputOf(t, input, "put Q")
		wantOutput(t, "get Q", "a\n é\n")
	}
}

func TestPutFlagsReachThePersistentMessage(t *testing.T) {
	serveQueues(t)
	outputOf(t, "x", "put Q --correl-id "+correlHex+" --priority 0 --expiry 1h --reply-to R@QM2 -p region=E,U=1 -p n:int32=5")
	wantMentions(t, outputOf(t, "", "get Q --json"), correlHex, `"Priority":0`, `"Persistence":1`, `"Expiry":3`,
		`"ReplyToQ":"R","ReplyToQMgr":"QM2"`, `"type":"string","value":"E,U=1"`, `"type":"int32","value":"5"`)
	outputOf(t, "x", "put Q --persistence no")
	wantMentions(t, outputOf(t, "", "get Q --json"), `"Persistence":0`)
	for flags, cause := range map[string]string{"-p n": "region=EU", "-p n:int8=300": "int8", "--correl-id=": "48", "--expiry=-1s": "100ms"} {
		wantMentions(t, runInProcess(t.Context(), strings.NewReader("x"), io.Discard, "put Q "+flags), cause)
	}
	wantOutput(t, "browse Q", "")
}

func TestPutSaysExactlyHowFarItCame(t *testing.T) {
	serveQueues(t, "ALTER QLOCAL(Q) MAXDEPTH(2)")
	for cause, input := range map[string]io.Reader{
		"MQRC_Q_FULL": strings.NewReader("a\n\nb\nc\nd\n"),
		"UTF-8":       strings.NewReader("a\n\nb\n\xe9\nd\n"),
		"timeout":     io.MultiReader(strings.NewReader("a\n\nb\nhalf a li"), iotest.ErrReader(iotest.ErrTimeout)),
	} {
		wantMentions(t, runInProcess(t.Context(), input, io.Discard, "put Q"), cause, "line 4 and", "put 2 messages")
		wantOutput(t, "get Q", "a\nb\n")
	}
}

func TestPutAndGetKeepOrderAcrossBatchesUnderASmallSyncpointLimit(t *testing.T) {
	serveQueues(t, "ALTER QMGR MAXUMSGS(300)")
	var input strings.Builder
	for i := range 2500 {
		fmt.Fprintln(&input, i)
	}
	outputOf(t, input.String(), "put Q")
	wantOutput(t, "browse Q", input.String())
	wantOutput(t, "get Q", input.String())
}

func TestPutDoesNotHoldBackTheLinesOfASlowPipe(t *testing.T) {
	serveQueues(t)
	stdin, typed := io.Pipe()
	defer typed.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- runInProcess(ctx, stdin, io.Discard, "put Q") }()
	for _, line := range []string{"a\n", "b\n"} {
		fmt.Fprint(typed, line)
		wantOutput(t, "get Q --count 1 --wait 1m", line)
	}
	interrupt()
	wantMentions(t, <-done, "interrupted", "put 2 messages")
}

func TestAFileSurvivesGetAndPutAsJSONExactly(t *testing.T) {
	serveQueues(t)
	const body = "\xff\x00two\r\nlines"
	path := filepath.Join(t.TempDir(), "body")
	if err := os.WriteFile(path, []byte(body), 0o600); err != nil {
		t.Fatal(err)
	}
	outputOf(t, "", "put Q -p n:float32=1.5 --persistence no --file "+path)
	outputOf(t, `{"headers":{"PutTime":"2020-01-02T03:04:05.06Z","UserIdentifier":"other"},"body":""}`, "put Q --json")
	before := outputOf(t, "", "get Q --json")
	wantMentions(t, before, "2020-01-02T03:04:05.06Z", `"UserIdentifier":"other"`)
	outputOf(t, before, "put Q --json")
	after := outputOf(t, "", "browse Q --json")
	for line := range strings.Lines(before) {
		_, withoutID, _ := strings.Cut(line, `"headers"`)
		wantMentions(t, after, withoutID)
	}
	wantOutput(t, "get Q --raw", body)
}
