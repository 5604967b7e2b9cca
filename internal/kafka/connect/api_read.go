package connect

import (
	"net/http"
	"slices"
	"strconv"
)

// view is a route that describes the connector that the path names.
func (c *Connectors) view(describe func(connector) any) route {
	return func(r *http.Request) (reply, error) {
		k, err := c.find(r.PathValue("name"))
		if err != nil {
			return reply{}, err
		}
		return ok(describe(k))
	}
}

func getInfo(k connector) any { return k.info() }

func getConfig(k connector) any { return k.Config }

func getTasks(k connector) any {
	tasks, config := []map[string]any{}, k.taskConfig()
	for _, id := range k.taskIDs() {
		tasks = append(tasks, map[string]any{"id": id, "config": config})
	}
	return tasks
}

// getOffsets gives none: a connector's place is the head of its queue.
func getOffsets(connector) any { return map[string][]any{"offsets": {}} }

func (c *Connectors) listConnectors(r *http.Request) (reply, error) {
	expand := r.URL.Query()["expand"]
	names, expanded := []string{}, map[string]map[string]any{}
	for _, k := range c.all() {
		names, expanded[k.Name] = append(names, k.Name), map[string]any{}
		if slices.Contains(expand, "status") {
			expanded[k.Name]["status"] = c.status(k)
		}
		if slices.Contains(expand, "info") {
			expanded[k.Name]["info"] = k.info()
		}
	}
	if expand == nil {
		return ok(names)
	}
	return ok(expanded)
}

func (c *Connectors) getStatus(r *http.Request) (reply, error) {
	k, err := c.find(r.PathValue("name"))
	if err != nil {
		return reply{}, notFound("No status found for connector %s", r.PathValue("name"))
	}
	return ok(c.status(k))
}

func (c *Connectors) getTaskStatus(r *http.Request) (reply, error) {
	if k, err := c.find(r.PathValue("name")); err == nil {
		if task, exists := taskOf(r, k); exists {
			return ok(c.status(k).Tasks[task])
		}
	}
	return reply{}, notFound("No status found for task %s-%s", r.PathValue("name"), r.PathValue("task"))
}

func taskOf(r *http.Request, k connector) (task int, exists bool) {
	task, err := strconv.Atoi(r.PathValue("task"))
	return task, err == nil && task >= 0 && task < len(k.taskIDs())
}

// getTopics answers for a connector that does not exist too, as Connect does.
func (c *Connectors) getTopics(r *http.Request) (reply, error) {
	name, topics := r.PathValue("name"), []string{}
	if k, err := c.find(name); err == nil {
		topics = c.topics(k)
	}
	return ok(map[string]map[string][]string{name: {"topics": topics}})
}
