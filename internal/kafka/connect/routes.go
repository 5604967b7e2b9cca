package connect

import (
	"context"
	"net/http"
	"time"

	"mqbridge/sinks/kafka"
)

const (
	// apiVersion is the release of Kafka Connect whose API this is. Clients choose their calls by it.
	apiVersion = "4.3.1"
	// connectorVersion is the release of IBM's connector whose records these are.
	connectorVersion = "3.0.0"

	clusterIDTimeout = 3 * time.Second
)

// routes returns each path's routes by method. Any path may end in a slash.
func (c *Connectors) routes() map[string]map[string]route {
	const one, task, plugin = "/connectors/{name}", "/connectors/{name}/tasks/{task}", "/connector-plugins/{plugin}"
	return map[string]map[string]route{
		"":                          {"GET": c.getServer},
		"/health":                   {"GET": c.getHealth},
		"/connectors":               {"GET": c.listConnectors, "POST": c.postConnector},
		one:                         {"GET": c.view(getInfo), "DELETE": c.change(c.deleteConnector)},
		one + "/config":             {"GET": c.view(getConfig), "PUT": c.putConfig, "PATCH": c.patchConfig},
		one + "/status":             {"GET": c.getStatus},
		one + "/pause":              {"PUT": c.putState(paused, http.StatusAccepted)},
		one + "/resume":             {"PUT": c.putState(running, http.StatusAccepted)},
		one + "/stop":               {"PUT": c.putState(stopped, http.StatusNoContent)},
		one + "/restart":            {"POST": c.change(c.postRestart)},
		one + "/tasks":              {"GET": c.view(getTasks)},
		task + "/status":            {"GET": c.getTaskStatus},
		task + "/restart":           {"POST": c.change(c.postTaskRestart)},
		one + "/topics":             {"GET": c.getTopics},
		one + "/topics/reset":       {"PUT": c.resetTopics},
		one + "/offsets":            {"GET": c.view(getOffsets), "PATCH": c.changeOffsets, "DELETE": c.changeOffsets},
		"/connector-plugins":        {"GET": listPlugins},
		plugin + "/config":          {"GET": getPluginConfig},
		plugin + "/config/validate": {"PUT": c.validate},
		"/admin/loggers":            {"GET": noLoggers},
		"/admin/loggers/{logger}":   {"GET": noLoggers, "PUT": noLoggers},
	}
}

func (c *Connectors) getServer(r *http.Request) (reply, error) {
	return ok(map[string]any{"version": apiVersion, "commit": "mqbridge-" + c.o.Version, "kafka_cluster_id": c.kafkaClusterID(r.Context())})
}

// kafkaClusterID is nil until Kafka has once answered.
func (c *Connectors) kafkaClusterID(ctx context.Context) *string {
	if c.clusterID.Load() == nil {
		ctx, cancel := context.WithTimeout(ctx, clusterIDTimeout)
		defer cancel()
		if id, err := kafka.ClusterID(ctx, c.o.Worker.Kafka()); err == nil {
			c.clusterID.Store(&id)
		}
	}
	return c.clusterID.Load()
}

func (c *Connectors) getHealth(*http.Request) (reply, error) {
	code, status, message := http.StatusOK, "healthy", "The server has started, and takes requests."
	if failure := c.o.Manager.Err(); failure != nil {
		code, status, message = http.StatusInternalServerError, "unhealthy", failure.Error()
	}
	return reply{code: code, body: map[string]string{"status": status, "message": message}}, nil
}

func noLoggers(*http.Request) (reply, error) {
	return reply{}, refuse(http.StatusNotImplemented, "this server has no Java loggers to read or change; its log is on standard error")
}
