package mqcore_test

import (
	"strings"
	"testing"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// formsOn puts four kinds of message, and returns the names of the properties in
// the RFH2 of each as it is browsed and then got.
func (f *fixture) formsOn(queue string, form mqcore.PropertyForm) string {
	user, topic := message.Property{Name: "user", Value: "u"}, message.Property{Name: "mqps.Top", Value: "t"}
	r := f.reader(queue, alone)
	var forms []string
	for _, c := range []struct{ inRFH2, beside []message.Property }{
		{}, {beside: []message.Property{user}}, {beside: []message.Property{topic}}, {[]message.Property{user}, []message.Property{topic}},
	} {
		f.put(queue, "body", func(m *message.Message) {
			m.Properties = c.inRFH2
			*m = *m.WithPropertiesInRFH2()
			m.Properties = c.beside
		})
		o := mqcore.GetOptions{Properties: form}
		browsed, err := r.Browse(f.Context(), o)
		f.must(err)
		got := r.gets(o, string(browsed.Body))
		equal(f, "the payload", string(got.Payload().Data), "body")
		equal(f, "the properties beside the body", len(got.Properties), 0)
		names := ""
		for _, p := range []message.Property{user, topic} {
			if _, has := got.Property(p.Name); has {
				names += p.Text()
			}
		}
		if names == "" {
			equal(f, "the bare message", got.Format+" "+string(got.Body), message.FormatString+" body")
			names = "-"
		}
		forms = append(forms, names)
	}
	return strings.Join(forms, " ")
}

func TestPROPCTLDecidesUnlessTheGetDoes(t *testing.T) {
	const none, all, compatible = "- - - -", "- u t ut", "- u - ut"
	f := newFixture(t)
	for control, want := range map[string]string{"NONE": none, "ALL": all, "FORCE": all, "COMPAT": compatible, "V6COMPAT": "- u - u"} {
		f.define(control, "PROPCTL="+control)
		equal(t, control, f.formsOn(control, mqcore.PropertiesAsQueue), want)
		equal(t, control+" without properties", f.formsOn(control, mqcore.PropertiesNone), none)
		equal(t, control+" with a forced RFH2", f.formsOn(control, mqcore.PropertiesInRFH2), all)
		equal(t, control+" for compatibility", f.formsOn(control, mqcore.PropertiesCompatible), compatible)

		alias := "TO." + control
		f.must(f.conn.Define(mqcore.AliasQueue, alias, attributes("PROPCTL=NONE TARGET="+control), mqcore.DefineOptions{}))
		if control != "V6COMPAT" {
			want = none
		}
		equal(t, alias, f.formsOn(alias, mqcore.PropertiesAsQueue), want)
	}
}

func TestMaxLengthCountsTheBodyAsItIsReturned(t *testing.T) {
	f := queueWith(t)
	f.put("Q", "body", func(m *message.Message) { m.Properties = []message.Property{{Name: "user", Value: "u"}} })
	room := len("body")
	_, err := f.tryGet("Q", mqcore.GetOptions{MaxLength: &room, Properties: mqcore.PropertiesInRFH2})
	f.fails(err, message.ReasonTruncatedMsgFailed)
	f.reader("Q", alone).gets(mqcore.GetOptions{MaxLength: &room, Properties: mqcore.PropertiesNone}, "body")
}
