package svrconn

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore/message"
)

// newLoggingWorld also returns a function that lists the refusals logged so far.
func newLoggingWorld(t *testing.T, script string) (*world, func() []string) {
	log := must(os.Create(filepath.Join(t.TempDir(), "log")))
	t.Cleanup(func() { check(t, log.Close()) })
	return newWorld(t, Options{Logger: slog.New(slog.NewTextHandler(log, nil))}, script), func() (refusals []string) {
		for line := range strings.Lines(string(must(os.ReadFile(log.Name())))) {
			if strings.Contains(line, "an MQ call was refused") {
				refusals = append(refusals, line)
			}
		}
		return refusals
	}
}

func TestARefusalIsLoggedWithItsCallOptionsAndReason(t *testing.T) {
	w, refusals := newLoggingWorld(t, "ALTER QLOCAL(Q) MAXDEPTH(1)")
	c := w.dial().login()
	handle := c.open()
	c.call(mqwire.TypeGet, handle, c.getArguments(0, 10)).want(message.ReasonNoMsgAvailable)
	c.put(handle, 0, "fits").want(message.ReasonNone)
	c.put(handle, 0, "does not").want(message.ReasonQFull)

	c.put(handle, mqwire.PutSyncpoint|mqwire.PutNoSyncpoint, "x").want(message.ReasonOptionsError)
	missing := c.fields(c.queueDescriptor())
	missing.SetText(12, 48, "MISSING")
	c.call(mqwire.TypeOpen, 0, missing.Data, c.Append(nil, mqwire.OpenOutput)).want(message.ReasonUnknownObjectName)
	c.send(mqwire.TypePut1, mqwire.FlagsWhole, c.callBody(0, missing.Data, c.putArguments(mqwire.PutAsync, "x")))
	c.call(mqwire.TypeSet, handle).want(message.ReasonFunctionNotSupported)
	w.run("ALTER QLOCAL(Q) GET(DISABLED)")
	c.send(mqwire.TypeRequest, mqwire.FlagsWhole, c.request(handle, mqwire.GetWait, mqwire.RequestOfGet, 0))
	c.expect(mqwire.TypeNotification)

	want := [][]string{
		{"call=MQPUT ", "reason=2046", "object=Q ", "options=MQPMO_SYNCPOINT|MQPMO_NO_SYNCPOINT", "user=app", "channel=C"},
		{"call=MQOPEN", "reason=2085", "object=MISSING", "options=MQOO_OUTPUT", "define it"},
		{"call=MQPUT1", "reason=2085", "object=MISSING", "options=MQPMO_ASYNC_RESPONSE"},
		{"call=MQSET", "reason=2298"},
		{"call=MQGET", "reason=2016", "object=Q ", "options=MQGMO_WAIT", "GET(DISABLED)"},
	}
	got := refusals()
	if len(got) != len(want) {
		t.Fatalf("the log has %q, want %d refusals", got, len(want))
	}
	for i, parts := range want {
		for _, part := range parts {
			if !strings.Contains(got[i], part) {
				t.Errorf("%q is not in %s", part, got[i])
			}
		}
	}
}

func TestARepeatedRefusalNeitherFloodsTheLogNorHidesAnother(t *testing.T) {
	w, refusals := newLoggingWorld(t, "")
	c := w.dial().login()
	for range 200 {
		c.put(99, 0, "x").want(message.ReasonHobjError)
	}
	c.call(mqwire.TypeSet, 99).want(message.ReasonFunctionNotSupported)
	got := refusals()
	// The connection's deadline bounds how many more the rate can have allowed.
	if most := refusalBurst + int(patience/refusalInterval) + 1; len(got) > most || !strings.Contains(got[len(got)-1], "MQSET") {
		t.Errorf("the log has %q", got)
	}
}
