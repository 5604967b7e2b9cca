package cli

import (
	"errors"
	"strings"
	"testing"
)

func TestMQSCReportsAndExitsAsRunmqscDoes(t *testing.T) {
	serveQueues(t)
	wantMentions(t, outputOf(t, "\uFEFFdefine ql(a) +\r\n  maxdepth(7)\r\n* note\r\ndis ql(a) maxdepth\r\n", "mqsc QM1"),
		"queue manager QM1", "AMQ8006I", "MAXDEPTH(7)", "2 MQSC commands read.")
	for _, c := range []struct {
		line, script, report string
		code                 exitCode
	}{
		{"mqsc", "DELETE QLOCAL(NONE)\nDEFINE QLOCAL(B)", "AMQ8006I", 10},
		{"mqsc", "DEFINE QLOCAL(C) MAXDEPT(1)", "One command has a syntax error.", 10},
		{"mqsc --verify", "DEFINE QLOCAL(", "One command has a syntax error.", 10},
		{"mqsc QM2", "DELETE QLOCAL(A)", "", 20},
		{"mqsc -f missing.mqsc", "", "", 20},
	} {
		var out strings.Builder
		if err := runInProcess(t.Context(), strings.NewReader(c.script), &out, c.line); !errors.Is(err, c.code) {
			t.Errorf("%s < %q: got %v, want %v", c.line, c.script, err, c.code)
		}
		wantMentions(t, &out, c.report)
	}
	wantOutput(t, "browse A", "")
}

func TestADumpLoadsIntoANewServerAndDumpsTheSame(t *testing.T) {
	serveQueues(t, "DEFINE QLOCAL(ORDERS) STREAMQ(Q) DESCR('it''s')", "DEFINE SUB(S) TOPICSTR('a') DESTCLAS(MANAGED)")
	script := outputOf(t, "", "mqsc --dump")
	wantMentions(t, script, "STREAMQ('Q')", "DESTCLAS(MANAGED)")
	serveQueues(t)
	outputOf(t, script, "mqsc")
	wantOutput(t, "mqsc --dump", script)
}
