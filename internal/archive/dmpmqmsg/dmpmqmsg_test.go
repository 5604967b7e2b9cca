package dmpmqmsg

import (
	"bytes"
	"errors"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"mqbridge/internal/archive"
	"mqbridge/internal/storage/vfs"
	"mqbridge/mqcore/message"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var orders = string(must(os.ReadFile("testdata/orders.dmp")))

func readAll(text string) (records []*message.Record, _ error) {
	for r, err := range Read(strings.NewReader(text)) {
		if err != nil {
			return records, err
		}
		records = append(records, r)
	}
	return records, nil
}

func written(t *testing.T, records ...*message.Record) string {
	var out strings.Builder
	w := NewWriter(&out, "1", time.Time{})
	for _, r := range records {
		if err := w.Write(r); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func wantSame(t *testing.T, got, want []*message.Record) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d messages, want %d", len(got), len(want))
	}
	for i := range got {
		if a, b := got[i].AppendJSON(nil), want[i].AppendJSON(nil); !bytes.Equal(a, b) {
			t.Fatalf("message %d is\n%s, want\n%s", i, a, b)
		}
	}
}

func TestEveryKindOfLineIsRead(t *testing.T) {
	first, second, third := message.New([]byte("\xC8\xC5\xD3\xD3\xD6")), message.New([]byte("say \"~a\" and more\n\x00\xff")), message.New(nil)
	first.Expiry, first.Encoding, first.CCSID, first.Format, first.Priority, first.Persistence = 600, 785, 500, "MQSTR", 4, 1
	copy(first.MsgID[:], "\xC3\xE2\xD8\x40\xD8\xD4\xF9")
	copy(first.CorrelID[:], "\xD6\xD9\xC4\xF1")
	first.UserIdentifier, first.ApplIdentityData, first.ApplOriginData = "clerk", "till 7", "AB"
	first.PutTime = time.Date(2026, 12, 25, 9, 30, 0, 120e6, time.UTC)
	third.GroupID[0], third.MsgFlags = 1, message.FlagMsgInGroup
	var want []*message.Record
	for _, m := range []*message.Message{first, second, third} {
		want = append(want, &message.Record{QMgr: "QM9", SourceQueue: "ORDERS", Message: *m})
	}
	for name, text := range savedForms() {
		t.Run(name, func(t *testing.T) { wantSame(t, must(readAll(text)), want) })
	}
}

func savedForms() map[string]string {
	crlf := strings.ReplaceAll(orders, "\n", "\r\n")
	return map[string]string{
		"clean": orders, "CRLF": crlf, "BOM": "\uFEFF" + orders, "blank lines": "\n" + strings.ReplaceAll(orders, "\n", "\n \n"),
		"UTF-16":  must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)),
		"trimmed": strings.TrimRight(orders, " \n"), "qload": strings.Replace(orders, "DMPMQMSG", "QLOAD", 1),
	}
}

func TestABareStringLineIsAnEmptyPieceOfTheBody(t *testing.T) {
	for lines, want := range map[string]string{"S ": "", "S": "", "S \r": "", "S \nX 00\nS \"a\"": "\x00a", "S \"a\"\nS\nS \"b\"": "ab"} {
		got := must(readAll("* QLOAD\nN\n" + lines + "\nN\nS \"next\"\n"))
		if len(got) != 2 || string(got[0].Body) != want || string(got[1].Body) != "next" {
			t.Errorf("%q: got %v, want %q and the next message", lines, got, want)
		}
	}
}

func TestAFileWithoutAHeaderIsRead(t *testing.T) {
	for _, start := range []string{"A VER 2\r\n", "A RPT 0\r\n", "N\r\n", "* Index 1\r\nN\r\n"} {
		if got := must(readAll(start + "T a\r\n")); len(got) != 1 || string(got[0].Body) != "a\n" {
			t.Errorf("%q: got %v", start, got)
		}
	}
}

func TestATextLineKeepsItsCRInAFileOfLFs(t *testing.T) {
	if body := must(readAll("* QLOAD\nN\nT a\r\n"))[0].Body; string(body) != "a\r\n" {
		t.Fatalf("got %q", body)
	}
}

func TestAMalformedFileIsRefusedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"A XYZ 1\nX":                      `line 2: "XYZ" is not`,
		"A PRI high\nX":                   "line 2: PRI",
		"A PRI 12\nX":                     "message at line 2: Priority",
		"A MSI 123\nX":                    "line 2: MSI",
		"A FMT TOOLONGFORMAT\nX":          "line 2: FMT",
		"A PTD 20261325\nA PTT 0\nX":      "not a time",
		"A PRI 1\nA PRI 2\nX":             "line 3: PRI comes twice",
		"N\nX 00\nA PRI 1":                "message at line 4: a descriptor has no body",
		"N\nN\nX":                         "line 3: a descriptor has no body",
		"X 00":                            "line 2: a body comes before",
		"N\nX 123":                        "line 3: an X line",
		"N\nX 12G4":                       "line 3: an X line",
		"N\nS \"a~b\"":                    "line 3: an S line",
		"N\nS \"a":                        "line 3: an S line",
		"N\nS \"a\"b\"":                   "line 3: an S line",
		"N\nthe rest of a wrapped line":   "line 3: it does not start",
		"* Property = a\nN\nX 0011223344": "first RFH2",
	} {
		if _, err := readAll("* DMPMQMSG\n" + text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	if _, err := readAll(strings.ReplaceAll(orders, "\n", "\r")); err == nil || !strings.Contains(err.Error(), "CR alone") {
		t.Errorf("with CRs: got %v", err)
	}
	for _, text := range []string{"", "* a script\nDEFINE QL(A)", "A note", strings.Repeat("x", 1<<20)} {
		if _, err := readAll(text); err == nil || !strings.Contains(err.Error(), "* DMPMQMSG") {
			t.Errorf("%.20q: got %v", text, err)
		}
	}
}

func withProperties() *message.Record {
	r := &message.Record{QMgr: "QM1", SourceQueue: "A/B", Message: *message.NewText("héllo")}
	r.Encoding, r.PutApplName, r.ReplyToQ, r.UserIdentifier = message.EncodingLittleEndian, "a\nN\nX 41\r", " Q", "\xC1\x00\xC2"
	r.Properties = []message.Property{
		{Name: "text", Value: " <a&amp;>\r\n\x00\xff "}, {Name: "jms.Dst", Value: "queue:///Q"}, {Name: "empty", Value: ""},
		{Name: "none"}, {Name: "yes", Value: true}, {Name: "usr.inner", Value: int8(-8)}, {Name: "a.b.c", Value: int16(16)},
		{Name: "a.b", Value: int32(32)}, {Name: "a", Value: int64(math.MinInt64)}, {Name: "r4", Value: float32(0.1)},
		{Name: "r8", Value: math.Inf(-1)}, {Name: "raw", Value: []byte{0, 255}}, {Name: strings.Repeat("d.", 40) + "e", Value: "deep"},
	}
	return r
}

// asLoaded is a message as IBM MQ would have it, which does not read comments.
func asLoaded(t *testing.T, r *message.Record) *message.Record {
	return must(readAll(strings.ReplaceAll(written(t, r), "* Property", "*")))[0]
}

func TestMessagesComeBackExactly(t *testing.T) {
	stacked := asLoaded(t, withProperties())
	stacked.Properties = []message.Property{{Name: "text", Value: "wins"}, {Name: "yes", Value: true}}
	dead := withProperties()
	dead.AddDeadLetterHeader(message.DeadLetterHeader{Reason: message.ReasonQFull, DestQ: "Q"})
	records := append(must(readAll(orders)), withProperties(), asLoaded(t, withProperties()), stacked, dead)
	got := must(readAll(written(t, records...)))
	wantSame(t, got, records)
	if !reflect.DeepEqual(got, records) {
		t.Fatalf("got %+v", got)
	}
}

func TestPropertiesTravelAsAnOrdinaryRFH2(t *testing.T) {
	r := withProperties()
	loaded := asLoaded(t, r)
	if loaded.Format != message.FormatRFH2 || loaded.Properties != nil || !reflect.DeepEqual(loaded.Payload(), r.Payload()) {
		t.Fatalf("got %+v", loaded)
	}
	for _, p := range r.Properties {
		if value, found := loaded.Property(p.Name); !found || !reflect.DeepEqual(value, p.Value) {
			t.Errorf("%s is %#v, want %#v", p.Name, value, p.Value)
		}
	}
}

func TestAFileHasTheSameIDsHoweverItIsSaved(t *testing.T) {
	dir := t.TempDir()
	first := must(Import(t.Context(), dir, strings.NewReader(orders), ""))
	for name, text := range savedForms() {
		if again := must(Import(t.Context(), dir, strings.NewReader(text), "")); again != (Imported{3, first.Path, true}) {
			t.Errorf("%s: got %+v after %+v", name, again, first)
		}
	}
	if _, err := Import(t.Context(), dir, strings.NewReader(orders+"N\nX 1"), ""); err == nil {
		t.Error("a malformed file was imported")
	}
	if _, err := Import(t.Context(), dir, strings.NewReader("* QLOAD\nN\nX"), ""); !errors.Is(err, ErrNoQueue) {
		t.Errorf("without a queue: %v", err)
	}
	var ids []string
	var got []*message.Record
	for r, err := range archive.Select(t.Context(), archive.Dir(vfs.OS, dir), archive.Selection{}, archive.Observer{}) {
		ids, r.ID = append(ids, must(r, err).ID), ""
		got = append(got, r)
	}
	wantSame(t, got, must(readAll(orders)))
	// Every release must give this file these ids.
	if want := "dmp053e11923ce24c4c8f243203-3"; ids[2] != want {
		t.Errorf("the last id is %s, want %s", ids[2], want)
	}
}

func FuzzWhatIsReadSurvivesARoundTrip(f *testing.F) {
	var seed strings.Builder
	w := NewWriter(&seed, "1", time.Time{})
	if err := errors.Join(w.Write(withProperties()), w.Flush()); err != nil {
		f.Fatal(err)
	}
	f.Add(seed.String())
	f.Add(orders)
	f.Fuzz(func(t *testing.T, text string) {
		records, _ := readAll(text)
		again, err := readAll(written(t, records...))
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range append(again, records...) {
			r.QMgr, r.SourceQueue = "", "" // Control characters cannot be in real names, and are not kept.
		}
		wantSame(t, again, records)
	})
}
