package server

import (
	"errors"
	"fmt"
	"slices"

	"mqbridge/config"
	"mqbridge/internal/admin/mqsc"
	"mqbridge/internal/qmgr/catalog"
	"mqbridge/internal/server/auth"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

const (
	defaultQueue           = "DEV.QUEUE.1"
	defaultStreamQueue     = "DEV.STREAM.QUEUE"
	defaultDeadLetterQueue = "DEV.DEAD.LETTER.QUEUE"
	defaultModel           = "DEV.APP.MODEL.QUEUE"
	defaultChannel         = "DEV.APP.SVRCONN"
	adminChannel           = "DEV.ADMIN.SVRCONN"
	developerAuthInfo      = "DEV.AUTHINFO"
	largestDepth           = "999999999"
	longestMessage         = "104857600"
)

type developerObject struct {
	kind       mqcore.ObjectType
	name       string
	attributes mqcore.Attributes
}

// defaultObjects are those of IBM's developer image, and a stream queue.
var defaultObjects = []developerObject{
	{mqcore.LocalQueue, defaultStreamQueue, mqcore.Attributes{"MAXDEPTH": largestDepth}},
	{mqcore.LocalQueue, defaultQueue, mqcore.Attributes{"MAXDEPTH": largestDepth, "DEFPSIST": "YES", "STREAMQ": defaultStreamQueue, "STRMQOS": "MUSTDUP"}},
	{mqcore.LocalQueue, "DEV.QUEUE.2", nil},
	{mqcore.LocalQueue, "DEV.QUEUE.3", nil},
	{mqcore.LocalQueue, defaultDeadLetterQueue, nil},
	{mqcore.ModelQueue, defaultModel, nil},
	{mqcore.Topic, "DEV.BASE.TOPIC", mqcore.Attributes{"TOPICSTR": "dev/"}},
	{catalog.Channel, defaultChannel, mqcore.Attributes{"CHLTYPE": "SVRCONN", "MAXMSGL": longestMessage}},
	{catalog.Channel, adminChannel, mqcore.Attributes{"CHLTYPE": "SVRCONN", "MAXMSGL": longestMessage}},
}

// namedOnlyObjects are defined only for scripts that name them. Otherwise they would seem to be in force, and not be.
var namedOnlyObjects = []developerObject{
	{catalog.AuthInfo, developerAuthInfo, mqcore.Attributes{"AUTHTYPE": "IDPWOS"}},
	{catalog.Listener, "DEV.LISTENER.TCP", mqcore.Attributes{"PORT": "1414", "CONTROL": "QMGR"}},
}

// adminRule takes the place, on one channel, of the rule that keeps administrators off all of them.
var adminRule = record(catalog.ChlAuth, mqcore.Attributes{"CHLAUTH": adminChannel, "TYPE": "BLOCKUSER", "USERLIST": "nobody"})

// appRecords are the authority that IBM's image gives app. Scripts for that image add to it, and here a
// record that names app ends the authority that it has by default.
var appRecords = []developerObject{
	appRecord("QMGR", "self", "CONNECT,INQ"),
	appRecord("QUEUE", "DEV.**", "BROWSE,GET,INQ,PUT"),
	appRecord("QUEUE", defaultModel, "BROWSE,DSP,GET,INQ,PUT"),
	appRecord("TOPIC", "DEV.**", "PUB,SUB"),
}

func record(kind mqcore.ObjectType, attributes mqcore.Attributes) developerObject {
	return developerObject{kind, catalog.RecordName(kind, attributes), attributes}
}

func appRecord(objectType, profile, authorities string) developerObject {
	return record(catalog.AuthRec, mqcore.Attributes{
		"OBJTYPE": objectType, "PROFILE": profile, "ENTTYPE": "PRINCIPAL", "ENTITY": auth.App, "AUTHLIST": authorities,
	})
}

// developerSetup defines the developer objects ahead of the start-up scripts. It leaves to the scripts those that they define.
type developerSetup struct {
	conn *mqcore.Conn
	uses mqsc.Uses
}

// wanted reports whether the whole set is to be defined. A data folder that has started before gets it only on
// MQ_DEV=true and if it has none of it, so that deleted objects stay deleted and an upgrade adds no channel.
func (d developerSetup) wanted(setting config.Developer, hasScripts, startedBefore bool) bool {
	switch {
	case setting == config.DeveloperOn:
		return !startedBefore || !slices.ContainsFunc(defaultObjects, d.wasSupplied)
	case setting == config.DeveloperOff || startedBefore:
		return false
	}
	return !hasScripts || slices.ContainsFunc(slices.Concat(defaultObjects, namedOnlyObjects), d.isAssumed)
}

// isAssumed reports whether the scripts name an object that they do not define.
func (d developerSetup) isAssumed(o developerObject) bool {
	use, named := d.uses.Of(o.kind, o.name)
	return named && !use.Defined
}

func (d developerSetup) wasSupplied(o developerObject) bool {
	use, _ := d.uses.Of(o.kind, o.name)
	return !use.Defined && d.exists(o)
}

func (d developerSetup) exists(o developerObject) bool {
	_, err := d.conn.Object(o.kind, o.name)
	return !errors.Is(err, message.ReasonUnknownObjectName)
}

// defineAll may be repeated after a crash.
func (d developerSetup) defineAll() error {
	objects := slices.Concat(defaultObjects, []developerObject{adminRule})
	for _, o := range namedOnlyObjects {
		if _, named := d.uses.Of(o.kind, o.name); named {
			objects = append(objects, o)
		}
	}
	if d.uses.Principals[auth.App] {
		objects = append(objects, appRecords...)
	}
	for _, o := range objects {
		if err := d.define(o); err != nil {
			return err
		}
	}
	return d.setIfDefault("DEADQ", defaultDeadLetterQueue)
}

// defineNeeded defines the objects without which the scripts would stop the server.
func (d developerSetup) defineNeeded() error {
	for _, o := range slices.Concat(defaultObjects, namedOnlyObjects) {
		if use, _ := d.uses.Of(o.kind, o.name); !use.Needed {
			continue
		}
		if err := d.define(o); err != nil {
			return err
		}
	}
	return nil
}

func (d developerSetup) define(o developerObject) error {
	if d.exists(o) {
		return nil
	}
	use, _ := d.uses.Of(o.kind, o.name)
	if o.name == developerAuthInfo && use.Set {
		// It is in force in IBM's image. It inherits from the object that it succeeds, so only the scripts change the checks.
		if err := d.setIfDefault("CONNAUTH", developerAuthInfo); err != nil {
			return err
		}
	}
	if use.Defined {
		return nil
	}
	if o.name == defaultQueue && !d.streams(use) {
		o.attributes = nil
	}
	if err := d.conn.Define(o.kind, o.name, o.attributes, mqcore.DefineOptions{}); err != nil {
		return fmt.Errorf("define the developer object %s: %w", o.name, err)
	}
	return nil
}

// streams reports whether DEV.QUEUE.1 gets its STREAMQ. Scripts that set up streaming themselves, or copy the queue,
// expect IBM's plain one.
func (d developerSetup) streams(use mqsc.Use) bool {
	return !d.uses.Streams && !use.Copied && d.exists(developerObject{kind: mqcore.LocalQueue, name: defaultStreamQueue})
}

func (d developerSetup) setIfDefault(keyword, value string) error {
	self, err := d.conn.Object(mqcore.QMgr, "")
	if err != nil || self.Attributes[keyword] != catalog.Defaults(mqcore.QMgr)[keyword] {
		return err
	}
	return d.conn.Alter(mqcore.QMgr, "", mqcore.Attributes{keyword: value}, mqcore.AlterOptions{})
}
