package message

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Reason is an MQI reason code. It is an error, so that errors.Is can look for one.
type Reason int32

// Name returns IBM's name for the code, such as "MQRC_Q_FULL", or "MQRC_"
// and the number for a code that has no constant here.
func (r Reason) Name() string {
	if name, ok := reasonNames[r]; ok {
		return name
	}
	return "MQRC_" + strconv.Itoa(int(r))
}

// Error returns the code and its name, as in "reason 2053, MQRC_Q_FULL".
func (r Reason) Error() string {
	return "reason " + strconv.Itoa(int(r)) + ", " + r.Name()
}

// Error is a failure with a code for programs and a text for people.
type Error struct {
	Reason Reason
	Text   string

	cause error
}

// Errorf returns an *Error. The format may wrap other errors with %w, and r
// then stands in front of any reason of theirs.
func Errorf(r Reason, format string, args ...any) error {
	cause := fmt.Errorf(format, args...)
	return &Error{Reason: r, Text: cause.Error(), cause: cause}
}

// Error returns the text and the reason, as in "ORDERS is full (reason 2053, MQRC_Q_FULL)".
func (e *Error) Error() string {
	suffix := " (" + e.Reason.Error() + ")"
	// Wrapping an error under its own reason would otherwise print that twice.
	return strings.TrimSuffix(e.Text, suffix) + suffix
}

// Unwrap returns the reason, followed by whatever the text wraps.
func (e *Error) Unwrap() []error {
	if e.cause == nil {
		return []error{e.Reason}
	}
	return []error{e.Reason, e.cause}
}

// ReasonOf returns the outermost reason in err: ReasonNone for nil, and
// ReasonUnexpectedError for an error that carries none.
func ReasonOf(err error) Reason {
	if err == nil {
		return ReasonNone
	}
	if r, ok := errors.AsType[Reason](err); ok {
		return r
	}
	return ReasonUnexpectedError
}
