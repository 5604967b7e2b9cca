package connect

import (
	"testing"

	"mqbridge/internal/storage/journal"
)

// leaderLog is one machine's journal posing as a replicated one.
type leaderLog struct{ journal.Log }

func (leaderLog) Confirm() error        { return nil }
func (leaderLog) Lost() <-chan struct{} { return nil }

func (r *rig) leadOn(host string) {
	r.host, r.replicated = host, true
	r.restart()
}

func TestAConnectorThatNamesOneInstanceStaysLocalOnAnother(t *testing.T) {
	config := configWith("mq.connection.name.list", "a.invalid(1414)")
	for name, prepare := range map[string]func(*rig){
		"created on one machine": func(r *rig) {
			r.host = "a.invalid"
			r.restart()
			r.want(putA, config, 201)
		},
		"stopped, and so without a claim": func(r *rig) {
			r.leadOn("a.invalid")
			r.want(putA, config, 201)
			r.want("PUT /connectors/a/stop", nil, 204)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			prepare(r)
			r.leadOn("b.invalid")
			r.want(putA, config, 200)
			r.want("PUT /connectors/a/resume", nil, 202)
			r.put("order")
			r.awaitDepth(0)

			// Another config is judged afresh.
			r.want(putA, configWith("mq.connection.name.list", "c.invalid(1414)"), 400, "another queue manager")
		})
	}
}
