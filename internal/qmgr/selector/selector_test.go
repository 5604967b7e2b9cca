package selector

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"mqbridge/mqcore/message"
)

func order() *message.Record {
	r := &message.Record{Message: *message.NewText("{}")}
	r.MsgID, r.CorrelID, r.Priority, r.Persistence = message.ID{0xAB, 0xCD}, message.ID{1}, 4, message.Persistent
	r.PutTime = time.Date(2026, 12, 25, 9, 30, 0, 120e6, time.UTC)
	r.UserIdentifier, r.PutApplName, r.ReplyToQ, r.ReplyToQMgr, r.Report = "alice", "shop", "REPLY", "QM1", 0x300
	for name, v := range map[string]any{
		"region": "EU", "digits": "7", "note": "it's 5%_\nof é", "yes": true, "no": false, "void": nil, "raw": []byte{0x2F, 0x1C},
		"tiny": int8(7), "short": int16(7), "top": int32(math.MaxInt32), "big": int64(1<<53 + 1),
		"single": float32(1.1), "double": 2.5, "nan": math.NaN(), "größe": int32(1), "$_a.b": int32(1),
	} {
		r.Properties = append(r.Properties, message.Property{Name: name, Value: v})
	}
	return r
}

// verdict tells unknown from false by whether the negation matches.
func verdict(t testing.TB, text string, r *message.Record) string {
	t.Helper()
	s, err := Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	opposite, err := Parse("NOT (" + text + ")")
	switch {
	case err != nil:
		t.Fatalf("NOT (%s): %v", text, err)
	case s.Matches(r) && opposite.Matches(r):
		t.Fatalf("%s is both true and false", text)
	case s.Matches(r):
		return "true"
	case opposite.Matches(r):
		return "false"
	}
	return "unknown"
}

