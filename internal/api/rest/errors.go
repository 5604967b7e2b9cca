package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
)

// failure adds to an error what only HTTP knows about it. Its zero fields
// leave the answer to the error's reason code.
type failure struct {
	error
	status int
	// id is the message id of IBM's APIs.
	id string
	// record is the position in a batch, from 1.
	record int
	// standby is set if the request was refused untried, and another instance may take it.
	standby bool
}

func (f *failure) Unwrap() error { return f.error }

func refuse(status int, format string, args ...any) error {
	return &failure{error: fmt.Errorf(format, args...), status: status}
}

func badRequest(format string, args ...any) error {
	return refuse(http.StatusBadRequest, format, args...)
}

func failureOf(err error) failure {
	if errors.Is(err, context.Canceled) {
		return failure{error: errStopping} // The other cause is a caller who has left.
	}
	var f failure
	if inner, ok := errors.AsType[*failure](err); ok {
		f = *inner
	}
	f.error = err
	return f
}

func withID(id string, err error) error {
	f := failureOf(err)
	f.id = id
	return &f
}

func atRecord(position int, err error) error {
	f := failureOf(err)
	f.record = position
	return &f
}

// reason is ReasonNone for a refusal that never reached the queue manager.
func (f *failure) reason() message.Reason {
	reason, _ := errors.AsType[message.Reason](f.error)
	return reason
}

// statusesOf returns the status for a reason code in /api/v1, and in IBM's APIs.
func statusesOf(reason message.Reason) (ours, ibm int) {
	const other = http.StatusInternalServerError
	switch reason {
	case message.ReasonNotAuthorized:
		return http.StatusForbidden, http.StatusForbidden
	case message.ReasonUnknownObjectName, message.ReasonQDeleted, message.ReasonQMgrNameError,
		message.ReasonUnknownAliasBaseQ, message.ReasonUnknownObjectQMgr, message.ReasonUnknownRemoteQMgr,
		message.ReasonUnknownXmitQ, message.ReasonUnknownDefXmitQ:
		return http.StatusNotFound, http.StatusNotFound
	case message.ReasonPutInhibited, message.ReasonGetInhibited:
		return http.StatusConflict, http.StatusMethodNotAllowed
	case message.ReasonObjectInUse, message.ReasonSyncpointLimitReached, message.ReasonBackedOut,
		message.ReasonObjectChanged, message.ReasonPublicationFailure, message.ReasonAliasBaseQTypeError,
		message.ReasonXmitQTypeError, message.ReasonXmitQUsageError, message.ReasonRemoteQNameError:
		return http.StatusConflict, other
	case message.ReasonMsgTooBigForQ, message.ReasonMsgTooBigForQMgr:
		return http.StatusRequestEntityTooLarge, other
	case message.ReasonQFull, message.ReasonQSpaceNotAvailable:
		return http.StatusInsufficientStorage, other
	case message.ReasonQMgrStopping, message.ReasonQMgrQuiescing, message.ReasonQMgrNotAvailable, message.ReasonStorageNotAvailable:
		return http.StatusServiceUnavailable, http.StatusServiceUnavailable
	case message.ReasonNone, message.ReasonCallInterrupted, message.ReasonResourceProblem,
		message.ReasonUnexpectedError, message.ReasonObjectDamaged:
		return other, other
	default:
		return http.StatusBadRequest, http.StatusBadRequest
	}
}

// Unavailable answers a request that no Handler will see with 503, in the form of the API that it was for.
func Unavailable(w http.ResponseWriter, r *http.Request, cause error) {
	writeError(w, r, &failure{error: cause, status: http.StatusServiceUnavailable})
}

func writeError(w http.ResponseWriter, r *http.Request, err error) {
	f := failureOf(err)
	status, ibmStatus := statusesOf(f.reason())
	body := any(f.apiBody())
	if strings.HasPrefix(r.URL.Path, ibmRoot) {
		status, body = ibmStatus, f.ibmBody()
	}
	status = cmp.Or(f.status, status)
	switch status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", `Basic realm="mqbridge", charset="UTF-8"`)
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	w.Header().Set("Content-Type", contentTypeJSON)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // There is no one left to tell.
}

func (f *failure) apiBody() apiclient.ErrorBody {
	e := &apiclient.Error{Message: f.Error(), Outcome: apiclient.OutcomeFailed, Record: f.record, Standby: f.standby}
	if reason := f.reason(); reason != message.ReasonNone {
		e.Reason, e.ReasonName = int32(reason), reason.Name()
	}
	if f.reason() == message.ReasonCallInterrupted {
		e.Outcome = apiclient.OutcomeUnknown
	}
	return apiclient.ErrorBody{Error: e}
}

type ibmError struct {
	Type           string `json:"type"`
	MsgID          string `json:"msgId"`
	Message        string `json:"message"`
	Explanation    string `json:"explanation"`
	Action         string `json:"action"`
	CompletionCode int    `json:"completionCode"`
	ReasonCode     int32  `json:"reasonCode"`
}

func (f *failure) ibmBody() map[string][]ibmError {
	const otherID, completionFailed = "MQWB0000E", 2
	e := ibmError{
		Type: "rest", MsgID: cmp.Or(f.id, otherID), ReasonCode: int32(f.reason()),
		Explanation: "The request stored and removed nothing.",
		Action:      "Correct the cause that the message gives, and send the request again.",
	}
	e.Message = e.MsgID + ": " + f.Error()
	if f.reason() != message.ReasonNone {
		e.CompletionCode = completionFailed
	}
	if f.reason() == message.ReasonCallInterrupted {
		e.Explanation = "The request may or may not have taken effect."
		e.Action = "Look at the queue once the queue manager is back, before you send the request again."
	}
	return map[string][]ibmError{"error": {e}}
}
