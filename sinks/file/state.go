package file

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"mqbridge/internal/archive"
	"mqbridge/sinks"
)

// The later version is written only while the state has fields that the first lacks.
const (
	stateVersion           = 1
	replicatedStateVersion = 2
)

// state is what the journal keeps for the sink. A file is named here before it
// is created, and Sealing is set before its seal is written, so whatever a crash
// leaves on disk is accounted for.
type state struct {
	Version int `json:"version"`
	// Sequence is the number of the open file, or else of the last sealed one.
	Sequence uint64    `json:"sequence"`
	Open     *position `json:"open,omitempty"`
	// Dirs ends with the folder of the latest file. Any before it may hold files
	// that are not yet uploaded.
	Dirs   []string  `json:"dirs,omitempty"`
	Upload *uploaded `json:"upload,omitempty"`

	// Stranded are files that a new leader did not find.
	Stranded []*strandedFile `json:"stranded,omitempty"`
	// Sending is file number Sequence while it may be on its way straight to the bucket.
	Sending *object `json:"sending,omitempty"`
}

type strandedFile struct {
	Sequence uint64 `json:"sequence"`
	position
}

// object is a sealed file's name in the bucket, and the hash in its seal.
type object struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

// uploaded says that Target holds the files from First to Through.
type uploaded struct {
	Target  string `json:"target"`
	First   uint64 `json:"first"`
	Through uint64 `json:"through"`
}

// lastSealed is the number of the last file that is sealed and renamed, or 0.
func (s state) lastSealed() uint64 {
	if s.Open != nil || s.Sending != nil {
		return s.Sequence - 1
	}
	return s.Sequence
}

// position is how far the open file is settled.
type position struct {
	// Dir is the archive folder that holds the file, which the settings may no longer name.
	Dir string `json:"dir"`
	// Path is the name within Dir to which sealing adds the put times.
	Path    string `json:"path"`
	Bytes   int64  `json:"bytes"`
	SHA256  string `json:"sha256,omitempty"`
	Sealing bool   `json:"sealing,omitempty"`

	// Draft is the hidden name within Dir under which a leader began the file.
	Draft string `json:"draft,omitempty"`
	// Ready is the name within Dir of the one copy that may be published. It has its
	// seal, and never changes again. Final is the name that it is to have.
	Ready string `json:"ready,omitempty"`
	Final string `json:"final,omitempty"`
}

// fenced reports whether a leader wrote the file, even if it is now one machine's.
func (p *position) fenced() bool { return p != nil && (p.Draft != "" || p.Ready != "") }

func (p *position) openName() string { return filepath.Join(p.Dir, p.Path) + archive.OpenSuffix }
func (p *position) folder() string   { return filepath.Dir(p.openName()) }

func (s state) encode() []byte {
	s.Version = stateVersion
	if s.Open.fenced() || len(s.Stranded) > 0 || s.Sending != nil {
		s.Version = replicatedStateVersion
	}
	encoded, err := json.Marshal(s)
	if err != nil {
		panic(err) // it holds only strings, integers and a flag
	}
	return encoded
}

func decodeState(encoded []byte) (state, error) {
	var s state
	if len(encoded) == 0 {
		return s, nil
	}
	if err := json.Unmarshal(encoded, &s); err != nil || s.Version == 0 {
		return s, unrecognised("the saved progress is not that of an archive sink")
	}
	if s.Version != stateVersion && s.Version != replicatedStateVersion {
		return s, unrecognised("the saved progress has version %d, from a newer release", s.Version)
	}
	return s, nil
}

func unrecognised(format string, args ...any) error {
	return fmt.Errorf("%w: %w", sinks.ErrUnrecognised, fmt.Errorf(format, args...))
}
