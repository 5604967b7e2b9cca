package mask

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"

	"mqbridge/mqcore/message"
)

const (
	testKey = "0123456789abcdef"
	// hashOf42 is the start of `printf 42 | openssl dgst -sha256 -hmac 0123456789abcdef`.
	hashOf42 = "8d24a2a526d5f556469db8b6280e3a7b"
)

func build(t testing.TB, keep, hash, blank string) *Mask {
	t.Helper()
	s := Settings{Keep: strings.Fields(keep), Hash: strings.Fields(hash), Blank: strings.Fields(blank)}
	if hash != "" {
		s.Key = testKey
	}
	m, err := New(s)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func record(body string) *message.Record {
	return &message.Record{ID: "r1", Message: *message.NewText(body)}
}

// apply also checks that the original is unchanged, and that the copy is valid and holds no "secret".
func apply(t *testing.T, m *Mask, r *message.Record) *message.Record {
	t.Helper()
	before := r.AppendJSON(nil)
	masked, err := m.Apply(r)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(before, r.AppendJSON(nil)) {
		t.Error("the original changed")
	}
	if err := masked.Validate(); err != nil {
		t.Error(err)
	}
	if line := string(masked.AppendJSON(nil)); strings.Contains(line, "secret") || strings.Contains(line, fmt.Sprintf("%x", "secret")) {
		t.Errorf("the copy leaks: %s", line)
	}
	return masked
}

func TestABodyHoldsOnlyWhatIsListed(t *testing.T) {
	for _, c := range []struct{ keep, hash, blank, body, want string }{
		{"orderId total", "", "", `{"card":"secret", "orderId":"A\"1", "total":1.10, "secret":{}}`, `{"orderId":"A\"1","total":1.10}`},
		{"", "", "", `{"a":"secret"}`, `{}`},
		{"a", "", "", ``, ``},
		{"a", "", "", "\uFEFF\r\n{ \"\\u0061\" : [ 12345678901234567890 , {\"b\":null} ] }\r\n", `{"\u0061":[12345678901234567890,{"b":null}]}`},
		{"a", "", "", `{"A":"secret","b":{"a":"secret"},"c":"}\\","a":1}`, `{"a":1}`},
		{"a.b", "", "", `{"a":"secret","a.b":"secret"}`, `{}`},
		{`a\.b \MQ-x \*`, "", "", `{"a":{"b":"secret"},"a.b":1,"MQ-x":2,"*":3}`, `{"a.b":1,"MQ-x":2,"*":3}`},
		{"$.items[*].sku", "", "", `{"items":["secret",{"sku":1,"to":"secret"},[{"sku":2}]]}`, `{"items":[{"sku":1},[{"sku":2}]]}`},
		{"id", "", "", `[{"id":1,"x":"secret"},"secret"]`, `[{"id":1}]`},
		{"c", "c.id", "c.ssn", `{"c":{"id":42,"SSN":"secret","tier":1}}`, `{"c":{"id":"#","SSN":"","tier":1}}`},
		{"", "a b c", "", `{"a":"4\u0032","b":[42,"42"],"c":null}`, `{"a":"#","b":["#","#"],"c":null}`},
		{"id", "", "*", `{"id":1,"s":"secret","n":-5,"t":true,"o":{"secret":1},"l":["secret"]}`, `{"id":1,"s":"","n":0,"t":false,"o":{},"l":[]}`},
		{"o.id", "", "o", `{"o":{"id":1,"secret":2}}`, `{"o":{"id":1}}`},
		{"a.*", "", "*.x", `{"a":{"x":"secret","y":1}}`, `{"a":{"x":"","y":1}}`},
	} {
		masked := apply(t, build(t, c.keep, c.hash, c.blank), record(c.body))
		if want := strings.ReplaceAll(c.want, "#", hashOf42); string(masked.Body) != want {
			t.Errorf("%s became %s, want %s", c.body, masked.Body, want)
		}
	}
}

func TestAHashedObjectHidesItsNames(t *testing.T) {
	if body := apply(t, build(t, "", "o", ""), record(`{"o":{"secret":1}}`)).Body; len(body) != len(`{"o":""}`)+2*hashBytes {
		t.Errorf("got %s", body)
	}
}

func TestWhatCannotBeMaskedIsRefusedWithoutQuotingIt(t *testing.T) {
	with := func(change func(*message.Record)) *message.Record {
		r := record(`{"id":"secret"}`)
		change(r)
		return r
	}
	for i, r := range []*message.Record{
		record("secret"), record(`"secret"`), record("4111"), record(" "), record("<secret/>"), record(`{"id":secret}`),
		record(`{"id":1} secret`), record(`{"id":1}{"id":"secret"}`), record("{\"id\":1}\x00secret"), record(`{"id":1/*secret*/}`),
		record(`{"id":1,"\u0069d":"secret"}`), record(`{"id":{"secret":1,"secret":2}}`), record("{\"id\":\"secret\xff\"}"),
		record(strings.Repeat("[", 10001) + strings.Repeat("]", 10001)),
		with(func(r *message.Record) { r.CCSID = 500 }), with(func(r *message.Record) { r.CCSID = 9999 }),
		with(func(r *message.Record) { r.MsgFlags = segment }), with(func(r *message.Record) { r.Offset = 9 }),
		with(func(r *message.Record) { r.Format, r.Body = message.FormatRFH2, []byte("RFH secret{}") }),
	} {
		masked, err := build(t, "id", "", "").Apply(r)
		if masked != nil || err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("case %d: got %v, %v", i, masked, err)
		}
	}
}

