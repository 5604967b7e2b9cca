package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"mqbridge/config"
)

type healthCmd struct {
	Live    bool          `help:"Ask only whether the process is alive (/healthz), not whether it is ready (/readyz)."`
	Timeout time.Duration `default:"5s" help:"How long to wait for the answer."`
}

func (c *healthCmd) Run(ctx context.Context, g *globals) error {
	settings, err := config.LoadClient(os.Environ())
	if err != nil {
		return err
	}
	url := settings.MetricsURL + "/readyz"
	if c.Live {
		url = settings.MetricsURL + "/healthz"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return fmt.Errorf("BRIDGE_METRICS_ADDR: %w", err)
	}
	// Its own transport, as a probe must not go through a proxy.
	response, err := (&http.Client{Timeout: c.Timeout, Transport: &http.Transport{}}).Do(request)
	if err != nil {
		return fmt.Errorf("%w; start the server, or set BRIDGE_METRICS_ADDR as it has it", err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		cause, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10))
		return fmt.Errorf("not ready: %s answered %s: %q", url, response.Status, strings.TrimSpace(string(cause)))
	}
	_, err = fmt.Fprintln(g.stdout, "ok")
	return err
}
