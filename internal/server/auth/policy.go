package auth

import (
	"cmp"
	"slices"
	"sync"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/internal/qmgr/topic"
	"mqbridge/mqcore"
)

// policy is a copy of the definitions that bear on security. The manager keeps
// it up to date, so that decisions need not call the manager.
type policy struct {
	mu sync.RWMutex
	// The maps of attributes are replaced, never changed, so they may be read after unlocking.
	manager             mqcore.Attributes
	channels, authInfos map[string]mqcore.Attributes
	// rules and each entity's grants are in order of precedence.
	rules  []*channelRule
	grants map[entity][]*grant
	// nodeOfTopic and topicAtNode tie topic objects to the tree.
	nodeOfTopic, topicAtNode map[string]string
}

func newPolicy() *policy {
	return &policy{
		channels: map[string]mqcore.Attributes{}, authInfos: map[string]mqcore.Attributes{},
		grants:      map[entity][]*grant{},
		nodeOfTopic: map[string]string{}, topicAtNode: map[string]string{},
	}
}

// Defined implements mqcore.Watcher.
func (p *policy) Defined(o mqcore.Object) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.forget(o)
	switch o.Type {
	case catalog.QMgr:
		p.manager = o.Attributes
	case catalog.Channel:
		p.channels[o.Name] = o.Attributes
	case catalog.AuthInfo:
		p.authInfos[o.Name] = o.Attributes
	case catalog.ChlAuth:
		p.rules = insert(p.rules, newChannelRule(o), byPrecedence)
	case catalog.AuthRec:
		who := entityOf(o)
		p.grants[who] = insert(p.grants[who], newGrant(o), func(a, b *grant) int {
			return cmp.Or(cmp.Compare(b.profile.Rank, a.profile.Rank), cmp.Compare(a.name, b.name))
		})
	case catalog.Topic:
		if catalog.InTopicTree(o.Name, o.Attributes["TOPICSTR"]) {
			node := topic.Node(o.Attributes["TOPICSTR"])
			p.nodeOfTopic[o.Name], p.topicAtNode[node] = node, o.Name
		}
	}
}

// Deleted implements mqcore.Watcher.
func (p *policy) Deleted(o mqcore.Object) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.forget(o)
}

func (p *policy) forget(o mqcore.Object) {
	switch o.Type {
	case catalog.Channel:
		delete(p.channels, o.Name)
	case catalog.AuthInfo:
		delete(p.authInfos, o.Name)
	case catalog.ChlAuth:
		p.rules = slices.DeleteFunc(p.rules, func(r *channelRule) bool { return r.name == o.Name })
	case catalog.AuthRec:
		who := entityOf(o)
		if p.grants[who] = slices.DeleteFunc(p.grants[who], func(g *grant) bool { return g.name == o.Name }); len(p.grants[who]) == 0 {
			delete(p.grants, who)
		}
	case catalog.Topic:
		if node, known := p.nodeOfTopic[o.Name]; known {
			delete(p.nodeOfTopic, o.Name)
			delete(p.topicAtNode, node)
		}
	}
}

func insert[T any](sorted []T, item T, compare func(a, b T) int) []T {
	i, _ := slices.BinarySearchFunc(sorted, item, compare)
	return slices.Insert(sorted, i, item)
}

// channelPolicy is all that bears on one channel, at one moment.
type channelPolicy struct {
	// channel is nil if there is none of that name.
	channel mqcore.Attributes
	manager mqcore.Attributes
	// connAuth names the queue manager's AUTHINFO, and authInfo is nil if that does not exist.
	connAuth string
	authInfo mqcore.Attributes
	rules    []*channelRule
	// hasRecords is set if there is any authority record.
	hasRecords bool
}

// forHTTP returns the CHCKLOCL in force, and whether there is any authority record.
func (p *policy) forHTTP() (checkLocal string, hasRecords bool) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.authInfos[p.manager["CONNAUTH"]]["CHCKLOCL"], len(p.grants) > 0
}

func (p *policy) forChannel(name string) channelPolicy {
	p.mu.RLock()
	defer p.mu.RUnlock()
	c := channelPolicy{channel: p.channels[name], manager: p.manager, connAuth: p.manager["CONNAUTH"], hasRecords: len(p.grants) > 0}
	c.authInfo = p.authInfos[c.connAuth]
	if p.manager["CHLAUTH"] != "DISABLED" {
		for _, r := range p.rules {
			if r.profile.Matches(name) {
				c.rules = append(c.rules, r)
			}
		}
	}
	return c
}
