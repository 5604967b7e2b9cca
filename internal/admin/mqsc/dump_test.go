package mqsc

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
)

// load runs a script and returns the results of the commands that failed.
func (b *bench) load(script string) (failures []Result) {
	for _, s := range must(Split(strings.NewReader(script))) {
		if result := b.session().Run(s.written()); result.Failed() {
			result.Text = append(result.Text, s.Text)
			failures = append(failures, result)
		}
	}
	return failures
}

func (b *bench) dump() string { return strings.Join(b.session().Run(DumpCommand).Text, "\n") }

// definitions returns every settable attribute of every lasting object, without the help of a dump.
func (b *bench) definitions() map[string]string {
	all := map[string]string{}
	for _, info := range catalog.Types() {
		if info.View {
			continue
		}
		for _, o := range must(b.admin.Objects(info.Type)) {
			for keyword := range catalog.Defaults(o.Type) {
				if value := o.Attributes[keyword]; !isGenerated(o) && !strings.HasPrefix(value, "SYSTEM.MANAGED.") {
					all[o.Type+" "+o.Name+" "+keyword] = fmt.Sprint(value, o.States(keyword))
				}
			}
		}
	}
	return all
}

// checkRebuilds loads a dump into a new queue manager, and returns the dump.
func checkRebuilds(t *testing.T, original *bench) string {
	t.Helper()
	script, rebuilt := original.dump(), newBench(t)
	if failures := rebuilt.load(script); failures != nil {
		t.Fatalf("%v in:\n%s", failures, script)
	}
	if again := rebuilt.dump(); again != script {
		t.Fatalf("the first dump is:\n%s\nand the second:\n%s", script, again)
	}
	if !maps.Equal(original.definitions(), rebuilt.definitions()) {
		t.Fatalf("the definitions differ after:\n%s", script)
	}
	return script
}

func TestADumpStatesOnlyTheLimitsThatWereStated(t *testing.T) {
	for _, limit := range []string{"MAXDEPTH(7)", "MAXDEPTH(5000)", "MAXMSGL(100)"} {
		b := newBench(t)
		if failures := b.load(`
			DEFINE QLOCAL(COPY)
			DEFINE QLOCAL(WAY.COPY) MAXMSGL(4194304)
			DEFINE QMODEL(WAY.MODEL)
			ALTER QLOCAL(SYSTEM.DEFAULT.LOCAL.QUEUE) ` + limit + `
			ALTER QMODEL(SYSTEM.DEFAULT.MODEL.QUEUE) ` + limit + `
			DEFINE QLOCAL(INHERITS)`); failures != nil {
			t.Fatal(failures)
		}
		before := b.definitions()
		if failures := b.load(checkRebuilds(t, b)); failures != nil || !maps.Equal(before, b.definitions()) {
			t.Errorf("with %s, loading the dump into its own queue manager changed it: %v", limit, failures)
		}
	}
}

func TestADumpRebuildsAnAwkwardConfiguration(t *testing.T) {
	b := newBench(t)
	users := make([]string, 100)
	for i := range users {
		users[i] = fmt.Sprint(i, strings.Repeat("U", 1000))
	}
	if failures := b.load(`
		DEFINE QLOCAL(COPY)
		DEFINE QLOCAL(INBOX) DESCR(' it''s; a *+ -')
		ALTER QLOCAL(SYSTEM.DEFAULT.LOCAL.QUEUE) STREAMQ(COPY) MAXDEPTH(7)
		DEFINE QLOCAL(INHERITS)
		DEFINE QALIAS(ASTRAY) TARGET(INBOX)
		DEFINE SUB(ASTRAY) TOPICSTR('astray') DEST(ASTRAY)
		ALTER QALIAS(ASTRAY) TARGET(NOWHERE)
		DELETE QALIAS(SYSTEM.DEFAULT.ALIAS.QUEUE)
		DEFINE QMODEL(SYSTEM.DEFAULT.ALIAS.QUEUE)
		DELETE CHANNEL(SYSTEM.DEF.SVRCONN)
		DEFINE CHANNEL(SYSTEM.DEF.SVRCONN) CHLTYPE(SDR) PASSWORD('hunter2')
		DEFINE CHANNEL(APP) CHLTYPE(SVRCONN)
		DEFINE TOPIC(T) TOPICSTR('t')
		DEFINE SUB('a ''b'' +QMNAME+*') TOPICOBJ(T) TOPICSTR('` + strings.Repeat("''", 10_000) + `') DEST(INBOX)
		DEFINE SUB(MANAGED) TOPICSTR('t/#') DESTCLAS(MANAGED)
		DEFINE QMODEL(MODEL)
		SET CHLAUTH(*) TYPE(BLOCKUSER) USERLIST(` + strings.Join(users[:50], ",") + `)
		SET CHLAUTH(*) TYPE(BLOCKUSER) USERLIST(` + strings.Join(users[50:], ",") + `)
		SET CHLAUTH(SYSTEM.*) TYPE(ADDRESSMAP) ACTION(REMOVEALL)`); failures != nil {
		t.Fatal(failures)
	}
	must(b.app.Open("MODEL", mqcore.OpenOptions{Input: true, DynamicName: "TEMPORARY"}))
	must(b.app.Subscribe(mqcore.SubscribeOptions{Name: "TEMPORARY", Topic: mqcore.TopicName{String: "t"}}))
	must(b.app.Subscribe(mqcore.SubscribeOptions{Name: "lasting", Durable: true, Topic: mqcore.TopicName{String: "t"}}))
	if failures := b.load("ALTER TOPIC(T) SUB(DISABLED) DURSUB(NO) MDURMDL(NONE)\nDELETE QMODEL(" + durableModel + ")"); failures != nil {
		t.Fatal(failures)
	}
	script := checkRebuilds(t, b)
	for _, unwanted := range []string{"TEMPORARY", "SYSTEM.MANAGED", "hunter2", "2025"} {
		if strings.Contains(script, unwanted) {
			t.Errorf("the dump holds %s", unwanted)
		}
	}
}

