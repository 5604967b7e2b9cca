package cli

import (
	"net/http"
	"net/http/httptest"

	"github.com/rogpeppe/go-internal/testscript"
)

func scriptStuckHTTP(ts *testscript.TestScript, _ bool, _ []string) {
	ended := make(chan struct{})
	endpoint := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-ended }))
	ts.Defer(func() {
		close(ended)
		endpoint.Close()
	})
	ts.Setenv("STUCK_URL", endpoint.URL)
}
