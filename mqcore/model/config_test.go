package model

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// config is every object by name. The names in a run differ across types.
type config map[string]object

// object is replaced, never changed.
type object struct {
	kind       mqcore.ObjectType
	attributes mqcore.Attributes
}

// modelled lists the attributes that the model knows, for each type that it knows.
var modelled = map[mqcore.ObjectType][]string{
	mqcore.LocalQueue:   localAttributes,
	mqcore.ModelQueue:   localAttributes,
	mqcore.AliasQueue:   strings.Fields("TARGET TARGTYPE PUT GET DEFPSIST DEFPRTY CAPEXPRY"),
	mqcore.RemoteQueue:  strings.Fields("RNAME RQMNAME XMITQ PUT DEFPSIST DEFPRTY CAPEXPRY"),
	mqcore.Topic:        strings.Fields("TOPICSTR PUB CAPEXPRY"),
	mqcore.Subscription: strings.Fields("TOPICSTR DEST"),
}

var localAttributes = strings.Fields("STREAMQ STRMQOS MAXDEPTH MAXMSGL USAGE QSGDISP DEFTYPE PUT DEFPSIST DEFPRTY CAPEXPRY")

func (o object) is(attribute, value string) bool { return o.attributes[attribute] == value }

func (o object) number(attribute string) int {
	n, _ := strconv.Atoi(o.attributes[attribute]) // NOLIMIT and ASPARENT are 0.
	return n
}

func (o object) with(changes mqcore.Attributes) object {
	o.attributes = maps.Clone(o.attributes)
	maps.Copy(o.attributes, changes)
	return o
}

func (o object) isQueue() bool { return strings.HasPrefix(o.kind, "Q") }

func (o object) isDynamic() bool {
	return o.kind == mqcore.LocalQueue && !o.is("DEFTYPE", "")
}

func (c config) names(kind mqcore.ObjectType) (names []string) {
	for name, o := range c {
		if o.kind == kind {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// route is where a queue name leads.
type route struct {
	// path is each name on the way. The last is undefined if the route fails for that.
	path []string
	// bound is set if the path ends at a transmission queue, and topic if at a topic.
	bound string
	topic bool
	// failure holds the reasons that fit, if the name leads nowhere.
	failure []message.Reason
}

func (r route) end() string { return r.path[len(r.path)-1] }

func (r route) fails(reasons ...message.Reason) route {
	r.failure = reasons
	return r
}

// resolve follows IBM's name resolution.
func (c config) resolve(name string) (r route) {
	for cameBy := ""; ; {
		o, looped := c[name], slices.Contains(r.path, name)
		r.path = append(r.path, name)
		switch {
		case !o.isQueue() && cameBy == mqcore.AliasQueue:
			return r.fails(message.ReasonUnknownAliasBaseQ)
		case !o.isQueue():
			return r.fails(message.ReasonUnknownObjectName)
		case o.kind == mqcore.LocalQueue:
			return r
		case cameBy == mqcore.AliasQueue && o.kind != mqcore.RemoteQueue:
			return r.fails(message.ReasonAliasBaseQTypeError)
		case o.kind == mqcore.ModelQueue:
			return r.fails(message.ReasonQTypeError)
		case looped:
			return r.fails(message.ReasonRemoteQNameError)
		case o.is("TARGTYPE", "TOPIC"):
			r.path, r.topic = append(r.path, o.attributes["TARGET"]), true
			if c[r.end()].kind != mqcore.Topic {
				return r.fails(message.ReasonUnknownAliasBaseQ)
			}
			return r
		case o.kind == mqcore.AliasQueue:
			name = o.attributes["TARGET"]
		case o.is("RQMNAME", home):
			name = o.attributes["RNAME"]
		default:
			return c.resolveAway(r, o)
		}
		cameBy = o.kind
	}
}

func (c config) resolveAway(r route, remote object) route {
	r.bound = remote.attributes["RNAME"] + "@" + remote.attributes["RQMNAME"]
	r.path = append(r.path, cmp.Or(remote.attributes["XMITQ"], remote.attributes["RQMNAME"]))
	switch xmitq := c[r.end()]; {
	case !xmitq.isQueue() && remote.is("XMITQ", ""):
		return r.fails(message.ReasonUnknownRemoteQMgr)
	case !xmitq.isQueue():
		return r.fails(message.ReasonUnknownXmitQ)
	case xmitq.kind != mqcore.LocalQueue:
		return r.fails(message.ReasonXmitQTypeError)
	case !xmitq.is("USAGE", "XMITQ"):
		return r.fails(message.ReasonXmitQUsageError)
	}
	return r
}
