package message

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// fields is a record as jq sees it.
type fields map[string]any

func fieldsOf(t *testing.T, m *Message) (f fields) {
	t.Helper()
	assertEqual(t, json.Unmarshal((&Record{Message: *m}).AppendJSON(nil), &f), nil)
	return f
}

func (f fields) parse() (*Record, error) {
	line, _ := json.Marshal(f)
	return ParseRecord(line)
}

func (f fields) message(t *testing.T) *Message {
	t.Helper()
	r, err := f.parse()
	assertEqual(t, err, nil)
	assertEqual(t, r.Validate(), nil)
	assertRoundTrip(t, r)
	return &r.Message
}

func (f fields) list(properties ...Property) {
	list := []fields{}
	for _, p := range properties {
		list = append(list, fields{"name": p.Name, "value": p.Value})
	}
	f["properties"] = list
}

func textIn(ccsid int32, data string) *Message {
	m := NewText(data)
	m.CCSID = ccsid
	return m
}

func jmsText(m *Message) *Message {
	return wrap(m, EncodingBigEndian, CCSIDUTF8, "<mcd><Msd>jms_text</Msd></mcd>", "<usr><card>4111</card><region>EU</region></usr>")
}

// version2Records are the lines of testdata/record-v2.jsonl, which must never change.
func version2Records() []*Record {
	hiding := jmsText(NewText("Grüße"))
	hiding.Properties = []Property{{"region", "US"}}
	dead := jmsText(New([]byte{0, 0xFF}))
	dead.AddDeadLetterHeader(deadLetter)
	original := &Original{Expires: time.Date(2026, 12, 25, 9, 31, 0, 12e7, time.UTC), Report: ReportCOA}
	return []*Record{
		{ID: "r-1", Message: *hiding},
		{ID: "r-2", Message: *dead},
		{ID: "r-3", ReplayOf: "q-9", Message: *textIn(37, "\xC8\x25\xC9\x15")},
		{ID: "r-4", Message: *withHeader(FormatCICS, 2, "", FormatString), Original: &Original{}},
		{ID: "masked-0123456789ab-r-5", Message: *NewText("{}"), Masked: true, Original: original},
	}
}

func TestVersion2RecordsAreReadAndWritten(t *testing.T) {
	lines := linesOf(t, "testdata/record-v2.jsonl")
	assertEqual(t, len(lines), len(version2Records()))
	for i, r := range version2Records() {
		assertEqual(t, mustParse(t, lines[i]), r)
		assertEqual(t, string(r.AppendJSON(nil)), lines[i])
	}
}

func TestBodyIsTheTextBehindAnyChainOfHeaders(t *testing.T) {
	outer := []func(*Message){
		func(m *Message) { *m = *jmsText(m) },
		func(m *Message) { m.AddDeadLetterHeader(deadLetter) },
		func(m *Message) { m.AddTransmissionHeader(transmission, ID{1}, "QM1") },
		func(m *Message) { m.GroupID = ID{1}; m.AddTransmissionHeader(transmission, ID{1}, "QM1") }, // adds an MQMDE
	}
	inner := []*Message{
		NewText("HELLO"), textIn(1202, "H\x00E\x00L\x00L\x00O\x00"), withHeader(FormatRFH1, 1, "a b ", FormatString),
		withHeader(FormatIMS, 1, "", FormatString), withHeader(FormatCICS, 1, "", FormatString), withHeader(FormatWorkInfo, 1, "", FormatString),
	}
	rng := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		m := *inner[rng.IntN(len(inner))]
		for range rng.IntN(5) {
			outer[rng.IntN(len(outer))](&m)
		}
		f := fieldsOf(t, &m)
		assertEqual(t, f["body"], "HELLO")
		assertRoundTrip(t, &Record{Message: m})

		f["body"] = "Grüße"
		edited := f.message(t)
		assertEqual(t, fieldsOf(t, edited)["body"], "Grüße")
		assertEqual(t, fieldsOf(t, edited)["bodyHeadersBase64"], f["bodyHeadersBase64"])
	}
}

func TestBodyIsTheTextInEveryKnownCCSID(t *testing.T) {
	known := 0
	for ccsid := range int32(1 << 16) {
		if !KnownCCSID(ccsid) {
			continue
		}
		known++
		data, err := EncodeText("ORDER 17", ccsid, EncodingLittleEndian)
		assertEqual(t, err, nil)
		m := jmsText(textIn(ccsid, string(data)))
		assertEqual(t, []any{ccsid, fieldsOf(t, m)["body"]}, []any{ccsid, "ORDER 17"})
		assertRoundTrip(t, &Record{Message: *m})
	}
	if known < 50 {
		t.Errorf("only %d CCSIDs are known", known)
	}
}

