package rest

import (
	"testing"

	"mqbridge/mqcore/message"
)

func TestTextIsConvertedForTheCaller(t *testing.T) {
	const order = "\x0E\x49\x44\x45\xCA\x0F"
	f := start(t)
	f.do("POST /api/v1/text?ccsid=930", order).want(200, "注文")
	f.do("POST /api/v1/text?ccsid=930", order[:4]).want(422, "2119")
	f.do("POST /api/v1/text?ccsid=930&length=6", order[:4]).want(200, "注")
	f.do("POST /api/v1/text?ccsid=9999", order).want(422, "2111")
	f.do("POST /api/v1/text?ccsid=930&format=OWN", order).want(422, "2110")
	f.do("POST /api/v1/text?ccsid=sjis", order).want(400)

	dead := message.NewText(order)
	dead.CCSID = 930
	dead.AddDeadLetterHeader(message.DeadLetterHeader{})
	f.do("POST /api/v1/text?format=MQDEAD", string(dead.Body)).want(200, "注文")
}

func TestIBMGetReadsJapaneseAndEBCDICLineEnds(t *testing.T) {
	f := start(t)
	for _, c := range []struct{ ccsid, body, want string }{
		{"943", "\x92\x8D\x95\xB6", "注文"},
		{"930", "\x0E\x49\x44\x45\xCA\x0F", "注文"},
		{"1047", "\xC0\x15\x7F\x81\x7F\x7A\xF1\x15\xD0", "{\n\"a\":1\n}"},
	} {
		f.do(putRaw, c.body, "MQ-Format: MQSTR", "MQ-CCSID: "+c.ccsid).want(201)
		f.do("DELETE "+ibmMessage(2), "", withCSRF).want(200, c.want)
	}
}

func TestAMessageThatIsNotTextHoldsUpNoOther(t *testing.T) {
	f := start(t)
	// They share a MsgId, so that only the right one of them may be taken.
	const sameID = "MQ-MsgId: 111111111111111111111111111111111111111111111111"
	f.do(putRaw, "binary", sameID, "MQ-Format: OWN").want(201)
	f.do(putRaw, "unknown", sameID, "MQ-Format: MQSTR", "MQ-CCSID: 9999").want(201)
	f.do(putRaw, "first", sameID, "MQ-Format: MQSTR").want(201)
	f.do(putRaw, "\x92", sameID, "MQ-Format: MQSTR", "MQ-CCSID: 943").want(201)
	f.do(putRaw, "second", sameID, "MQ-Format: MQSTR").want(201)

	f.do("GET "+ibmMessage(3), "", withCSRF).want(200, "first").wantHeaders("MQ-Passed-Over: 2")
	f.do("DELETE "+ibmMessage(3), "", withCSRF).want(200, "first").wantHeaders("MQ-Passed-Over: 2")
	f.do("DELETE "+ibmMessage(3), "", withCSRF).want(200, "second").wantHeaders("MQ-Passed-Over: 3")
	f.do("DELETE "+ibmMessage(3)+"?wait=1", "", withCSRF).want(501, "MQWB0309E", "OWN")
	for _, left := range []string{"binary", "unknown", "\x92"} {
		f.do(getRaw, "").want(200, left).wantHeaders("MQ-BackoutCount: 0")
	}
	f.do("DELETE "+ibmMessage(3), "", withCSRF).want(204)
}

func TestAWaitingGetSeesTextThatArrivesInFrontOfWhatItPassedOver(t *testing.T) {
	f := start(t)
	f.do(putRaw, "binary", "MQ-Format: OWN", "MQ-Priority: 1").want(201)
	got := make(chan reply)
	go func() { got <- f.do("DELETE "+ibmMessage(3)+"?wait=3600000", "", withCSRF) }()
	f.awaitQueue(hasGetter)
	f.do(putRaw, "urgent", asText, "MQ-Priority: 9").want(201)
	(<-got).want(200, "urgent")
	f.wantBodies("Q", "binary")
}
