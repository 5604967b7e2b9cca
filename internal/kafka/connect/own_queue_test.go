package connect

import "testing"

func TestAConnectorThatMeansAnotherQueueManagerIsRefused(t *testing.T) {
	r := newRig(t)
	r.want(putA, configWith("mq.queue.manager", "PROD", "mq.connection.mode", "bindings"), 400, "PROD", "own queue")
	r.want(putA, configWith("mq.queue.manager", "PROD", "mq.host", "localhost(1415)"), 400, "PROD", "own queue")
	r.want(putA, configWith("mq.conection.name.list", "localhost(1415)"), 400, "did you mean mq.connection.name.list")
	r.want("PUT /connector-plugins/MQSourceConnector/config/validate", configWith("name", "a", "mq.queue.manager", "PROD"), 200, "own queue")
	r.want("GET /connectors", nil, 200, "[]")
	r.want(putA, configWith("mq.connection.mode", "bindings"), 201)
}

func TestARepeatedParameterIsRefused(t *testing.T) {
	r := newRig(t)
	r.want("POST /connectors/a/restart?onlyFailed=false&onlyFailed=true", nil, 400, "more than once")
	r.want("GET /connectors?expand=info&expand=status", nil, 200)
}
