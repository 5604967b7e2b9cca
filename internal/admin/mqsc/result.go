package mqsc

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore/message"
)

// Completion codes. A command that succeeds with warnings is CompletionOK, as tools take any other code for failure.
const (
	CompletionOK     = 0
	CompletionFailed = 2
)

// Result is the outcome of one command.
type Result struct {
	Completion int
	Reason     message.Reason
	// Syntax is set if the command failed because it is not MQSC.
	Syntax bool
	// Text is all that runmqsc would print: an AMQnnnnX line with any warnings or attributes after it.
	Text []string
	// Objects are what a DISPLAY found.
	Objects []Object
}

// Object is an object as DISPLAY shows it.
type Object struct {
	Fields []Field
	// Text is the object's part of Result.Text.
	Text []string
}

// Field is an attribute with its value in canonical form.
type Field struct {
	Name, Value string
	Kind        catalog.Kind
}

// String returns the field as DISPLAY prints it.
func (f Field) String() string {
	switch {
	case f.Kind != catalog.Flag:
		return f.Name + "(" + cmp.Or(f.Value, " ") + ")"
	case f.Value == "YES":
		return f.Name
	default:
		return "NO" + f.Name
	}
}

// Failed reports whether the command failed.
func (r Result) Failed() bool { return r.Completion == CompletionFailed }

const syntaxErrorID = "AMQ8405I"

// Reasons that only commands give, which IBM names MQRCCF_.
const (
	reasonChannelStatusNotFound message.Reason = 3065
	reasonChannelInDoubt        message.Reason = 4025
	reasonChannelInUse          message.Reason = 4031
	reasonWrongChannelType      message.Reason = 4041
	reasonChannelNotActive      message.Reason = 4064
)

// failureIDs holds IBM's message id for each reason that has its own.
var failureIDs = map[message.Reason]string{
	message.ReasonNotAuthorized:       "AMQ8135E",
	message.ReasonQNotEmpty:           "AMQ8143E",
	message.ReasonQMgrNotAvailable:    "AMQ8146E",
	message.ReasonQMgrStopping:        "AMQ8146E",
	message.ReasonUnknownObjectName:   "AMQ8147E",
	message.ReasonObjectInUse:         "AMQ8148E",
	message.ReasonObjectOpen:          "AMQ8148E",
	message.ReasonSubscriptionInUse:   "AMQ8148E",
	message.ReasonObjectAlreadyExists: "AMQ8150E",
	message.ReasonObjectWrongType:     "AMQ8151E",
	message.ReasonLikeObjectWrongType: "AMQ8151E",
	message.ReasonAttrValueError:      "AMQ8425E",
	message.ReasonHconnError:          "AMQ8461I",
	reasonChannelStatusNotFound:       "AMQ8420I",
	reasonChannelInDoubt:              "AMQ9507E",
	reasonChannelInUse:                "AMQ9514E",
	message.ReasonHostNotAvailable:    "AMQ9202E",
	message.ReasonChannelNotAvailable: "AMQ9558E",
	reasonChannelNotActive:            "AMQ9533W",
}

func failure(err error) Result {
	if _, ok := errors.AsType[*SyntaxError](err); ok {
		return Result{
			Completion: CompletionFailed, Reason: message.ReasonCommandFailed, Syntax: true,
			Text: []string{syntaxErrorID + ": " + err.Error()},
		}
	}
	reason := message.ReasonOf(err)
	return Result{
		Completion: CompletionFailed, Reason: reason,
		Text: []string{cmp.Or(failureIDs[reason], "AMQ8101E") + ": " + err.Error()},
	}
}

// outcome is the result of a command that displays nothing. What was done ends a sentence about the object.
func (c *Command) outcome(err error, done string) Result {
	if err != nil {
		return failure(err)
	}
	return Result{Text: []string{c.headline(strings.TrimSpace(c.info.Noun+" "+c.Name) + " " + done)}}
}

func (c *Command) headline(text string) string {
	if id := successIDs[c.info.Family][c.Verb]; id != "" {
		return fmt.Sprintf("%s: %s.", id, text)
	}
	return text + "."
}

func (r *Result) warn(warnings ...string) {
	for _, warning := range warnings {
		r.Text = append(r.Text, "Warning: "+warning+".")
	}
}

// columns lays fields out two to a line, except that one too wide for a column gets a line to itself.
func columns(fields []Field) []string {
	const indent, width = "   ", 40
	fits := func(f Field) bool { return utf8.RuneCountInString(f.String()) < width }
	var lines []string
	for len(fields) > 0 {
		if len(fields) > 1 && fits(fields[0]) && fits(fields[1]) {
			lines, fields = append(lines, fmt.Sprintf("%s%-*s%s", indent, width, fields[0], fields[1])), fields[2:]
		} else {
			lines, fields = append(lines, indent+fields[0].String()), fields[1:]
		}
	}
	return lines
}
