package auth

import (
	"strings"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/internal/qmgr/topic"
	"mqbridge/internal/support/pattern"
	"mqbridge/mqcore"
)

// authorities are the words of an authority record that mean something here.
var authorities = map[string]mqcore.Access{
	"CONNECT": mqcore.AccessConnect,
	"PUT":     mqcore.AccessPut,
	"GET":     mqcore.AccessGet,
	"BROWSE":  mqcore.AccessBrowse,
	"INQ":     mqcore.AccessInquire,
	"SETALL":  mqcore.AccessSetContext,
	"DSP":     mqcore.AccessDisplay,
	"CRT":     mqcore.AccessCreate,
	"CHG":     mqcore.AccessChange,
	"DLT":     mqcore.AccessDelete,
	"CLR":     mqcore.AccessClear,
	"PUB":     mqcore.AccessPublish,
	"SUB":     mqcore.AccessSubscribe,
}

// entity is a user or a group.
type entity struct {
	name    string
	isGroup bool
}

func entityOf(record mqcore.Object) entity {
	return entity{record.Attributes["ENTITY"], record.Attributes["ENTTYPE"] == "GROUP"}
}

// grant is an authority record.
type grant struct {
	name    string
	family  catalog.Type
	profile pattern.Name
	// wholeClass is set for the profile @class, which gives only the right to create.
	wholeClass bool
	access     mqcore.Access
}

func newGrant(record mqcore.Object) *grant {
	profile := record.Attributes["PROFILE"]
	g := &grant{name: record.Name, family: record.Attributes["OBJTYPE"], wholeClass: profile == "@class"}
	if g.profile = pattern.Profile(profile); g.family == catalog.QMgr {
		g.profile = pattern.Profile("**")
	}
	for _, word := range catalog.Items(record.Attributes["AUTHLIST"]) {
		g.access |= authorities[word]
	}
	return g
}

// Allows implements mqcore.Authorizer.
func (u *Users) Allows(user string, access mqcore.Access, kind mqcore.ObjectType, name string) bool {
	if u.Administers(user) {
		return true
	}
	missing := access &^ u.policy.Load().access(user, u.groupsOf(user), kind, name)
	// Every listing asks whether it may display every object, and that is no refusal.
	if missing&^mqcore.AccessDisplay != 0 {
		u.accessLog.warn("refused access", "user", clip(user), "type", kind, "object", clip(name), "needs", wordFor(missing))
	}
	return missing == 0
}

func wordFor(access mqcore.Access) string {
	for word, bit := range authorities {
		if access&bit != 0 {
			return word
		}
	}
	return ""
}

// access adds up what a user and its groups may do to an object.
func (p *policy) access(user string, groups []string, kind mqcore.ObjectType, name string) (access mqcore.Access) {
	if kind == catalog.ChlAuth { // No record can name one. They show with the queue manager.
		return p.access(user, groups, mqcore.QMgr, "") & mqcore.AccessDisplay
	}
	info, _ := catalog.LookupType(kind)
	p.mu.RLock()
	defer p.mu.RUnlock()
	held := func(name string) mqcore.Access {
		access := granted(p.grants[entity{name: user}], info.Family, name)
		for _, group := range groups {
			access |= granted(p.grants[entity{group, true}], info.Family, name)
		}
		return access
	}
	access = held(name)
	if node, known := p.nodeOfTopic[name]; known && kind == mqcore.Topic {
		// The right to use a topic reaches all below it, and nothing below can take it away.
		for ancestor := range topic.Ancestors(node) {
			if object, defined := p.topicAtNode[ancestor]; defined {
				access |= held(object) & (mqcore.AccessPublish | mqcore.AccessSubscribe)
			}
		}
	}
	if user == App && p.grants[entity{name: App}] == nil {
		access |= appAccess(kind, name)
	}
	return access
}

// granted returns what one entity's records allow: the most specific that matches hides the others.
func granted(grants []*grant, family catalog.Type, name string) (access mqcore.Access) {
	matched := false
	for _, g := range grants {
		switch {
		case g.family != family:
		case g.wholeClass:
			access |= g.access & mqcore.AccessCreate
		case !matched && g.profile.Matches(name):
			access, matched = access|g.access, true
		}
	}
	return access
}

// appAccess is what App may do while no record names it.
func appAccess(kind mqcore.ObjectType, name string) mqcore.Access {
	const look = mqcore.AccessDisplay | mqcore.AccessInquire
	switch {
	case kind == mqcore.QMgr:
		return mqcore.AccessConnect | mqcore.AccessInquire
	case strings.HasPrefix(name, "SYSTEM.") && appSystemObjects[name] != kind:
		return 0
	case kind == mqcore.LocalQueue, kind == mqcore.AliasQueue, kind == mqcore.RemoteQueue, kind == mqcore.ModelQueue:
		return mqcore.AccessPut | mqcore.AccessGet | mqcore.AccessBrowse | look
	case kind == mqcore.Topic:
		return mqcore.AccessPublish | mqcore.AccessSubscribe | look
	}
	return 0
}

// appSystemObjects are those that an ordinary application cannot do without.
var appSystemObjects = map[string]mqcore.ObjectType{
	"SYSTEM.DEFAULT.MODEL.QUEUE": mqcore.ModelQueue,
	"SYSTEM.JMS.TEMPQ.MODEL":     mqcore.ModelQueue,
	// It stands for every topic string that has no object of its own.
	"SYSTEM.BASE.TOPIC": mqcore.Topic,
}
