package connect

// Summary is a connector's state in one word.
type Summary struct {
	Name string
	// State is FAILED if the Connect API says that of the connector or of its task.
	State string
}

// Summaries describes every connector, in order of name.
func (c *Connectors) Summaries() (summaries []Summary) {
	for _, k := range c.all() {
		status := c.status(k)
		state := status.Connector.State
		if len(status.Tasks) > 0 && status.Tasks[0].State == failed {
			state = failed
		}
		summaries = append(summaries, Summary{k.Name, string(state)})
	}
	return summaries
}
