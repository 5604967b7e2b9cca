package connect

import (
	"cmp"
	"maps"
	"strings"

	"mqbridge/internal/flow/drain"
	"mqbridge/internal/kafka/connect/conf"
)

const (
	connectorType = "source"
	taskClass     = "com.ibm.eventstreams.connect.mqsource.MQSourceTask"
	// maxTasks bounds the tasks that are shown. They all stand for the one loop.
	maxTasks = 1000
)

type taskID struct {
	Connector string `json:"connector"`
	Task      int    `json:"task"`
}

type connectorInfo struct {
	Name   string      `json:"name"`
	Config conf.Config `json:"config"`
	Tasks  []taskID    `json:"tasks"`
	Type   string      `json:"type"`
}

type condition struct {
	State    state  `json:"state"`
	WorkerID string `json:"worker_id"`
	Trace    string `json:"trace,omitempty"`
	Version  string `json:"version"`
}

type taskStatus struct {
	ID int `json:"id"`
	condition
}

type connectorStatus struct {
	Name      string       `json:"name"`
	Connector condition    `json:"connector"`
	Tasks     []taskStatus `json:"tasks"`
	Type      string       `json:"type"`
}

func (k connector) taskIDs() []taskID {
	ids := []taskID{}
	if k.State == stopped || k.fault != nil {
		return ids
	}
	count := min(k.plan.Tasks, maxTasks)
	if k.State == paused {
		count = k.PausedTasks
	}
	for task := range count {
		ids = append(ids, taskID{k.Name, task})
	}
	return ids
}

func (k connector) taskConfig() conf.Config {
	config := maps.Clone(k.Config)
	config["task.class"] = taskClass
	return config
}

func (k connector) info() connectorInfo {
	return connectorInfo{k.Name, k.Config, k.taskIDs(), connectorType}
}

// sinkStatus is zero if the connector has no sink.
func (c *Connectors) sinkStatus(k connector) drain.Status {
	status, _ := c.sinks().Status(SinkName(k.Name))
	return status
}

func (c *Connectors) status(k connector) connectorStatus {
	own := condition{State: k.State, WorkerID: c.o.WorkerID, Version: connectorVersion}
	task := own
	task.State, task.Trace = c.taskState(k)
	if k.fault != nil {
		own.State, own.Trace = failed, k.fault.Error()+"\nNext step: mend the cause and restart the connector, or give it another config"
	}
	status := connectorStatus{k.Name, own, []taskStatus{}, connectorType}
	for _, id := range k.taskIDs() {
		status.Tasks = append(status.Tasks, taskStatus{id.Task, task})
	}
	return status
}

func (c *Connectors) taskState(k connector) (_ state, trace string) {
	const stepRestart = "restart the task"
	describe := func(trouble, nextStep string) string {
		if trouble == "" {
			return ""
		}
		return strings.TrimSuffix(k.conceal(trouble+"\nNext step: "+nextStep), "\nNext step: ")
	}
	if k.refused != nil {
		return failed, describe(k.refused.Error(), "mend the cause, and "+stepRestart)
	}
	switch sink := c.sinkStatus(k); sink.State {
	case drain.Running, drain.Retrying:
		// The loop looks again by itself, but only an operator can empty that queue.
		if sink.AwaitsCutOver {
			return failed, describe(sink.Trouble, sink.NextStep)
		}
		return running, describe(sink.Trouble, sink.NextStep)
	case drain.Paused:
		return paused, ""
	default:
		return failed, describe(cmp.Or(sink.Trouble, "its sink has been removed"), cmp.Or(sink.NextStep, stepRestart))
	}
}

// topics returns the topics written to since the last reset.
func (c *Connectors) topics(k connector) []string {
	if k.fault != nil || c.sinkStatus(k).Delivered <= k.TopicsResetAt {
		return []string{}
	}
	return []string{k.conceal(k.plan.Encoder.Topic())}
}