func expect(t *testing.T, r *message.Record, want string, selectors ...string) {
	t.Helper()
	for _, text := range selectors {
		if got := verdict(t, text, r); got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
}

func TestLogicHasThreeValues(t *testing.T) {
	// With false < unknown < true, AND is the lesser and OR the greater.
	names, verdicts := []string{"no", "missing", "yes"}, []string{"false", "unknown", "true"}
	for i, a := range names {
		expect(t, order(), verdicts[2-i], "NOT "+a)
		for j, b := range names {
			expect(t, order(), verdicts[min(i, j)], a+" AND "+b)
			expect(t, order(), verdicts[max(i, j)], a+" or "+b)
		}
	}
	expect(t, order(), "unknown", "missing = 1", "void <> 1", "missing = missing", "missing + 1 > 0", "region", "Region = 'EU'",
		"missing IN ('a')", "missing NOT IN ('a')", "missing LIKE '%'", "missing NOT LIKE '%'", "missing BETWEEN 1 AND 2",
		"tiny BETWEEN 1 AND missing", "1 / 0 = 1", "digits + 1 = 8")
	expect(t, order(), "true", "missing IS NULL", "void is null", "region IS NOT NULL", "yes OR no AND no", "NOT no AND yes",
		"NOT tiny = 8", "yes = TRUE", "no <> true", "(tiny > 1) = yes", "tiny NOT BETWEEN 8 AND missing")
}

func TestUnlikeTypesAreNeitherEqualNorUnequal(t *testing.T) {
	expect(t, order(), "false", "digits = 7", "digits <> 7", "tiny = '7'", "yes = 1", "digits > 1", "region <= region", "yes >= no",
		"digits BETWEEN 1 AND 9", "digits NOT BETWEEN 1 AND 2", "tiny IN ('7')", "tiny LIKE '%'", "raw = '/\x1c'")
	for _, name := range []string{"tiny", "big", "double", "yes", "raw", "JMSPriority"} {
		expect(t, order(), "false", name+" IN ('a')", name+" NOT IN ('a')", name+" LIKE '%'", name+" NOT LIKE 'a'")
	}
}

func TestComparingKindsKnownToDifferIsRefused(t *testing.T) {
	kinds := [][]string{{"TRUE", "false", "(tiny > 1)"}, {"0", "1.5", "-tiny", "tiny + 1"}, {"'0'"}, {`"0x00"`}}
	for i, lefts := range kinds {
		for j, rights := range kinds {
			for _, left := range lefts {
				for _, text := range []string{left + " = " + rights[0], rights[0] + " <> " + left} {
					_, err := Parse(text)
					if refused := errors.Is(err, message.ReasonSelectorSyntaxError); refused != (i != j) {
						t.Errorf("%s: got %v", text, err)
					}
				}
			}
		}
	}
}

// A subscription's stored selector is parsed again at each start, where an error cannot be acted on.
func TestAStoredComparisonOfUnlikeKindsStillFilters(t *testing.T) {
	for text, want := range map[string]bool{"TRUE = 0": false, "1 <> '1' OR region = 'US'": false, "1 = '1' OR region = 'EU'": true} {
		s, err := Parse(text)
		if err == nil || s.String() != text || s.Matches(order()) != want {
			t.Errorf("%s: got %q, %v, matching %v", text, s, err, s.Matches(order()))
		}
	}
}

func TestNumbersFollowJava(t *testing.T) {
	expect(t, order(), "true", "tiny = short", "tiny = 7.", "tiny = 07", "010 = 8", "0x1F = 31", "0X1e = 30L", "7E3 = 7000", ".5 = 5e-1",
		"-57.9E2 = -5790", "+6.2d = 6.2", "08.0 = 8", "-9223372036854775808 < 9223372036854775807", "1+2*3 = 7", "(1+2)*3 = 9", "8-2-1 = 5",
		"8/2/2 = 2", "tiny / 2 = 3", "-tiny / 2 = -3", "tiny / 2.0 = 3.5", "- -tiny = +tiny", "tiny -1 = 6", "top + 1 > 0", "top + tiny < 0",
		"big <> 9007199254740992", "big = 9007199254740992.0", "single = 1.1f", "single <> 1.1", "16777217 = 16777216f", "single * 2 = 2.2F",
		"double / 0 > 1E308", "nan <> nan", "double BETWEEN 2.5 AND 2.5", "tiny BETWEEN 1+1 AND 3*3 AND yes", "tiny NOT BETWEEN 8 AND 9")
	expect(t, order(), "false", "nan = nan", "nan < 1", "nan >= 1", "tiny BETWEEN 9 AND 1")
}

func TestStringsMatchExactlyOrByPattern(t *testing.T) {
	expect(t, order(), "true", "region IN ('US', 'EU')", "region NOT IN ('eu')", "region <> 'EU '", "'' = ''", "note LIKE 'it''s%'",
		"note LIKE '%of _'", `note LIKE '%5\%\__of%' ESCAPE '\'`, "note LIKE '%5é%%éé' ESCAPE 'é'", "region LIKE 'E%U%'",
		"region NOT LIKE 'E'", "region NOT LIKE '..'", "region NOT LIKE '___'", "region NOT LIKE 'E%%' ESCAPE '%'",
		`raw = "0x2f1C"`, `raw <> "0X2F"`, "größe = $_a.b", "usr.region = Root.usr.region", "\tregion\r\n=\f'EU'")
}

func TestAPatternCannotTakeExponentialTime(t *testing.T) {
	r := order()
	r.Properties = []message.Property{{Name: "a", Value: strings.Repeat("a", 5000)}}
	expect(t, r, "false", "a LIKE '"+strings.Repeat("%a", 200)+"b'")
}

func TestJMSNamesReadTheDescriptor(t *testing.T) {
	id := "abcd" + strings.Repeat("0", 44)
	expect(t, order(), "true", "JMSMessageID = 'ID:"+id+"'", "JMSMessageID IN ('ID:"+strings.ToUpper(id)+"')", "JMSMessageID LIKE 'ID:abcd%'",
		"JMSCorrelationID = 'ID:01'", "JMSCorrelationID <> 'ID:02'", "'ID:01' <> 'ID:0100'", `Root.MQMD.MsgId = "0x`+id+`"`,
		"JMSPriority = 4", "JMS_IBM_MQMD_Priority = 4", "JMSDeliveryMode = 'PERSISTENT'", "JMSTimestamp = 1798191000120",
		"JMSExpiration = 0", "JMSType IS NULL", "NOT JMSRedelivered", "JMSXDeliveryCount = 1", "JMSXUserID = 'alice'", "JMSXAppID = 'shop'",
		"JMSXGroupID IS NULL", "JMSXGroupSeq IS NULL", "JMSReplyTo = 'queue://QM1/REPLY'", "JMS_IBM_Format = 'MQSTR'", "JMS_IBM_MsgType = 8",
		"JMS_IBM_PutDate = '20261225'", "JMS_IBM_PutTime = '09300012'", "JMS_IBM_Report_COA = 768", "JMS_IBM_Report_COD IS NULL")

	r := order()
	r.CorrelID, r.Persistence, r.GroupID, r.MsgFlags, r.MsgSeqNumber = message.ID{}, message.NotPersistent, message.ID{9}, lastInGroup, 3
	expect(t, r, "true", "JMSCorrelationID IS NULL", "JMSDeliveryMode = 'NON_PERSISTENT'", "JMSXGroupID = 'ID:09'", "JMSXGroupSeq = 3",
		"JMS_IBM_Last_Msg_In_Group")
}

func TestTheRFH2OverridesTheDescriptor(t *testing.T) {
	const folders = "<mcd><Type>order</Type></mcd><jms><Cid>order-1</Cid><Tms>5</Tms><Dst>queue:///IN</Dst></jms><usr><n dt='i4'>3</n></usr>"
	number := binary.LittleEndian.AppendUint32
	header := number(number(number(number([]byte("RFH "), 2), uint32(40+len(folders))), 546), 500)
	header = number(number(number(append(header, "MQSTR   "...), 0), 1208), uint32(len(folders)))
	r := order()
	r.Format, r.Body = message.FormatRFH2, append(header, folders...)
	expect(t, r, "true", "JMSType = 'order'", "JMSCorrelationID = 'order-1'", "JMSCorrelationID = 'ID:01'", "JMSTimestamp = 5", "n = 3",
		"JMSDestination = 'queue:///IN'", "JMS_IBM_Format = 'MQSTR'", "Root.MQMD.Format = 'MQHRF2'", "JMS_IBM_Character_Set = 500")
}

func TestNoSelectorMatchesEverything(t *testing.T) {
	if s, err := Parse(" \r\n"); s != nil || err != nil || !s.Matches(order()) {
		t.Errorf("got %v, %v", s, err)
	}
}

func TestAnErrorSaysWhereAndWhat(t *testing.T) {
	for text, want := range map[string]string{
		"é = ":                                 "5: it ends where a name or a value",
		"a != 1":                               "3: write != as <>",
		`a = "EU"`:                             "5: put text in single quotes",
		"a = ‘EU’":                             "5: write ‘ as a plain single quote",
		"a = 'EU":                              "5: this string has no closing quote",
		"a = NULL":                             "5: nothing equals NULL",
		"a = 1 = 2":                            `7: expected an operator or the end and found "="`,
		"a > 'x'":                              "5: expected a number and found a string",
		"TRUE = 0":                             "8: a condition cannot be compared with a number",
		"1 + 1":                                "1: expected a condition and found a number",
		"a AND 'x'":                            "7: expected a condition",
		"a IN ()":                              "7: expected a string",
		"a IN (1)":                             "7: expected a string",
		"a NOT NULL":                           "7: expected BETWEEN, IN or LIKE",
		"a LIKE 'x' ESCAPE 'ab'":               "19: ESCAPE takes exactly one",
		"a LIKE 'x!' ESCAPE '!'":               "8: the pattern ends in its escape",
		"a = 9223372036854775808":              "5: this number is out of range",
		"a = 1e999":                            "5: this number is out of range",
		"a = 09":                               "5: this number is out of range, or starts with 0",
		"a = 1_000":                            "5: this is not a number",
		"a = .":                                "5: this is not a number",
		"(a":                                   "3: it ends where )",
		"like = 1":                             "1: expected a name",
		"a; b":                                 "2: ';' has no meaning",
		"Root.MQMD.Colour = 1":                 "1: the MQMD has no field",
		strings.Repeat("(", MaxDepth+1) + "a":  "101: it nests more than 100",
		strings.Repeat("-", MaxDepth+1) + "a":  "101: it nests more than 100",
		strings.Repeat("NOT ", MaxDepth) + "(": "401: it nests more than 100",
		strings.Repeat("a", MaxBytes+1):        "shorten it to 10240",
	} {
		if _, err := Parse(text); !errors.Is(err, message.ReasonSelectorSyntaxError) || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.40s: got %v, want %s", text, err, want)
		}
	}
}

func TestALongFlatSelectorIsWithinTheLimits(t *testing.T) {
	expect(t, order(), "true", strings.Repeat("(no) OR ", 1200)+"yes")
}

func FuzzParse(f *testing.F) {
	f.Add("region IN ('EU', 'US') AND NOT (tiny * -2.5e1 BETWEEN 0x1F AND 7L)")
	f.Add(`note NOT LIKE 'it''s!%_' ESCAPE '!' OR raw = "0x2F" OR JMSMessageID = 'ID:ab' OR void IS NOT NULL`)
	r := order()
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(text)
		if err != nil && !errors.Is(err, message.ReasonSelectorSyntaxError) {
			t.Fatalf("got %v", err)
		}
		if err == nil && s != nil && len(text) < MaxDepth-2 && verdict(t, text, r) != verdict(t, "("+text+") AND TRUE", r) {
			t.Fatal("AND TRUE changed the verdict")
		}
	})
}
