// Package console serves the web console: static files that call the public HTTP API.
package console

import (
	"embed"
	"net/http"
	"path"
	"strings"
)

const root = "/console/"

// policy lets a page load and call only this server. Trusted Types with no policy
// makes the browser refuse any string assigned as HTML.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

//go:embed static
var files embed.FS

// contentTypes are fixed here because a host's mime.types may disagree, and a
// browser runs no module that has the wrong one.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Handler serves the console at /console/, redirects / there, and passes every
// other request to api with its path untouched. The files need no login: they hold no data.
func Handler(api http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reads := r.Method == http.MethodGet || r.Method == http.MethodHead
		name, inside := strings.CutPrefix(r.URL.Path, root)
		switch {
		case reads && inside:
			serveFile(w, name)
		case reads && (r.URL.Path == "/" || r.URL.Path+"/" == root):
			// Relative, so that it holds behind a proxy that adds a prefix.
			w.Header().Set("Location", "."+root)
			w.WriteHeader(http.StatusFound)
		case r.Header.Get("X-Requested-With") == "mqbridge-console":
			api.ServeHTTP(unchallenged{w}, r)
		default:
			api.ServeHTTP(w, r)
		}
	})
}

func serveFile(w http.ResponseWriter, name string) {
	if name == "" {
		name = "index.html"
	}
	content, err := files.ReadFile("static/" + name)
	if err != nil {
		http.Error(w, "the console has no such file; open "+root, http.StatusNotFound)
		return
	}
	h := w.Header()
	h.Set("Content-Type", contentTypes[path.Ext(name)])
	h.Set("Content-Security-Policy", policy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cache-Control", "no-cache")
	_, _ = w.Write(content) // There is no one left to tell.
}

// unchallenged drops the Basic challenge of a 401, which would make the browser
// put its own password box over the console's form.
type unchallenged struct{ http.ResponseWriter }

func (w unchallenged) WriteHeader(status int) {
	w.Header().Del("WWW-Authenticate")
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap lets an http.ResponseController flush and set deadlines.
func (w unchallenged) Unwrap() http.ResponseWriter { return w.ResponseWriter }
