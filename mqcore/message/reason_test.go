package message

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestErrorsCarryTheirReasonAndCause(t *testing.T) {
	err := fmt.Errorf("put: %w", Errorf(ReasonQFull, "Q is full: %w", io.EOF))
	assertEqual(t, err.Error(), "put: Q is full: EOF (reason 2053, MQRC_Q_FULL)")
	assertEqual(t, []bool{errors.Is(err, ReasonQFull), errors.Is(err, io.EOF), errors.Is(err, ReasonQDeleted)}, []bool{true, true, false})
}

func TestReasonOfFindsTheOutermost(t *testing.T) {
	assertEqual(t, ReasonOf(nil), ReasonNone)
	assertEqual(t, ReasonOf(io.EOF), ReasonUnexpectedError)
	assertEqual(t, ReasonOf(ReasonQFull), ReasonQFull)
	assertEqual(t, ReasonOf(Errorf(ReasonBackedOut, "commit: %w", Errorf(ReasonQFull, "full"))), ReasonBackedOut)
}

func TestAReasonWrappedInItselfIsPrintedOnce(t *testing.T) {
	err := Errorf(ReasonQFull, "copy: %w", Errorf(ReasonQFull, "full"))
	assertEqual(t, err.Error(), "copy: full (reason 2053, MQRC_Q_FULL)")
}

func TestEveryReasonHasAName(t *testing.T) {
	assertEqual(t, ReasonStreamQDestConflict.Name(), "MQRCCF_STREAMQ_DEST_CONFLICT")
	assertEqual(t, Reason(9).Name(), "MQRC_9")
}
