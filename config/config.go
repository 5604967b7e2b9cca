// Package config turns the environment, and the YAML file that it names, into
// validated settings.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/caarlos0/env/v11"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/internal/support/plaintext"
	"mqbridge/internal/support/secret"
	"mqbridge/sinks/file"
	"mqbridge/sinks/kafka"
)

// Secret is text that is never printed or logged.
type Secret = secret.Value

// Settings are those of a server.
type Settings struct {
	// QMgr is blank to take the data folder's name, or QM1 for a new folder. With Replication it is never blank.
	QMgr    string
	DataDir string
	// MQSC is a start-up script or a folder of them, and File the YAML file. Either may be blank.
	MQSC, File string
	Developer  Developer

	// MQAddr is blank if MQ clients are not served.
	MQAddr, HTTPAddr, MetricsAddr string
	AdminPassword, AppPassword    Secret
	// UsersFile holds further users. It may be blank.
	UsersFile string
	TLS       TLS
	// Plaintext lists the links on which passwords may travel without TLS.
	Plaintext plaintext.Allowed
	Connect   Connect
	// Replication is nil for a server on one disk.
	Replication *Replication

	// Sinks are File's. Without a File they are the default sinks, which name no queue.
	Sinks []Sink
	// Warnings name settings that have no effect.
	Warnings []string
}

// variables is the environment, for the server and for its clients.
type variables struct {
	QMgr        string `env:"BRIDGE_QMGR"`
	IBMQMgr     string `env:"MQ_QMGR_NAME"`
	DataDir     string `env:"BRIDGE_DATA_DIR" envDefault:"./data"`
	MQSC        string `env:"BRIDGE_MQSC"`
	IBMDev      string `env:"MQ_DEV"`
	File        string `env:"BRIDGE_CONFIG"`
	MQAddr      string `env:"BRIDGE_MQ_ADDR" envDefault:"127.0.0.1:1414"`
	HTTPAddr    string `env:"BRIDGE_HTTP_ADDR" envDefault:"127.0.0.1:9080"`
	MetricsAddr string `env:"BRIDGE_METRICS_ADDR" envDefault:"127.0.0.1:9157"`

	AdminPassword secretVariable `envPrefix:"BRIDGE_ADMIN_"`
	AppPassword   secretVariable `envPrefix:"BRIDGE_APP_"`
	UsersFile     string         `env:"BRIDGE_USERS"`

	IBMAdminPassword string `env:"MQ_ADMIN_PASSWORD"`
	IBMAppPassword   string `env:"MQ_APP_PASSWORD"`

	LogFormat    string `env:"BRIDGE_LOG_FORMAT"`
	IBMLogFormat string `env:"MQ_LOGGING_CONSOLE_FORMAT"`
	LogLevel     string `env:"BRIDGE_LOG_LEVEL"`

	TLSCert     string `env:"BRIDGE_TLS_CERT"`
	TLSKey      string `env:"BRIDGE_TLS_KEY"`
	TLSClientCA string `env:"BRIDGE_TLS_CLIENT_CA"`
	HTTPTLS     string `env:"BRIDGE_HTTP_TLS"`
	Plaintext   string `env:"BRIDGE_PLAINTEXT_PASSWORDS"`

	KafkaBrokers string `env:"BRIDGE_KAFKA_BROKERS"`
	KafkaTopic   string `env:"BRIDGE_KAFKA_TOPIC" envDefault:"mq.stream"`

	ConnectAddr         string `env:"BRIDGE_CONNECT_ADDR"`
	ConnectWorker       string `env:"BRIDGE_CONNECT_WORKER"`
	ConnectAllowedPaths string `env:"BRIDGE_CONNECT_ALLOWED_PATHS"`
	ConnectAllowedEnv   string `env:"BRIDGE_CONNECT_ALLOWED_ENV"`

	Replication replicationVariables

	URL      string         `env:"BRIDGE_URL"`
	User     string         `env:"BRIDGE_USER"`
	Password secretVariable `envPrefix:"BRIDGE_"`
	CA       string         `env:"BRIDGE_CA"`
	Cert     string         `env:"BRIDGE_CERT"`
	Key      string         `env:"BRIDGE_KEY"`

	// The commands read this themselves. It is here so that a server knows the names.
	RemotePassword secretVariable `envPrefix:"BRIDGE_REMOTE_"`
}

type secretVariable struct {
	Value string `env:"PASSWORD"`
	File  string `env:"PASSWORD_FILE"`
}

func (v secretVariable) read(name string) (Secret, error) {
	if v.Value != "" && v.File != "" {
		return "", fmt.Errorf("%s and %[1]s_FILE are both set; keep one", name)
	}
	text, err := secret.Setting{Name: name, Value: Secret(v.Value), File: v.File}.Read()
	if err != nil {
		return "", errors.New(strings.Replace(err.Error(), name+"File", name+"_FILE", 1))
	}
	return Secret(text), nil
}

// environment is the variables that are set, and a note of those that were asked for.
type environment struct {
	values map[string]string
	used   map[string]bool
}

func parseEnvironment(environ []string) (variables, environment, error) {
	e := environment{values: env.ToMap(environ), used: map[string]bool{}}
	v, err := env.ParseAsWithOptions[variables](env.Options{
		Environment: e.values,
		OnSet:       func(name string, _ any, _ bool) { e.used[name] = true },
	})
	v.adoptIBMPasswords(ibmSecrets)
	return v, e, err
}

