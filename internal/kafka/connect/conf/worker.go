package conf

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"mqbridge/internal/support/plaintext"
	"mqbridge/sinks/kafka"
)

// Worker is the settings that all connectors share. It does not change, and is safe for concurrent use.
type Worker struct {
	config    Config
	providers map[string]*provider
	// storePaths are where a config from the REST API may keep its key stores.
	storePaths []string
	// overridable reports whether the override policy lets a connector set a producer's key.
	overridable func(name string) bool
	plaintext   plaintext.Allowed

	restAddr, groupID string
	kafka             kafka.Settings
	treatments        []Treatment
	warnings          []string
}

// ReadWorker reads the properties of connect-standalone or connect-distributed.
func ReadWorker(path string, a Allowed) (*Worker, error) {
	data, err := readNamed(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f, err := parseConnectProperties(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if _, ok := f.Config["connector.class"]; ok {
		return nil, fmt.Errorf("%s is a connector's file; name the worker's file first", path)
	}
	w, found := newWorker(f.Config, a)
	w.warnings = slices.Concat(f.Warnings, found.warnings)
	var errs []error
	for _, p := range found.problems {
		where := path
		if line, ok := f.Lines[p.Key]; ok {
			where += ": line " + strconv.Itoa(line)
		}
		errs = append(errs, fmt.Errorf("%s: %s: %s", where, p.Key, p.Text))
	}
	if errs != nil {
		return nil, errors.Join(errs...)
	}
	return w, nil
}

// DefaultWorker is the worker of a bridge without a worker file. It has no converters and no providers.
func DefaultWorker(brokers []string, a Allowed) *Worker {
	// Each Plan reports what is wrong with the brokers, unless its connector has its own.
	w, _ := newWorker(Config{"bootstrap.servers": strings.Join(brokers, ",")}, a)
	return w
}

func newWorker(c Config, a Allowed) (*Worker, *findings) {
	w := &Worker{config: c, storePaths: slices.Clone(a.Paths), plaintext: a.Plaintext}
	s := w.source(&findings{})
	w.providers = readProviders(s, a)
	for _, p := range w.providers {
		w.storePaths = append(w.storePaths, p.allowed.Paths...)
	}
	s.check()
	w.overridable = readPolicy(s)
	w.restAddr, w.groupID = readRESTAddr(s), s.get("group.id")

	own := client{{s, ""}}
	switch {
	case !s.has("security.protocol") && s.has("producer.security.protocol"):
		own = client{{s, producerPrefix}}
	case s.get("security.protocol") != "PLAINTEXT" && !s.has("producer.security.protocol"):
		s.warn("as in Kafka Connect, connectors do not inherit security.protocol and the keys that go with it; repeat them after %q", producerPrefix)
	}
	w.kafka = own.connection()
	w.treatments = s.treatments()
	return w, s.findings
}

// RESTAddr is where Kafka Connect would serve its API with this file: ":8083" unless the file says otherwise.
func (w *Worker) RESTAddr() string { return w.restAddr }

// AsksForLogin reports whether Kafka Connect would guard its API with passwords under this file.
func (w *Worker) AsksForLogin() bool {
	return strings.Contains(w.config["rest.extension.classes"], "BasicAuthSecurityRestExtension")
}

// GroupID is the worker's group.id, or "".
func (w *Worker) GroupID() string { return w.groupID }

// Kafka is the worker's own connection to the brokers. It names no topic.
func (w *Worker) Kafka() kafka.Settings { return w.kafka }

// Treatments says what becomes of each key of the file, in order of key.
func (w *Worker) Treatments() []Treatment { return slices.Clone(w.treatments) }

// Warnings is what the operator should hear about the file, its unknown keys included.
func (w *Worker) Warnings() []string { return slices.Clone(w.warnings) }

func readRESTAddr(s *source) string {
	listeners := s.list("listeners")
	if len(listeners) == 0 {
		return net.JoinHostPort(s.get("rest.host.name"), s.get("rest.port"))
	}
	s.ignore("listeners is set", "rest.host.name", "rest.port")
	for _, listener := range listeners {
		addr, plain := strings.CutPrefix(strings.ToLower(listener), "http://")
		addr = strings.TrimSuffix(addr, "/")
		if _, port, err := net.SplitHostPort(addr); plain && err == nil && (port == "0" || isPort(port)) {
			if len(listeners) > 1 {
				s.warn("the bridge serves only the first http:// address of listeners")
			}
			return addr
		}
	}
	s.refuse("listeners", "%s has no address like http://:8083; for TLS, remove the key and use BRIDGE_CONNECT_ADDR with the bridge's own certificate", s.quote("listeners"))
	return ""
}

func isPort(text string) bool {
	n, err := strconv.ParseUint(text, 10, 16)
	return err == nil && n > 0
}

func readPolicy(s *source) func(string) bool {
	policy := strings.TrimPrefix(s.get(policyKey), "org.apache.kafka.connect.connector.policy.")
	var allowed []string
	switch strings.ToLower(strings.TrimSuffix(policy, "ConnectorClientConfigOverridePolicy")) {
	case "all":
		return func(string) bool { return true }
	case "none":
	case "principal":
		allowed = []string{"security.protocol", "sasl.mechanism", "sasl.jaas.config"}
	case "allowlist":
		allowed = s.list(policyListKey)
	default:
		s.refuse(policyKey, "the policy %s is not supported; use All, None, Principal or Allowlist", s.quote(policyKey))
	}
	return func(name string) bool { return slices.Contains(allowed, name) }
}
