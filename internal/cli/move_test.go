package cli

import (
	"io"
	"regexp"
	"strings"
	"testing"
)

func TestMoveKeepsIDsContextAndOrder(t *testing.T) {
	serveQueues(t, "DEFINE QLOCAL(TO)", "ALTER QMGR MAXUMSGS(5)")
	outputOf(t, `{"headers":{"UserIdentifier":"clerk","PutApplName":"till","PutTime":"2026-01-02T03:04:05Z","Priority":7},"body":"first"}`, "put Q --json -p n:int32=5")
	outputOf(t, "a\nb\nc", "put Q --correl-id "+correlHex)
	outputOf(t, "d\ne\nf", "put Q --persistence no")
	place := regexp.MustCompile(`"(id|SourceQueue)":"[^"]*"`)
	want := place.ReplaceAllString(outputOf(t, "", "browse Q --json"), "")
	wantMentions(t, want, "clerk", "till", "2026-01-02")
	want = strings.ReplaceAll(want, `,"headers":`, `,"version":2,"moves":1,"headers":`)

	wantOutput(t, "move Q TO", "")
	if got := place.ReplaceAllString(outputOf(t, "", "browse TO --json"), ""); got != want {
		t.Errorf("moved\n%s\nwant\n%s", got, want)
	}
	wantOutput(t, "browse Q", "")

	wantOutput(t, "move TO Q --selector n=5", "")
	wantOutput(t, "move TO Q --count 2 --correl-id "+correlHex, "")
	wantOutput(t, "browse Q", "first\na\nb\n")
	wantOutput(t, "move TO Q --count 3", "")
	wantOutput(t, "browse TO", "f\n")
}

func TestAMoveThatFailsMovesNothing(t *testing.T) {
	serveQueues(t, "DEFINE QLOCAL(SMALL) MAXDEPTH(2)", "DEFINE QALIAS(SAME) TARGET(Q)", "DEFINE QLOCAL(FEEDS) STREAMQ(Q)",
		"DEFINE TOPIC(T) TOPICSTR('t')", "DEFINE QALIAS(NOBODY) TARGTYPE(TOPIC) TARGET(T)")
	outputOf(t, "a\nb\nc", "put Q")
	for line, why := range map[string]string{
		"SMALL": "2053", "ABSENT": "2085", "Q": "leads back", "SAME": "leads back", "FEEDS": "leads back", "NOBODY": "nobody subscribes",
		"SMALL --selector=": "blank", "SMALL --selector (": "2459",
	} {
		wantMentions(t, runInProcess(t.Context(), strings.NewReader(""), io.Discard, "move Q "+line), why)
		wantOutput(t, "browse Q", "a\nb\nc\n")
	}
	wantOutput(t, "browse SMALL", "")
	wantOutput(t, "browse FEEDS", "")
}
