package server

import (
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mqbridge/config"
	"mqbridge/internal/admin/mqsc"
	"mqbridge/internal/flow/drain"
	"mqbridge/internal/kafka/connect"
	"mqbridge/internal/kafka/connect/conf"
	"mqbridge/internal/support/plaintext"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// keyWorker holds the path of the last worker file that was named.
const keyWorker = "connect-worker"

// Connector is one that a file declares, and how it will be treated.
type Connector struct {
	conf.File
	Path string
	Plan *conf.Plan
}

// Place is a file and a line in it, or the file alone for line 0.
func Place(path string, line int) string {
	if line == 0 {
		return path
	}
	return fmt.Sprintf("%s:%d", path, line)
}

func (c Connector) fault(key, text string) error {
	return fmt.Errorf("%s: connector %s: %s: %s", Place(c.Path, c.Lines[key]), c.Name, key, text)
}

// PlanConnectors reads the worker file, which is nil if the settings name none,
// and the connectors' files. Refused keys are in the plans, and are no error.
func PlanConnectors(settings *config.Settings) (worker *conf.Worker, connectors []Connector, err error) {
	if settings.Connect.Worker == "" {
		return nil, nil, nil
	}
	if worker, err = conf.ReadWorker(settings.Connect.Worker, allowed(settings)); err != nil {
		return nil, nil, err
	}
	var bound *net.TCPAddr
	if settings.MQAddr != "" {
		if bound, err = net.ResolveTCPAddr("tcp", settings.MQAddr); err != nil {
			return nil, nil, fmt.Errorf("BRIDGE_MQ_ADDR: %w", err)
		}
	}
	own := ownListener(settings.MQAddr, bound, thisMachine())
	for _, path := range settings.Connect.Files {
		files, err := conf.ReadConnectors(path)
		if err != nil {
			return nil, nil, err
		}
		for _, file := range files {
			connectors = append(connectors, Connector{File: file, Path: path, Plan: worker.Plan(file.Config, own, true)})
		}
	}
	return worker, connectors, nil
}

func allowed(settings *config.Settings) conf.Allowed {
	return conf.Allowed{Paths: settings.Connect.AllowedPaths, Env: settings.Connect.AllowedEnv, Plaintext: settings.Plaintext}
}

// loadConnect reads the files, and settles where the Connect API will be.
func (s *server) loadConnect() (err error) {
	if s.worker, s.declared, err = PlanConnectors(s.settings); err != nil {
		return err
	}
	if s.worker != nil {
		for _, warning := range s.worker.Warnings() {
			s.Logger.Warn(s.settings.Connect.Worker + ": " + warning)
		}
	}
	var faults []error
	named := map[string]Connector{}
	for _, c := range s.declared {
		for _, problem := range c.Plan.Problems {
			faults = append(faults, c.fault(problem.Key, problem.Text))
		}
		if first, taken := named[c.Name]; taken {
			faults = append(faults, c.fault("name", "a connector in "+first.Path+" has the same one; rename one of them"))
		}
		named[c.Name] = c
		for _, warning := range c.Warnings {
			s.Logger.Warn(c.Path + ": " + warning)
		}
	}
	if len(faults) > 0 {
		return errors.Join(faults...)
	}

	setting, addr := "BRIDGE_CONNECT_ADDR", s.settings.Connect.Addr
	if addr == "" && s.settings.Connect.Standalone && !s.settings.Connect.Off {
		setting = "the REST listener of " + s.settings.Connect.Worker + ", which BRIDGE_CONNECT_ADDR overrides,"
		addr = standaloneAddr(s.worker)
	}
	if addr == "" {
		return nil
	}
	if s.worker != nil && s.worker.AsksForLogin() && s.users.TrustsLocal() {
		return fmt.Errorf("%s: rest.extension.classes asks for a login to the REST API, and no password is set; "+
			"set BRIDGE_ADMIN_PASSWORD, or remove the key", s.settings.Connect.Worker)
	}
	s.connectAddr, err = s.guardedAddr(plaintext.HTTP, setting, addr)
	return err
}

// standaloneAddr is the worker's address. Kafka Connect's default is every interface, and ours is loopback.
func standaloneAddr(worker *conf.Worker) string {
	addr := worker.RESTAddr()
	listed := slices.ContainsFunc(worker.Treatments(), func(t conf.Treatment) bool { return t.Key == "listeners" })
	if !listed && strings.HasPrefix(addr, ":") {
		return "127.0.0.1" + addr
	}
	return addr
}

// openConnectors loads the stored connectors, and then declares those of the files that are due.
func (s *server) openConnectors(m *mqcore.Manager, due declarations) (*connect.Connectors, error) {
	worker, err := s.folderWorker(m)
	if err != nil {
		return nil, err
	}
	host := thisMachine()
	workerID := host.name
	if s.connectAddr != nil {
		workerID = net.JoinHostPort(host.name, strconv.Itoa(s.connectAddr.Port))
	}
	connectors, err := connect.Open(connect.Options{
		Manager: m, Worker: worker, Own: ownListener(s.settings.MQAddr, s.mqAddr, host),
		Users: s.users, WorkerID: workerID, Version: s.Version, Logger: s.Logger,
	})
	if err != nil {
		return connectors, err
	}
	declared, err := s.declareConnectors(m, connectors, due.connectors)
	for _, d := range declared {
		for _, change := range connectorChanges(d) {
			if due.rehearsed != nil {
				*due.rehearsed = append(*due.rehearsed, change)
			} else {
				change.Log(s.Logger)
			}
		}
	}
	return connectors, err
}

func (s *server) declareConnectors(m *mqcore.Manager, connectors *connect.Connectors, due []Connector) ([]connect.Declaration, error) {
	if len(due) == 0 {
		return nil, nil
	}
	var files []conf.File
	for _, c := range due {
		var err error
		if s.clusterIsAt(m, keyAppliedConnector+c.Name, connectorDigest(c.File)) {
			err = connectors.Adopt(c.File)
		}
		if err == nil && connectors.IsEdited(c.File) {
			err = checkQueues(m, c)
		}
		if err != nil {
			return nil, err
		}
		files = append(files, c.File)
	}
	var listed []string
	for _, c := range s.declared {
		listed = append(listed, c.Name)
	}
	declared, err := connectors.Declare(files)
	return append(declared, connectors.Unlisted(listed)...), err
}

func connectorChanges(d connect.Declaration) (changes []mqsc.Change) {
	add := func(happened bool, action mqsc.Action, detail string) {
		if happened {
			changes = append(changes, mqsc.Change{Action: action, Subject: "connector " + d.Name, Detail: detail})
		}
	}
	add(d.Created, mqsc.Defined, "")
	add(len(d.Changed) > 0, mqsc.Changed, strings.Join(d.Changed, ", "))
	add(len(d.Kept) > 0, mqsc.Kept, strings.Join(d.Kept, ", ")+", as the API set them")
	add(d.Deleted, mqsc.Kept, "it was deleted through the API, and stays deleted until its file is edited")
	add(d.Unlisted, mqsc.Kept, "its file is no longer named, and it runs on until it is deleted through the API")
	return changes
}

// folderWorker returns the worker file that is named, or else the one that the
// data folder last had. Its converters are part of the records' format, so stored
// connectors must not fall back on the defaults when `bridge drain` runs them.
func (s *server) folderWorker(m *mqcore.Manager) (*conf.Worker, error) {
	last, known := m.Key(keySpace, keyWorker)
	switch {
	case s.worker == nil && !known:
		return conf.DefaultWorker(s.settings.Connect.Brokers, allowed(s.settings)), nil
	case s.worker == nil:
		worker, err := conf.ReadWorker(string(last), allowed(s.settings))
		if err != nil {
			s.Logger.Warn("no connector can run without this data folder's worker file; name one in BRIDGE_CONNECT_WORKER", "cause", err)
			return conf.DefaultWorker(nil, allowed(s.settings)), nil
		}
		return worker, nil
	}
	path, err := filepath.Abs(s.settings.Connect.Worker)
	if err != nil || path == string(last) {
		return s.worker, err
	}
	conn, err := privileged(m)
	if err != nil {
		return nil, err
	}
	if err = conn.SetKey(keySpace, keyWorker, []byte(path)); err == nil {
		err = conn.Commit()
	}
	return s.worker, errors.Join(err, conn.Close())
}

// checkQueues never defines a queue: a misspelt name would then be drained for ever, and stay empty.
func checkQueues(m *mqcore.Manager, c Connector) error {
	// This comes first, as the advice to define the queue is wrong for one that is elsewhere.
	plan := *c.Plan
	plan.CheckQMgr(m.Name())
	if len(plan.Problems) > 0 {
		return c.fault(plan.Problems[0].Key, plan.Problems[0].Text)
	}
	conn, err := privileged(m)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	for _, q := range []struct{ key, name string }{{"mq.queue", c.Plan.Input.Queue}, {"mqbridge.dead.letter.queue", c.Plan.DeadLetterQueue}} {
		if q.name == "" || q.key == "mq.queue" && !c.Plan.Input.Local {
			continue
		}
		if _, err := drain.ReachOf(m, conn, q.name); errors.Is(err, message.ReasonUnknownObjectName) {
			return c.fault(q.key, fmt.Sprintf("queue manager %s has no queue %s; correct the name, or put "+
				"DEFINE QLOCAL('%[2]s') DEFPSIST(YES) REPLACE in a script and name the script in BRIDGE_MQSC", m.Name(), q.name))
		}
	}
	return nil
}
