package server

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mqbridge/config"
	"mqbridge/internal/storage/vfs/simdisk"
)

func TestAPowerCutDuringAnEditLeavesAllOfItOrNone(t *testing.T) {
	script := func(depth int) (text string) {
		for i := range 40 {
			text += fmt.Sprintf("DEFINE QLOCAL(Q%d) MAXDEPTH(%d)\n", i, depth)
		}
		return text + fmt.Sprintf("SET AUTHREC PROFILE(Q%d) OBJTYPE(QUEUE) GROUP('g') AUTHADD(PUT)", depth)
	}
	for n, cut := 1, true; cut; n++ {
		disk := simdisk.New()
		before, err := startWith(t, disk, config.DeveloperOff, script(1), "ALTER QLOCAL(Q0) PUT(DISABLED)")
		must(t, err)
		disk.HaltAt(n)
		m, err := openOn(disk, optionsWith(t, config.DeveloperOff, script(2)))
		cut = err != nil
		after := disk.PowerCut(uint64(n))
		if !cut {
			_ = m.Close()
		}

		// A start without scripts changes nothing, so it shows what the cut left.
		left, err := startWith(t, after, config.DeveloperOff, "")
		must(t, err)
		if whole := strings.Count(left, "MAXDEPTH(2)") == 40 && !strings.Contains(left, "PROFILE('Q1')"); !whole && (left != before || !cut) {
			t.Fatalf("a cut at operation %d left\n%s", n, left)
		}
		back, err := startWith(t, after, config.DeveloperOff, script(1))
		must(t, err)
		if back != before {
			t.Fatalf("after a cut at operation %d the roll-back gave\n%s", n, back)
		}
	}
}

// Local queues outlive their DEFINE, so every script here defines them all.
func TestWithoutAnOperatorAnyRunOfEditsEndsAsAFirstStartWould(t *testing.T) {
	correlID := strings.Repeat("01", 24)
	choices := [][]string{
		{"", "ALTER QLOCAL(SYSTEM.DEFAULT.LOCAL.QUEUE) MAXDEPTH(7)", "ALTER QLOCAL(SYSTEM.DEFAULT.LOCAL.QUEUE) DEFPSIST(YES)"},
		{"DEFINE QLOCAL(A)", "DEFINE QLOCAL(A) MAXDEPTH(5000) REPLACE", "DEFINE QLOCAL(A) BOTHRESH(2) DESCR('a')"},
		{"DEFINE QLOCAL(B)", "DEFINE QLOCAL(B) LIKE(A)", "DELETE QLOCAL(B)\nDEFINE QLOCAL(B) MAXMSGL(9)"},
		{"DEFINE QLOCAL(C)"},
		{"", "ALTER QLOCAL(A) STREAMQ(B)", "ALTER QLOCAL(B) STREAMQ(A)"},
		{"", "DEFINE QALIAS(X) TARGET(A)", "DEFINE QREMOTE(X) RNAME(R) RQMNAME(FAR)", "DEFINE QMODEL(X)"},
		{"", "ALTER QMGR MAXHANDS(9)", "ALTER QMGR DEADQ(C) CHLAUTH(DISABLED)"},
		{"", "DEFINE TOPIC(T) TOPICSTR('t')", "DEFINE TOPIC(U) TOPICSTR('t')", "DEFINE TOPIC(T) TOPICSTR('u') PUB(DISABLED)"},
		{"", "DEFINE SUB(S) TOPICSTR('s') DEST(C) DESTCORL(" + correlID + ")", "DEFINE SUB(S) TOPICSTR('z') DEST(C) DESTCORL(" + correlID + ")",
			"DEFINE TOPIC(V) TOPICSTR('v')\nDEFINE SUB(S) TOPICOBJ(V) DEST(C) DESTCORL(" + correlID + ")\nALTER TOPIC(V) SUB(DISABLED)",
			"DEFINE TOPIC(W) TOPICSTR('w')\nDEFINE SUB(S) TOPICOBJ(W) DEST(C) DESTCORL(" + correlID + ")"},
		{"", "DEFINE CHANNEL(C) CHLTYPE(SVRCONN)", "DEFINE CHANNEL(C) CHLTYPE(SVRCONN) MAXINST(2)", "DEFINE CHANNEL(C) CHLTYPE(CLNTCONN) CONNAME('h')"},
		{"", "DELETE QLOCAL(SYSTEM.DEAD.LETTER.QUEUE)", "DEFINE QLOCAL(SYSTEM.DEAD.LETTER.QUEUE) MAXDEPTH(3)"},
		{"", "SET AUTHREC PROFILE(A) OBJTYPE(QUEUE) GROUP('g') AUTHADD(PUT,GET)", "SET AUTHREC PROFILE(A) OBJTYPE(QUEUE) GROUP('g') AUTHADD(GET)"},
		{"", "SET AUTHREC PROFILE(A) OBJTYPE(QUEUE) GROUP('g') AUTHRMV(GET)", "DELETE AUTHREC PROFILE(A) OBJTYPE(QUEUE) GROUP('g')"},
		{"", "SET CHLAUTH('*') TYPE(BLOCKUSER) USERLIST('x')", "SET CHLAUTH('*') TYPE(BLOCKUSER) ACTION(REMOVEALL)",
			"SET CHLAUTH('*') TYPE(BLOCKUSER) USERLIST('y') ACTION(REPLACE)"},
		{"", "SET CHLAUTH(C) TYPE(ADDRESSMAP) ADDRESS('*') MCAUSER('a')", "SET CHLAUTH(C) TYPE(ADDRESSMAP) ADDRESS('*') USERSRC(NOACCESS)",
			"SET CHLAUTH('SYSTEM.*') TYPE(ADDRESSMAP) ADDRESS('*') ACTION(REMOVE)"},
	}
	random, disk, last := rand.New(rand.NewPCG(15, 7)), simdisk.New(), ""
	for range 150 {
		var lines []string
		for _, of := range choices {
			lines = append(lines, of[random.IntN(len(of))])
		}
		script := strings.Join(lines, "\n")
		want, err := startWith(t, simdisk.New(), config.DeveloperOff, script)
		must(t, err)
		got, err := startWith(t, disk, config.DeveloperOff, script)
		if err != nil || !slices.Equal(sortedWords(got), sortedWords(want)) {
			t.Fatalf("after\n%s\n\nthe script\n%s\n\ngave %v\n%s\n\nand not\n%s", last, script, err, got, want)
		}
		last = script
	}
}

// sortedWords ignores the order of a record's list.
func sortedWords(dump string) (lines []string) {
	for line := range strings.Lines(dump) {
		words := strings.FieldsFunc(line, func(c rune) bool { return strings.ContainsRune(" ,()\n", c) })
		slices.Sort(words)
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}
