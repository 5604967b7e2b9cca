package connect

import "net/http"

// Handler returns Connect's REST API. It answers 503 until Attach.
func (c *Connectors) Handler() http.Handler { return newAPI(c) }
