package metrics_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mqbridge/testenv"
)

const (
	alertsFile    = "../../../deploy/prometheus/alerts.yml"
	alertTests    = "../../../deploy/prometheus/alerts_test.yml"
	dashboardFile = "../../../deploy/grafana/dashboards/mqbridge.json"
	referenceFile = "../../../docs/metrics.md"
	runbookFile   = "../../../docs/runbook.md"
)

// matches returns the first group of each match, sorted and without repeats.
func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func promtool(t *testing.T, stdin string, args ...string) {
	t.Helper()
	testenv.RequireTools(t, "promtool")
	command := exec.CommandContext(t.Context(), "promtool", args...)
	command.Stdin = strings.NewReader(stdin)
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("promtool %v: %v\n%s", args, err, output)
	}
}

func TestPromtoolAcceptsARealScrape(t *testing.T) {
	t.Parallel()
	promtool(t, scrapeOfEverything(t), "check", "metrics")
}

func TestTheAlertsPassTheirUnitTests(t *testing.T) {
	t.Parallel()
	promtool(t, "", "check", "config", "../../../deploy/prometheus/prometheus.yml")
	promtool(t, "", "test", "rules", alertTests)
}

func TestTheDashboardsQueriesParse(t *testing.T) {
	t.Parallel()
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	must(t, json.Unmarshal([]byte(read(t, dashboardFile)), &dashboard))
	variables := strings.NewReplacer("$__rate_interval", "1m", "$__range", "1h")
	var rules []string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			rules = append(rules, fmt.Sprintf("{record: query%d, expr: %q}", len(rules), variables.Replace(target.Expr)))
		}
	}
	if len(rules) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	path := filepath.Join(t.TempDir(), "rules.yml")
	must(t, os.WriteFile(path, []byte("groups: [{name: dashboard, rules: ["+strings.Join(rules, ", ")+"]}]"), 0o600))
	promtool(t, "", "check", "rules", path)
}

func TestMetricsThatAreNamedAreExportedAndTheReverse(t *testing.T) {
	t.Parallel()
	exported := matches(`# TYPE (\w+)`, scrapeOfEverything(t))
	docs, err := filepath.Glob("../../../docs/*.md")
	must(t, err)
	for _, path := range append(docs, "../../../README.md", alertsFile, alertTests, dashboardFile) {
		// After a caret it is a prefix for grep, and mqbridge_v1 starts the name of a release.
		for _, name := range matches(`(?:^|[^\w^])((?:mqbridge|ibmmq|process|go)_[a-z]{2}\w+)`, read(t, path)) {
			if !slices.Contains(exported, name) {
				t.Errorf("%s names %s, which is not exported", path, name)
			}
		}
	}
	reference := read(t, referenceFile)
	for _, name := range exported {
		if (strings.HasPrefix(name, "mqbridge_") || strings.HasPrefix(name, "ibmmq_")) && !strings.Contains(reference, "`"+name+"`") {
			t.Errorf("%s lacks %s", referenceFile, name)
		}
	}
}

func TestEveryAlertHasARunbookSectionAndAUnitTest(t *testing.T) {
	t.Parallel()
	rules, runbook := read(t, alertsFile), read(t, runbookFile)
	alerts := matches(`- alert: (\w+)`, rules)
	sections := matches(`(?m)^## (\w+)\n\n- \*\*Means:\*\*[^#]+- \*\*At risk:\*\*`, regexp.MustCompile(`\]\(.*?\)`).ReplaceAllString(runbook, "]"))
	if len(alerts) == 0 || !slices.Equal(alerts, sections) {
		t.Errorf("the alerts are %v, and the runbook explains %v", alerts, sections)
	}
	if tested := matches(`alertname: (\w+)\n +exp_alerts:\n`, read(t, alertTests)); !slices.Equal(alerts, tested) {
		t.Errorf("the alerts are %v, and the tests fire %v", alerts, tested)
	}
	for _, alert := range alerts {
		if !strings.Contains(rules, "runbook: docs/runbook.md#"+strings.ToLower(alert)+"\n") {
			t.Errorf("%s does not point to its section", alert)
		}
	}
}
