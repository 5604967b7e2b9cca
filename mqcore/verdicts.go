package mqcore

import (
	"slices"

	"mqbridge/internal/qmgr/selector"
	"mqbridge/mqcore/message"
)

// A selector is the user's code, and can be slow, so it never runs under the lock.
// But which subscriptions a put reaches is only known under the lock, as it is
// planned. So a plan that meets a selector is dropped, and made again once the
// verdicts are in. The plan that counts is made in one hold of the lock.

// question is whether a selector wants the message that a route has taken to a topic.
type question struct {
	selector *selector.Selector
	route    route
	topic    string
}

// planWithVerdicts is plan for a put that may meet selectors. It then lets go of the lock.
func (p *delivery) planWithVerdicts(r *request, find func(*destination) error) error {
	for {
		err := p.plan(r)
		if len(p.unjudged) == 0 {
			return err
		}
		p.giveBackRoom(0)
		p.placements, p.streamed, p.exceptions = p.placements[:0], p.streamed[:0], nil
		if p.m.unlocked(func() { p.judge(r.msg) }); p.m.stopped != nil {
			return p.m.stopped
		}
		r.to = destination{}
		r.missing = find(&r.to)
	}
}

// selecting returns the subscriptions that want the message, or none while a verdict is missing.
func (p *delivery) selecting(subscriptions []*subscription, topic string, r route) []*subscription {
	subscriptions = slices.DeleteFunc(subscriptions, func(s *subscription) bool {
		if s.selector == nil {
			return false
		}
		asked := question{s.selector, r, topic}
		wants, judged := p.verdicts[asked]
		if !judged {
			p.unjudged = append(p.unjudged, asked)
		}
		return !wants
	})
	if len(p.unjudged) > 0 {
		return nil
	}
	return subscriptions
}

// judge shows selectors the message as it was published, with its topic.
func (p *delivery) judge(msg *message.Message) {
	if p.verdicts == nil {
		p.verdicts = make(map[question]bool, len(p.unjudged))
	}
	var record message.Record
	for i, asked := range p.unjudged {
		if i == 0 || asked.route != p.unjudged[i-1].route || asked.topic != p.unjudged[i-1].topic {
			record.Message = message.Message{Descriptor: p.descriptor, Properties: slices.Clone(msg.Properties), Body: msg.Body}
			_ = p.m.follow(asked.route, p.origin, &record) // The route was made here, so it is whole.
			setTopic(&record.Message, asked.topic)
		}
		p.verdicts[asked] = asked.selector.Matches(&record)
	}
	p.unjudged = nil
}
