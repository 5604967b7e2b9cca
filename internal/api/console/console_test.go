package console

import (
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
)

// get calls the console in front of an API that echoes the path and asks for a password.
func get(target, requestedWith string) *httptest.ResponseRecorder {
	api := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("WWW-Authenticate", "Basic")
		w.Header().Set("Path", r.URL.EscapedPath())
		w.WriteHeader(http.StatusUnauthorized)
	})
	r, w := httptest.NewRequest(http.MethodGet, target, nil), httptest.NewRecorder()
	r.Header.Set("X-Requested-With", requestedWith)
	Handler(api).ServeHTTP(w, r)
	return w
}

func TestEveryFileHasATypeAndThePolicy(t *testing.T) {
	entries, err := files.ReadDir("static")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		w := get(root+entry.Name(), "")
		if w.Code != http.StatusOK || contentTypes[path.Ext(entry.Name())] == "" || w.Header().Get("Content-Security-Policy") != policy {
			t.Errorf("%s: %d, %v", entry.Name(), w.Code, w.Header())
		}
		if strings.Contains(w.Body.String(), "innerHTML") {
			t.Errorf("%s uses innerHTML", entry.Name())
		}
	}
}

func TestOnlyTheConsolesPathsAreTakenFromTheAPI(t *testing.T) {
	for target, want := range map[string]int{
		"/": 302, "/console": 302, "/console/": 200, "/console/none.js": 404, "/console/../console.go": 404, "/consoles": 401,
	} {
		if got := get(target, "").Code; got != want {
			t.Errorf("%s: %d, want %d", target, got, want)
		}
	}
	const untidy = "/ibmmq/rest/v3/messaging/qmgr/QM1/topic/a//b%2F/message"
	if got := get(untidy, "").Header().Get("Path"); got != untidy {
		t.Errorf("the API saw %q", got)
	}
}

func TestOnlyTheConsoleIsSparedTheBasicChallenge(t *testing.T) {
	for with, want := range map[string]string{"": "Basic", "mqbridge-console": ""} {
		if got := get("/api/v1/status", with).Header().Get("WWW-Authenticate"); got != want {
			t.Errorf("with %q the challenge is %q, want %q", with, got, want)
		}
	}
}
