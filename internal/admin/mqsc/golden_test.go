package mqsc

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata and the tables in docs/mqsc.md")

// TestScripts plays each file in testdata against a real queue manager. A line that starts with "> " is MQSC, one
// with "$ " is an action (see bench.act), and one with "#" is a remark. Every other line is the expected output.
func TestScripts(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("found no scripts: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txt"), func(t *testing.T) {
			t.Parallel()
			want := must(os.ReadFile(file))
			checkGolden(t, file, string(want), newBench(t).play(string(want)))
		})
	}
}

func checkGolden(t *testing.T, file, want, got string) {
	t.Helper()
	if *update {
		check(os.WriteFile(file, []byte(got), 0o600))
		return
	}
	gotLines, wantLines := strings.Split(got+"\n(end)", "\n"), strings.Split(want+"\n(end)", "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("%s:%d (-update rewrites it):\n got %s\nwant %s", file, i+1, gotLines[i], wantLines[i])
		}
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// A bench is a queue manager whose clock stands still, with an administrator and an application connected.
type bench struct {
	dir        string
	manager    *mqcore.Manager
	admin, app *mqcore.Conn
	out        bytes.Buffer
}

func newBench(t *testing.T) *bench {
	b := &bench{dir: t.TempDir()}
	b.open()
	t.Cleanup(func() { check(b.manager.Close()) })
	return b
}

// publicReader lets users connect, and display the objects whose names start with PUBLIC.
type publicReader struct{}

func (publicReader) Allows(_ string, access mqcore.Access, _ mqcore.ObjectType, name string) bool {
	return access == mqcore.AccessConnect || access == mqcore.AccessDisplay && strings.HasPrefix(name, "PUBLIC")
}

func (b *bench) open() {
	b.manager = must(mqcore.Open(b.dir, mqcore.Options{
		Name: "QM1", Logger: slog.New(slog.DiscardHandler), Authorizer: publicReader{},
		Now: func() time.Time { return time.Date(2025, 3, 4, 5, 6, 7, 0, time.UTC) },
	}))
	b.admin = must(b.manager.Connect(mqcore.Identity{User: "admin", Privileged: true}))
	b.app = must(b.manager.Connect(mqcore.Identity{User: "app", Privileged: true}))
}

func (b *bench) execute(text string) (Result, error) { return b.session().Run(text), nil }

func (b *bench) play(file string) string {
	var script string
	action := "run"
	flush := func() {
		if script != "" {
			b.runScript(action, script)
			script, action = "", "run"
		}
	}
	for line := range strings.Lines(file) {
		if text, ok := strings.CutPrefix(line, ">"); ok {
			b.out.WriteString(line)
			script += strings.TrimPrefix(text, " ")
			continue
		}
		flush()
		switch text := strings.TrimSpace(line); {
		case text == "$ restart with" || text == "$ check":
			b.out.WriteString(line)
			action = text[2:]
		case strings.HasPrefix(line, "$ "):
			b.out.WriteString(line)
			b.act(text[2:])
		case text == "" || line[0] == '#':
			b.out.WriteString(line)
		}
	}
	flush()
	return generatedID.ReplaceAllString(b.out.String(), "<id>")
}

var generatedID = regexp.MustCompile(`\b([0-9a-f]{48}|[0-9A-F]{16})\b`)

func (b *bench) runScript(action, script string) {
	statements := must(Split(strings.NewReader(script)))
	scripts := []Script{{Name: "start.mqsc", Statements: statements}}
	switch action {
	case "run":
		for _, s := range statements {
			b.println(strings.Join(b.session().Run(s.written()).Text, "\n"))
		}
	case "check":
		for _, p := range Check(scripts) {
			b.println(map[bool]string{true: "fatal", false: "warning"}[p.Fatal], p)
		}
	case "restart with":
		check(b.manager.Close())
		b.open()
		log := slog.New(slog.NewTextHandler(&b.out, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			if a.Key == slog.TimeKey {
				return slog.Attr{}
			}
			return a
		}}))
		startup := Startup{Scripts: scripts, Logger: log}
		var changes []Change
		err := b.manager.Atomically(func() (err error) {
			changes, err = startup.Apply(b.manager)
			return err
		})
		if err != nil {
			b.println("start refused:", err)
			check(b.manager.Close())
			b.open()
			return
		}
		for _, change := range changes {
			change.Log(log)
		}
		check(startup.SwitchChannels(b.manager, b.session()))
	}
}

// act does one of: put QUEUE N, put-uncommitted QUEUE N, publish TOPIC, commit, open QUEUE, disconnect, login USER,
// client CHANNEL ADDRESS (the application becomes one), json COMMAND and rest COMMAND.
// The actions "restart with" and "check" apply to the MQSC that follows them.
func (b *bench) act(line string) {
	verb, argument, _ := strings.Cut(line, " ")
	switch verb {
	case "put", "put-uncommitted":
		queue, count, _ := strings.Cut(argument, " ")
		for range must(strconv.Atoi(count)) {
			msg := message.New([]byte("order"))
			msg.Persistence = message.Persistent
			if err := b.app.Put(queue, msg, mqcore.PutOptions{Syncpoint: verb != "put"}); err != nil {
				b.println(message.ReasonOf(err))
			}
		}
	case "publish":
		msg := message.New([]byte("price"))
		msg.Persistence = message.Persistent
		check(b.app.Publish(mqcore.TopicName{String: argument}, msg, mqcore.PutOptions{}))
	case "commit":
		check(b.app.Commit())
	case "open":
		must(b.app.Open(argument, mqcore.OpenOptions{Input: true}))
	case "disconnect":
		check(b.app.Close())
		b.app = must(b.manager.Connect(mqcore.Identity{User: "app", Privileged: true}))
	case "client":
		channel, address, _ := strings.Cut(argument, " ")
		conn, err := b.manager.Connect(mqcore.Identity{
			User: "app", Privileged: true, Application: "orders\n\x1b", Channel: channel, Address: address, Product: "MQJM",
			Disconnect: func() { b.println("cut off", address) },
		})
		if err != nil {
			b.println(message.ReasonOf(err))
			return
		}
		b.app = conn
	case "login":
		b.admin = must(b.manager.Connect(mqcore.Identity{User: argument}))
	case "json":
		var command JSONCommand
		check(json.Unmarshal([]byte(argument), &command))
		b.println(string(must(json.Marshal(b.session().RunJSON(command).JSONResponse()))))
	case "rest":
		b.println(string(must(json.Marshal(b.session().Run(argument).TextResponse()))))
	default:
		panic("unknown action " + verb)
	}
}

func (b *bench) println(values ...any) { fmt.Fprintln(&b.out, values...) }
