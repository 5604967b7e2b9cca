package model

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

const topicObject = "NEWS"

// The names are few, so that objects keep running into one another.
var (
	localNames   = []string{"Q.A", "Q.B", "Q.C", "Q.D"}
	aliasNames   = []string{"ALIAS.A", "ALIAS.B"}
	dynamicNames = []string{"DYNAMIC.A", "DYNAMIC.B"}
	systemNames  = []string{defaultLocal, "SYSTEM.DEAD.LETTER.QUEUE", "SYSTEM.ADMIN.ACTIVITY.QUEUE", "SYSTEM.OTHER"}
	targetNames  = slices.Concat(localNames, aliasNames, dynamicNames, systemNames, []string{"AWAY", "REMOTE", "MODEL"})
	topicStrings = []string{"news", "news/local", "sport"}
	patterns     = []string{"news", "news/#", "#"}
)

// dice makes the random choices of a run.
type dice struct {
	*rand.Rand
	messages int
}

func pick[T any](d *dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d *dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d *dice) queueName() string {
	return pick(d, pick(d, localNames, localNames, localNames, aliasNames, []string{"REMOTE"}, targetNames)...)
}

// object chooses what a command is about. Now and then a name gets another type than usual.
func (d *dice) object() (kind mqcore.ObjectType, name string) {
	switch n := d.IntN(40); {
	case n < 15:
		return mqcore.LocalQueue, pick(d, localNames...)
	case n < 17:
		return mqcore.LocalQueue, pick(d, systemNames...)
	case n < 19:
		return mqcore.LocalQueue, "AWAY"
	case n < 21:
		return mqcore.LocalQueue, pick(d, dynamicNames...)
	case n < 27:
		return mqcore.AliasQueue, pick(d, aliasNames...)
	case n < 31:
		return mqcore.RemoteQueue, "REMOTE"
	case n < 34:
		return mqcore.ModelQueue, pick(d, "MODEL", "MODEL", "MODEL", defaultObject[mqcore.ModelQueue])
	case n < 36:
		return mqcore.Topic, topicObject
	case n < 39:
		return mqcore.Subscription, pick(d, "SUB.A", "SUB.B")
	default:
		return pick(d, mqcore.AliasQueue, mqcore.ModelQueue), pick(d, localNames...)
	}
}

// settings chooses attributes, with all that the type needs if whole is set.
func (d *dice) settings(kind mqcore.ObjectType, name string, whole bool) (settings []string) {
	sometimes := func(oneIn int, choices ...string) {
		if d.oneIn(oneIn) {
			settings = append(settings, strings.Fields(pick(d, choices...))...)
		}
	}
	needed := 2
	if whole {
		needed = 1
	}
	sometimes(5, "CAPEXPRY=20", "CAPEXPRY=70", "CAPEXPRY=NOLIMIT")
	switch kind {
	case mqcore.Subscription:
		if settings = []string{"DEST=" + d.queueName()}; whole {
			sometimes(1, "TOPICSTR="+pick(d, patterns...))
		}
		return settings
	case mqcore.Topic:
		if sometimes(2, "PUB=ENABLED", "PUB=ENABLED", "PUB=DISABLED"); whole {
			sometimes(1, "TOPICSTR=news")
		}
		return settings
	case mqcore.AliasQueue:
		toQueue := "TARGTYPE=QUEUE TARGET=" + d.queueName()
		sometimes(needed, toQueue, toQueue, "TARGTYPE=TOPIC TARGET="+topicObject)
		sometimes(8, "GET=ENABLED", "GET=DISABLED")
	case mqcore.RemoteQueue:
		sometimes(needed, "RNAME="+d.queueName())
		sometimes(needed, "RQMNAME="+home+" XMITQ=", "RQMNAME=AWAY XMITQ=", "RQMNAME=AWAY XMITQ="+pick(d, "AWAY", "Q.D"))
	default:
		if kind == mqcore.ModelQueue {
			sometimes(2, "DEFTYPE=TEMPDYN", "DEFTYPE=PERMDYN")
		}
		if name == "AWAY" {
			sometimes(needed, "USAGE=XMITQ")
		} else {
			sometimes(10, "USAGE=XMITQ", "USAGE=NORMAL")
		}
		if whole {
			sometimes(8, "QSGDISP=SHARED", "QSGDISP=QMGR")
		}
		target := "STREAMQ=" + d.queueName()
		sometimes(2, target, target, target, target, "STREAMQ=", "STREAMQ="+pick(d, targetNames...))
		sometimes(2, "STRMQOS=MUSTDUP", "STRMQOS=BESTEF")
		sometimes(3, "MAXDEPTH=1", "MAXDEPTH=4", "MAXDEPTH=12", "MAXDEPTH=50")
		sometimes(4, "MAXMSGL=550", "MAXMSGL=50000")
	}
	sometimes(4, "PUT=ENABLED", "PUT=ENABLED", "PUT=ENABLED", "PUT=DISABLED")
	sometimes(3, "DEFPSIST=YES", "DEFPSIST=YES", "DEFPSIST=NO")
	sometimes(4, "DEFPRTY=0", "DEFPRTY=4")
	return settings
}

// message chooses a length that fits MAXMSGL(550) always, only without a
// transmission header, or never. No report that it asks for ever comes due.
func (d *dice) message() (msg *message.Message, text string) {
	d.messages++
	msg = newMessage(fmt.Sprint("m", d.messages), pick(d, 10, 10, 200, 12_000))
	msg.Priority = pick[int32](d, message.PriorityAsQueue, message.PriorityAsQueue, 0, 7)
	msg.Persistence = pick[int32](d, message.PersistenceAsQueue, message.Persistent, message.Persistent, message.NotPersistent)
	msg.Expiry = pick[int32](d, message.ExpiryUnlimited, message.ExpiryUnlimited, 10, 50)
	msg.Report = pick[int32](d, 0, message.ReportPAN|message.ReportActivity, message.ReportExceptionWithData|message.ReportPassMsgID)
	return msg, fmt.Sprintf("m%d length=%d priority=%d persistence=%d expiry=%d report=%#x",
		d.messages, len(msg.Body), msg.Priority, msg.Persistence, msg.Expiry, msg.Report)
}
