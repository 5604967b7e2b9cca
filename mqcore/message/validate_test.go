package message

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestValidateGivesIBMsReasons(t *testing.T) {
	properties := func(p ...Property) func(*Message) { return func(m *Message) { m.Properties = p } }
	many := make([]Property, MaxProperties+1)
	for i := range many {
		many[i].Name = fmt.Sprint("p", i)
	}
	for name, c := range map[string]struct {
		change func(*Message)
		want   Reason
	}{
		"defaults":               {func(*Message) {}, 0},
		"no type":                {func(m *Message) { m.MsgType = 0 }, 2029},
		"zero expiry":            {func(m *Message) { m.Expiry = 0 }, 2013},
		"negative feedback":      {func(m *Message) { m.Feedback = -1 }, 2014},
		"priority 10":            {func(m *Message) { m.Priority = 10 }, 2050},
		"persistence 3":          {func(m *Message) { m.Persistence = 3 }, 2047},
		"impossible CCSID":       {func(m *Message) { m.CCSID = 70000 }, 2111},
		"unconvertible CCSID":    {func(m *Message) { m.CCSID = 943 }, 0},
		"reserved report":        {func(m *Message) { m.Report = 0x10000000 }, 2061},
		"request to nowhere":     {func(m *Message) { m.MsgType, m.ReplyToQ = TypeRequest, "  " }, 2027},
		"report to nowhere":      {func(m *Message) { m.Report = ReportCOD }, 2027},
		"report to a queue":      {func(m *Message) { m.Report, m.ReplyToQ = ReportCOD, strings.Repeat("Q", 48) }, 0},
		"options but no report":  {func(m *Message) { m.Report = ReportPassMsgID | ReportDiscardMsg }, 0},
		"wide field":             {func(m *Message) { m.ApplOriginData = "ééé" }, 2026},
		"far future":             {func(m *Message) { m.PutTime = time.Unix(1e12, 0) }, 2026},
		"reserved flag":          {func(m *Message) { m.MsgFlags = 0x20 }, 2249},
		"no number in a group":   {func(m *Message) { m.MsgFlags, m.MsgSeqNumber = FlagMsgInGroup, 0 }, 2250},
		"no number and no group": {func(m *Message) { m.MsgSeqNumber = 0 }, 0},
		"negative offset":        {func(m *Message) { m.MsgFlags, m.Offset = FlagSegment, -1 }, 2251},
		"negative length":        {func(m *Message) { m.MsgFlags, m.OriginalLength = FlagSegment, -2 }, 2252},
		"empty segment":          {func(m *Message) { m.MsgFlags, m.Body = FlagSegment, nil }, 2253},
		"empty last segment":     {func(m *Message) { m.MsgFlags, m.Body = FlagSegment|FlagLastSegment, nil }, 0},
		"largest body":           {func(m *Message) { m.Body = make([]byte, MaxLength) }, 0},
		"body too big":           {func(m *Message) { m.Body = make([]byte, MaxLength+1) }, 2031},
		"good names":             {properties(Property{Name: "_a.b-1"}, Property{Name: "$é"}), 0},
		"empty name":             {properties(Property{}), 2442},
		"name with a line end":   {properties(Property{Name: "a\r\nb"}), 2442},
		"name not UTF-8":         {properties(Property{Name: "a\xFF"}), 2442},
		"name twice":             {properties(Property{Name: "a"}, Property{Name: "a"}), 2442},
		"long name":              {properties(Property{Name: strings.Repeat("a", MaxPropertyNameBytes+1)}), 2513},
		"int of no set size":     {properties(Property{"a", 1}), 2473},
		"most properties":        {properties(many[1:]...), 0},
		"too many properties":    {properties(many...), 2478},
		"largest property":       {properties(Property{"a", make([]byte, MaxPropertyBytes-1)}), 0},
		"property too big":       {properties(Property{"a", make([]byte, MaxPropertyBytes)}), 2478},
	} {
		m := NewText("x")
		c.change(m)
		if err := m.Validate(); ReasonOf(err) != c.want {
			t.Errorf("%s: got %v, want reason %d", name, err, c.want)
		}
	}
}

func TestValidateOfAPlainMessageDoesNotAllocate(t *testing.T) {
	m := &fixtureRecords()[0].Message
	assertEqual(t, m.Validate(), nil)
	assertEqual(t, testing.AllocsPerRun(10, func() { _ = m.Validate() }), 0.0)
}

func TestLengthCountsTheBodyAndTheProperties(t *testing.T) {
	m := NewText("12345")
	m.Properties = []Property{{"ab", "cde"}, {"n", int64(1)}}
	assertEqual(t, m.Length(), 5+5+9)
}
