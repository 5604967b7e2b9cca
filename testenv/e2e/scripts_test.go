package e2e

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/nats"
)

// scripted is a server whose start-up scripts are a folder that a test edits.
type scripted struct {
	*bridge.Server
	t *testing.T
}

func newScripted(t *testing.T, o bridge.Options) scripted {
	t.Parallel()
	s := scripted{bridge.New(t, o), t}
	testenv.Require(t, os.Mkdir(filepath.Join(s.Dir, "mqsc"), 0o700))
	s.Setenv("BRIDGE_MQSC", filepath.Join(s.Dir, "mqsc"))
	return s
}

func runScripted(t *testing.T, lines ...string) scripted {
	s := newScripted(t, bridge.Options{})
	s.write("10.mqsc", lines...)
	s.Start()
	return s
}

func (s scripted) write(file string, lines ...string) {
	testenv.Require(s.t, os.WriteFile(filepath.Join(s.Dir, "mqsc", file), []byte(strings.Join(lines, "\n")+"\n"), 0o600))
}

// restart returns what the new start logged.
func (s scripted) restart() string {
	s.t.Helper()
	s.Stop()
	before := len(s.Log())
	s.Start()
	return s.Log()[before:]
}

func (s scripted) restartWith(lines ...string) string {
	s.t.Helper()
	s.write("10.mqsc", lines...)
	return s.restart()
}

func (s scripted) mqsc(commands ...string) string {
	s.t.Helper()
	return s.Do(strings.Join(commands, "\n"), "mqsc", "--no-echo")
}

func (s scripted) shows(object string, parts ...string) {
	s.t.Helper()
	wantIn(s.t, s.mqsc("DISPLAY "+object+" ALL"), parts...)
}

func (s scripted) lacks(object string) {
	s.t.Helper()
	wantIn(s.t, s.Try("DISPLAY "+object, "mqsc").Stdout, "AMQ8147E")
}

func wantNotIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

func TestAStreamQueueAddedToADefineTakesEffectAndOperatorsChangesStay(t *testing.T) {
	for _, replace := range []string{"", " REPLACE"} {
		t.Run("DEFINE"+replace, func(t *testing.T) {
			const copies = "DEFINE QLOCAL(COPY)"
			first := "DEFINE QLOCAL(APP) MAXDEPTH(10) BOTHRESH(3) DESCR('orders')" + replace
			s := runScripted(t, copies, first)
			s.mqsc("ALTER QLOCAL(APP) MAXDEPTH(20) BOTHRESH(4) GET(DISABLED)")
			wantNotIn(t, s.restart(), "start-up changed")

			s.write("10.mqsc", copies, "DEFINE QLOCAL(APP) MAXDEPTH(10) BOTHRESH(5) STREAMQ(COPY)"+replace)
			const change = "BOTHRESH(4) to BOTHRESH(5), DESCR(orders) to DESCR( ), STREAMQ( ) to STREAMQ(COPY)"
			const kept = "GET(DISABLED) MAXDEPTH(20), where the scripts have GET(ENABLED) MAXDEPTH(10)"
			wantIn(t, s.Do("", "check"), "Will change QLOCAL(APP): "+change, "Will keep QLOCAL(APP): "+kept, "Queue APP streams to COPY")
			wantIn(t, s.restart(), change, kept)
			s.Do("order\n", "put", "APP")
			expect(t, "COPY", browsed(t, s.Server, "COPY"), "order")

			wantIn(t, s.restartWith(copies, first), "no longer copied")
			s.shows("QLOCAL(APP)", "STREAMQ( )", "BOTHRESH(3)", "DESCR(orders)", "MAXDEPTH(20)", "GET(DISABLED)", "CURDEPTH(1)")

			// To name an attribute is an edit, even with its default.
			s.restartWith(copies, first+" GET(ENABLED)")
			s.shows("QLOCAL(APP)", "GET(ENABLED)")
		})
	}
}

