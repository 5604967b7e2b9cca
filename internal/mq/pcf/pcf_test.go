package pcf

import (
	"bytes"
	"errors"
	"reflect"
	"testing"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore/message"
)

func mustParse(t *testing.T, body []byte) Message {
	t.Helper()
	m, err := Parse(body)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func assertEqual(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

var sample = Message{
	Type: typeEvent, Version: 3, Command: 99, Sequence: 2, Last: true, CompCode: 1, Reason: message.ReasonQFull,
	Parameters: []Parameter{{1, int32(-1)}, {8001, []Parameter{{2016, "é"}, {2015, ""}}}, {7001, []byte{1, 2, 3, 4, 5}}},
}

func TestEveryKindOfParameterIsReadBack(t *testing.T) {
	m := mustParse(t, sample.encode())
	assertEqual(t, m, sample)
	assertEqual(t, []any{m.Value(2016), m.Value(5)}, []any{"é", nil})
}

func TestBigEndianMessagesAreRead(t *testing.T) {
	want := Message{Type: typeEvent, Version: 1, Parameters: []Parameter{{HighQDepth, int32(7)}}}
	body := want.encode()
	for i := 0; i < len(body); i += 4 {
		body[i], body[i+3] = body[i+3], body[i]
	}
	assertEqual(t, mustParse(t, body), want)
}

func TestMalformedMessagesAreRefused(t *testing.T) {
	whole, deep := sample.encode(), sample
	for range maxGroupDepth {
		deep.Parameters = []Parameter{{8001, deep.Parameters}}
	}
	bodies := [][]byte{append(bytes.Clone(whole), 0), deep.encode()}
	for length := range whole {
		bodies = append(bodies, whole[:length])
	}
	for _, body := range bodies {
		if _, err := Parse(body); !errors.Is(err, message.ReasonPCFError) {
			t.Errorf("%x: %v", body, err)
		}
	}
}

func TestEachEventGoesToItsQueue(t *testing.T) {
	assertEqual(t,
		[]string{QMgrActive("QM").Queue, Performance("QM", "Q", 2053, Statistics{}).Queue, Command("QM", "u", "CLEAR", "QLOCAL", "").Queue},
		[]string{"SYSTEM.ADMIN.QMGR.EVENT", "SYSTEM.ADMIN.PERFM.EVENT", "SYSTEM.ADMIN.COMMAND.EVENT"})
}

func TestConfigEventsHoldTheDefinitionBeforeAndAfter(t *testing.T) {
	small, large := map[string]string{"MAXDEPTH": "1"}, map[string]string{"MAXDEPTH": "2"}
	summary := func(before, after map[string]string) (parts []any) {
		const maxDepth = 15
		for _, e := range Config("QM", "admin", catalog.QLocal, "Q", before, after) {
			m := mustParse(t, e.Body)
			assertEqual(t, []any{e.Queue, m.Value(QName), m.Value(EventUserID)}, []any{"SYSTEM.ADMIN.CONFIG.EVENT", "Q", "admin"})
			parts = append(parts, m.Reason, m.Last, m.Value(maxDepth))
		}
		return parts
	}
	assertEqual(t, summary(nil, small), []any{message.ReasonConfigCreateObject, true, int32(1)})
	assertEqual(t, summary(large, nil), []any{message.ReasonConfigDeleteObject, true, int32(2)})
	assertEqual(t, summary(small, large), []any{message.ReasonConfigChangeObject, false, int32(1), message.ReasonConfigChangeObject, true, int32(2)})
}

func FuzzParse(f *testing.F) {
	f.Add(sample.encode())
	f.Fuzz(func(t *testing.T, body []byte) {
		if m, err := Parse(body); err == nil {
			assertEqual(t, mustParse(t, m.encode()), m)
		}
	})
}
