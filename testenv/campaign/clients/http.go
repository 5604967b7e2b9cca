package clients

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv/campaign/history"
)

// requestTime is short enough that a long pause of the server leaves requests in doubt.
const requestTime = 3 * time.Second

var httpClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64, IdleConnTimeout: 10 * time.Second}}

// answer is what came of one request.
type answer struct {
	// outcome is Committed for any success, and BackedOut if the request surely did nothing.
	outcome history.Outcome
	reason  message.Reason
	header  http.Header
	body    []byte
}

func (a answer) ok() bool { return a.outcome == history.Committed }

// unitGone reports that the server has no such unit of work, so that nothing can commit it any more.
func (a answer) unitGone() bool { return a.reason == message.ReasonHconnError }

// call makes one attempt, and moves to the next address if that fails.
func (w *worker) call(method, path string, header http.Header, body []byte) answer {
	a := w.exchange(method, path, header, body)
	if !a.ok() {
		w.moveOn()
	}
	return a
}

func (w *worker) exchange(method, path string, header http.Header, body []byte) answer {
	ctx, cancel := context.WithTimeout(w.settling, requestTime)
	defer cancel()
	// A body that cannot be rewound keeps the transport from repeating a request unseen.
	request, err := http.NewRequestWithContext(ctx, method, w.url()+path, io.NopCloser(bytes.NewReader(body)))
	if err != nil {
		return answer{outcome: history.BackedOut}
	}
	request.ContentLength = int64(len(body))
	if header != nil {
		request.Header = header.Clone()
	}
	if w.config.Password != "" {
		request.SetBasicAuth(w.config.User, w.config.Password)
	}
	response, err := httpClient.Do(request)
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return answer{outcome: history.BackedOut}
	} else if err != nil {
		return answer{}
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return answer{}
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return refusal(body)
	}
	return answer{outcome: history.Committed, header: response.Header, body: body}
}

// refusal reads an error of either API. Anything else leaves the request in doubt.
func refusal(body []byte) (a answer) {
	var ours apiclient.ErrorBody
	var ibm struct {
		Error []struct{ ReasonCode message.Reason }
	}
	if json.Unmarshal(body, &ours) == nil && ours.Error != nil {
		if a.reason = message.Reason(ours.Error.Reason); ours.Error.Outcome == apiclient.OutcomeFailed {
			a.outcome = history.BackedOut
		}
	} else if json.Unmarshal(body, &ibm) == nil && len(ibm.Error) > 0 {
		if a.reason = ibm.Error[0].ReasonCode; a.reason != message.ReasonCallInterrupted {
			a.outcome = history.BackedOut
		}
	}
	return a
}
