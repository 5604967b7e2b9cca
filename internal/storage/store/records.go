package store

import (
	"encoding/binary"
	"errors"
	"fmt"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/pack"
)

// The first byte of a record is its kind.
const (
	// kindContent is a piece of a message. It means nothing until a commit names it.
	kindContent byte = iota + 1
	// kindCommit is followed by the number of kindPart records that came before
	// it, and the rest of the encoded commit.
	kindCommit
	// kindPart is a leading piece of a commit that is too long for one record.
	kindPart
)

// ErrNewerFormat means that the journal holds something this release does not know.
var ErrNewerFormat = errors.New("the data folder was written by a newer release; run that release or a later one")

// ContentPrefix goes in front of each piece of a content.
var ContentPrefix = []byte{kindContent}

// PieceBytes returns how much of a content or commit goes in one record. Pieces
// are small beside a segment, so that little is wasted at its end, and beside a
// large message, so that other writers get their turn.
func PieceBytes(segmentBytes int64) int { return int(min(256<<10, max(segmentBytes/16, 256))) }

// WriteCommit appends an encoded commit to the log, and returns the positions of
// its first and last records. After an error the commit has not happened.
func WriteCommit(log journal.Log, encoded []byte, pieceBytes int) (first, last journal.Position, err error) {
	for parts := uint64(0); ; parts++ {
		if len(encoded) <= pieceBytes {
			last, err = log.Append(journal.Essential, binary.AppendUvarint([]byte{kindCommit}, parts), encoded)
		} else {
			last, err = log.Append(journal.Essential, []byte{kindPart}, encoded[:pieceBytes])
		}
		if parts == 0 {
			first = last
		}
		if err != nil || len(encoded) <= pieceBytes {
			return first, last, err
		}
		encoded = encoded[pieceBytes:]
	}
}

// Replayer rebuilds a State from the records of a log.
type Replayer struct {
	State *State

	commit Commit
	// parts may start with some of a commit that was never finished.
	parts []part
}

type part struct {
	segment journal.Segment
	data    []byte
}

// Apply takes the next record.
func (p *Replayer) Apply(at journal.Position, record []byte) error {
	r := pack.NewReader(record)
	var err error
	switch kind := r.Byte(); kind {
	case kindContent:
	case kindPart:
		p.parts = append(p.parts, part{at.Segment(), append([]byte(nil), r.Rest()...)})
	case kindCommit:
		err = p.applyCommit(at.Segment(), r.Uvarint(), r.Rest())
		p.parts = nil
	default:
		err = fmt.Errorf("record kind %d: %w", kind, ErrNewerFormat)
	}
	if errors.Is(err, pack.ErrMalformed) {
		err = fmt.Errorf("%w: %w in segment %d", journal.ErrDamaged, err, at.Segment())
	}
	return err
}

func (p *Replayer) applyCommit(segment journal.Segment, parts uint64, data []byte) error {
	if parts > uint64(len(p.parts)) {
		// The commit began in a released segment. All that it touched is at least
		// as old as that, and was restated before the release.
		return nil
	}
	if parts > 0 {
		own := p.parts[len(p.parts)-int(parts):]
		var whole []byte
		for _, piece := range own {
			whole = append(whole, piece.data...)
		}
		segment, data = own[0].segment, append(whole, data...)
	}
	p.commit.Reset()
	if err := p.State.readCommit(data, &p.commit); err != nil {
		return err
	}
	p.State.Apply(&p.commit, segment)
	p.State.ReleaseAdds(&p.commit)
	return nil
}
