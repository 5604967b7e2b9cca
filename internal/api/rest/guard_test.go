package rest

import (
	"net/http/httptest"
	"strings"
	"testing"

	"mqbridge/internal/server/auth"
)

const asAdmin, asApp = "User: admin:a", "User: app:b"

func TestEveryRouteButTwoNeedsAUser(t *testing.T) {
	for root, routes := range map[string][]route{apiRoot: apiRoutes(), ibmRoot + "/v3": ibmRoutes(3)} {
		for _, rt := range routes {
			request := rt.method + " " + root + strings.NewReplacer("{", "", "}", "").Replace(rt.path)
			if request != "GET /api/v1/openapi.yaml" && request != "POST /ibmmq/rest/v3/login" {
				f := startWith(t, auth.New("a", "b")) // One server would slow so many failures.
				f.do(request, "", withCSRF).want(401)
				f.do(request, "", withCSRF, "User: admin:b", "Cookie: LtpaToken2=guess").want(401)
			}
		}
	}
}

func TestAppUsesQueuesAndDoesNotAdminister(t *testing.T) {
	f := startWith(t, auth.New("a", "b"), "DEFINE QLOCAL(SYSTEM.OWN)")
	const old = `{"headers":{"PutTime":"2020-01-02T03:04:05.06Z","UserIdentifier":"other"},"body":"x"}`
	f.do(putBatch+"?keepContext=true", old, asApp).want(403, `"reason":2035`)
	f.do(putBatch, old, asApp).want(201)
	f.do(getBatch, "", asApp).want(200, `"UserIdentifier":"app"`)
	f.do(putBatch+"?keepContext=true", old, asAdmin).want(201)
	f.do(getBatch, "", asApp).want(200, `"UserIdentifier":"other"`, "2020-01-02T03:04:05.06Z")

	f.do("POST /api/v1/queues/SYSTEM.OWN/messages", "x", asApp).want(403)
	f.do("POST /api/v1/mqsc", "DELETE QLOCAL(Q)", asApp).want(200, `"reason":2035`)
	f.do("POST /api/v1/sinks/any/pause", "", asApp).want(403)
	if status := f.do("GET /api/v1/status", "", asApp).want(200, `"name":"Q"`); strings.Contains(status.body, "SYSTEM.") {
		t.Error(status.body)
	}
}

func TestWithoutPasswordsOnlyLocalCallersAreServed(t *testing.T) {
	f := start(t)
	for host, status := range map[string]int{
		"localhost:1": 200, "LOCALHOST": 200, "[::1]:1": 200,
		"rebound.example:1": 403, "localhost.example": 403, "127.0.0.1.example": 403,
	} {
		f.do("GET /api/v1/status", "", "Host: "+host).want(status)
	}
	fromAfar := httptest.NewRecorder() // NewRequest's remote address is not loopback.
	if f.handler.ServeHTTP(fromAfar, httptest.NewRequest("GET", "http://localhost/api/v1/status", nil)); fromAfar.Code != 403 {
		t.Errorf("a remote caller got %d", fromAfar.Code)
	}
	startWith(t, auth.New("a", "")).do("GET /api/v1/status", "", "Host: bridge.example", asAdmin).want(200)
}

func TestAPageFromAnotherOriginChangesNothing(t *testing.T) {
	f := start(t)
	for _, header := range []string{"Origin: https://page.example", "Origin: null", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site"} {
		f.do(putRaw, "x", header).want(403)
		f.do("POST /api/v1/mqsc", "DELETE QLOCAL(Q)", header).want(403)
		f.do("POST "+ibmMessage(3), "x", withCSRF, asText, header).want(403)
	}
	f.do("POST "+ibmMessage(3), "x", asText).want(400, "MQWB0100E")
	f.do("GET "+ibmMessage(3), "").want(400, "MQWB0100E")
	f.do(putRaw, "own", "Origin: "+f.server.URL, "Sec-Fetch-Site: same-origin").want(201)
	f.wantBodies("Q", "own")
}

func TestALoginCookieWorksUntilLogoutOrExpiry(t *testing.T) {
	f := startWith(t, auth.New("a", "b"))
	const login = " /ibmmq/rest/v2/login"
	f.do("POST"+login, `{"username":"app","password":"a"}`).want(401)
	logIn := func() string {
		cookie := f.do("POST"+login, `{"username":"app","password":"b"}`).want(204).header.Get("Set-Cookie")
		value, attributes, _ := strings.Cut(cookie, ";")
		if !strings.Contains(attributes, "HttpOnly") || !strings.Contains(attributes, "SameSite=Strict") {
			t.Error(cookie)
		}
		return "Cookie: " + value
	}
	first, second := logIn(), logIn()
	f.do("GET"+login, "", first).want(200, `"name":"app"`)
	f.do("DELETE"+login, "", first, withCSRF).want(204)
	f.do("GET"+login, "", first).want(401)
	f.do("GET /api/v1/status", "", second).want(200)
	f.advance(loginLifetime)
	f.do("GET /api/v1/status", "", second).want(401)
}
