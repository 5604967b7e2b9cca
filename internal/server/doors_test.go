package server

import (
	"io"
	"log/slog"
	"net/http"
	"slices"
	"testing"
	"time"

	"mqbridge/config"
)

func TestAConnectionOnWhichACallWasInterruptedIsNotKept(t *testing.T) {
	settings, err := config.Load([]string{"BRIDGE_HTTP_ADDR=127.0.0.1:0", "BRIDGE_DATA_DIR=" + t.TempDir()})
	must(t, err)
	s, err := newServer(settings, Options{Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	d, err := s.openDoors()
	must(t, err)
	defer d.close(func() {})
	client := &http.Client{Transport: &http.Transport{MaxConnsPerHost: 1}}
	defer client.CloseIdleConnections()
	call := func() int {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+s.httpAddr.String()+"/api/v1/status", nil)
		must(t, err)
		response, err := client.Do(request)
		must(t, err)
		defer response.Body.Close()
		_, err = io.Copy(io.Discard, response.Body)
		must(t, err)
		return response.StatusCode
	}

	d.answerWith(handlers{api: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now()) // as a rest.Handler does when it closes
		<-r.Context().Done()
	})})
	call()
	d.answerWith(handlers{api: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Context().Err() != nil {
			w.WriteHeader(http.StatusGone)
		}
	})})
	if got, want := []int{call(), call()}, []int{http.StatusServiceUnavailable, http.StatusOK}; !slices.Equal(got, want) {
		t.Errorf("the next calls got %v, want %v", got, want)
	}
}
