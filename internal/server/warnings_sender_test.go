package server

import (
	"log/slog"
	"strings"
	"testing"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
)

func TestARemoteStreamQueueNeedsASenderForItsOwnTransmissionQueue(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	m, err := mqcore.Open(t.TempDir(), mqcore.Options{Name: "QMA", Logger: slog.New(slog.DiscardHandler)})
	check(err)
	t.Cleanup(func() { check(m.Close()) })
	conn, err := privileged(m)
	check(err)
	type attributes = mqcore.Attributes
	define := func(kind mqcore.ObjectType, name string, a attributes) {
		t.Helper()
		check(conn.Define(kind, name, a, mqcore.DefineOptions{}))
	}
	for _, name := range []string{"QMB", "QMC", "FALLBACK"} {
		define(mqcore.LocalQueue, name, attributes{"USAGE": "XMITQ"})
	}
	check(conn.Alter(catalog.QMgr, "", attributes{"DEFXMITQ": "FALLBACK"}, mqcore.AlterOptions{}))
	define(catalog.Channel, "TO.QMB", attributes{"CHLTYPE": "SDR", "XMITQ": "QMB", "CONNAME": "127.0.0.1(1)"})
	for name, way := range map[string][2]string{
		"SENT": {"QMB"}, "UNSENT": {"QMC"}, "DETOUR": {"QMB", "QMC"}, "HOP": {"QMC", "QMB"}, "ELSEWHERE": {"QMD"}, "RENAMED": {"OTHER"},
	} {
		define(mqcore.RemoteQueue, name, attributes{"RNAME": "IN", "RQMNAME": way[0], "XMITQ": way[1]})
	}
	define(mqcore.RemoteQueue, "OTHER", attributes{"RQMNAME": "QMB"})
	define(mqcore.AliasQueue, "ALIAS", attributes{"TARGET": "UNSENT"})

	for stream, unserved := range map[string]string{
		"SENT": "", "HOP": "", "RENAMED": "", "UNSENT": "QMC", "DETOUR": "QMC", "ALIAS": "QMC", "ELSEWHERE": "FALLBACK",
	} {
		source := mqcore.Object{Name: "TO." + stream, Attributes: attributes{"STREAMQ": stream}}
		define(mqcore.LocalQueue, source.Name, source.Attributes)
		var log strings.Builder
		var s server
		s.Logger = slog.New(slog.NewTextHandler(&log, nil))
		s.warnOfSource(m, conn, source, nil)
		if got := log.String(); unserved == "" && got != "" || unserved != "" && !strings.Contains(got, "no sender channel is defined for "+unserved+",") {
			t.Errorf("STREAMQ(%s) logs %q; the queue without a sender is %q", stream, got, unserved)
		}
	}
}
