package drain

import (
	"context"
	"encoding/binary"
	"slices"

	"mqbridge/mqcore/message"
)

// evidence is gathered before a far commit, to tell afterwards whether it landed.
// It matters only if every member seems to be there still and none shows a backout:
// either they are all twins, or the far end crashed and forgot its counts.
type evidence struct {
	// Connection is the id of the connection that commits.
	Connection []byte `json:"connection,omitempty"`
	// Marker is a member that had no twin ahead of Witness, or none at all if
	// that is blank. If Marker is blank, every lasting member had a twin.
	Marker fingerprint `json:"marker,omitempty"`
	// Witness is a message that stood behind Marker, and lasts as long.
	Witness fingerprint `json:"witness,omitempty"`
}

// gather browses behind the members of the unit. The first message nearly always serves.
func (k *link) gather(ctx context.Context, unit []sighting) (evidence, error) {
	e := evidence{Connection: k.connectionID()}
	lone := slices.DeleteFunc(slices.Clone(unit), func(m sighting) bool { return !m.lasting() })
	if len(lone) == 0 {
		return e, nil
	}
	marker := longestLived(lone)
	err := k.browse(ctx, message.ID{}, func(s sighting) bool {
		twin := func(m sighting) bool { return m.Print == s.Print }
		if slices.ContainsFunc(unit, twin) {
			lone = slices.DeleteFunc(lone, twin)
			marker = longestLived(lone)
		} else if s.Priority <= marker.Priority && s.outlasts(marker.entry) {
			e.Witness = s.Print
		}
		return len(lone) > 0 && e.Witness == ""
	})
	e.Marker = marker.Print
	return e, err
}

// longestLived prefers the last of equals, which has the lowest priority of them.
func longestLived(members []sighting) (best sighting) {
	for i, m := range members {
		if i == 0 || m.outlasts(best.entry) {
			best = m
		}
	}
	return best
}

// landed reports whether the commit that would remove the members took effect. It only
// browses, so it can be asked again. Where it cannot tell twins apart it says yes,
// which delivers what is on the queue.
func (k *link) landed(ctx context.Context, members []entry, e evidence) (bool, error) {
	lasting := slices.DeleteFunc(slices.Clone(members), func(m entry) bool { return !m.lasting() })
	if len(lasting) == 0 {
		return false, nil // Each is then removed only if it shows a backout.
	}
	// One look settles the usual case, in which each further one would search the whole queue.
	found, err := k.find(ctx, lasting[:1])
	if err == nil && found[0] != nil {
		found, err = k.find(ctx, lasting)
	}
	if err != nil {
		return false, err
	}
	backedOut := true
	for i, m := range found {
		if m == nil && lasting[i].lasting() {
			return true, nil
		}
		backedOut = backedOut && (m == nil || m.BackoutCount > lasting[i].Backouts)
	}
	switch {
	case backedOut:
		return false, nil
	case e.Marker == "" || sameRun(e.Connection, k.connectionID()):
		return true, nil
	}
	ahead := false
	err = k.browse(ctx, message.ID{}, func(s sighting) bool {
		ahead = s.Print == e.Marker
		return !ahead && s.Print != e.Witness
	})
	return !ahead, err
}

// sameRun reports whether a queue manager gave two connection ids without a restart
// between. Their last eight bytes count up from a number that each start picks anew.
func sameRun(earlier, later []byte) bool {
	const length, counter = 24, 16
	if len(earlier) != length || len(later) != length {
		return false
	}
	gap := binary.BigEndian.Uint64(later[counter:]) - binary.BigEndian.Uint64(earlier[counter:])
	return gap > 0 && gap < 1<<32
}
