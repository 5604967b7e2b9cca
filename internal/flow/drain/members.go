package drain

import (
	"fmt"
	"strings"

	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

// What became of each held message is journaled with the intent as one letter,
// since the filter may have changed by the time that the doubt is settled. The
// letter is in lower case for a non-persistent message, which the first release lost at a restart.
const (
	fateSent     = 'S'
	fateFiltered = 'F'
	fateLater    = 'L' // at or behind a message that cannot be masked
	lowerCase    = 'a' - 'A'
)

// members relates the messages that a sink holds to the batch that it is given.
type members struct {
	// decided are the held messages, up to the first that cannot be masked.
	decided []*message.Record
	// sent are the masked copies of those that pass, and places their indexes in decided.
	sent   []*message.Record
	places []int
	// fates is blank if every held message is sent.
	fates string
	// unmaskable is the cut that leads to the message after decided, if there is one.
	unmaskable cut
}

// sift decides what becomes of newly held messages.
func (s sieve) sift(held []*message.Record) members {
	m := members{decided: held}
	fates := []byte(strings.Repeat(string(fateLater), len(held)))
	for i, r := range held {
		if !s.passes(r) {
			fates[i] = fateFiltered
			continue
		}
		masked, err := s.mask.Apply(r)
		if err != nil {
			m.decided, m.unmaskable = held[:i], cut{id: r.ID, cause: err.Error()}
			break
		}
		fates[i], m.sent, m.places = fateSent, append(m.sent, masked), append(m.places, i)
	}
	if len(m.sent) < len(held) {
		for i, r := range held {
			if r.Persistence != message.Persistent {
				fates[i] += lowerCase
			}
		}
		m.fates = string(fates)
	}
	return m
}

// recall rebuilds the batch in doubt from its journaled fates. Of today's filter
// only the mask applies, and a message that it cannot mask appears in outline.
func (s sieve) recall(held []*message.Record, fates string) (members, error) {
	if fates == "" {
		fates = strings.Repeat(string(fateSent), len(held))
	}
	if len(fates) != len(held) {
		fates = strings.Map(func(fate rune) rune {
			if fate >= 'a' {
				return -1
			}
			return fate
		}, fates)
	}
	if len(fates) != len(held) {
		return members{}, fmt.Errorf("%w: the batch in doubt had %s, and the queue holds %d", sinks.ErrUnrecognised, messages(len(fates)), len(held))
	}
	fates = strings.TrimRight(strings.ToUpper(fates), string(fateLater))
	m := members{decided: held[:len(fates)]}
	for i, r := range m.decided {
		if fates[i] != fateSent {
			continue
		}
		masked, err := s.mask.Apply(r)
		if err != nil {
			masked = s.mask.Outline(r)
		}
		m.sent, m.places = append(m.sent, masked), append(m.places, i)
	}
	return m, nil
}

// before returns how many held messages precede sent[n], or all that are decided
// if there is none. They are done with once the destination has n of the batch.
func (m members) before(n int) int {
	if n < len(m.places) {
		return m.places[n]
	}
	return len(m.decided)
}