// Load reads a server's settings from environ, which is in the form of
// os.Environ. It reads the files that they name, and does not use the network.
func Load(environ []string) (*Settings, error) {
	v, e, err := parseEnvironment(environ)
	if err != nil {
		return nil, err
	}
	allowed, err := plaintext.Parse(v.Plaintext)
	if err != nil {
		return nil, err
	}
	s := &Settings{
		QMgr: cmp.Or(v.QMgr, v.IBMQMgr), DataDir: v.DataDir, MQSC: v.MQSC, File: v.File,
		HTTPAddr: v.HTTPAddr, MetricsAddr: v.MetricsAddr, UsersFile: v.UsersFile, Plaintext: allowed,
	}
	if _, err := os.Stat(ibmScripts); err == nil && s.MQSC == "" {
		s.MQSC = ibmScripts
	}

	var mqErr, tlsErr, adminErr, appErr, connectErr, sinksErr, replicationErr, developerErr error
	s.Developer, developerErr = v.developer()
	if !isOff(v.MQAddr) {
		s.MQAddr, mqErr = v.MQAddr, checkAddr("BRIDGE_MQ_ADDR", v.MQAddr)
	}
	_, logErr := v.log()
	s.TLS, tlsErr = v.serverTLS(allowed)
	s.AdminPassword, adminErr = v.AdminPassword.read("BRIDGE_ADMIN_PASSWORD")
	s.AppPassword, appErr = v.AppPassword.read("BRIDGE_APP_PASSWORD")
	s.Connect, connectErr = v.connect(e)
	kafkaDefaults := kafka.Settings{Brokers: splitList(v.KafkaBrokers), Topic: v.KafkaTopic}
	var doc document
	if s.File != "" {
		doc, sinksErr = loadFile(s.File, e, kafkaDefaults)
	} else {
		doc.Sinks, sinksErr = defaultSinks(s.DataDir, kafkaDefaults)
	}
	s.Sinks = doc.Sinks
	s.Replication, replicationErr = v.Replication.over(doc.Replication)
	err = errors.Join(checkQMgr(s.QMgr), checkAddr("BRIDGE_HTTP_ADDR", s.HTTPAddr), checkAddr("BRIDGE_METRICS_ADDR", s.MetricsAddr),
		checkDataDir(s.DataDir), mqErr, logErr, tlsErr, adminErr, appErr, connectErr, sinksErr, replicationErr, developerErr)
	if err != nil {
		return nil, err
	}
	if err := s.checkPasswordsSent(); err != nil {
		return nil, err
	}
	s.Warnings = e.unused()
	if s.Replication == nil {
		s.Warnings = append(s.Warnings, e.idleNATSVariables()...)
	} else if s.QMgr == "" {
		return nil, errUnnamedCluster
	}
	if name, set := e.values["BRIDGE_CONFIG"]; set && name == "" {
		s.Warnings = append(s.Warnings, "BRIDGE_CONFIG is empty, so the default sinks apply; name a YAML file of sinks, or unset it")
	}
	if len(s.Sinks) == 0 {
		s.Warnings = append(s.Warnings, s.File+" lists no sinks, so nothing is drained unless a connector does it")
	}
	return s, nil
}

// unused warns of what may be a misspelt setting. It cannot be an error, as
// Kubernetes sets BRIDGE_PORT and more beside a service named bridge.
func (e environment) unused() (warnings []string) {
	for _, name := range slices.Sorted(maps.Keys(e.values)) {
		injected := strings.HasPrefix(name, "BRIDGE_PORT") || strings.HasPrefix(name, "BRIDGE_SERVICE_")
		if strings.HasPrefix(name, "BRIDGE_") && !e.used[name] && !injected {
			warnings = append(warnings, name+" is not a setting of this release, and has no effect")
		}
	}
	return warnings
}

func defaultSinks(dataDir string, defaults kafka.Settings) ([]Sink, error) {
	list := []Sink{{Name: "archive", File: &file.Settings{Dir: filepath.Join(dataDir, "archive")}}}
	if len(defaults.Brokers) == 0 {
		return list, nil
	}
	if err := defaults.Validate(); err != nil {
		return nil, fmt.Errorf("BRIDGE_KAFKA_BROKERS and BRIDGE_KAFKA_TOPIC: %w", err)
	}
	return append(list, Sink{Name: "kafka", Kafka: &defaults}), nil
}

func checkQMgr(name string) error {
	if name == "" {
		return nil
	}
	if err := catalog.CheckName(catalog.QMgr, name); err != nil {
		return fmt.Errorf("BRIDGE_QMGR: %w", err)
	}
	return nil
}

func checkDataDir(dir string) error {
	if strings.HasPrefix(dir, "~") {
		return errors.New("BRIDGE_DATA_DIR starts with ~, which no shell has expanded; use ${HOME}, as in ${HOME}/data, or the full path")
	}
	return nil
}

func isOff(addr string) bool { return strings.EqualFold(strings.TrimSpace(addr), "off") }

func checkAddr(name, addr string) error {
	_, port, _ := net.SplitHostPort(addr)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return fmt.Errorf("%s is %q; write it as host:port, such as 127.0.0.1:8080", name, addr)
	}
	return nil
}

// splitList splits at commas, and drops spaces and empty entries.
func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}
