package connect

import (
	"fmt"
	"net/http"
	"strings"
)

// refusal is an error that has its own HTTP status. Where clients may match
// Connect's message, the message is Connect's.
type refusal struct {
	Code    int    `json:"error_code"`
	Message string `json:"message"`
}

func (r *refusal) Error() string { return r.Message }

func refuse(code int, format string, args ...any) error {
	return &refusal{code, fmt.Sprintf(format, args...)}
}

// Unavailable answers a request that the API will not see with 503, in Connect's form.
func Unavailable(w http.ResponseWriter, _ *http.Request, cause error) {
	reply{code: http.StatusServiceUnavailable, body: &refusal{http.StatusServiceUnavailable, cause.Error()}}.send(w)
}

func badRequest(format string, args ...any) error {
	return refuse(http.StatusBadRequest, format, args...)
}

func notFound(format string, args ...any) error { return refuse(http.StatusNotFound, format, args...) }

func tooLarge() error {
	return refuse(http.StatusRequestEntityTooLarge,
		"a connector's config is limited to %d KiB; keep large values in files, behind a config provider", maxStoredBytes>>10)
}

func invalidConfig(faults ...string) error {
	return badRequest("Connector configuration is invalid and contains the following %d error(s):\n%s", len(faults), strings.Join(faults, "\n"))
}
