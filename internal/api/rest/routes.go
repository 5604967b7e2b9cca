package rest

import (
	_ "embed"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"mqbridge/internal/flow/drain"
)

const (
	apiRoot = "/api/v1"
	ibmRoot = "/ibmmq/rest"
)

//go:embed openapi.yaml
var openAPI []byte

type route struct {
	method, path string
	handle       func(*call) error
	// params are the query parameters; any other is refused.
	params []string
	// public routes need no user, and csrf ones need IBM's CSRF header.
	public, csrf bool
}

func apiRoutes() []route {
	const get, post, remove = http.MethodGet, http.MethodPost, http.MethodDelete
	put := []string{"unit", "keepContext"}
	return []route{
		{method: post, path: "/queues/{queue}/messages", handle: putMessage, params: put},
		{method: get, path: "/queues/{queue}/messages/next", handle: browseMessage, params: []string{"msgId", "correlId", "groupId", "wait"}},
		{method: remove, path: "/queues/{queue}/messages/next", handle: getMessage, params: []string{"msgId", "correlId", "groupId", "wait", "unit"}},
		{method: post, path: "/queues/{queue}/records", handle: putRecords, params: put},
		{method: get, path: "/queues/{queue}/records", handle: browseRecords, params: []string{"msgId", "correlId", "groupId", "wait", "count"}},
		{method: remove, path: "/queues/{queue}/records", handle: getRecords, params: []string{"msgId", "correlId", "groupId", "wait", "count", "unit"}},
		{method: get, path: "/queues/{queue}/tail", handle: tailQueue, params: []string{"selector"}},
		{method: post, path: "/queues/{queue}/move", handle: moveMessages, params: []string{"to", "msgId", "correlId", "groupId", "selector", "count"}},
		{method: post, path: "/queues/{queue}/requeue", handle: requeue, params: []string{"to", "msgId", "count"}},
		{method: post, path: "/queues/{queue}/lost-copies/acknowledge", handle: acknowledgeLostCopies, params: []string{"reason", "total"}},
		{method: post, path: "/topics/{topic}/messages", handle: putMessage, params: put},
		{method: post, path: "/topics/{topic}/records", handle: putRecords, params: put},
		{method: post, path: "/replay", handle: replayRecords, params: []string{"to", "stream", "repeat", "count", "dryRun", "run", "selection"}},
		{method: post, path: "/replay/runs/{run}", handle: beginRun},
		{method: remove, path: "/replay/runs/{run}", handle: endRun},
		{method: post, path: "/replay/repeats", handle: beginRepeat},
		{method: remove, path: "/replay/repeats/{repeat}", handle: finishRepeat},
		{method: post, path: "/units", handle: beginUnit},
		{method: post, path: "/units/{unit}/touch", handle: touchUnit},
		{method: post, path: "/units/{unit}/commit", handle: commitUnit},
		{method: post, path: "/units/{unit}/backout", handle: backOutUnit},
		{method: post, path: "/mqsc", handle: runMQSC},
		{method: get, path: "/status", handle: showStatus},
		{method: get, path: "/search", handle: searchByID, params: []string{"msgId", "correlId", "id", "since", "until"}},
		{method: post, path: "/text", handle: convertText, params: []string{"format", "ccsid", "encoding", "length"}},
		{method: post, path: "/drain", handle: drainNow, params: []string{"timeout", "run"}},
		{method: post, path: "/sinks/{sink}/pause", handle: sinkCommand((*drain.Set).Pause)},
		{method: post, path: "/sinks/{sink}/resume", handle: sinkCommand((*drain.Set).Resume)},
		{method: get, path: "/sinks/{sink}/next", handle: showNext},
		{method: post, path: "/sinks/{sink}/skip", handle: skip, params: []string{"message", "to"}},
		{method: post, path: "/sinks/{sink}/reset", handle: sinkCommand((*drain.Set).Reset)},
		{method: post, path: "/sinks/{sink}/remove", handle: sinkCommand((*drain.Set).Remove)},
		{method: get, path: "/openapi.yaml", public: true, handle: func(c *call) error {
			return c.send(http.StatusOK, "application/yaml", openAPI)
		}},
	}
}

func ibmRoutes(v ibmVersion) []route {
	const get, post, remove = http.MethodGet, http.MethodPost, http.MethodDelete
	const queue = "/messaging/qmgr/{qmgr}/queue/{queue}"
	routes := []route{
		{method: post, path: queue + "/message", handle: v.put, csrf: true},
		{method: get, path: queue + "/message", handle: v.browse, csrf: true, params: []string{"messageId", "correlationId"}},
		{method: remove, path: queue + "/message", handle: v.get, csrf: true, params: []string{"messageId", "correlationId", "wait"}},
		{method: get, path: queue + "/messagelist", handle: v.list, csrf: true, params: []string{"messageId", "correlationId", "limit"}},
		{method: post, path: "/admin/action/qmgr/{qmgr}/mqsc", handle: runIBMCommand, csrf: true},
		{method: get, path: "/admin/qmgr", handle: listManagers, params: []string{"attributes", "status"}},
		{method: get, path: "/admin/qmgr/{qmgr}", handle: listManagers, params: []string{"attributes", "status"}},
	}
	routes = append(routes, loginRoutes()...)
	if v >= 2 {
		routes = append(routes, route{method: post, path: "/messaging/qmgr/{qmgr}/topic/{topic}/message", handle: v.put, csrf: true})
	}
	return routes
}

func loginRoutes() []route {
	return []route{
		{method: http.MethodPost, path: "/login", handle: logIn, public: true},
		{method: http.MethodGet, path: "/login", handle: showLogin},
		{method: http.MethodDelete, path: "/login", handle: logOut, csrf: true},
	}
}

var ibmVersions = map[ibmVersion]string{1: "/v1", 2: "/v2", 3: "/v3"}

var ibmTopicPath = regexp.MustCompile(`^(` + ibmRoot + `/v\d/messaging/qmgr/[^/]+/topic/)(.+)/message$`)

// withTopicAsSegment escapes the topic string in IBM's publish route. The mux
// would otherwise redirect "a//b" or "a/../b" to a tidier path, and another topic.
func withTopicAsSegment(u *url.URL) *url.URL {
	parts := ibmTopicPath.FindStringSubmatch(u.EscapedPath())
	if parts == nil {
		return u
	}
	escaped := *u
	escaped.RawPath = parts[1] + strings.NewReplacer("/", "%2F", ".", "%2E").Replace(parts[2]) + "/message"
	return &escaped
}

func (h *Handler) register() {
	h.mount(apiRoot, apiRoutes())
	for v, name := range ibmVersions {
		h.mount(ibmRoot+name, ibmRoutes(v))
	}
	h.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		writeError(w, r, refuse(http.StatusNotFound,
			"nothing is served at this path; see %s/openapi.yaml, and write a / in a queue's name or a topic string as %%2F", apiRoot))
	})
}

func (h *Handler) mount(root string, routes []route) {
	methods := map[string][]string{}
	for _, rt := range routes {
		methods[rt.path] = append(methods[rt.path], rt.method)
		h.mux.HandleFunc(rt.method+" "+root+rt.path, func(w http.ResponseWriter, r *http.Request) { h.serve(rt, w, r) })
	}
	for path, list := range methods {
		allowed := strings.Join(list, ", ")
		h.mux.HandleFunc(root+path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Allow", allowed)
			writeError(w, r, refuse(http.StatusMethodNotAllowed, "this path takes only %s", allowed))
		})
	}
}
