package drain

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"mqbridge/internal/payload/mask"
	"mqbridge/internal/qmgr/selector"
	"mqbridge/mqcore/message"
)

// Filter says which messages a sink gets, and how much of each. The zero value passes all.
type Filter struct {
	// Selector is in the JMS selector language, and sees the message before it is masked.
	Selector string `yaml:"selector"`
	// Sample is the share of messages to pass, up to 1. Zero means no sampling.
	Sample float64 `yaml:"sample"`
	// SampleBy is the id that decides: MsgId, which is the default, or CorrelId.
	SampleBy string         `yaml:"sampleBy"`
	Mask     *mask.Settings `yaml:"mask"`
}

// Validate returns the first fault in the filter, starting with the setting's name.
func (f Filter) Validate() error {
	_, err := f.compile()
	return err
}

// sieve is a Filter that is ready to run.
type sieve struct {
	selector   *selector.Selector
	share      float64
	byCorrelID bool
	mask       *mask.Mask
}

func (f Filter) compile() (s sieve, err error) {
	s.share, s.byCorrelID = cmp.Or(f.Sample, 1), strings.EqualFold(f.SampleBy, "CorrelId")
	switch isShare := s.share > 0 && s.share <= 1; {
	case !isShare:
		return s, fmt.Errorf("sample: %v is not a share; write a number above 0 and up to 1, such as 0.01 for 1%%", f.Sample)
	case f.SampleBy != "" && !s.byCorrelID && !strings.EqualFold(f.SampleBy, "MsgId"):
		return s, fmt.Errorf("sampleBy: %q is not an id; use MsgId or CorrelId", f.SampleBy)
	case f.SampleBy != "" && f.Sample == 0:
		return s, errors.New("sampleBy: there is no share to take; set sample too")
	}
	if s.selector, err = selector.Parse(f.Selector); err != nil {
		return s, fmt.Errorf("selector: %w", err)
	}
	if f.Mask != nil {
		if s.mask, err = mask.New(*f.Mask); err != nil {
			return s, fmt.Errorf("mask: %w", err)
		}
	}
	return s, nil
}

func (s sieve) passes(r *message.Record) bool { return s.samples(r) && s.selector.Matches(r) }

// samples depends on the id alone, so every sink, run and release picks the same
// messages, and a larger share includes a smaller. A message with no CorrelId
// goes by its MsgId, which keeps a request together with its replies.
func (s sieve) samples(r *message.Record) bool {
	if s.share == 1 {
		return true
	}
	id := r.MsgID
	if s.byCorrelID && !r.CorrelID.IsZero() {
		id = r.CorrelID
	}
	sum := sha256.Sum256(id[:])
	return float64(binary.BigEndian.Uint64(sum[:])) < s.share*(1<<64)
}
