package rest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mqbridge/mqcore/message"
)

const withCSRF, asText = "ibm-mq-rest-csrf-token: ", "Content-Type: text/plain;charset=UTF-8"

func ibmMessage(version int) string {
	return fmt.Sprintf("/ibmmq/rest/v%d/messaging/qmgr/QM1/queue/Q/message", version)
}

func TestIBMPutBrowseListAndGetInEachVersion(t *testing.T) {
	f := start(t)
	for version, prefix := range map[int]string{1: "", 2: "", 3: "ID:"} {
		path := ibmMessage(version)
		fields := []string{headerCorrelationID + ": " + prefix + someID, headerPersistence + ": persistent", headerReplyTo + ": R@QM2"}
		put := f.do("POST "+path, "héllo", append(fields, withCSRF, asText, headerPriority+": 7")...).want(201)
		stored := f.queued("Q")[0]
		id := prefix + stored.MsgID.String()
		put.wantHeaders(headerMessageID + ": " + id)
		if want := map[bool]int32{true: 7, false: 4}[version == 3]; stored.Priority != want {
			t.Errorf("v%d put at priority %d", version, stored.Priority)
		}
		f.do("GET "+path+"?messageId="+id, "", withCSRF).want(200, "héllo").wantHeaders(append(fields, headerExpiry+": unlimited")...)
		f.do("GET "+path+"list", "", withCSRF).want(200,
			`{"messages":[{"messageId":"`+id+`","correlationId":"`+prefix+someID+`","format":"MQSTR"}]}`)
		f.do("DELETE "+path+"?correlationId="+prefix+someID, "", withCSRF).want(200, "héllo")
		f.do("DELETE "+path+"?wait=1", "", withCSRF).want(204)
	}
}

func TestIBMDefaultsToPersistentAndCountsExpiryInMilliseconds(t *testing.T) {
	f := start(t, "ALTER QLOCAL(Q) DEFPSIST(NO)")
	f.do("POST "+ibmMessage(2), "x", withCSRF, asText, headerExpiry+": 3600000").want(201)
	if r := f.queued("Q")[0]; r.Persistence != message.Persistent || r.Expiry > 36000 || r.Expiry < 30000 {
		t.Errorf("stored %+v", r.Descriptor)
	}
}

func TestIBMGetWaits(t *testing.T) {
	f := start(t)
	got := make(chan reply)
	go func() { got <- f.do("DELETE "+ibmMessage(3)+"?wait=3600000", "", withCSRF) }()
	f.awaitQueue(hasGetter)
	f.do(putRaw, "late", asText).want(201)
	(<-got).want(200, "late")
	f.wantBodies("Q")
}

func TestLongCorrelationIDsAreToldApart(t *testing.T) {
	f := start(t)
	stem := strings.Repeat("order-", 5)
	for _, end := range []string{"1", "2"} {
		f.do("POST "+ibmMessage(3), end, withCSRF, asText, headerCorrelationID+": "+stem+end).want(201)
	}
	f.do("DELETE "+ibmMessage(3)+"?correlationId="+stem+"3", "", withCSRF).want(204)
	f.do("DELETE "+ibmMessage(3)+"?correlationId="+stem+"2", "", withCSRF).want(200).
		wantHeaders(headerCorrelationID+": "+stem+"2", headerProperties+": ")
	f.wantBodies("Q", "1")
}

const everyType = `a;true;boolean,b;-8;byte,c;16;short,d;32;integer,e;64;long,f;1.5;float,g;2.5;double,h;"x, \"y\"";string`

func TestPropertiesKeepTheirTypes(t *testing.T) {
	f := start(t)
	f.do("POST "+ibmMessage(3), "x", withCSRF, asText, headerProperties+`: z;plain, `+everyType).want(201)
	var values []any
	for _, p := range f.queued("Q")[0].Properties {
		values = append(values, p.Value)
	}
	if want := []any{"plain", true, int8(-8), int16(16), int32(32), int64(64), float32(1.5), 2.5, `x, "y"`}; !slices.Equal(values, want) {
		t.Errorf("stored %#v", values)
	}
	f.do("GET "+ibmMessage(3), "", withCSRF).want(200).wantHeaders(headerProperties + ": " + everyType + `,z;"plain";string`)
}

