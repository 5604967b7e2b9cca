package message

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

// fixtureRecords are the lines of testdata/record-v1.jsonl, which must never change.
func fixtureRecords() []*Record {
	full := &Record{ID: "r-1", QMgr: "QM1", SourceQueue: "ORDERS", Message: Message{
		Descriptor: Descriptor{
			Report: ReportCOA, MsgType: TypeRequest, Expiry: 600, Feedback: 65536, Encoding: 273, CCSID: 1208, Format: "MQSTR",
			Priority: 4, Persistence: 1, MsgID: ID([]byte("AMQ QM1         \x01\x02\x03\x04\x05\x06\x07\x08")),
			CorrelID: ID{0xD6, 0xD9, 0xC4, 0xF1}, BackoutCount: 2, ReplyToQ: "REPLIES", ReplyToQMgr: "QM2", UserIdentifier: "app",
			AccountingToken: [32]byte{0: 0xFF, 31: 6}, ApplIdentityData: "till 3", PutApplType: 28, PutApplName: "shop",
			PutTime: time.Date(2026, 12, 25, 9, 30, 0, 1e8, time.UTC), ApplOriginData: "EU", GroupID: ID{'G', '1'},
			MsgSeqNumber: 3, Offset: 100, MsgFlags: FlagSegment | FlagMsgInGroup, OriginalLength: 15,
		},
		Properties: []Property{
			{"s", "EU"}, {"b", true}, {"i8", int8(-128)}, {"i16", int16(300)}, {"i32", int32(70000)}, {"i64", int64(1<<53 + 1)},
			{"f32", float32(0.1)}, {"f64", math.Inf(-1)}, {"raw", []byte{1, 2}}, {"none", nil},
		},
		Body: []byte("\"A;B \\K C\"\n\x00€"),
	}}
	awkward := &Record{ID: "r-2", Message: *withFolders("<usr><a>1</a><b>2</b></usr>")}
	awkward.ApplIdentityData, awkward.Properties = "caf\xE9", []Property{{"b", "2"}, {"c", "\xFF"}}
	return []*Record{full, awkward}
}

func fixtureLines(t testing.TB) []string { return linesOf(t, "testdata/record-v1.jsonl") }

func linesOf(t testing.TB, path string) []string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(data)), "\n")
}

func mustParse(t *testing.T, line string) *Record {
	t.Helper()
	r, err := ParseRecord([]byte(line))
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return r
}

// dump shows every value and type, and makes NaN equal to itself and nil to empty.
func dump(r *Record) string {
	text := fmt.Sprintf("%q %q %q %#v %q", r.ID, r.QMgr, r.SourceQueue, r.Descriptor, r.Body)
	text += fmt.Sprint(r.Masked, r.Original, r.ReplayOf, r.Moves)
	for _, p := range r.Properties {
		text += fmt.Sprintf(" %q=%T(%#v)", p.Name, p.Value, p.Value)
	}
	return text
}

func assertRoundTrip(t *testing.T, r *Record) {
	t.Helper()
	line := r.AppendJSON(nil)
	if !json.Valid(line) || !utf8.Valid(line) || bytes.ContainsAny(line, "\r\n") {
		t.Fatalf("not one line of JSON: %q", line)
	}
	if got, want := dump(mustParse(t, string(line))), dump(r); got != want {
		t.Fatalf("%s\ngot  %s\nwant %s", line, got, want)
	}
}

func TestVersion1RecordsAreReadAndWritten(t *testing.T) {
	lines := fixtureLines(t)
	for i, r := range fixtureRecords() {
		assertEqual(t, mustParse(t, lines[i]), r)
		assertEqual(t, string(r.AppendVersion1JSON([]byte("x,"))), "x,"+lines[i])
	}
	assertEqual(t, string(fixtureRecords()[0].AppendJSON([]byte("x,"))), "x,"+lines[0])
}

func TestEveryDescriptorFieldIsAHeader(t *testing.T) {
	r := new(Record)
	listed := map[any]bool{}
	for _, h := range &headers {
		listed[h.field(r)] = true
	}
	for field, value := range reflect.ValueOf(&r.Descriptor).Elem().Fields() {
		if !listed[value.Addr().Interface()] {
			t.Errorf("%s is missing from the record", field.Name)
		}
	}
}

