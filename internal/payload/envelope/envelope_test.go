package envelope

import (
	"encoding/binary"
	"errors"
	"maps"
	"strings"
	"testing"

	"mqbridge/mqcore/message"
)

const ebcdicORD1 = "\xD6\xD9\xC4\xF1"

// jmsRecord has data, in CCSID 37, behind a big-endian RFH2 with region=EU.
func jmsRecord(data string) *message.Record {
	const folder = "<usr><region>EU</region></usr>  "
	body, _ := binary.Append([]byte("RFH "), binary.BigEndian, []int32{2, 40 + int32(len(folder)), message.EncodingLittleEndian, 37})
	body, _ = binary.Append(append(body, "MQSTR   "...), binary.BigEndian, []int32{0, 1208, int32(len(folder))})
	r := &message.Record{ID: "r-1", SourceQueue: "ORDERS", Message: *message.New(append(body, folder+data...))}
	r.Format, r.CCSID, r.Encoding = message.FormatRFH2, 819, message.EncodingBigEndian
	r.MsgID, r.Priority = message.ID{0xAB}, 5
	return r
}

func TestHeadersDescribeTheValueThatIsSent(t *testing.T) {
	r := jmsRecord(ebcdicORD1)
	for mode, want := range map[ValueMode]struct{ value, description string }{
		"":     {ebcdicORD1, "MQSTR 37 546"},
		Bytes:  {ebcdicORD1, "MQSTR 37 546"},
		Text:   {"ORD1", "MQSTR 1208 546"},
		Record: {string(r.AppendJSON(nil)), "MQSTR 1208 546"},
	} {
		value, err := mode.Value(r)
		h := maps.Collect(Headers(r, Options{Value: mode}))
		description := h["MQ-Format"] + " " + h["MQ-CCSID"] + " " + h["MQ-Encoding"]
		if err != nil || string(value) != want.value || description != want.description {
			t.Errorf("%q: got %q as %s, %v; want %q", mode, value, description, err, want)
		}
		if h["MQ-Id"] != "r-1" || h["MQ-Priority"] != "5" || h["MQ-SourceQueue"] != "ORDERS" || h["region"] != "EU" {
			t.Errorf("%q: headers are %v", mode, h)
		}
	}
}

func TestAnEmptyBodyIsNeverATombstone(t *testing.T) {
	for _, r := range []*message.Record{{}, jmsRecord("")} {
		for _, mode := range []ValueMode{Bytes, Text} {
			if value, err := mode.Value(r); value == nil || len(value) != 0 || err != nil {
				t.Errorf("%s: got %#v, %v", mode, value, err)
			}
		}
	}
}

func TestTextThatCannotBeConvertedNamesTheMessage(t *testing.T) {
	r := &message.Record{Message: *message.NewText("\xFF")}
	r.MsgID = message.ID{0xAB}
	if _, err := Text.Value(r); !errors.Is(err, message.ReasonNotConverted) || !strings.Contains(err.Error(), r.MsgID.String()) {
		t.Errorf("got %v", err)
	}
}

func TestPropertiesCannotPassForOtherHeaders(t *testing.T) {
	r := jmsRecord("")
	r.Properties = []message.Property{{Name: "mq-id", Value: "x"}, {Name: "MQ-Usr-a", Value: int32(12)}, {Name: "NATS-Msg-Id"}}
	ids := "MQ-Id=r-1 MQ-MsgId=" + r.MsgID.String() + " MQ-CorrelId=" + r.CorrelID.String()
	for want, o := range map[string]Options{
		" region=EU MQ-Usr-mq-id=x MQ-Usr-MQ-Usr-a=12 NATS-Msg-Id=":               {Set: IDs},
		" region=EU MQ-Usr-mq-id=x MQ-Usr-MQ-Usr-a=12 MQ-Usr-NATS-Msg-Id=":        {Set: IDs, Reserved: []string{"Nats-"}},
		" MQ-Usr-region=EU MQ-Usr-mq-id=x MQ-Usr-MQ-Usr-a=12 MQ-Usr-NATS-Msg-Id=": {Set: IDs, AlwaysPrefix: true},
	} {
		var headers []string
		for name, value := range Headers(r, o) {
			headers = append(headers, name+"="+value)
		}
		if got := strings.Join(headers, " "); got != ids+want {
			t.Errorf("got  %s\nwant %s", got, ids+want)
		}
	}
}

func TestHeadersStopWhenAsked(t *testing.T) {
	r := jmsRecord("")
	for _, set := range []HeaderSet{All, IDs} {
		headers := Headers(r, Options{Set: set})
		for want := range len(maps.Collect(headers)) {
			calls := 0
			headers(func(string, string) bool { calls++; return calls <= want })
			if calls != want+1 {
				t.Errorf("%s: %d calls after a stop at %d", set, calls, want+1)
			}
		}
	}
}

func TestKeysComeFromTheNamedPart(t *testing.T) {
	r := jmsRecord("")
	r.ReplyToQ, r.GroupID = "R1", message.ID{1}
	r.Properties = []message.Property{{Name: "Site", Value: int32(12)}, {Name: "null"}}
	for setting, want := range map[string]string{
		"": "", "NONE": "", "msgid": "ab" + strings.Repeat("0", 46), "CorrelID": "", "groupId": "01" + strings.Repeat("0", 46),
		"replytoq": "R1", "SourceQueue": "ORDERS", "property:region": "EU", "Property: Site": "12", "property:site": "", "property:null": "",
	} {
		var key Key
		if err := key.UnmarshalText([]byte(setting)); err != nil {
			t.Fatal(err)
		}
		if got := key.Of(r); string(got) != want || (got == nil) != (want == "") {
			t.Errorf("%q: got %q, want %q", setting, got, want)
		}
	}
}

func TestSettingsTakeAnyCaseAndListTheChoicesWhenWrong(t *testing.T) {
	var mode ValueMode
	var set HeaderSet
	if err := errors.Join(mode.UnmarshalText([]byte("Text")), set.UnmarshalText([]byte("IDS"))); err != nil || mode != Text || set != IDs {
		t.Errorf("got %q, %q, %v", mode, set, err)
	}
	for want, err := range map[string]error{
		"bytes, text or record": mode.UnmarshalText([]byte("json")),
		"all or ids":            set.UnmarshalText([]byte("some")),
		"property:NAME":         new(Key).UnmarshalText([]byte("property:")),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
