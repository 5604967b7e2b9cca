package apiclient

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"mqbridge/mqcore/message"
)

func clientOf(t *testing.T, handle http.HandlerFunc) (*Client, *httptest.Server) {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	c, err := New(Options{URL: strings.Replace(server.URL, "//", "//admin:secret@", 1)})
	if err != nil {
		t.Fatal(err)
	}
	return c, server
}

func putOne(t *testing.T, c *Client) error {
	_, err := c.Put(t.Context(), "Q", []*message.Record{{Message: *message.NewText("x")}}, PutOptions{})
	return err
}

func TestNoServerIsAPlainFailureWithANextStep(t *testing.T) {
	c, server := clientOf(t, http.NotFound)
	server.Close()
	err := putOne(t, c)
	if text := fmt.Sprint(err); IsUnknown(err) || !strings.Contains(text, "bridge serve") || strings.Contains(text, "secret") {
		t.Errorf("got %v", err)
	}
}

func TestAnotherProgramsAnswerIsNotTakenForSuccess(t *testing.T) {
	for name, handle := range map[string]http.HandlerFunc{
		"not found": http.NotFound,
		"page":      func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") },
		"redirect":  func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) },
	} {
		c, _ := clientOf(t, handle)
		for _, err := range []error{putOne(t, c), c.Commit(t.Context(), "U"), c.Browse(t.Context(), "Q", GetOptions{}, nil)} {
			if !strings.Contains(fmt.Sprint(err), "BRIDGE_URL") {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}

// refusingRepeats loses the answer to the first request, and refuses the rest.
func refusingRepeats(t *testing.T, status int, reason message.Reason) *Client {
	var requests atomic.Int32
	c, _ := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 1 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, `{"error":{"message":"the cause","reason":%d,"outcome":"failed"}}`, int32(reason))
	})
	c.retryFor = retryPause
	return c
}

func TestAPutStaysInDoubtWhenItsRepeatIsRefused(t *testing.T) {
	for status, reason := range map[int]message.Reason{
		http.StatusServiceUnavailable:  message.ReasonQMgrStopping,
		http.StatusInsufficientStorage: message.ReasonQFull,
		http.StatusNotFound:            message.ReasonUnknownObjectName,
	} {
		err := putOne(t, refusingRepeats(t, status, reason))
		if !IsUnknown(err) || errors.Is(err, reason) || !strings.Contains(err.Error(), "the cause") {
			t.Errorf("after %d got %v, want an unknown outcome that names the refusal", status, err)
		}
	}
}

func TestACommitInDoubtHasFailedOnceItsUnitIsGone(t *testing.T) {
	err := refusingRepeats(t, http.StatusNotFound, message.ReasonHconnError).Commit(t.Context(), "U")
	if IsUnknown(err) || !errors.Is(err, message.ReasonHconnError) {
		t.Errorf("got %v, want a plain failure", err)
	}
}

func TestAnAddressWithoutASchemeIsRefused(t *testing.T) {
	if _, err := New(Options{URL: "localhost:9080"}); !strings.Contains(fmt.Sprint(err), "http://") {
		t.Errorf("got %v", err)
	}
}