func TestEditsReachObjectsThroughAlterLikeAndDefaults(t *testing.T) {
	script := func(n int, more ...string) []string {
		return append([]string{
			"DEFINE QLOCAL(EARLY)", fmt.Sprintf("ALTER QLOCAL(SYSTEM.DEFAULT.LOCAL.QUEUE) BOTHRESH(%d)", n),
			fmt.Sprintf("DEFINE QLOCAL(PATTERN) DEFPRTY(%d)", n), "DEFINE QLOCAL(TWIN) LIKE(PATTERN)",
		}, more...)
	}
	s := runScripted(t, script(1, "ALTER QMGR MAXHANDS(9) DESCR('a')")...)
	s.mqsc("ALTER QLOCAL(PATTERN) PUT(DISABLED)", "ALTER QMGR DESCR('mine') MAXUMSGS(7)", "DEFINE QLOCAL(MINE) MAXDEPTH(7)",
		"ALTER QLOCAL(SYSTEM.DEFAULT.LOCAL.QUEUE) DEFPSIST(YES)")
	s.restartWith(script(2, "ALTER QMGR MAXHANDS(10) DESCR('a')", "ALTER QLOCAL(MINE) MAXDEPTH(8)", "DEFINE QLOCAL(NEW)")...)
	s.shows("QLOCAL(EARLY)", "BOTHRESH(0)")
	s.shows("QLOCAL(TWIN)", "BOTHRESH(2)", "DEFPRTY(2)", "PUT(ENABLED)", "DEFPSIST(NO)")
	s.shows("QLOCAL(NEW)", "BOTHRESH(2)", "DEFPSIST(YES)")
	s.shows("QLOCAL(MINE)", "MAXDEPTH(8)", "BOTHRESH(1)")
	s.shows("QMGR", "MAXHANDS(10)", "DESCR(mine)", "MAXUMSGS(7)")

	s.restartWith(script(2)...)
	s.shows("QLOCAL(MINE)", "MAXDEPTH(7)")
	s.shows("QMGR", "MAXHANDS(256)", "MAXUMSGS(7)")
}

func TestALimitIsStatedOnlyWhileTheScriptStatesIt(t *testing.T) {
	const source = "DEFINE QLOCAL(APP) STREAMQ(COPY) MAXDEPTH(9000)"
	s := newScripted(t, bridge.Options{Config: fmt.Sprintf("sinks:\n  - {name: down, queue: COPY, http: {url: 'http://%s'}}\n", testenv.FreeAddr(t))})
	s.write("10.mqsc", source, "DEFINE QLOCAL(COPY)")
	s.Start()
	s.Do(strings.Repeat("x\n", 5001), "put", "APP")
	s.restartWith(source, "DEFINE QLOCAL(COPY) MAXDEPTH(5000)")
	s.Do("x\n", "put", "APP")
	s.shows("QLOCAL(COPY)", "CURDEPTH(5001)")
	s.restartWith(source, "DEFINE QLOCAL(COPY) DESCR('copies')")
	s.Do("x\n", "put", "APP")
	s.shows("QLOCAL(COPY)", "CURDEPTH(5002)")
}

func TestAccessRulesFollowTheScript(t *testing.T) {
	const (
		queues  = "DEFINE QLOCAL(PAY)\nSET AUTHREC OBJTYPE(QMGR) PRINCIPAL('app') AUTHADD(CONNECT)"
		grant   = "SET AUTHREC PROFILE(PAY) OBJTYPE(QUEUE) PRINCIPAL('app') "
		mapping = "SET CHLAUTH(APP) TYPE(ADDRESSMAP) ADDRESS('10.*') "
		block   = "SET CHLAUTH(APP) TYPE(BLOCKUSER) "
	)
	s := newScripted(t, bridge.Options{AdminPassword: "admin-secret", AppPassword: "app-secret"})
	s.write("10.mqsc", queues, grant+"AUTHADD(PUT,GET)", mapping+"MCAUSER('a')", block+"USERLIST('x','y')")
	s.Start()
	appMayPut := func(want bool) {
		t.Helper()
		s.Setenv("BRIDGE_USER", "app")
		defer s.Setenv("BRIDGE_USER", "admin")
		if result := s.Try("x\n", "put", "PAY"); (result.ExitCode == 0) != want || !want && !strings.Contains(result.Stderr, "2035") {
			t.Errorf("app's put gave %+v", result)
		}
	}
	appMayPut(true)
	s.mqsc(grant+"AUTHADD(BROWSE,SET)", block+"USERLIST('mine')")

	s.restartWith(queues, grant+"AUTHADD(GET,INQ) AUTHRMV(SET)", mapping+"USERSRC(NOACCESS)", block+"USERLIST('y','z')")
	appMayPut(false)
	wantIn(t, s.mqsc("DISPLAY AUTHREC PROFILE(PAY)"), "AUTHLIST(BROWSE,GET,INQ)")
	s.shows("CHLAUTH(APP)", "USERSRC(NOACCESS)", "USERLIST(y,mine,z)")

	s.mqsc(grant + "AUTHRMV(BROWSE)")
	s.restartWith(queues, "SET AUTHREC PROFILE('P*') OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(PUT)")
	appMayPut(true) // No empty record hides the generic one.
	wantNotIn(t, s.mqsc("DISPLAY CHLAUTH(APP) ALL"), "ADDRESSMAP", "y,", ",z")

	// Without any record, app would have its default authority.
	wantIn(t, s.restartWith("DEFINE QLOCAL(PAY)"), "could use every queue again")
	appMayPut(false)
}

