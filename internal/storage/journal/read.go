package journal

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"mqbridge/internal/storage/vfs"
)

// Read implements Log.
func (j *Journal) Read(at Position, size int) ([]byte, error) {
	if size < 0 || size > MaxRecord {
		return nil, fmt.Errorf("no journal record has %d bytes", size)
	}
	frame := make([]byte, frameHeaderBytes+size)
	segment, offset := at.Segment(), at.offset()
	buffered, err := j.readBuffered(frame, at)
	if err == nil && !buffered {
		err = j.readers.readAt(&j.folder, segment, frame, offset)
	}
	if errors.Is(err, io.EOF) {
		return nil, damaged(j.path(segment), offset, "the file ends within a record")
	}
	if err != nil {
		return nil, err
	}
	seed := j.seed(segment)
	if h, ok := seed.parseHeader(frame, offset); !ok || h.kind != kindRecord || h.length != size || !seed.verify(frame, offset) {
		return nil, damaged(j.path(segment), offset, fmt.Sprintf("there is no intact record of %d bytes", size))
	}
	return frame[frameHeaderBytes:], nil
}

// readBuffered fills frame if it is still in memory.
func (j *Journal) readBuffered(frame []byte, at Position) (bool, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.usableLocked(); err != nil {
		return false, err
	}
	if at.Segment() < j.oldest || at >= j.end {
		return false, fmt.Errorf("the journal does not hold segment %d, offset %d", at.Segment(), at.offset())
	}
	for _, c := range j.chunks {
		if c.start <= at && at < c.start+Position(len(c.data)) {
			copy(frame, c.data[at-c.start:])
			return true, nil
		}
	}
	return false, nil
}

// readers keeps a bounded number of segments open. A segment's number picks its slot.
type readers [16]readSlot

type readSlot struct {
	mu      sync.RWMutex // shared while the file is read, exclusive to change it
	segment Segment
	file    vfs.File
	closed  bool
}

func (r *readers) slot(n Segment) *readSlot { return &r[n%Segment(len(r))] }

func (r *readers) readAt(f *folder, n Segment, b []byte, offset int64) error {
	s := r.slot(n)
	s.mu.RLock()
	if s.segment == n {
		defer s.mu.RUnlock()
		_, err := s.file.ReadAt(b, offset)
		return err
	}
	s.mu.RUnlock()

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return ErrClosed
	}
	if s.segment != n {
		s.empty()
		file, err := f.fs.OpenRead(f.path(n))
		if err != nil {
			return err
		}
		s.segment, s.file = n, file
	}
	_, err := s.file.ReadAt(b, offset)
	return err
}

// forget closes a released segment, which would otherwise keep its disk space.
func (r *readers) forget(n Segment) {
	s := r.slot(n)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.segment == n {
		s.empty()
	}
}

func (r *readers) close() {
	for i := range r {
		s := &r[i]
		s.mu.Lock()
		s.empty()
		s.closed = true
		s.mu.Unlock()
	}
}

func (s *readSlot) empty() {
	if s.file != nil {
		_ = s.file.Close() // nothing was written through it
	}
	s.segment, s.file = 0, nil
}
