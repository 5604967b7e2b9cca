package connect

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// parts is an outcome taken apart. A part that is null is absent.
type parts map[string]string

const (
	fatePart      = "fate"
	keyPart       = "key"
	valuePart     = "value"
	partitionPart = "partition"
	timestampPart = "timestamp"
	namesPart     = "header names"
	headerPart    = "header "

	discarded = "discarded"
)

func partsOf(at pair, o outcome) parts {
	if o.record == nil {
		return parts{fatePart: o.failed}
	}
	c := confirm(at, o)
	p := parts{fatePart: sentTo(c.Topic)}
	set := func(part string, data []byte) {
		if data != nil {
			p[part] = string(data)
		}
	}
	set(keyPart, c.Key)
	set(valuePart, c.Value)
	var names []string
	for _, header := range c.Headers {
		names = append(names, string(header[0]))
		set(headerPart+string(header[0]), header[1])
	}
	p[namesPart] = strings.Join(names, " ")
	if c.Partition != nil {
		p[partitionPart] = fmt.Sprint(*c.Partition)
	}
	if c.Timestamp != nil {
		p[timestampPart] = fmt.Sprint(*c.Timestamp)
	}
	return p
}

func sentTo(topic string) string { return "sent to " + topic }

func (p parts) show(part string) string {
	if text, present := p[part]; present {
		return strconv.Quote(text)
	}
	return "null"
}

// namesWithout returns the names of the headers, in order, but for those with any of the prefixes.
func (p parts) namesWithout(prefixes ...string) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(p[namesPart]), func(name string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}), " ")
}

// comparison is what the two connectors made of one message.
type comparison struct {
	trial
	sample       sample
	theirs, ours parts
}

// takeIDHeaders checks and removes the headers that the bridge adds to every record.
func (c comparison) takeIDHeaders(t *testing.T) {
	for name, want := range map[string]string{"MQ-MsgId": c.sample.MsgID.String(), "MQ-CorrelId": c.sample.CorrelID.String()} {
		if got := c.ours[headerPart+name]; got != want {
			t.Errorf("%s with %s: %s is %q, want %s", c.sample.name, c.name, name, got, want)
		}
		delete(c.ours, headerPart+name)
		c.ours[namesPart] = c.ours.namesWithout(name)
	}
}

// unequalParts is only the fate, if that differs.
func (c comparison) unequalParts() []string {
	if c.theirs[fatePart] != c.ours[fatePart] {
		return []string{fatePart}
	}
	all := maps.Clone(c.theirs)
	maps.Copy(all, c.ours)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(part string) bool { return c.theirs.show(part) == c.ours.show(part) })
}