func TestHeadersYieldsWhatTheJSONHolds(t *testing.T) {
	var got []string
	for name, value := range fixtureRecords()[0].Headers() {
		got = append(got, name+":"+value)
	}
	want := "headers:{" + strings.Join(got, ",") + "}"
	if !strings.Contains(strings.ReplaceAll(fixtureLines(t)[0], `"`, ""), want) {
		t.Errorf("the fixture lacks %s", want)
	}
}

func randomRecord(rng *rand.Rand) *Record {
	pieces := []string{"a", "Z", " ", `"`, `\`, "\n", "\x00", "\x7F", "é", "😀", "\u2028", "\uFFFD", "\xFF", "\xED\xA0\x80", "\xC3"}
	text := func() (s string) {
		for range rng.IntN(4) {
			s += pieces[rng.IntN(len(pieces))]
		}
		return s
	}
	r := &Record{ID: fmt.Sprint(rng.Uint64()), Masked: rng.IntN(2) == 0}
	r.Original = []*Original{nil, {}, {Expires: time.UnixMilli(rng.Int64N(1e13)).UTC(), Report: int32(rng.Uint32())}}[rng.IntN(3)]
	for _, h := range &headers {
		switch field := h.field(r).(type) {
		case *string:
			*field = text()
		case *int32:
			*field = int32(rng.Uint32())
		case *ID:
			field[rng.IntN(24)] = byte(rng.Uint32())
		case *[32]byte:
			field[rng.IntN(32)] = byte(rng.Uint32())
		case *time.Time:
			*field = []time.Time{{}, time.UnixMilli(rng.Int64N(1e13) * 10).UTC(), time.Unix(0, rng.Int64()).UTC()}[rng.IntN(3)]
		}
	}
	r.Body, r.CCSID = []byte(text()), []int32{0, 37, 819, 1200, 1208, 9999}[rng.IntN(6)]
	switch rng.IntN(3) {
	case 0:
		r.Format = FormatString
	case 1:
		m := withFolders("<usr><a>1</a><b dt='i4'>1</b><c dt='r8'>NaN</c><d dt='r8'>0</d><e xsi:nil='true'/></usr>")
		r.Body, r.Format, r.Encoding = m.Body, m.Format, m.Encoding
	}
	for _, i := range rng.Perm(6)[:rng.IntN(7)] {
		values := []any{
			nil, "1", int32(1), math.NaN(), 0.0, math.Copysign(0, -1), math.Inf(1), text(), []byte(text()), rng.IntN(2) == 0,
			int8(rng.Uint32()), int16(rng.Uint32()), int64(rng.Uint64()), math.Float32frombits(rng.Uint32()), math.Float64frombits(rng.Uint64()),
		}
		r.Properties = append(r.Properties, Property{"abcdef"[i : i+1], values[rng.IntN(len(values))]})
	}
	return r
}

func TestAnyRecordIsRestoredExactly(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		assertRoundTrip(t, randomRecord(rng))
	}
}

func TestBodyIsTextOnlyWhereItIsDeclaredAndValid(t *testing.T) {
	for _, c := range []struct {
		format     string
		ccsid      int32
		body, want string
	}{
		{"MQSTR", 1208, "é", `"body":"é"}`},
		{"MQSTR", 0, "", `"body":""}`},
		{"MQSTR", 819, "abc", `"body":"abc"}`},
		{"MQSTR", 819, "é", `"body":"Ã©","bodyExactBase64":"w6k="}`},
		{"MQSTR", 37, "\xF1\xF2", `"body":"12","bodyExactBase64":"8fI="}`},
		{"MQSTR", 9999, "123", `"bodyBase64":"MTIz"}`},
		{"MQSTR", 1208, "\xFF", `"bodyBase64":"/w=="}`},
		{"", 1208, "123", `"bodyBase64":"MTIz"}`},
	} {
		r := Record{Message: Message{Descriptor: Descriptor{Format: c.format, CCSID: c.ccsid}, Body: []byte(c.body)}}
		if line := string(r.AppendJSON(nil)); !strings.HasSuffix(line, c.want) {
			t.Errorf("%+v: %s", c, line)
		}
	}
}

func TestMissingFieldsTakeTheirDefaults(t *testing.T) {
	assertEqual(t, mustParse(t, `{}`).Message, *New(nil))
	assertEqual(t, mustParse(t, `{"bodyBase64":"aGk=","body":null}`).Message, *New([]byte("hi")))
	assertEqual(t, mustParse(t, `{"body":"hi","headers":{"Expiry":null,"MsgId":""},"properties":null}`).Message, *NewText("hi"))
	assertEqual(t, mustParse(t, `{"body":"hi","headers":{"Format":""}}`).Format, FormatNone)
	assertEqual(t,
		mustParse(t, `{"properties":[{"name":"a","value":"1"},{"name":"b","value":9007199254740993},{"name":"c","value":1.5},
			{"name":"d","value":true},{"name":"e"},{"name":"f","type":"INT8","value":7}]}`).Properties,
		[]Property{{"a", "1"}, {"b", int64(1<<53 + 1)}, {"c", 1.5}, {"d", true}, {"e", nil}, {"f", int8(7)}})
}

func TestRecordsAsPeopleTypeThemReadTheSame(t *testing.T) {
	want := mustParse(t, `{"headers":{"Priority":5,"PutTime":"2026-12-25T09:30:00.00Z","CorrelId":"`+strings.Repeat("ab", 24)+`"},"body":"x"}`)
	got := mustParse(t, "\uFEFF "+`{"Body": "x", "HEADERS": {"priority": "5", "puttime": "2026-12-25 10:30:00+01:00", "CorrelID": "id:`+
		strings.Repeat("AB", 24)+`"}}`+"\r\n")
	assertEqual(t, got, want)
	for _, zone := range []string{"+0000", "+00"} {
		r := mustParse(t, `{"headers":{"Priority":5.0,"PutTime":"2026-12-25 09:30:00.000`+zone+`"}}`)
		assertEqual(t, []any{r.Priority, r.PutTime}, []any{want.Priority, want.PutTime})
	}
}

