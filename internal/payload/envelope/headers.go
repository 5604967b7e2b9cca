package envelope

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"mqbridge/mqcore/message"
)

const (
	// Prefix starts the name of every header that is not a property's.
	Prefix = "MQ-"
	// PropertyPrefix is put before a property's name where that could be mistaken.
	PropertyPrefix = "MQ-Usr-"
	// IDHeader carries the record's id, by which a consumer can tell a repeat.
	IDHeader = "MQ-Id"
)

// HeaderSet says which of the descriptor's fields are sent. Properties always are.
type HeaderSet string

// The header sets.
const (
	// All is every header of the record. It is the default.
	All HeaderSet = "all"
	// IDs is MQ-Id, MQ-MsgId and MQ-CorrelId.
	IDs HeaderSet = "ids"
)

// UnmarshalText reads a set in any letter case.
func (s *HeaderSet) UnmarshalText(text []byte) error {
	switch set := HeaderSet(strings.ToLower(string(text))); set {
	case "", All, IDs:
		*s = set
		return nil
	}
	return fmt.Errorf("unknown header set %q; use all or ids", text)
}

// Options shape a message's headers.
type Options struct {
	// Value is the mode of the value that the headers go with.
	Value ValueMode
	Set   HeaderSet
	// AlwaysPrefix gives every property PropertyPrefix.
	AlwaysPrefix bool
	// Reserved lists how the destination's own header names start, such as
	// "Nats-". A property that starts so, in any letter case, gets PropertyPrefix.
	Reserved []string
}

// Headers yields MQ-Id, the record's headers with Prefix, and then the
// properties. MQ-Format, MQ-CCSID and MQ-Encoding describe the value that is
// sent, not the stored body.
//
// Names may hold any printable character and values any byte, so a sink whose
// protocol is text uses EscapedHeaders.
func Headers(r *message.Record, o Options) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		if !yield(IDHeader, r.ID) || !o.yieldDescriptor(r, yield) {
			return
		}
		for _, p := range r.AllProperties() {
			if !yield(o.propertyName(p.Name), p.Text()) {
				return
			}
		}
	}
}

// prefixed saves joining Prefix to every name of every message. It is in the order of Record.Headers.
var prefixed = func() (names []string) {
	for name := range new(message.Record).Headers() {
		names = append(names, Prefix+name)
	}
	return names
}()

func (o Options) yieldDescriptor(r *message.Record, yield func(string, string) bool) bool {
	if o.Set == IDs {
		return yield(Prefix+"MsgId", r.MsgID.String()) && yield(Prefix+"CorrelId", r.CorrelID.String())
	}
	format, ccsid, encoding := o.Value.describe(r)
	names := prefixed
	for name, value := range r.Headers() {
		switch {
		case name == "Format":
			value = format
		case name == "CCSID" && ccsid != r.CCSID:
			value = strconv.Itoa(int(ccsid))
		case name == "Encoding" && encoding != r.Encoding:
			value = strconv.Itoa(int(encoding))
		}
		if !yield(names[0], value) {
			return false
		}
		names = names[1:]
	}
	return true
}

// propertyName can be undone by removing one PropertyPrefix, because a name
// that already starts with it starts with Prefix, and so gets another.
func (o Options) propertyName(name string) string {
	startsWith := func(prefix string) bool { return hasPrefixFold(name, prefix) }
	if o.AlwaysPrefix || startsWith(Prefix) || slices.ContainsFunc(o.Reserved, startsWith) {
		return PropertyPrefix + name
	}
	return name
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}
