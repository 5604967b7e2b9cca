package server

import (
	"cmp"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"mqbridge/config"
	"mqbridge/internal/admin/mqsc"
	"mqbridge/internal/qmgr/catalog"
	"mqbridge/internal/server/auth"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/mqcore"
)

// optionsWith are those of a start with a script, which may be blank.
func optionsWith(t *testing.T, setting config.Developer, script string) mqcore.Options {
	t.Helper()
	s := &server{Options: Options{Logger: slog.New(slog.DiscardHandler)}, settings: &config.Settings{Developer: setting}}
	if script != "" {
		statements, err := mqsc.Split(strings.NewReader(script))
		must(t, err)
		s.scripts = []mqsc.Script{{Name: "start.mqsc", Statements: statements}}
	}
	return mqcore.Options{Logger: s.Logger, Prepare: s.prepare}
}

// startWith starts a queue manager with a script, runs further commands, and returns its dump on one line.
func startWith(t *testing.T, disk *simdisk.Disk, setting config.Developer, script string, commands ...string) (string, error) {
	t.Helper()
	m, err := openOn(disk, optionsWith(t, setting, script))
	if err != nil {
		return "", err
	}
	defer func() { must(t, m.Close()) }()
	conn, err := privileged(m)
	must(t, err)
	for _, command := range commands {
		if result := mqsc.Run(conn, command); result.Failed() {
			t.Fatal(result.Text)
		}
	}
	return strings.ReplaceAll(strings.Join(mqsc.Run(conn, mqsc.DumpCommand).Text, "\n"), " +\n   ", " "), nil
}

func checkDump(t *testing.T, dump string, has, lacks []string) {
	t.Helper()
	for _, text := range slices.Concat(has, lacks) {
		if got := strings.Contains(dump, text); got != slices.Contains(has, text) {
			t.Errorf("%q: present is %t in\n%s", text, got, dump)
		}
	}
}

func TestWhichDeveloperObjectsAScriptGets(t *testing.T) {
	const channel, streaming = "CHANNEL('DEV.ADMIN.SVRCONN')", "STREAMQ('DEV.STREAM.QUEUE')"
	for _, c := range []struct {
		setting    config.Developer
		script     string
		has, lacks []string
	}{
		{has: []string{channel, streaming}, lacks: []string{"DEV.AUTHINFO", "AUTHREC"}},
		{setting: config.DeveloperOff, lacks: []string{"DEV."}},
		{script: "* DEV.QUEUE.1\nDEFINE QL(A) DESCR('DEV.QUEUE.1')", lacks: []string{"QLOCAL('DEV.", channel}},
		{script: "DELETE QL(DEV.QUEUE.2)", lacks: []string{"DEV."}},
		{script: "ALTER QMGR DEADQ(DEV.QUEUE.1)\nDEFINE QL(DEV.QUEUE.1)\nALTER QL(DEV.QUEUE.1) MAXDEPTH(7)", lacks: []string{channel, streaming}},
		{setting: config.DeveloperOn, script: "DEFINE QL(A)", has: []string{channel, streaming}},
		{script: "ALTER QL(DEV.QUEUE.1) MAXDEPTH(7)", has: []string{channel, streaming, "MAXDEPTH(7)"}},
		{script: "DEFINE QL(DEV.QUEUE.2) MAXDEPTH(7)\nDEFINE QA(A) TARGET(DEV.QUEUE.3)", has: []string{channel, "MAXDEPTH(7)"}},
		{script: "DEFINE QL(A) LIKE(DEV.QUEUE.1)", has: []string{channel}, lacks: []string{streaming}},
		{script: "ALTER QL(DEV.QUEUE.2) STREAMQ(DEV.QUEUE.1)", has: []string{channel}, lacks: []string{streaming}},
		{script: "ALTER AUTHINFO(DEV.AUTHINFO) AUTHTYPE(IDPWOS) CHCKCLNT(REQUIRED)", has: []string{"CONNAUTH('DEV.AUTHINFO')", "CHCKCLNT(REQUIRED)"}},
		{script: "SET CHLAUTH(DEV.APP.SVRCONN) TYPE(BLOCKUSER) USERLIST('x')", has: []string{channel}, lacks: []string{"CONNAUTH"}},
		{
			script: "ALTER QL(DEV.QUEUE.2) MAXDEPTH(7)\nSET AUTHREC PROFILE(A) OBJTYPE(QUEUE) PRINCIPAL('" + auth.App + "') AUTHADD(PUT)",
			has:    []string{"AUTHADD(CONNECT,INQ)", "PROFILE('DEV.**')"},
		},
	} {
		t.Run(cmp.Or(c.script, "no script"), func(t *testing.T) {
			disk := simdisk.New()
			for range 2 {
				dump, err := startWith(t, disk, c.setting, c.script)
				must(t, err)
				checkDump(t, dump, c.has, c.lacks)
			}
		})
	}
}

func TestAFolderThatHasStartedGainsOnlyTheDeveloperObjectsThatItNeeds(t *testing.T) {
	disk := simdisk.New()
	_, err := startWith(t, disk, config.DeveloperAuto, "DEFINE QL(A)")
	must(t, err)
	const script = "ALTER QMGR DEADQ(DEV.DEAD.LETTER.QUEUE)\nALTER QL(DEV.QUEUE.1) MAXDEPTH(7)"
	if _, err := startWith(t, disk, config.DeveloperOff, script); err == nil {
		t.Error("it started with MQ_DEV=false")
	}
	dump, err := startWith(t, disk, config.DeveloperAuto, script)
	must(t, err)
	checkDump(t, dump, []string{"QLOCAL('DEV.QUEUE.1')"}, []string{catalog.Channel, "STREAMQ", "QLOCAL('DEV.DEAD"})
}

func TestMQDevDefinesTheObjectsOnce(t *testing.T) {
	disk := simdisk.New()
	_, err := startWith(t, disk, config.DeveloperAuto, "DEFINE QL(A)", "ALTER QMGR DEADQ(A)")
	must(t, err)
	_, err = startWith(t, disk, config.DeveloperOn, "DEFINE QL(A)", "DELETE CHANNEL(DEV.APP.SVRCONN)")
	must(t, err)
	dump, err := startWith(t, disk, config.DeveloperOn, "DEFINE QL(A)")
	must(t, err)
	checkDump(t, dump, []string{"DEADQ('A')", "DEV.QUEUE.3"}, []string{"DEV.APP.SVRCONN"})
}