func TestHeadersAreRemovedAndTheirPropertiesMasked(t *testing.T) {
	const folders = "<jms><Cid>secret</Cid></jms><usr><!--secret--><region>EU</region><region>secret</region><id dt='i4'>42</id><secret>1</secret></usr>"
	number := binary.LittleEndian.AppendUint32
	header := number(number(number(number([]byte("RFH "), 2), uint32(40+len(folders))), 546), 37)
	header = number(number(number(append(header, "secret  "...), 0), 1208), uint32(len(folders)))
	body, _ := charmap.CodePage037.NewEncoder().String(`{"region":"é","id":"42","card":"secret"}`)

	r := record(string(header) + folders + body)
	r.Format, r.UserIdentifier = message.FormatRFH2, "secret"
	r.Properties = []message.Property{{Name: "card", Value: "secret"}, {Name: "age", Value: int8(7)}}
	for _, wrap := range []func(){
		func() {},
		func() { r.AddTransmissionHeader(message.TransmissionHeader{RemoteQ: "secret"}, message.ID{1}, "QM1") },
		func() { r.AddDeadLetterHeader(message.DeadLetterHeader{DestQ: "secret"}) },
	} {
		wrap()
		masked := apply(t, build(t, "region", "id", "age"), r)
		want := []message.Property{{Name: "region", Value: "EU"}, {Name: "id", Value: hashOf42}, {Name: "age", Value: int8(0)}}
		if !reflect.DeepEqual(masked.Properties, want) || string(masked.Body) != `{"region":"é","id":"`+hashOf42+`"}` ||
			masked.Format != message.FormatString || masked.CCSID != message.CCSIDUTF8 {
			t.Errorf("behind %s: got %s", r.Format, masked.AppendJSON(nil))
		}
	}
}

func TestTheDescriptorsFreeFieldsPassOnlyIfListed(t *testing.T) {
	r := record("{}")
	// Reflection fills a field that is added later, too.
	for _, field := range reflect.ValueOf(&r.Descriptor).Elem().Fields() {
		switch field.Kind() {
		case reflect.String:
			field.SetString("secret")
		case reflect.Array:
			copy(field.Bytes(), "secret")
		}
	}
	r.MsgID, r.MsgType, r.Report, r.Priority, r.MsgFlags = message.ID{1}, message.TypeRequest, 0x100, 7, inGroup
	if d := apply(t, build(t, "*", "", ""), r); d.MsgID != r.MsgID || d.Priority != 7 || !d.IsFrom(r.ID) || !d.CorrelID.IsZero() {
		t.Errorf("got %+v", d)
	}

	m := build(t, "MQ-ReplyToQ", "MQ-MsgId mq-correlid MQ-GroupId MQ-UserIdentifier", "")
	r.CorrelID, r.ReplyToQ = r.MsgID, "REPLY"
	d := apply(t, m, r)
	if d.MsgID == r.MsgID || d.CorrelID != d.MsgID || len(d.UserIdentifier) != 12 || d.MsgFlags != inGroup ||
		d.ReplyToQ != "REPLY" || d.MsgType != message.TypeRequest {
		t.Errorf("got %+v", d)
	}
	if d := apply(t, m, record("{}")); !d.CorrelID.IsZero() || d.UserIdentifier != "" {
		t.Errorf("fields that were not set became %+v", d)
	}
}

func TestAKeyFileGivesTheSameHashesHoweverItWasSaved(t *testing.T) {
	file := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(file, []byte("\uFEFF"+testKey+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	m, err := New(Settings{Hash: []string{"a"}, KeyFile: file})
	if err != nil || m.hashText("42") != hashOf42 {
		t.Fatalf("got another hash, or %v", err)
	}
}

func TestFaultySettingsAreRefused(t *testing.T) {
	a := []string{"a"}
	for want, s := range map[string]Settings{
		"key is missing":                {Hash: a},
		"shorter than 16":               {Hash: a, Key: "short"},
		"nothing is hashed":             {Keep: a, Key: testKey},
		`blank: "a" is in two lists`:    {Keep: a, Blank: a},
		`"" is not a path`:              {Keep: []string{""}},
		`"a." is not a path`:            {Keep: []string{"a."}},
		`"a[0]" is not a path`:          {Keep: []string{"a[0]"}},
		`"card*" is not a path`:         {Blank: []string{"card*"}},
		"those are MQ-MsgId, MQ-Correl": {Blank: []string{"MQ-PutTime"}},
	} {
		if _, err := New(s); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// FuzzBody compares the walker with a mask written on the standard decoder.
func FuzzBody(f *testing.F) {
	f.Add(`{"a":[1,{"x":"\"}"}],"b":[{"c":1e9,"d":2},3],"e":null}`)
	decode := func(data []byte) (v any, err error) {
		d := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))))
		d.UseNumber()
		err = d.Decode(&v)
		return v, err
	}
	m := build(f, "a b.c", "", "")
	f.Fuzz(func(t *testing.T, body string) {
		masked, err := m.Apply(record(body))
		if err != nil || body == "" {
			return
		}
		got, err := decode(masked.Body)
		original, _ := decode([]byte(body))
		want, _ := pruned(original, "")
		// The decoder keeps only the last of two names, even if that one is removed.
		repeats := strings.Count(body, "b")+strings.Count(body, `\u0062`) > 1
		if err != nil || !json.Valid(masked.Body) || !repeats && !reflect.DeepEqual(got, want) {
			t.Fatalf("got %s (%v), want %v", masked.Body, err, want)
		}
	})
}

