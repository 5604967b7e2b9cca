package connect

import (
	"encoding/base64"
	"slices"
	"strings"
)

// difference is one that docs/connect-records.md lists. Each says what the
// bridge must have written instead, so that it excuses nothing else.
type difference struct {
	name     string
	explains func(c comparison, part string) bool
}

const contextHeader = "__connect.errors."

var differences = []difference{
	{"bytes stay bytes where StringConverter writes [B@", func(c comparison, part string) bool {
		if part == partitionPart {
			return isAddress(c.theirs[keyPart])
		}
		return isAddress(c.theirs[part]) && slices.Contains(c.bytesFor(part), c.ours[part])
	}},
	{"a missing key is null", func(c comparison, part string) bool {
		key, hasKey := c.ours[keyPart]
		return part == fatePart && c.theirs[fatePart] == discarded && c.ours[fatePart] == sentTo(c.name) &&
			slices.Contains([]string{"JMSCorrelationID", "JMSDestination"}, c.keys["mq.record.builder.key.header"]) &&
			(!hasKey || key == "null") && c.ours[valuePart] == c.bodyAsReceived()
	}},
	{"what a converter refuses reaches the dead-letter topic", func(c comparison, part string) bool {
		return part == fatePart && c.theirs[fatePart] == discarded && c.isDeadLetter() && c.holdsOriginal()
	}},
	{"a dead letter holds the message, not a printed dump of it", func(c comparison, part string) bool {
		return part == valuePart && c.isDeadLetter() && strings.HasPrefix(c.sample.name, "jms-") && c.holdsOriginal()
	}},
	{"a dead letter describes its bytes, and its cause in the bridge's words", func(c comparison, part string) bool {
		own := []string{"MQ-Format", "MQ-CCSID", "MQ-Encoding", contextHeader + "cause."}
		if part == namesPart {
			return c.isDeadLetter() && c.theirs.namesWithout(own...) == c.ours.namesWithout(own...)
		}
		own = append(own, contextHeader+"exception.message", contextHeader+"exception.stacktrace", contextHeader+"timestamp")
		return c.isDeadLetter() && slices.ContainsFunc(own, func(name string) bool { return strings.HasPrefix(part, headerPart+name) })
	}},
	{"a JSON number keeps its value, in the fewest digits", func(c comparison, part string) bool {
		exact, listed := exactNumbers[c.sample.name]
		return part == valuePart && listed && strings.ReplaceAll(c.ours[part], " ", "") == exact
	}},
	{"both of EBCDIC's line ends are line feeds, in 1047 too", func(c comparison, part string) bool {
		return c.sample.name == "ebcdic-1047-newlines" && part == valuePart &&
			slices.Contains([]string{"A\nB\nC", `"A\nB\nC"`}, c.ours[part])
	}},
	{"a repeated property has its first value", func(c comparison, part string) bool {
		return c.sample.name == "usr-repeated" && part == headerPart+"a" && c.ours[part] == "1"
	}},
	{"a timestamp of 0 counts as none", func(c comparison, part string) bool {
		return part == timestampPart && c.theirs[part] == "0" && c.ours[part] == ""
	}},
	{"what IBM's client cannot read is delivered", func(c comparison, part string) bool {
		return part == fatePart && c.name == "unreadable" && c.theirs[fatePart] != sentTo(c.name) &&
			c.ours[fatePart] == sentTo(c.name) && c.ours[valuePart] == c.bodyAsReceived()
	}},
	{"text after a JSON value is refused", func(c comparison, part string) bool {
		return part == fatePart && c.ours[fatePart] == discarded && c.sample.name == "json-trailing-text"
	}},
	{"a value that does not fit its schema is refused", func(c comparison, part string) bool {
		return part == fatePart && c.ours[fatePart] == discarded &&
			slices.Contains([]string{"envelope-wrong-types", "envelope-scalars"}, c.sample.name)
	}},
}

var exactNumbers = map[string]string{
	"json-integers":  "[0,0,127,2147483648,9223372036854775807,9223372036854775808,123456789012345678901234567890,7]",
	"json-fractions": "[1.1,1.0,0.0,100.0,1.0E7,9999999.5,0.001,1.0E-4,1.0E21,2.0E23,0.1234567890123456789,4.9E-324,1e-400]",
	"json-overflow":  "[1e400]",
}

// isAddress reports whether text is how Java prints an array of bytes.
func isAddress(text string) bool { return strings.HasPrefix(text, "[B@") }

// bytesFor returns the bytes that a part may stand for.
func (c comparison) bytesFor(part string) []string {
	switch part {
	case keyPart:
		return []string{string(c.sample.CorrelID[:]), strings.TrimRight(string(c.sample.CorrelID[:]), "\x00")}
	case valuePart:
		if c.sample.name == "envelope-bytes" {
			return []string{"hi"}
		}
		return []string{c.bodyAsReceived()}
	}
	value, _ := c.sample.Property(strings.TrimPrefix(part, headerPart))
	data, _ := value.([]byte)
	return []string{string(data)}
}

func (c comparison) bodyAsReceived() string {
	if c.keys["mq.message.body.jms"] == "true" {
		return string(c.sample.Payload().Data)
	}
	return string(c.sample.Body)
}

func (c comparison) isDeadLetter() bool { return c.ours[fatePart] == sentTo(c.keys[deadLetterKey]) }

// holdsOriginal reports whether the bridge's value is the body, with or without
// its RFH2, as the value converter writes bytes.
func (c comparison) holdsOriginal() bool {
	return slices.ContainsFunc([][]byte{c.sample.Body, c.sample.Payload().Data}, func(body []byte) bool {
		if c.keys["value.converter"] == jsonConverter {
			return c.ours[valuePart] == `"`+base64.StdEncoding.EncodeToString(body)+`"`
		}
		return c.ours[valuePart] == string(body)
	})
}
