package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mqbridge/internal/support/secret"
	"mqbridge/internal/support/tlsconfig"
)

const (
	defaultReplicas = 3
	// maxReplicas is JetStream's own limit.
	maxReplicas = 5
)

// A default name would make one queue manager of any two deployments that share a NATS account.
var errUnnamedCluster = errors.New("a replicated queue manager needs a name, which no other on the NATS cluster has; " +
	"set BRIDGE_QMGR, to QM1 if it has run without one so far")

var instanceName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// Replication is the JetStream cluster that holds the journal. It is the file's
// replication block, and a variable that is set takes the place of its key.
type Replication struct {
	// URL is the servers' addresses with commas between them. It is a secret
	// because an address may hold a password or a token. Load fills it from URLFile.
	URL       Secret             `yaml:"url"`
	URLFile   string             `yaml:"urlFile"`
	CredsFile string             `yaml:"credsFile"`
	TLS       tlsconfig.Settings `yaml:"tls"`
	// Replicas is for a stream that is yet to be created.
	Replicas int `yaml:"replicas"`
	// Instance names this bridge among those of its queue manager.
	Instance string `yaml:"instance"`
}

// Servers returns the addresses without their credentials.
func (r *Replication) Servers() []string {
	addresses := splitList(string(r.URL))
	for i, address := range addresses {
		if u, err := url.Parse(address); err == nil {
			addresses[i] = u.Scheme + "://" + u.Host
		}
	}
	return addresses
}

type replicationVariables struct {
	URL        string `env:"BRIDGE_NATS_URL"`
	URLFile    string `env:"BRIDGE_NATS_URL_FILE"`
	CredsFile  string `env:"BRIDGE_NATS_CREDS_FILE"`
	CA         string `env:"BRIDGE_NATS_TLS_CA"`
	Cert       string `env:"BRIDGE_NATS_TLS_CERT"`
	Key        string `env:"BRIDGE_NATS_TLS_KEY"`
	ServerName string `env:"BRIDGE_NATS_TLS_SERVER_NAME"`
	Replicas   string `env:"BRIDGE_NATS_REPLICAS"`
	Instance   string `env:"BRIDGE_INSTANCE"`
}

// over lays the variables over the file's block, which may be nil. It returns nil for a server on one disk.
func (v replicationVariables) over(block *Replication) (*Replication, error) {
	if block == nil && v.URL == "" && v.URLFile == "" {
		return nil, nil
	}
	r := *cmp.Or(block, &Replication{})
	if v.URL != "" || v.URLFile != "" {
		r.URL, r.URLFile = Secret(v.URL), v.URLFile
	}
	if err := checkPaths("BRIDGE_NATS_CREDS_FILE", v.CredsFile, "BRIDGE_NATS_TLS_CA", v.CA, "BRIDGE_NATS_TLS_CERT", v.Cert, "BRIDGE_NATS_TLS_KEY", v.Key,
		"replication.credsFile", r.CredsFile); err != nil {
		return nil, err
	}
	r.CredsFile, r.TLS.ServerName = cmp.Or(v.CredsFile, r.CredsFile), cmp.Or(v.ServerName, r.TLS.ServerName)
	if v.CA != "" {
		r.TLS.CA, r.TLS.CAFile = "", v.CA
	}
	if v.Cert != "" || v.Key != "" {
		r.TLS.Cert, r.TLS.CertFile, r.TLS.Key, r.TLS.KeyFile = "", v.Cert, "", v.Key
	}
	return &r, errors.Join(r.readURL(), r.setReplicas(v.Replicas), r.setInstance(v.Instance), r.checkFiles())
}

// readURL quotes no address, because one may hold a password.
func (r *Replication) readURL() error {
	const name = "BRIDGE_NATS_URL"
	text, err := secretVariable{Value: string(r.URL), File: r.URLFile}.read(name)
	if err != nil {
		return err
	}
	addresses := splitList(string(text))
	if len(addresses) == 0 {
		return errors.New("replication has no server; set " + name + ", or url in the replication block, to one such as nats://localhost:4222")
	}
	for i, address := range addresses {
		// The list may have been split within a password, whose start would then pass for a host.
		splitLogin := i > 0 && !strings.Contains(address, "://") && strings.Contains(address, "@")
		if !strings.Contains(address, "://") {
			address = "nats://" + address
		}
		u, err := url.Parse(address)
		if err != nil || splitLogin || u.Scheme != "nats" && u.Scheme != "tls" || u.Hostname() == "" || strings.Trim(u.Path, "/") != "" || strings.ContainsAny(address, "?#") {
			return fmt.Errorf("%s: address %d must look like nats://host:4222 or tls://user:password@host:4222, with a password's punctuation percent-encoded", name, i+1)
		}
		addresses[i] = strings.TrimRight(address, "/")
	}
	r.URL = Secret(strings.Join(addresses, ","))
	return nil
}

func (r *Replication) setReplicas(text string) (err error) {
	r.Replicas = cmp.Or(r.Replicas, defaultReplicas)
	if text != "" {
		r.Replicas, err = strconv.Atoi(strings.TrimSpace(text))
	}
	if err != nil || r.Replicas < 1 || r.Replicas > maxReplicas {
		return fmt.Errorf("BRIDGE_NATS_REPLICAS, or replicas in the replication block, must be from 1 to %d; use 3 to survive the loss of a NATS server", maxReplicas)
	}
	return nil
}

func (r *Replication) setInstance(name string) error {
	if r.Instance = cmp.Or(strings.TrimSpace(name), r.Instance); r.Instance == "" {
		r.Instance = thisHost()
	}
	if !instanceName.MatchString(r.Instance) {
		return fmt.Errorf("the instance is named %.80q; set BRIDGE_INSTANCE to at most 64 letters, digits, dots, hyphens and underscores", r.Instance)
	}
	return nil
}

func thisHost() string {
	name, _ := os.Hostname() // A blank name is refused, with the next step.
	return name[:min(len(name), 64)]
}

func (r *Replication) checkFiles() error {
	if _, err := (secret.Setting{Name: "creds", File: r.CredsFile}).Read(); err != nil {
		return fmt.Errorf("BRIDGE_NATS_CREDS_FILE, or replication's %w", err)
	}
	if _, err := tlsconfig.Load(r.TLS); err != nil {
		return fmt.Errorf("BRIDGE_NATS_TLS_CA, BRIDGE_NATS_TLS_CERT and BRIDGE_NATS_TLS_KEY, or replication's tls: %w", err)
	}
	return nil
}

// idleNATSVariables warns a server on one disk of the variables that suggest it was meant to replicate.
func (e environment) idleNATSVariables() (warnings []string) {
	for _, name := range slices.Sorted(maps.Keys(e.values)) {
		if name == "BRIDGE_NATS_URL" {
			warnings = append(warnings, name+" is empty, so the journal is on this disk alone; name the NATS servers, or unset it")
		} else if strings.HasPrefix(name, "BRIDGE_NATS_") && e.used[name] && e.values[name] != "" {
			warnings = append(warnings, name+" is set, but BRIDGE_NATS_URL names no server, so the journal is on this disk alone")
		}
	}
	return warnings
}