func pruned(v any, path string) (any, bool) {
	if path != "" && path != `"b"` {
		return v, path == `"a"` || path == `"b""c"`
	}
	switch v := v.(type) {
	case map[string]any:
		members := map[string]any{}
		for name, member := range v {
			if kept, ok := pruned(member, fmt.Sprintf("%s%q", path, name)); ok {
				members[name] = kept
			}
		}
		return members, true
	case []any:
		elements := []any{}
		for _, element := range v {
			if kept, ok := pruned(element, path); ok {
				elements = append(elements, kept)
			}
		}
		return elements, true
	}
	return nil, false
}

func TestHashAndBlankCoverEverySpellingOfAName(t *testing.T) {
	const cards = `{"card.no":"secret","Card":{"no":"secret","kind":1},"card.note":1}`
	for _, c := range []struct{ entry, body, properties string }{
		{`card.no`, cards, "card.no usr.card.no CARD.NO"},
		{`card\.no`, cards, "card.no usr.card.no CARD.NO"},
		{`*.no`, `{"card.no":"secret","a.b":{"no":"secret"},"kind":1}`, "card.no"},
		{`a.b\.c`, `{"a.b":{"c":"secret","d":1},"a":{"b.c":"secret"},"a.b.c":"secret"}`, "a.b.c"},
		{`a\.`, `{"a.":"secret","a":{"b":1}}`, ""},
		{`ssn`, `{"ssn":"secret","usr":{"ssn":1}}`, "ssn usr.ssn USR.ssn"},
		{`usr.ssn`, `{"usr.ssn":"secret","ssn":1}`, "ssn usr.ssn"},
	} {
		r := record(c.body)
		r.Properties = []message.Property{{Name: "region", Value: "EU"}}
		for name := range strings.FieldsSeq(c.properties) {
			r.Properties = append(r.Properties, message.Property{Name: name, Value: "secret"})
		}
		for _, m := range []*Mask{build(t, "*", c.entry, ""), build(t, "*", "", c.entry)} {
			masked := apply(t, m, r)
			if len(masked.Properties) != len(r.Properties) || masked.Properties[0].Value != "EU" ||
				bytes.Count(masked.Body, []byte(":1")) != strings.Count(c.body, ":1") {
				t.Errorf("%s took too much: %s", c.entry, masked.AppendJSON(nil))
			}
		}
	}
}

func TestJSONFromAJapaneseMainframeIsMasked(t *testing.T) {
	body, err := message.EncodeText("{\n\"region\":\"東京\",\n\"card\":\"秘密\"\n}", 930, message.EncodingBigEndian)
	if err != nil {
		t.Fatal(err)
	}
	r := record(string(body))
	r.CCSID = 930
	if masked := apply(t, build(t, "region", "id", "age"), r); string(masked.Body) != `{"region":"東京"}` {
		t.Errorf("got %s", masked.Body)
	}
}

func TestAMaskedRecordIsMarkedAndHasAnIDOfItsOwn(t *testing.T) {
	r := record(`{"a":1}`)
	id := func(m *Mask) string { return apply(t, m, r).ID }
	// The name is the start of `printf 'hash c\0keep a\0keep b' | openssl dgst -sha256 -hmac 0123456789abcdef`.
	const want = "masked-1a0fc6beda10-r1"
	if masked := apply(t, build(t, "a b", "c", ""), r); masked.ID != want || !masked.Masked || !masked.IsFrom(r.ID) {
		t.Errorf("got %+v", masked)
	}
	if got := id(build(t, "b a a", "c", "")); got != want {
		t.Errorf("the same mask, written in another order, gives %s", got)
	}
	otherKey, err := New(Settings{Keep: []string{"a", "b"}, Hash: []string{"c"}, Key: testKey + "0"})
	if err != nil {
		t.Fatal(err)
	}
	for _, other := range []*Mask{nil, otherKey, build(t, "a", "c", ""), build(t, "a", "c", "b")} {
		if id(other) == want {
			t.Errorf("%+v gives the same id", other)
		}
	}
}