func TestWhatAnOperatorDeletedStaysDeletedUntilItsDefineIsEdited(t *testing.T) {
	s := runScripted(t, "DEFINE QLOCAL(A) REPLACE")
	s.mqsc("DELETE QLOCAL(A)")
	wantIn(t, s.restartWith("DEFINE QLOCAL(A) REPLACE", "DEFINE QLOCAL(B)"), "stays deleted")
	s.lacks("QLOCAL(A)")
	s.restartWith("DEFINE QLOCAL(A) MAXDEPTH(3)", "DEFINE QLOCAL(B)")
	s.shows("QLOCAL(A)", "MAXDEPTH(3)")
}

func TestARemovedDefineDeletesNoMessage(t *testing.T) {
	const source = "DEFINE QLOCAL(APP) STREAMQ(VIA)"
	s := runScripted(t, source, "DEFINE QLOCAL(COPY)", "DEFINE QALIAS(VIA) TARGET(COPY)", "DEFINE QALIAS(UNUSED) TARGET(COPY)",
		"DEFINE CHANNEL(OLD) CHLTYPE(SVRCONN)", "DEFINE TOPIC(T) TOPICSTR('t')", "DEFINE SUB(S) TOPICOBJ(T) DEST(COPY)")
	s.Do("order\n", "put", "APP")
	wantIn(t, s.restartWith(source), "a local queue stays as it is, with its messages (1)", "QLOCAL(APP) names it")
	for _, gone := range []string{"QALIAS(UNUSED)", "CHANNEL(OLD)", "TOPIC(T)", "SUB(S)"} {
		s.lacks(gone)
	}
	s.Do("another\n", "put", "APP")
	expect(t, "COPY", browsed(t, s.Server, "COPY"), "order", "another")
}

func TestOneOffCommandsRunOnce(t *testing.T) {
	script := []string{
		"DELETE QLOCAL(A) PURGE", "DEFINE QLOCAL(A)", "CLEAR QLOCAL(A)", "DELETE QLOCAL(MINE)",
		"DEFINE CHANNEL(C) CHLTYPE(SVRCONN)", "STOP CHANNEL(C)",
	}
	s := runScripted(t, "DEFINE QLOCAL(A)")
	s.mqsc("DEFINE QLOCAL(MINE)")
	s.Do("order\n", "put", "A")
	s.write("10.mqsc", script...)
	wantIn(t, s.Do("", "check"), "Will delete QLOCAL(MINE)", "Will stop CHANNEL(C)")
	s.restart()
	s.lacks("QLOCAL(MINE)")
	s.shows("CHSTATUS(C)", "STATUS(STOPPED)")

	s.mqsc("DEFINE QLOCAL(MINE)", "START CHANNEL(C)")
	s.restartWith(append(script, "DEFINE QLOCAL(B)")...)
	s.shows("QLOCAL(MINE)")
	wantNotIn(t, s.Try("DISPLAY CHSTATUS(C)", "mqsc").Stdout, "STOPPED")
	expect(t, "A", browsed(t, s.Server, "A"), "order")
}

func TestScriptsInSeveralFilesCountAsOne(t *testing.T) {
	s := runScripted(t, "DEFINE QLOCAL(A) MAXDEPTH(1) STREAMQ(B)", "DEFINE QLOCAL(B)")
	s.write("20.mqsc", "DEFINE QLOCAL(A) MAXDEPTH(2)")
	s.restart()
	s.shows("QLOCAL(A)", "MAXDEPTH(2)", "STREAMQ(B)")

	s.mqsc("ALTER QLOCAL(A) MAXDEPTH(3)")
	s.write("20.mqsc", "* moved\r", "define ql(B)\r")
	wantNotIn(t, s.restartWith("DEFINE QLOCAL(A) STREAMQ(B) MAXDEPTH(2)"), "start-up changed", "start-up deleted")

	// Neither change is legal while the other is yet to be made in the order written.
	s.write("20.mqsc", "DEFINE QLOCAL(A) MAXDEPTH(2)")
	s.restartWith("DEFINE QLOCAL(B) STREAMQ(A)")
	s.shows("QLOCAL(B)", "STREAMQ(A)")
	s.shows("QLOCAL(A)", "MAXDEPTH(3)", "STREAMQ( )")
}

