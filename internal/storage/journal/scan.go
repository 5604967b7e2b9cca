package journal

import "mqbridge/internal/storage/vfs"

// windowBytes holds the largest frame, and is small enough to stay in the CPU's cache.
const windowBytes = 1 << 20

// scanner reads segments forwards, one at a time, through one buffer.
type scanner struct {
	*folder
	segment Segment
	seed    seed
	file    vfs.File
	buffer  []byte
	window  []byte // the part of buffer that holds the file from start on
	start   int64
	// readAhead is the least that the next read takes. It doubles with each, up to the whole buffer.
	readAhead int64
}

func newScanner(f *folder) *scanner {
	return &scanner{folder: f, buffer: make([]byte, min(windowBytes, f.segmentBytes)), readAhead: windowBytes}
}

// open moves to a segment and reads its beginning.
func (s *scanner) open(n Segment) error {
	s.close()
	file, err := s.fs.OpenRead(s.path(n))
	if err != nil {
		return err
	}
	s.segment, s.seed, s.file = n, s.folder.seed(n), file
	s.start, s.window = 0, s.buffer[:minSegmentBytes]
	_, err = file.ReadAt(s.window, 0)
	return err
}

// openChecked is open for a file that must be the segment that its name says.
func (s *scanner) openChecked(n Segment) error {
	if err := s.open(n); err != nil {
		return err
	}
	return s.checkHeader(n, s.window)
}

func (s *scanner) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing was written through it
		s.file = nil
	}
}

// from returns the segment from offset on: at least size bytes, which it must have.
func (s *scanner) from(offset, size int64) ([]byte, error) {
	if offset < s.start || offset+size > s.start+int64(len(s.window)) {
		s.start, s.window = offset, s.buffer[:min(max(size, s.readAhead), int64(len(s.buffer)), s.segmentBytes-offset)]
		s.readAhead = min(2*s.readAhead, windowBytes)
		if _, err := s.file.ReadAt(s.window, offset); err != nil {
			return nil, err
		}
	}
	return s.window[offset-s.start:], nil
}

// frame is what lies at one offset.
type frame struct {
	frameHeader
	plausible bool // the header could have been written there
	intact    bool // and the checksum agrees
	payload   []byte
}

func (s *scanner) frameAt(offset int64) (frame, error) {
	if offset+frameHeaderBytes > s.segmentBytes {
		return frame{}, nil
	}
	b, err := s.from(offset, frameHeaderBytes)
	if err != nil {
		return frame{}, err
	}
	h, ok := s.seed.parseHeader(b, offset)
	if !ok || offset+h.size() > s.segmentBytes {
		return frame{}, nil
	}
	if b, err = s.from(offset, h.size()); err != nil {
		return frame{}, err
	}
	b = b[:h.size():h.size()]
	return frame{h, true, s.seed.verify(b, offset), b[frameHeaderBytes:]}, nil
}

// seekStamp returns the first offset from the given one where a header would
// have an epoch from low to high, or the segment's size if there is none.
func (s *scanner) seekStamp(offset int64, low, high uint32) (int64, error) {
	for offset+frameHeaderBytes <= s.segmentBytes {
		b, err := s.from(offset, frameHeaderBytes)
		if err != nil {
			return 0, err
		}
		for seed := s.seed; len(b) >= frameHeaderBytes; b, offset = b[1:], offset+1 {
			if seed.epoch(b)-low <= high-low {
				return offset, nil
			}
		}
	}
	return s.segmentBytes, nil
}