func TestTextWithSeveralSpellingsKeepsItsOwn(t *testing.T) {
	for _, m := range []*Message{textIn(37, "\xC8\x25\xC9\x15"), textIn(1200, "\xFE\xFF\x00H"), textIn(1200, "\xFE\xFF"), textIn(930, "\x0E\x0F")} {
		assertRoundTrip(t, &Record{Message: *m})
		assertRoundTrip(t, &Record{Message: *jmsText(m)})
	}
}

func TestABodyThatItsCCSIDCannotHoldIsRefusedWithAWayOut(t *testing.T) {
	f := fieldsOf(t, jmsText(textIn(37, "\xC8")))
	f["body"] = "€"
	_, err := f.parse()
	if err == nil || !strings.Contains(err.Error(), "CCSID 37 lacks; remove bodyHeadersBase64 and set Format to MQSTR and CCSID to 1208") {
		t.Fatal(err)
	}
	delete(f, "bodyHeadersBase64")
	f["headers"] = fields{"Format": FormatString, "CCSID": CCSIDUTF8}
	m := f.message(t)
	assertEqual(t, []any{string(m.Body), len(m.AllProperties())}, []any{"€", 3})
}

func TestANewCCSIDConvertsTheBody(t *testing.T) {
	f := fieldsOf(t, textIn(37, "\xC8\xC9"))
	f["headers"] = fields{"CCSID": CCSIDUTF8}
	assertEqual(t, string(f.message(t).Body), "HI")
	assertEqual(t, mustParse(t, `{"headers":{"CCSID":37},"body":"HI"}`).Body, []byte("\xC8\xC9"))
}

func TestEditedPropertiesChangeTheRFH2(t *testing.T) {
	twice := wrap(jmsText(NewText("hello")), EncodingLittleEndian, 1200, "<usr><card>4111</card></usr>")
	dead := jmsText(NewText("hello"))
	dead.AddDeadLetterHeader(deadLetter)
	bodyType, region := Property{"mcd.Msd", "jms_text"}, Property{"region", "EU"}
	for _, m := range []*Message{jmsText(NewText("hello")), twice, dead} {
		for _, want := range [][]Property{
			{bodyType, region},
			{bodyType, {"card", "<0>"}, region},
			{{"card", true}, {"added", "x"}},
			{},
		} {
			f := fieldsOf(t, m)
			f.list(want...)
			got := f.message(t)
			all := got.AllProperties()
			if len(all) != len(want) || slices.ContainsFunc(want, func(p Property) bool { return !repeats(all, p) }) {
				t.Errorf("got %v, want %v", all, want)
			}
			if bytes.Contains(got.Body, []byte("4111")) {
				t.Errorf("the old value is still in %q", got.Body)
			}
			assertEqual(t, []any{fieldsOf(t, got)["body"], got.hasEnvelope()}, []any{"hello", m.hasEnvelope()})
		}
	}
}

func TestARecordWithoutAListOfPropertiesKeepsTheRFH2s(t *testing.T) {
	m := jmsText(NewText("hello"))
	f := fieldsOf(t, m)
	f["properties"] = nil
	assertEqual(t, f.message(t), m)
	delete(f, "properties")
	assertEqual(t, f.message(t), m)
}

func TestWhatIsLeftOfAnOriginalsLife(t *testing.T) {
	now := time.Unix(1000, 0)
	left := func(expires time.Time) []any {
		expiry, alive := (&Original{Expires: expires}).ExpiryAt(now)
		return []any{int(expiry), alive}
	}
	assertEqual(t, left(time.Time{}), []any{ExpiryUnlimited, true})
	assertEqual(t, left(now.Add(time.Minute)), []any{600, true})
	assertEqual(t, left(now.Add(time.Millisecond)), []any{1, true})
	assertEqual(t, left(now), []any{0, false})
}

// FuzzRecordEdits edits the record of any RFH2 as a user might.
func FuzzRecordEdits(f *testing.F) {
	f.Add("<usr><a>1</a><b dt='i4'>2</b></usr>", "<x><y><z>3</z></y></x><usr><a>4</a></usr>", "new", uint8(1), uint8(4))
	f.Fuzz(func(t *testing.T, first, second, text string, deleted, changed uint8) {
		m := withFolders(first, second)
		if m.Validate() != nil || readable(first+text+second) != first+text+second {
			return
		}
		fields := fieldsOf(t, m)
		var want []Property
		list := []any{}
		for i, p := range m.AllProperties() {
			member := fields["properties"].([]any)[i]
			if changed>>i&1 == 1 {
				p.Value, member = text, map[string]string{"name": p.Name, "value": text}
			}
			if deleted>>i&1 == 0 {
				want, list = append(want, p), append(list, member)
			}
		}
		fields["body"], fields["properties"] = text, list
		got := fields.message(t)
		all := got.AllProperties()
		if len(all) != len(want) || slices.ContainsFunc(want, func(p Property) bool { return !repeats(all, p) }) {
			t.Fatalf("got %q, want %q", all, want)
		}
		assertEqual(t, string(got.ApplicationData().Data), text)
	})
}
