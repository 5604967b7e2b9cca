package journal

import (
	"bytes"
	"testing"

	"mqbridge/internal/storage/vfs/simdisk"
)

// followedByZeros commits a record over bytes that are not zero, and looks at what comes after it.
func followedByZeros(t *testing.T, j *Journal, size int) bool {
	t.Helper()
	const looked = 32
	file, err := j.fs.Open(j.path(j.end.Segment()))
	must(t, err)
	defer file.Close()
	after := j.end.offset() + frameHeaderBytes + int64(size)
	b := bytes.Repeat([]byte{0xFF}, looked)
	_, err = file.WriteAt(b, after)
	must(t, err)
	at, err := j.Append(Essential, make([]byte, size))
	must(t, err)
	must(t, j.Sync(at))
	_, err = file.ReadAt(b, after)
	must(t, err)
	return bytes.Equal(b, make([]byte, looked))
}

func TestOnlySmallFlushesToANewSegmentWriteZerosAhead(t *testing.T) {
	const segmentBytes = 64 << 10
	j, _, err := replay(testDir, Options{FS: simdisk.New(), SegmentBytes: segmentBytes})
	must(t, err)
	defer j.Close()
	if followedByZeros(t, j, smallFlushBytes+1) {
		t.Error("a large flush wrote zeros")
	}
	if !followedByZeros(t, j, 100) {
		t.Error("a small flush wrote no zeros")
	}
	if followedByZeros(t, j, 100) {
		t.Error("the next flush wrote them again")
	}

	commit(t, j, 1, segmentBytes-1000)
	must(t, j.Release(1))
	for recycled := j.last; j.Usage().Head < recycled; {
		commit(t, j, 1, smallFlushBytes+1)
	}
	if followedByZeros(t, j, 100) {
		t.Error("zeros were written to a recycled segment")
	}
}