func TestCheckForetellsAFailureAndAFailedStartChangesNothing(t *testing.T) {
	const good = "DEFINE QLOCAL(A) MAXDEPTH(1)\nDEFINE QLOCAL(FULL)"
	s := runScripted(t, good)
	s.Do("order\n", "put", "FULL")
	s.write("10.mqsc", "DEFINE QLOCAL(A) MAXDEPTH(2)", "DEFINE QLOCAL(NEW)", "DEFINE QALIAS(FULL) TARGET(A)")
	fails := func(command string) {
		t.Helper()
		result := s.Try("", command)
		wantIn(t, result.Stderr, "10.mqsc:3", "it holds 1 messages")
		if result.ExitCode != 1 {
			t.Errorf("%s exited %d", command, result.ExitCode)
		}
	}
	fails("check")
	s.Stop()
	fails("check")
	fails("serve")
	s.write("10.mqsc", good)
	s.Start()
	s.shows("QLOCAL(A)", "MAXDEPTH(1)")
	s.lacks("QLOCAL(NEW)")
}

func TestCheckReadsTheDataFolderAndChangesNothing(t *testing.T) {
	s := runScripted(t, "DEFINE QLOCAL(A) STREAMQ(COPY)", "DEFINE QLOCAL(COPY)")
	s.Do(strings.Repeat(strings.Repeat("x", 100<<10)+"\n", 100), "put", "COPY")
	s.mqsc("ALTER QLOCAL(A) STREAMQ(' ')", "DEFINE QLOCAL(MINE) STREAMQ(ABSENT)")
	s.write("20.mqsc", "DELETE QLOCAL(COPY)")
	running := s.Try("", "check")
	wantIn(t, running.Stdout, "Queue MINE streams to ABSENT", "it holds 100 messages")
	wantNotIn(t, running.Stdout, "Queue A streams")
	wantIn(t, running.Stderr, "queue MINE streams to ABSENT, which is not defined")

	s.Kill()
	before := folderDigest(t, s.DataDir)
	if stopped := s.Try("", "check"); stopped != running {
		t.Errorf("check said %+v, and once the server was killed %+v", running, stopped)
	}
	if folderDigest(t, s.DataDir) != before {
		t.Error("check changed the data folder")
	}
}

func folderDigest(t *testing.T, dir string) string {
	sum := sha256.New()
	testenv.Require(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		fmt.Fprintln(sum, path, len(content))
		sum.Write(content)
		return err
	}))
	return string(sum.Sum(nil))
}

// testdata/format1-scripts.mqsc says what the folder holds.
func TestTheFirstStartWithoutARecordOfTheScriptsKeepsWhatDiffers(t *testing.T) {
	testenv.RequireTools(t, "zstdcat", "tar")
	fixture, err := filepath.Abs(filepath.Join("testdata", "format1-scripts", "data.tar.zst"))
	testenv.Require(t, err)
	s := newScripted(t, bridge.Options{})
	s.Shell(fmt.Sprintf("mkdir data; zstdcat %q | tar -x -C data", fixture))
	const others = "DEFINE QLOCAL(COPY)\nDEFINE QLOCAL(PAY) MAXDEPTH(150) REPLACE\nDEFINE QLOCAL(NEW)"
	s.write("10.mqsc", others, "DEFINE QLOCAL(ORDERS) MAXDEPTH(100) STREAMQ(COPY)")
	outcome := []string{
		"MAXDEPTH(200) STREAMQ( ), where the scripts have DEFPSIST(NO) MAXDEPTH(100) STREAMQ(COPY); an earlier release kept no record",
		"MAXDEPTH(100) to MAXDEPTH(150)", "PUT(DISABLED), where the scripts have PUT(ENABLED)", "QLOCAL(NEW)", "no script has it",
	}
	report := s.Do("", "check")
	wantIn(t, report, outcome...)
	wantNotIn(t, report, "ORDERS streams")
	s.Start()
	wantIn(t, s.Log(), outcome...)
	s.shows("QLOCAL(PAY)", "PUT(DISABLED)", "MAXDEPTH(150)")
	expect(t, "ORDERS", browsed(t, s.Server, "ORDERS"), "kept")

	s.restartWith(others, "DEFINE QLOCAL(ORDERS) MAXDEPTH(100) STREAMQ(COPY) BOTHRESH(2)")
	s.shows("QLOCAL(ORDERS)", "BOTHRESH(2)", "MAXDEPTH(200)")
}

