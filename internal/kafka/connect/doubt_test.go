package connect

import (
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"mqbridge/internal/flow/drain"
	"mqbridge/internal/kafka/connect/conf"
	"mqbridge/testenv"
)

func (r *rig) awaitSink(name string, state drain.State, delivered uint64, backlog int) {
	r.Helper()
	testenv.Eventually(r, "the sink", func() error {
		if s, _ := r.sinks.Status(SinkName(name)); s.State != state || s.Delivered != delivered || s.Backlog != backlog {
			return fmt.Errorf("it is %+v", s)
		}
		return nil
	})
}

func TestABatchInDoubtOutlastsAnUpdateADeleteAndARestart(t *testing.T) {
	r := newRig(t)
	r.want(putA, configWith(), 201)
	r.put("1")
	r.awaitDepth(0)
	var mended atomic.Bool
	r.kafka.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		r.kafka.KeepControl()
		response := request.ResponseKind()
		switch response := response.(type) {
		case *kmsg.EndTxnResponse:
			response.ErrorCode = kerr.TransactionalIDAuthorizationFailed.Code
		case *kmsg.InitProducerIDResponse:
			response.ErrorCode = kerr.TransactionalIDAuthorizationFailed.Code
		default:
			return nil, nil, false
		}
		return response, nil, !mended.Load()
	})
	r.put("2")
	r.awaitSink("a", drain.Retrying, 1, 1)
	r.want(putA, configWith("topic", "other"), 409, "unchanged", "in doubt")
	r.want("GET /connectors/a/config", nil, 200, `"topic":"t"`)
	r.want("DELETE /connectors/a", nil, 204)
	r.restart()
	r.awaitSink("a", drain.Unconfigured, 1, 1)

	mended.Store(true)
	r.want(putA, configWith("topic", "other"), 201)
	r.awaitStates("RUNNING FAILED", "in doubt")
	r.want(putA, configWith(), 200)
	r.awaitSink("a", drain.Running, 2, 0)
}

func TestAHaltOutlastsAPauseAndADelete(t *testing.T) {
	r := newRig(t)
	data, backup := filepath.Join(r.dir, "data"), filepath.Join(r.dir, "backup")
	r.want(putA, configWith(), 201)
	r.put("1")
	r.awaitDepth(0)
	r.want("PUT /connectors/a/pause", nil, 202)
	r.put("2")
	r.stop()
	testenv.Require(t, os.CopyFS(backup, os.DirFS(data)))
	r.start()
	r.want("PUT /connectors/a/resume", nil, 202)
	r.awaitDepth(0)
	r.stop()
	testenv.Require(t, os.RemoveAll(data))
	testenv.Require(t, os.Rename(backup, data))
	r.start()

	r.want("PUT /connectors/a/resume", nil, 202)
	r.awaitStates("RUNNING FAILED", "bridge sink reset connect-a")
	r.want("PUT /connectors/a/pause", nil, 202)
	r.want("DELETE /connectors/a", nil, 204)
	r.want(putA, configWith(), 201)
	r.awaitSink("a", drain.Halted, 1, 1)
}

func TestAConnectorDeclaredPausedHasItsClaimBeforeAnyLoopRuns(t *testing.T) {
	r := newRig(t)
	r.put("x")
	_, err := r.connectors.Declare([]conf.File{
		{Name: "a", Config: configWith(), InitialState: "PAUSED"}, {Name: "b", Config: configWith()},
	})
	testenv.Require(t, err)
	testenv.Require(t, r.sinks.Stop(t.Context()))
	r.sinks = must(drain.Start(r.manager, r.connectors.Specs(), drain.Options{}))
	r.awaitSink("b", drain.Running, 1, 0)
	testenv.Require(t, r.connectors.Attach(t.Context(), r.sinks))
	r.awaitSink("a", drain.Paused, 0, 1)
}

func TestAStoppedConnectorKeepsItsMessagesFromANewcomer(t *testing.T) {
	for _, declared := range []bool{false, true} {
		t.Run(fmt.Sprint("declared=", declared), func(t *testing.T) {
			r := newRig(t)
			r.want("POST /connectors", map[string]any{"name": "a", "config": configWith(), "initial_state": "STOPPED"}, 201)
			r.put("x")
			if declared {
				r.files = []conf.File{{Name: "b", Config: configWith()}}
				r.restart()
			} else {
				r.want("PUT /connectors/b/config", configWith(), 201)
			}
			r.awaitSink("b", drain.Running, 1, 0)
			r.want("PUT /connectors/a/resume", nil, 202)
			r.awaitSink("a", drain.Running, 1, 0)
		})
	}
}

func TestAPausedConnectorThatMovesHasItsPlaceInTheNewQueue(t *testing.T) {
	r := newRig(t)
	r.define("OLD")
	r.want("PUT /connectors/b/config", configWith(), 201)
	r.want("POST /connectors", map[string]any{"name": "a", "config": configWith("mq.queue", "OLD"), "initial_state": "PAUSED"}, 201)
	r.want(putA, configWith(), 200)
	r.put("x")
	r.awaitSink("b", drain.Running, 1, 0)
	r.awaitSink("a", drain.Paused, 0, 1)
}

func TestAConnectorTakesOverAClaimThatHasNoProgress(t *testing.T) {
	r := newRig(t)
	must(r.manager.Claim("connect-a", "Q"))
	r.put("x")
	r.restart()
	r.want(putA, configWith(), 201)
	r.awaitSink("a", drain.Running, 1, 0)
}
