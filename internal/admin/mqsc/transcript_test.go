package mqsc

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"testing/iotest"
)

const mixedScript = `* Orders

DEFINE QLOCAL(A) +
* as deep as it gets
  MAXDEPTH(10)
ALTER QLOCAL(A) +
  MAXDEPHT(20)
CLEAR QLOCAL(B)
DISPLAY QLOCAL(A) MAXDEPTH
END
DELETE QLOCAL(A)
`

const mixedTranscript = `Starting MQSC for queue manager QM1.


       : * Orders
       :
     1 : DEFINE QLOCAL(A) +
       : * as deep as it gets
       :   MAXDEPTH(10)
AMQ8006I: queue A created.
     2 : ALTER QLOCAL(A) +
       :   MAXDEPHT(20)
AMQ8405I: syntax error at "MAXDEPHT": ALTER QLOCAL has no such parameter; did you mean MAXDEPTH?
The error is on line 7.
     3 : CLEAR QLOCAL(B)
AMQ8147E: queue "B" is not defined; check the name and its letter case, or define it (reason 2085, MQRC_UNKNOWN_OBJECT_NAME)
The command is on line 8.
     4 : DISPLAY QLOCAL(A) MAXDEPTH
AMQ8409I: display queue details.
   QUEUE(A)                                TYPE(QLOCAL)
   MAXDEPTH(10)
     5 : END
4 MQSC commands read.
One command has a syntax error.
One valid MQSC command could not be processed.
`

func expectTranscript(t *testing.T, transcript Transcript, script string, wantCode int, want string) {
	t.Helper()
	var out strings.Builder
	if code, err := transcript.Run(&out, strings.NewReader(script)); err != nil || code != wantCode || out.String() != want {
		t.Errorf("got %d, %v:\n%s\nwant %d:\n%s", code, err, &out, wantCode, want)
	}
}

func TestCommandsAfterAnErrorStillRun(t *testing.T) {
	expectTranscript(t, Transcript{QMgr: "QM1", Execute: newBench(t).execute}, mixedScript, ExitFailed, mixedTranscript)
}

func TestATranscriptIsTheSameThroughTheRESTEnvelope(t *testing.T) {
	b := newBench(t)
	remote := func(text string) (Result, error) {
		var response Response
		err := json.Unmarshal(must(json.Marshal(Run(b.admin, text).TextResponse())), &response)
		return response.Result(), err
	}
	expectTranscript(t, Transcript{QMgr: "QM1", Execute: remote}, mixedScript, ExitFailed, mixedTranscript)
}

func TestWarningsDoNotFailAScript(t *testing.T) {
	expectTranscript(t, Transcript{NoEcho: true, Execute: newBench(t).execute}, "DEF QL(A) TRIGGER", ExitOK, `AMQ8006I: queue A created.
Warning: TRIGGER is valid in IBM MQ but has no effect here.
One MQSC command read.
No commands have a syntax error.
All valid MQSC commands were processed.
`)
}

func TestATriggerIsNotSaidToBeIdleWhereItMayStartASender(t *testing.T) {
	expectTranscript(t, Transcript{NoEcho: true, Execute: newBench(t).execute}, "DEF QL(A) USAGE(XMITQ) TRIGGER\nALTER QL(A) TRIGGER", ExitOK, `AMQ8006I: queue A created.
AMQ8008I: queue A changed.
Warning: TRIGGER is valid in IBM MQ but has no effect here, unless the queue has USAGE(XMITQ).
2 MQSC commands read.
No commands have a syntax error.
All valid MQSC commands were processed.
`)
}

func TestAnEmptyScriptSucceeds(t *testing.T) {
	expectTranscript(t, Transcript{Execute: newBench(t).execute}, "", ExitOK,
		"No MQSC commands read.\nNo commands have a syntax error.\nAll valid MQSC commands were processed.\n")
}

func TestWithoutAQueueManagerOnlySyntaxIsChecked(t *testing.T) {
	expectTranscript(t, Transcript{NoEcho: true}, "CLEAR QL(ABSENT)\nDEF QL(A) REPLACE +\n", ExitFailed,
		`AMQ8405I: syntax error at "REPLACE": the script ends in the middle of a command; finish it, or remove the last + or -
The error is on line 2.
2 MQSC commands read.
One command has a syntax error.
`)
}

func TestLosingTheServerOrTheScriptStopsTheRun(t *testing.T) {
	lost, calls := errors.New("lost"), 0
	transcript := Transcript{Execute: func(string) (Result, error) { calls++; return Result{}, lost }}
	var out strings.Builder
	code, err := transcript.Run(&out, strings.NewReader("PING QMGR\nPING QMGR\n"))
	if code != ExitCannotRun || !errors.Is(err, lost) || calls != 1 || strings.Contains(out.String(), "All valid") {
		t.Errorf("got %d, %v after %d calls:\n%s", code, err, calls, &out)
	}
	if code, err := transcript.Run(&out, iotest.ErrReader(lost)); code != ExitCannotRun || !errors.Is(err, lost) {
		t.Errorf("an unreadable script gave %d, %v", code, err)
	}
}