func FuzzPropertiesReadBackAsWritten(f *testing.F) {
	f.Add(everyType)
	f.Add(`s;"\u003b\n\xff"`)
	f.Fuzz(func(t *testing.T, list string) {
		m := message.New(nil)
		var err error
		if m.Properties, err = parseProperties(list); err != nil || m.Validate() != nil {
			t.Skip()
		}
		written := formatProperties(m.Properties)
		if again, err := parseProperties(written); err != nil || formatProperties(again) != written {
			t.Errorf("%q was read back as %v, %v", written, again, err)
		}
	})
}

func TestAMessageThatIsNotTextStaysUntouched(t *testing.T) {
	for _, format := range []string{"", "MQSTR"} {
		f := start(t)
		f.do(putRaw, "\xff", "MQ-Format: "+format).want(201)
		f.do("GET "+ibmMessage(3), "", withCSRF).want(501, "MQWB0309E")
		f.do("DELETE "+ibmMessage(3), "", withCSRF).want(501, "MQWB0309E")
		f.do(getRaw, "").want(200, "\xff").wantHeaders("MQ-BackoutCount: 0")
	}
}

func TestIBMGetConvertsOtherCodePages(t *testing.T) {
	f := start(t)
	f.do(putRaw, "\xc8\xc9", "MQ-Format: MQSTR", "MQ-CCSID: 37").want(201)
	f.do("DELETE "+ibmMessage(2), "", withCSRF).want(200, "HI")
}

func TestIBMErrorsHaveTheirStatusesAndCodes(t *testing.T) {
	f := start(t, "ALTER QLOCAL(Q) MAXDEPTH(0)")
	put := "POST " + ibmMessage(3)
	f.do(put, "x", withCSRF, asText).want(500, `{"error":[{"type":"rest","msgId":`, `"completionCode":2,"reasonCode":2053`)
	f.do(put, "x", withCSRF, "Content-Type: image/png").want(415)
	f.do(put, "x", withCSRF, "Content-Type: text/plain;charset=latin1").want(415)
	f.do(put, "\xff", withCSRF, asText).want(400)
	for _, header := range []string{headerExpiry + ": -1", headerPersistence + ": yes", headerPriority + ": 10", headerCorrelationID + ": ID:1"} {
		f.do(put, "x", withCSRF, asText, header).want(400)
	}
	for _, list := range []string{"a", `a;"x;y";string`, "a;300;byte", "a;1;int", `a;"x`} {
		f.do(put, "x", withCSRF, asText, headerProperties+": "+list).want(400, "MQWB0302E")
	}
	f.do(strings.Replace(put, "QM1", "qm1", 1), "x", withCSRF, asText).want(404, "MQWB0009E", `"reasonCode":2058`)
	f.do(strings.Replace(put, "/Q/", "/NONE/", 1), "x", withCSRF, asText).want(404, `"reasonCode":2085`)
	f.mqsc("ALTER QLOCAL(Q) PUT(DISABLED) GET(DISABLED)")
	f.do(put, "x", withCSRF, asText).want(405, `"reasonCode":2051`)
	f.do("DELETE "+ibmMessage(3), "", withCSRF).want(405, `"reasonCode":2016`)
	f.do("GET "+ibmMessage(3)+"list", "", withCSRF).want(200, `{"messages":[]}`)
}

func TestIBMRunsMQSCAsTextAndAsJSON(t *testing.T) {
	f := start(t)
	run := func(body string) reply { return f.do("POST /ibmmq/rest/v2/admin/action/qmgr/QM1/mqsc", body, withCSRF) }
	run(`{"type":"runCommand","parameters":{"command":"DEFINE QLOCAL(A)"}}`).want(200, "AMQ8006I", `"overallCompletionCode":0`)
	run(`{"type":"runCommand","parameters":{"command":"DISPLAY QLOCAL(B)"}}`).want(200, `"reasonCode":2085`, `"overallReasonCode":3008`)
	run(`{"type":"runCommandJSON","command":"alter","qualifier":"qlocal","name":"A","parameters":{"maxdepth":999999999}}`).want(200)
	run(`{"type":"runCommandJSON","command":"display","qualifier":"qlocal","name":"A","responseParameters":["maxdepth"]}`).
		want(200, `"maxdepth":999999999`)
	for _, bad := range []string{``, `{"type":"other"}`, `{"type":"runCommand"}`, `{"type":"runCommandJSON"}`, `{"typo":1}`} {
		run(bad).want(400)
	}
	f.do("GET /ibmmq/rest/v1/admin/qmgr", "").want(200, `{"qmgr":[{"name":"QM1","state":"running"}]}`)
}