func TestEditsWinOverWhatTheRecordRepeats(t *testing.T) {
	line := strings.NewReplacer("caf\uFFFD", "tea", `"value":"1"`, `"value":"9"`, "\"value\":\"\uFFFD\"", `"value":"z"`).Replace(fixtureLines(t)[1])
	r := mustParse(t, line)
	assertEqual(t, r.ApplIdentityData, "tea")
	assertEqual(t, r.Properties, []Property{{"a", "9"}, {"b", "2"}, {"c", "z"}})
}

func TestBadRecordsNameTheCause(t *testing.T) {
	for line, want := range map[string]string{
		``:                                             "expected a JSON object",
		`hello`:                                        "expected a JSON object",
		`{"body":"x`:                                   "cut short",
		`{"body":"x",}`:                                "bad JSON",
		`{} {}`:                                        "one record on each line",
		"{\"body\":\"\xFF\"}":                          "not UTF-8",
		`{"bdy":"x"}`:                                  `unknown field "bdy"; the fields are id,`,
		`{"body":"x","Body":"y"}`:                      "body is given twice",
		`{"body":"","bodyBase64":""}`:                  "both body and bodyBase64",
		`{"body":{"a":1}}`:                             "write it as a string",
		`{"bodyBase64":"!"}`:                           "bodyBase64: illegal base64",
		`{"headers":{"Prio":1}}`:                       `headers: unknown field "Prio"`,
		`{"headers":{"Expiry":4294967296}}`:            "Expiry: \"4294967296\" is not a whole number",
		`{"headers":{"MsgId":"abc"}}`:                  "48 hex digits",
		`{"headers":{"PutTime":"1/2/2026"}}`:           "write it like",
		`{"headers":{"CCSID":37},"body":"€"}`:          "CCSID 37",
		`{"headers":{"CCSID":9},"body":"x"}`:           "cannot be converted to CCSID 9",
		`{"version":3}`:                                "reads versions 1 to 2",
		`{"bodyHeadersBase64":"UkZIIA=="}`:             "does not hold the headers",
		`{"properties":{"a":1}}`:                       "expected an array",
		`{"properties":[{"value":1}]}`:                 "has no name",
		`{"properties":[{"name":"a","type":"int32"}]}`: "no value",
		`{"properties":[{"name":"a","type":"long","value":1}]}`:   `unknown type "long"`,
		`{"properties":[{"name":"a","type":"int8","value":128}]}`: "does not fit the type int8",
		`{"properties":[` + strings.Repeat(`{"name":"a"},`, 6000): "more than a message can have",
	} {
		if _, err := ParseRecord([]byte(line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", line, err, want)
		}
	}
}

func TestRecordsNestInOtherJSON(t *testing.T) {
	want := map[string]Record{"r": *fixtureRecords()[1]}
	data, err := json.MarshalIndent(want, "", " ")
	assertEqual(t, err, nil)
	var got map[string]Record
	assertEqual(t, json.Unmarshal(data, &got), nil)
	assertEqual(t, got, want)
}

func TestAppendJSONOfAPlainMessageDoesNotAllocate(t *testing.T) {
	r, buffer := fixtureRecords()[0], make([]byte, 0, 4096)
	r.Properties = r.Properties[:1]
	assertEqual(t, testing.AllocsPerRun(10, func() { r.AppendJSON(buffer) }), 0.0)
}

func TestStringsAreReadAsEncodingJSONReadsThem(t *testing.T) {
	for _, text := range []string{`"\"\\\/\b\f\n\r\t"`, `"\u00e9\u20AC\ud83d\ude00"`, `"\ud83d"`, `"\ud83d\u0041\ude00\ud83d\n"`, `"\\u0041"`} {
		var want string
		assertEqual(t, json.Unmarshal([]byte(text), &want), nil)
		assertEqual(t, string(mustParse(t, `{"body":`+text+`}`).Body), want)
	}
}

func TestALargeBodyIsCopiedOnceAndSharesNothingWithTheLine(t *testing.T) {
	const size = 4 << 20
	for _, m := range []*Message{New(make([]byte, size)), NewText(strings.Repeat("x", size)), NewText(strings.Repeat("a line of text.\n", size/16))} {
		line := (&Record{Message: *m}).AppendJSON(nil)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		r, err := ParseRecord(line)
		runtime.ReadMemStats(&after)
		clear(line)
		if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || allocated > size*3/2 || !bytes.Equal(r.Body, m.Body) {
			t.Errorf("format %q: allocated %d bytes, error %v", m.Format, allocated, err)
		}
	}
}

func FuzzRecord(f *testing.F) {
	for _, line := range append(fixtureLines(f), linesOf(f, "testdata/record-v2.jsonl")...) {
		f.Add([]byte(line))
	}
	f.Add([]byte(`{"headers":{"puttime":"2026-01-01 00:00:00+01:00"},"properties":[{"name":"a","value":1e3}],"body":"x"}`))
	f.Add([]byte(`{"body":"\ud83d\ude00\n\/","id":-0.5E+1,"headers":null,"properties":[{"name":"a","value":false}, null]}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		r, err := ParseRecord(line)
		valid := json.Valid(bytes.TrimPrefix(line, []byte("\uFEFF")))
		switch {
		case err == nil && !valid:
			t.Fatal("accepted what is not JSON")
		case err == nil:
			assertRoundTrip(t, r)
		case valid && (strings.HasSuffix(err.Error(), "whole, on one line") || errors.As(err, new(*json.SyntaxError))):
			t.Fatalf("the JSON is valid: %v", err)
		}
	})
}

func benchmarkRecord() *Record {
	r := fixtureRecords()[0]
	r.Properties, r.Body = r.Properties[:1], bytes.Repeat([]byte(`{"sku":"A-1007","quantity":12}, `), 32)
	return r
}

func BenchmarkAppendJSON(b *testing.B) {
	r := benchmarkRecord()
	var line []byte
	b.SetBytes(int64(len(r.Body)))
	for b.Loop() {
		line = r.AppendJSON(line[:0])
	}
}

func BenchmarkAppendJSONBehindAnRFH2(b *testing.B) {
	for _, ccsid := range []int32{CCSIDUTF8, 37} {
		b.Run(fmt.Sprint(ccsid), func(b *testing.B) {
			data, _ := EncodeText(string(benchmarkRecord().Body), ccsid, 0)
			r := &Record{Message: *jmsText(textIn(ccsid, string(data)))}
			var line []byte
			for b.Loop() {
				line = r.AppendJSON(line[:0])
			}
		})
	}
}

func BenchmarkParseRecord(b *testing.B) {
	line := benchmarkRecord().AppendJSON(nil)
	b.SetBytes(int64(len(line)))
	for b.Loop() {
		if _, err := ParseRecord(line); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAPutDateWithoutATimeSurvivesTheRecord(t *testing.T) {
	sent := New(nil)
	sent.IrregularPutTime = "20260521"
	d, _, err := ParseMQMD(sent.AppendMQMD(nil, 2, EncodingBigEndian), EncodingBigEndian, CCSIDUTF8)
	if err != nil {
		t.Fatal(err)
	}
	r := mustParse(t, string((&Record{Message: Message{Descriptor: d}}).AppendJSON(nil)))
	date, clock := r.PutDateAndTime()
	assertEqual(t, date+clock+r.PutTime.Format(time.DateTime), "20260521        2026-05-21 00:00:00")
}
