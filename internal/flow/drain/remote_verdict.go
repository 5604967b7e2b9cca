package drain

import (
	"context"
	"encoding/binary"
	"slices"
)

// evidence is noted before a far commit, to tell afterwards whether it landed. It
// matters only if every member seems to be there still and none shows a backout:
// either they are all twins, or the far end crashed and forgot its counts.
// A commit takes all or none, so one member speaks for the rest.
type evidence struct {
	// Serial is that of the member that lasts longest.
	Serial uint64 `json:"serial,omitempty"`
}

// serialOf is the half of a MsgToken that outlasts a restart of mqbridge, which
// never gives one persistent message's to another. It is 0 if no token came.
func serialOf(token [16]byte) uint64 { return binary.BigEndian.Uint64(token[8:]) }

func evidenceOf(unit []sighting) evidence {
	var marker sighting
	for i, m := range unit {
		if i == 0 || m.outlasts(marker.entry) {
			marker = m
		}
	}
	return evidence{marker.serial}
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
	if err == nil && found[0].Message != nil {
		found, err = k.find(ctx, lasting)
	}
	if err != nil {
		return false, err
	}
	backedOut, marked := true, false
	for i, m := range found {
		if m.Message == nil && lasting[i].lasting() {
			return true, nil
		}
		backedOut = backedOut && (m.Message == nil || m.Backouts > lasting[i].Backouts)
		marked = marked || e.Serial != 0 && m.serial == e.Serial
	}
	return !backedOut && !marked, nil
}
