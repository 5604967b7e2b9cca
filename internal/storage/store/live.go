package store

import (
	"iter"

	"mqbridge/internal/storage/journal"
)

// entryBytes is a little more than it takes to restate an entry and to frame
// its content. Erring high keeps a log that is all live from looking like garbage.
const entryBytes = 96

// usage counts live bytes by segment.
type usage struct {
	total     int64
	bySegment map[journal.Segment]int64
}

func (u *usage) add(segment journal.Segment, bytes int64) {
	if u.bySegment == nil {
		u.bySegment = map[journal.Segment]int64{}
	}
	u.total += bytes
	if sum := u.bySegment[segment] + bytes; sum != 0 {
		u.bySegment[segment] = sum
	} else {
		delete(u.bySegment, segment)
	}
}

// LiveBytes estimates how long the log would be without its garbage.
func (s *State) LiveBytes() int64 {
	return s.Contents.use.total + s.keyUse.total + s.entries*entryBytes
}

// Entries returns how many entries all queues hold.
func (s *State) Entries() int64 { return s.entries }

// LiveIn returns the bytes of content and of keys that a segment alone holds.
//
// Entries need no count. A commit always follows the content that it names, so
// an entry cannot depend on a segment older than its content.
func (s *State) LiveIn(segment journal.Segment) (content, keys int64) {
	return s.Contents.use.bySegment[segment], s.keyUse.bySegment[segment]
}

// BytesToMove estimates what must be written before a segment can be released. Its
// contents' entries are written again too, and with short messages they are most of it.
func (s *State) BytesToMove(segment journal.Segment) int64 {
	content, keys := s.LiveIn(segment)
	share := float64(content) / float64(max(s.Contents.use.total, 1))
	return content + keys + int64(share*float64(s.entries*entryBytes))
}

// KeysThrough returns the keys last set in or before a segment, as the changes
// that would set them again.
func (s *State) KeysThrough(segment journal.Segment) iter.Seq[KeyChange] {
	return func(yield func(KeyChange) bool) {
		for space, keys := range s.spaces {
			for name, key := range keys {
				if key.segment <= segment && !yield(KeyChange{Space: space, Name: name, Value: key.value}) {
					return
				}
			}
		}
	}
}

// MissingSegment returns a segment before oldest that holds live content, if there is one.
func (s *State) MissingSegment(oldest journal.Segment) (journal.Segment, bool) {
	for segment := range s.Contents.use.bySegment {
		if segment < oldest {
			return segment, true
		}
	}
	return 0, false
}
