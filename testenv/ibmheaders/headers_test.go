package ibmheaders

import (
	"context"
	"encoding/hex"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"mqbridge/internal/mq/pcf"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
)

const client = "com.ibm.mq:com.ibm.mq.allclient:9.4.0.0"

// exchange is a request to Headers.java and the answer that is expected.
type exchange struct {
	request string
	data    []byte
	want    string
}

func askIBM(t *testing.T, exchanges ...exchange) []string {
	t.Helper()
	testenv.Require(t, testenv.FindJava(t.Context()))
	classPath, err := testenv.ClassPath(t.Context(), client)
	testenv.Require(t, err)

	var input, complaints strings.Builder
	for _, e := range exchanges {
		fmt.Fprintf(&input, "%s %x\n", e.request, e.data)
	}
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	defer cancel()
	java := exec.CommandContext(ctx, "java", "-cp", classPath, "Headers.java")
	java.Stdin, java.Stderr = strings.NewReader(input.String()), &complaints
	output, err := java.Output()
	answers := strings.Split(strings.TrimSpace(string(output)), "\n")
	if err != nil || len(answers) != len(exchanges) {
		t.Fatalf("java: %v\n%s%s", err, output, &complaints)
	}
	return answers
}

func assertIBMReads(t *testing.T, exchanges ...exchange) {
	t.Helper()
	for i, got := range askIBM(t, exchanges...) {
		if want := exchanges[i].want; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestIBMReadsEveryKindOfEvent(t *testing.T) {
	const (
		manager = "MQCFT_EVENT MQCMD_Q_MGR_EVENT 1 1 1 "
		config  = "MQCFT_EVENT MQCMD_CONFIG_EVENT "
		qm1     = " MQCA_Q_MGR_NAME(QM1)"
		app     = " MQIA_APPL_TYPE(28) MQCACF_APPL_NAME(shop)"
		origin  = "MQCACF_EVENT_USER_ID(admin) MQIACF_EVENT_ORIGIN(1) MQCACF_EVENT_Q_MGR(QM1)"
		queue   = origin + " MQIACF_OBJECT_TYPE(1) MQCA_Q_NAME(Q) MQIA_Q_TYPE(1) "
	)
	caller := pcf.Caller{User: "app", Application: "shop", ApplType: 28}
	before, after := map[string]string{"DESCR": "café", "MAXDEPTH": "5"}, map[string]string{"PUT": "DISABLED", "STREAMQ": "COPY", "STRMQOS": "MUSTDUP"}
	change := pcf.Config("QM1", "admin", "QLOCAL", "Q", before, after)
	assertIBMReads(t,
		exchange{"pcf", pcf.QMgrActive("QM1").Body, manager + "MQRC_Q_MGR_ACTIVE" + qm1},
		exchange{"pcf", pcf.QMgrNotActive("QM1").Body, manager + "MQRC_Q_MGR_NOT_ACTIVE" + qm1 + " MQIACF_REASON_QUALIFIER(6)"},
		exchange{"pcf", pcf.NotAuthorized("QM1", caller, pcf.QualifierOpen, "Q").Body,
			manager + "MQRC_NOT_AUTHORIZED" + qm1 + " MQIACF_REASON_QUALIFIER(2) MQCACF_USER_IDENTIFIER(app)" + app + " MQCA_Q_NAME(Q)"},
		exchange{"pcf", pcf.Channel("QM1", message.ReasonChannelStoppedByUser, pcf.ChannelFacts{Qualifier: 10, Channel: "C", XmitQ: "X", ConnName: "h", Cause: "why"}).Body,
			strings.Replace(manager, "MQCMD_Q_MGR_EVENT", "MQCMD_CHANNEL_EVENT", 1) + "MQRC_CHANNEL_STOPPED_BY_USER" + qm1 +
				" MQIACF_REASON_QUALIFIER(10) MQCACH_CHANNEL_NAME(C) MQCACF_AUX_ERROR_DATA_STR_1(why) MQCACH_XMIT_Q_NAME(X) MQCACH_CONNECTION_NAME(h)"},
		exchange{"pcf", pcf.QueueFault("QM1", caller, message.ReasonPutInhibited, "Q").Body,
			manager + "MQRC_PUT_INHIBITED" + qm1 + " MQCA_Q_NAME(Q)" + app},
		exchange{"pcf", pcf.Performance("QM1", "Q", message.ReasonQDepthHigh, pcf.Statistics{Since: time.Minute, HighDepth: 8, Puts: 9, Gets: 1}).Body,
			"MQCFT_EVENT MQCMD_PERFM_EVENT 1 1 1 MQRC_Q_DEPTH_HIGH" + qm1 + " MQCA_BASE_OBJECT_NAME(Q)" +
				" MQIA_TIME_SINCE_RESET(60) MQIA_HIGH_Q_DEPTH(8) MQIA_MSG_ENQ_COUNT(9) MQIA_MSG_DEQ_COUNT(1)"},
		exchange{"pcf", change[0].Body, config + "1 0 0 MQRC_CONFIG_CHANGE_OBJECT " + queue + "MQCA_Q_DESC(café) MQIA_MAX_Q_DEPTH(5)"},
		exchange{"pcf", change[1].Body, config + "2 1 0 MQRC_CONFIG_CHANGE_OBJECT " + queue +
			"MQIA_INHIBIT_PUT(1) MQCA_STREAM_QUEUE_NAME(COPY) MQIA_STREAM_QUEUE_QOS(1)"},
		exchange{"pcf", pcf.Config("QM1", "admin", "SUB", "S", nil, map[string]string{"DESTCORL": "0A0B0C"})[0].Body,
			config + "1 1 0 MQRC_CONFIG_CREATE_OBJECT " + origin + " MQIACF_OBJECT_TYPE(0) MQCACF_SUB_NAME(S) MQBACF_DESTINATION_CORREL_ID(0a0b0c)"},
		exchange{"pcf", pcf.Command("QM1", "admin", "DEFINE", "QLOCAL", "DEF QL(Q)").Body,
			"MQCFT_EVENT MQCMD_COMMAND_EVENT 1 1 0 MQRC_COMMAND_MQSC MQGACF_COMMAND_CONTEXT(" + origin + " MQIACF_COMMAND(11))" +
				" MQGACF_COMMAND_DATA(MQCACF_COMMAND_MQSC(DEF QL(Q)))"},
	)
}

var (
	putTime    = time.Date(2026, 12, 25, 9, 30, 1, 12e7, time.UTC)
	deadLetter = message.DeadLetterHeader{
		Reason: message.ReasonQFull, DestQ: "ORDERS", DestQMgr: "QM2", PutApplType: 7, PutApplName: "QM1 [relay]", PutTime: putTime,
	}
)

func TestIBMReadsTheDeadLetterAndTransmissionHeaders(t *testing.T) {
	dead := message.NewText("hello")
	dead.AddDeadLetterHeader(deadLetter)
	sent := &message.Message{Body: []byte("hello"), Descriptor: message.Descriptor{
		Report: 256, MsgType: 8, Expiry: 600, Feedback: 65536, Encoding: 273, CCSID: 819, Format: "MQSTR", Priority: 4, Persistence: 1,
		MsgID: message.ID{0xA1}, CorrelID: message.ID{0xB2}, BackoutCount: 2, ReplyToQ: "REPLIES", ReplyToQMgr: "QM1", UserIdentifier: "app",
		AccountingToken: [32]byte{0xC3}, ApplIdentityData: "till", PutApplType: 28, PutApplName: "shop", PutTime: putTime, ApplOriginData: "EU",
		GroupID: message.ID{0xD4}, MsgSeqNumber: 3, Offset: 100, MsgFlags: 10, OriginalLength: 5,
	}}
	sent.AddTransmissionHeader(message.TransmissionHeader{RemoteQ: "ORDERS", RemoteQMgr: "QM2"}, message.ID{1}, "QM1")
	assertIBMReads(t,
		exchange{"dlh", dead.Body, "2053 ORDERS QM2 546 1208 MQSTR 7 QM1 [relay] 20261225 09300112 +5"},
		exchange{"xqh", sent.Body,
			"ORDERS QM2 256 8 600 65536 MQHMDE 4 1 a1 b2 2 REPLIES QM1 app c3 till 28 shop 20261225 09300112 EU 273 819 MQSTR d4 3 100 10 5 +5"},
	)
}

func TestADeadLetterHeaderThatIBMWroteInEBCDICIsRead(t *testing.T) {
	m := message.NewText("")
	m.AddDeadLetterHeader(deadLetter)
	body, err := hex.DecodeString(askIBM(t, exchange{request: "dlh-for-mainframe", data: m.Body})[0])
	if err != nil {
		t.Fatal(err)
	}
	m.Body, m.Encoding, m.CCSID = body, message.EncodingBigEndian, 500
	if got, err := m.RemoveDeadLetterHeader(); err != nil || got != deadLetter || m.Format != message.FormatString {
		t.Errorf("got %+v with Format %q: %v", got, m.Format, err)
	}
}

func TestIBMReadsPropertiesWithTheirTypes(t *testing.T) {
	m := message.NewText("café")
	m.Properties = []message.Property{
		{Name: "s", Value: "<é & ü>"}, {Name: "t", Value: true}, {Name: "f", Value: false}, {Name: "b", Value: int8(-1)},
		{Name: "h", Value: int16(2)}, {Name: "i", Value: int32(4)}, {Name: "l", Value: int64(1 << 60)}, {Name: "r", Value: float32(1.1)},
		{Name: "d", Value: 1e21}, {Name: "x", Value: []byte{0xAB, 1}}, {Name: "mqps.Top", Value: "a/b"},
	}
	m = m.WithPropertiesInRFH2()
	dead := *m
	dead.AddDeadLetterHeader(deadLetter)
	converted, err := dead.Converted(500, message.EncodingBigEndian)
	if err != nil {
		t.Fatal(err)
	}
	const properties = " MQSTR mcd.Msd=String:jms_text usr.s=String:<é & ü> usr.t=Boolean:true usr.f=Boolean:false usr.b=Byte:-1 usr.h=Short:2" +
		" usr.i=Integer:4 usr.l=Long:1152921504606846976 usr.r=Float:1.1 usr.d=Double:1.0E21 usr.x=byte[]:ab01 mqps.Top=String:a/b"
	assertIBMReads(t,
		exchange{"rfh2", m.Body, "546 1208" + properties + " +5"},
		exchange{"mainframe", converted.Body, "2053 ORDERS QM2 273 500 MQHRF2 7 QM1 [relay] 20261225 09300112 273 500" + properties + " +4"},
	)
}
