package mqcore_test

import (
	"strings"
	"testing"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// ownObjects lets users do anything to the objects whose names start with MINE, and subscribe anywhere.
type ownObjects struct{}

func (ownObjects) Allows(_ string, access mqcore.Access, _ mqcore.ObjectType, name string) bool {
	return access == mqcore.AccessConnect || access == mqcore.AccessSubscribe || strings.HasPrefix(name, "MINE")
}

func TestNoIndirectWayReachesAnotherUsersObjects(t *testing.T) {
	f := newFixture(t, func(f *fixture) { f.options.Authorizer = ownObjects{} })
	f.define("MINE", "")
	f.define("PAY", "")
	user, define := f.connect(), mqcore.DefineOptions{}
	const refused = message.ReasonNotAuthorized

	reported := message.NewText("pay me")
	reported.Report, reported.ReplyToQ = message.ReportCOAWithFullData, "PAY"
	f.fails(user.Put("MINE", reported, mqcore.PutOptions{}), refused, "PAY")
	f.fails(user.Alter(mqcore.LocalQueue, "MINE", attributes("STREAMQ=PAY"), mqcore.AlterOptions{}), refused, "PAY")
	f.fails(user.Define(mqcore.Subscription, "MINE", attributes("TOPICSTR=# DEST=PAY"), define), refused, "PAY")

	f.must(f.conn.Define(mqcore.ModelQueue, "MINE.MODEL", nil, define))
	_, err := user.Open("SYSTEM.DEFAULT.MODEL.QUEUE", mqcore.OpenOptions{})
	f.fails(err, refused)
	_, err = user.Open("MINE.MODEL", mqcore.OpenOptions{Input: true, DynamicName: "SYSTEM.ANY"})
	f.fails(err, refused)

	options := mqcore.SubscribeOptions{Name: "THEIRS", Topic: mqcore.TopicName{String: "a"}, Durable: true}
	theirs, err := f.conn.Subscribe(options)
	f.must(err)
	f.must(theirs.Close())
	_, err = user.Subscribe(options)
	f.fails(err, message.ReasonIdentityMismatch)
	f.fails(f.conn.Define(mqcore.Subscription, "B", attributes("TOPICSTR=b DEST="+theirs.Queue().Name()), define), message.ReasonQTypeError)
}