// Each <name> in a template is replaced by one of its choices.
var (
	randomTemplates = []string{
		"DEFINE QLOCAL(<queue>) <local> <replace>", "DEFINE QLOCAL(<queue>) LIKE(<queue>)", "ALTER QLOCAL(<queue>) <local>",
		"DEFINE QMODEL(<queue>) <local> <replace>", "ALTER QMODEL(<queue>) <local>",
		"DEFINE QALIAS(<queue>) TARGET(<queue>) <replace>", "DEFINE QREMOTE(<queue>) RNAME(<queue>) RQMNAME(QM1)",
		"DELETE QLOCAL(<queue>)", "DELETE QMODEL(<queue>)", "DELETE QALIAS(<queue>)",
		"DEFINE TOPIC(<topic>) TOPICSTR(<string>) <rule>", "ALTER TOPIC(<topic>) <rule>", "DELETE TOPIC(<topic>)",
		"DEFINE SUB(<sub>) TOPICSTR(<string>) DESTCLAS(MANAGED) <replace>", "DEFINE SUB(<sub>) TOPICOBJ(<topic>) DEST(INBOX)",
		"ALTER SUB(<sub>) USERDATA(<text>)", "DELETE SUB(<sub>)",
		"DEFINE CHANNEL(<channel>) CHLTYPE(<chltype>) DESCR(<text>) <replace>", "DELETE CHANNEL(<channel>)",
		"ALTER CHANNEL(<channel>) CHLTYPE(<chltype>) SSLCIPH(<text>) SENDEXIT(<text>,<text>)",
		"SET CHLAUTH(*) TYPE(BLOCKUSER) USERLIST(<text>) ACTION(<action>)",
		"SET CHLAUTH(SYSTEM.*) TYPE(ADDRESSMAP) ADDRESS(<text>) USERSRC(CHANNEL) ACTION(<action>)",
		"SET AUTHREC PROFILE(<queue>) OBJTYPE(QUEUE) GROUP(<text>) <grant>",
		"ALTER QMGR DESCR(<text>) DEADQ(<queue>)", "DEFINE NAMELIST(N) NAMES(<text>,<text>) REPLACE",
	}
	randomChoices = [][]string{
		{"<local>", "STREAMQ(<queue>)", "STREAMQ(' ')", "USAGE(XMITQ)", "NOSHARE", "DESCR(<text>)", "CAPEXPRY(5)", "CUSTOM('CAPEXPRY(7)')", "",
			"MAXDEPTH(5000)", "MAXDEPTH(7)", "MAXMSGL(4194304)"},
		{"<rule>", "SUB(DISABLED)", "SUB(ENABLED)", "DURSUB(NO)", "MDURMDL(<queue>)", "CAPEXPRY(9)", "CUSTOM('CAPEXPRY(7)')", ""},
		{"<queue>", "A", "B", "'c'", "SYSTEM.DEFAULT.LOCAL.QUEUE", "SYSTEM.DEFAULT.MODEL.QUEUE", "SYSTEM.DEFAULT.ALIAS.QUEUE", durableModel},
		{"<topic>", "T", "U", "SYSTEM.BASE.TOPIC", "SYSTEM.DEFAULT.TOPIC"},
		{"<string>", "'a'", "'a/b'", "'c/'"},
		{"<sub>", "S", "'it''s'", "SYSTEM.DEFAULT.SUB"},
		{"<channel>", "C", "SYSTEM.DEF.SVRCONN", "SYSTEM.DEF.SENDER"},
		{"<chltype>", "SVRCONN", "SDR", "AMQP"},
		{"<text>", "' '", "'*'", "'it''s'", "' é; (+'", "'+QMNAME+'", "'a\tb'"},
		{"<action>", "ADD", "REPLACE", "REMOVE", "REMOVEALL"},
		{"<grant>", "AUTHADD(ALL,CRT)", "AUTHADD(GET)", "AUTHRMV(ALL)"},
		{"<replace>", "REPLACE", ""},
	}
)

func TestADumpRebuildsAnyConfiguration(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random, script := rand.New(rand.NewPCG(seed, 0)), "DEFINE QLOCAL(INBOX)\n"
			for range 120 {
				script += randomTemplates[random.IntN(len(randomTemplates))] + "\n"
			}
			for _, choices := range randomChoices {
				for strings.Contains(script, choices[0]) {
					script = strings.Replace(script, choices[0], choices[1+random.IntN(len(choices)-1)], 1)
				}
			}
			b := newBench(t)
			if refused := len(b.load(script)); refused > 100 {
				t.Fatalf("%d commands were refused, which leaves little to dump", refused)
			}
			checkRebuilds(t, b)
		})
	}
}
