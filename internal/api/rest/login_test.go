package rest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mqbridge/internal/server/auth"
	"mqbridge/testenv"
)

func TestAUserOfTheFileHasItsRecordsRightsUntilItIsRemoved(t *testing.T) {
	path, file := filepath.Join(t.TempDir(), "users"), &auth.UsersFile{}
	must(file.Set("ann", "pw", []string{"staff"}))
	testenv.Require(t, os.WriteFile(path, []byte(file.Text()), 0o600))
	f := startWith(t, must(auth.Load(auth.Settings{AdminPassword: "a", UsersFile: path}, quiet)))
	auth.NewGate(f.manager, f.users, quiet)

	f.do(putRaw, "x", "User: ann:pw").want(403)
	f.mqsc("SET AUTHREC OBJTYPE(QMGR) GROUP('staff') AUTHADD(CONNECT)", "SET AUTHREC PROFILE(Q) OBJTYPE(QUEUE) GROUP('staff') AUTHADD(PUT)")
	f.do(putRaw, "x", "User: ann:pw").want(201)
	f.do(getBatch, "", "User: ann:pw").want(403)

	cookie, _, _ := strings.Cut(f.do("POST /ibmmq/rest/v2/login", `{"username":"ann","password":"pw"}`).want(204).header.Get("Set-Cookie"), ";")
	f.do(putRaw, "x", "Cookie: "+cookie).want(201)
	testenv.Require(t, os.WriteFile(path, nil, 0o600))
	f.do(putRaw, "x", "Cookie: "+cookie).want(401)
	f.do(putRaw, "x", "User: ann:pw").want(401)
}

func TestFailedLoginsEndIn429EvenIfTheCallerDoesNotWait(t *testing.T) {
	f := startWith(t, auth.New("a", "b"))
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	for range 1000 {
		request, response := httptest.NewRequestWithContext(gone, http.MethodGet, "/api/v1/status", nil), httptest.NewRecorder()
		request.SetBasicAuth(auth.App, "wrong")
		if f.handler.ServeHTTP(response, request); response.Code == http.StatusTooManyRequests {
			f.do("GET /api/v1/status", "", asApp).want(200) // from another address
			return
		}
	}
	t.Error("no login was turned away")
}
