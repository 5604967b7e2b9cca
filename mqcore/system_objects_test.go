package mqcore_test

import (
	"os"
	"path/filepath"
	"testing"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// The first release made the folder, and then ran:
//
//	DEFINE QLOCAL(SYSTEM.BROKER.DEFAULT.STREAM) MAXDEPTH(7)
//	DEFINE QALIAS(SYSTEM.ADMIN.COMMAND.QUEUE)
//	DEFINE TOPIC(MINE) TOPICSTR('$SYS/MQ')
//	DELETE QLOCAL(SYSTEM.JMS.TEMP.QUEUE)
func TestAnOlderFolderGainsTheSystemObjectsOnceAndKeepsItsOwn(t *testing.T) {
	f := newFixture(t, func(f *fixture) {
		f.dir = t.TempDir()
		f.must(os.CopyFS(f.dir, os.DirFS(filepath.Join("testdata", "format1-system-objects"))))
	})
	f.put("SYSTEM.BROKER.ADMIN.STREAM", "kept")
	f.must(f.conn.Delete(mqcore.LocalQueue, "SYSTEM.CHANNEL.INITQ", mqcore.DeleteOptions{}))
	f.must(f.conn.Delete(mqcore.Topic, "SYSTEM.BROKER.DEFAULT.SUBPOINT", mqcore.DeleteOptions{}))
	f.restart()

	want := map[string]message.Reason{
		"QLOCAL SYSTEM.JMS.TEMP.QUEUE": message.ReasonUnknownObjectName, "QLOCAL SYSTEM.CHANNEL.INITQ": message.ReasonUnknownObjectName,
		"TOPIC SYSTEM.BROKER.DEFAULT.SUBPOINT": message.ReasonUnknownObjectName, "TOPIC SYSTEM.ADMIN.TOPIC": message.ReasonUnknownObjectName,
		"QLOCAL SYSTEM.ADMIN.COMMAND.QUEUE": message.ReasonObjectWrongType,
	}
	for _, o := range catalog.SystemObjects() {
		_, err := f.conn.Object(o.Type, o.Name)
		if reason, absent := want[o.Type+" "+o.Name]; absent {
			f.fails(err, reason)
		} else {
			f.must(err)
		}
	}
	equal(f, "the user's MAXDEPTH", f.status("SYSTEM.BROKER.DEFAULT.STREAM").MaxDepth, 7)
	f.holds("SYSTEM.BROKER.ADMIN.STREAM", "kept")
	f.holds("SYSTEM.BROKER.CONTROL.QUEUE")
}

func TestQueuesThatWereLoadedAlikeAreAlteredApart(t *testing.T) {
	f := newFixture(t)
	f.define("A", "MAXDEPTH=7")
	f.define("B", "MAXDEPTH=7")
	f.restart()
	f.alter("A", "MAXDEPTH=8")
	b, err := f.conn.Object(mqcore.LocalQueue, "B")
	f.must(err)
	equal(f, "the other's MAXDEPTH", b.Attributes["MAXDEPTH"], "7")
}

func TestAClientIsToldThatThereIsNoPolicyQueue(t *testing.T) {
	f := newFixture(t)
	f.must(f.conn.Define(catalog.Channel, "APPS", attributes("CHLTYPE=SVRCONN"), mqcore.DefineOptions{}))
	client, err := f.m.Connect(mqcore.Identity{User: "app", Channel: "APPS"})
	f.must(err)
	_, err = client.Open(catalog.PolicyQueue, mqcore.OpenOptions{Browse: true})
	f.fails(err, message.ReasonUnknownObjectName)
	f.must(client.Close())
	f.holds(catalog.PolicyQueue)
}