func TestARollingUpdateBringsInAnEditThatCheckForetellsOnAStandby(t *testing.T) {
	t.Parallel()
	url, archive := nats.Start(t).URL, t.TempDir()
	instance := func(name, attributes string) scripted {
		s := scripted{newInstance(t, url, name, archive), t}
		s.Setenv("BRIDGE_NATS_REPLICAS", "1")
		testenv.Require(t, os.Mkdir(filepath.Join(s.Dir, "mqsc"), 0o700))
		s.Setenv("BRIDGE_MQSC", filepath.Join(s.Dir, "mqsc"))
		s.write("10.mqsc", "DEFINE QLOCAL("+streamQueue+")", "DEFINE QLOCAL(APP) "+attributes)
		return s
	}
	old, updated := instance("old", ""), instance("updated", "STREAMQ("+streamQueue+")")
	old.Do("", "cluster", "init")
	old.Start()
	old.mqsc("ALTER QLOCAL(APP) GET(DISABLED)")
	updated.Join()
	testenv.Eventually(t, "the standby's copy to have the operator's change", func() error {
		if report := updated.Do("", "check"); !strings.Contains(report, "Will keep QLOCAL(APP): GET(DISABLED)") {
			return fmt.Errorf("check says %s", report)
		}
		return nil
	})
	wantIn(t, updated.Do("", "check"), "Will change QLOCAL(APP): STREAMQ( ) to STREAMQ("+streamQueue+")")
	old.Stop()
	updated.AwaitLead()
	updated.shows("QLOCAL(APP)", "STREAMQ("+streamQueue+")", "GET(DISABLED)")
}

func TestAConnectorsFileIsMergedWithWhatTheAPISet(t *testing.T) {
	const converter = "=org.apache.kafka.connect.storage.StringConverter\n"
	const builder = "com.ibm.eventstreams.connect.mqsource.builders.DefaultRecordBuilder"
	file := func(topic string) string {
		return "name=orders\nconnector.class=MQSource\nmq.queue.manager=QM1\nmq.queue=A\nmq.record.builder=" + builder + "\ntopic=" + topic + "\n"
	}
	s := newScripted(t, bridge.Options{
		Worker: "bootstrap.servers=" + testenv.FreeAddr(t) + "\nkey.converter" + converter + "value.converter" + converter, Connectors: []string{file("a")},
	})
	s.write("10.mqsc", "DEFINE QLOCAL(A)")
	s.Start()
	call := func(method, path, body string) (int, string) {
		request, err := http.NewRequestWithContext(t.Context(), method, s.ConnectURL+"/connectors/orders"+path, strings.NewReader(body))
		testenv.Require(t, err)
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		testenv.Require(t, err)
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		testenv.Require(t, err)
		return response.StatusCode, string(answer)
	}
	edit := func(topic string) {
		testenv.Require(t, os.WriteFile(filepath.Join(s.Dir, "connector1.properties"), []byte(file(topic)), 0o600))
	}
	wantConfig := func(parts ...string) {
		t.Helper()
		_, config := call(http.MethodGet, "/config", "")
		wantIn(t, config, parts...)
	}
	call(http.MethodPut, "/config", `{"connector.class": "MQSource", "mq.queue.manager": "QM1", "mq.queue": "A", "topic": "a",
		"mq.record.builder": "`+builder+`", "mq.batch.size": "7"}`)
	s.restart()
	wantConfig(`"mq.batch.size":"7"`)

	edit("b")
	wantIn(t, s.Do("", "check", "worker.properties", "connector1.properties"), "Will change connector orders: topic.", "Will keep connector orders: mq.batch.size")
	s.restart()
	wantConfig(`"mq.batch.size":"7"`, `"topic":"b"`)

	call(http.MethodDelete, "", "")
	wantIn(t, s.restart(), "stays deleted")
	if status, _ := call(http.MethodGet, "", ""); status != http.StatusNotFound {
		t.Errorf("the deleted connector answers %d", status)
	}
	edit("c")
	s.restart()
	wantConfig(`"topic":"c"`)
}
