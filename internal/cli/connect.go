package cli

import (
	"context"
	"os"

	"mqbridge/config"
)

type connectCmd struct {
	Worker     string   `arg:"" help:"The worker's .properties file."`
	Connectors []string `arg:"" optional:"" name:"connector" help:"Connectors, as .properties, JSON or KafkaConnector YAML."`
}

func (c *connectCmd) Run(ctx context.Context, g *globals) error {
	return serve(ctx, g, func() (*config.Settings, error) { return connectSettings(c.Worker, c.Connectors) })
}

// connectSettings are those of `bridge connect`, or of `bridge serve` if worker is blank.
func connectSettings(worker string, connectors []string) (*config.Settings, error) {
	settings, err := config.Load(os.Environ())
	if err == nil && worker != "" {
		settings.Connect.Standalone, settings.Connect.Worker, settings.Connect.Files = true, worker, connectors
	}
	return settings, err
}
