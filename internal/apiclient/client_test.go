package apiclient

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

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

func TestAPutStaysInDoubtWhileTheServerCannotSay(t *testing.T) {
	first := make(chan struct{}, 1)
	first <- struct{}{}
	c, _ := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		select {
		case <-first:
			panic(http.ErrAbortHandler)
		default:
			w.WriteHeader(http.StatusServiceUnavailable)
			_, _ = io.WriteString(w, `{"error":{"message":"stopping","reason":2162,"outcome":"failed"}}`)
		}
	})
	c.retryFor = time.Millisecond
	if err := putOne(t, c); !IsUnknown(err) {
		t.Errorf("got %v, want an unknown outcome", err)
	}
}

func TestAnAddressWithoutASchemeIsRefused(t *testing.T) {
	if _, err := New(Options{URL: "localhost:9080"}); !strings.Contains(fmt.Sprint(err), "http://") {
		t.Errorf("got %v", err)
	}
}
