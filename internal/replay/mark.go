package replay

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// ErrOtherSelection means that a Mark does not fit the records. Nothing was put.
var ErrOtherSelection = errors.New("the selection does not begin with the messages that the earlier run put")

// Mark stands for the first Count records of a selection and their queues. Its digest
// keeps a run from skipping other records, should the flags or the archive have changed.
type Mark struct {
	Count  int
	digest uint64
}

func (m Mark) after(queue, id string) Mark {
	sum := sha256.Sum256(fmt.Appendf(nil, "%x %q %q", m.digest, queue, id))
	return Mark{m.Count + 1, binary.BigEndian.Uint64(sum[:])}
}

func (m Mark) String() string { return fmt.Sprintf("%d-%016x", m.Count, m.digest) }

// ParseMark reads what String wrote.
func ParseMark(text string) (Mark, error) {
	count, digest, _ := strings.Cut(strings.TrimSpace(text), "-")
	n, badCount := strconv.Atoi(count)
	sum, badDigest := strconv.ParseUint(digest, 16, 64)
	if badCount != nil || badDigest != nil || n < 1 || len(digest) != 16 {
		return Mark{}, fmt.Errorf("%.60q is not a mark; copy the one that the earlier run printed, such as 1200-5f1c09b27a44e0d3", text)
	}
	return Mark{n, sum}, nil
}
