package rest

import (
	"encoding/json"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"mqbridge/mqcore/message"
)

// A raw message travels as its body, with the rest of its record in headers:
// MQ-Id, MQ-Properties, and "MQ-" before each name of the record's "headers".

// fieldsFromHeaders returns a record without a body. Going through JSON leaves
// the names, their spellings and their errors to the one reader of records.
func fieldsFromHeaders(header http.Header) ([]byte, error) {
	fields := struct {
		Headers    map[string]string `json:"headers"`
		Properties json.RawMessage   `json:"properties,omitempty"`
	}{Headers: map[string]string{"Persistence": "1"}}
	for key, values := range header {
		name, ours := strings.CutPrefix(key, "Mq-")
		switch {
		case !ours || name == "Id":
		case len(values) > 1 || !utf8.ValidString(values[0]):
			return nil, badRequest("header %.80q must be given once, in UTF-8", key)
		case name == "Properties":
			if fields.Properties = json.RawMessage(values[0]); !json.Valid(fields.Properties) {
				return nil, badRequest(`MQ-Properties is not JSON; write it like [{"name":"region","value":"EU"}]`)
			}
		default:
			fields.Headers[name] = values[0]
		}
	}
	return json.Marshal(fields)
}

// isText reports whether a body is declared to be text, and is UTF-8. The form
// type counts because it is what curl sends unless told otherwise.
func isText(contentType string, body []byte) bool {
	kind, ok := utf8MediaType(contentType)
	declared := strings.HasPrefix(kind, "text/") || strings.HasSuffix(kind, "json") || strings.HasSuffix(kind, "xml") ||
		kind == "application/x-www-form-urlencoded"
	return ok && declared && utf8.Valid(body)
}

// utf8MediaType returns the media type, and whether its charset is UTF-8 or absent.
func utf8MediaType(contentType string) (string, bool) {
	kind, params, err := mime.ParseMediaType(contentType)
	charset := strings.ToLower(params["charset"])
	return kind, err == nil && (charset == "" || charset == "utf-8" || charset == "utf8" || charset == "us-ascii")
}

func (c *call) sendRaw(r *message.Record, send sender) error {
	header := c.w.Header()
	header["MQ-Id"] = []string{r.ID}
	for name, value := range r.Headers() {
		if value != "" {
			header["MQ-"+name] = []string{headerText(value)}
		}
	}
	if len(r.Properties) > 0 {
		var fields struct{ Properties json.RawMessage }
		bare := message.Record{Message: message.Message{Properties: r.Properties}}
		if err := json.Unmarshal(bare.AppendJSON(nil), &fields); err != nil {
			return err
		}
		// DEL is the one byte that JSON allows and a header does not.
		header["MQ-Properties"] = []string{strings.ReplaceAll(string(fields.Properties), "\x7f", `\u007f`)}
	}
	if r.Format == message.FormatString && r.CCSID == message.CCSIDUTF8 {
		return send(http.StatusOK, contentTypeText, r.Body)
	}
	return send(http.StatusOK, "application/octet-stream", r.Body)
}

// headerText leaves printable ASCII as it is, and encodes other text as RFC 2047 does.
func headerText(text string) string { return mime.QEncoding.Encode("utf-8", text) }
