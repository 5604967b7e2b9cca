package mqsc

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// A declared is stored as gzipped JSON, cut into the keys "0", "1" and so on.
const (
	declaredSpace      = "scripts"
	declaredVersion    = 1
	declaredPieceBytes = 128 << 10
)

// declared is what start-up scripts ask for, whichever commands and files they use to say it.
type declared struct {
	Version int    `json:"version"`
	Digest  string `json:"digest"`
	// Objects are in the order of their first mention.
	Objects []*declaration `json:"objects,omitempty"`
	// Purges are the SET CHLAUTH commands with ACTION(REMOVEALL), which also reach records that no script names.
	Purges []map[string]string `json:"purges,omitempty"`
}

// A declaration is what the scripts ask of one object or record.
type declaration struct {
	Family catalog.Type `json:"family"`
	Name   string       `json:"name,omitempty"`
	// Want is the object as the scripts leave it, or nil if they leave none.
	Want *shape `json:"want,omitempty"`
	// Base is the object as they first found it, or nil if they made it.
	Base *shape `json:"base,omitempty"`
	// Named are the attributes that their commands give it, even those that have the value it would have anyway.
	Named []string `json:"named,omitempty"`
	// Denied are the items that they take off a record's list.
	Denied []string `json:"denied,omitempty"`
	// Defined is set if they create it where it is missing, and Reset if they first delete it or replace its list.
	Defined bool `json:"defined,omitempty"`
	Reset   bool `json:"reset,omitempty"`
	// Withdrawn marks an object that has outlived its DEFINE.
	Withdrawn bool `json:"withdrawn,omitempty"`

	// The rest is known only at the start that reads the commands.
	file  string
	line  int
	force bool
	// imposed are those of Named that are given by ALTER or with REPLACE.
	imposed []string
	// deletion is the last DELETE, and pattern the default object from which the last DEFINE inherited.
	deletion *Command
	pattern  string
}

func (d *declaration) key() objectKey { return objectKey{d.Family, d.Name} }

func (all *declared) byKey() map[objectKey]*declaration {
	index := make(map[objectKey]*declaration, len(all.Objects))
	for _, d := range all.Objects {
		index[d.key()] = d
	}
	return index
}

// A shape is the settable attributes of an object, without those that have their built-in defaults.
type shape struct {
	Type       catalog.Type      `json:"type"`
	Attributes map[string]string `json:"attributes,omitempty"`
	Stated     []string          `json:"stated,omitempty"`
}

func shapeOf(o mqcore.Object) *shape {
	attributes := catalog.WithoutDefaults(o.Type, o.Attributes)
	maps.DeleteFunc(attributes, func(keyword, _ string) bool {
		a, known := catalog.Lookup(o.Type, keyword)
		return !known || a.ReadOnly
	})
	// Any value but the default is stated by itself, as Object.States has it.
	stated := slices.DeleteFunc(o.Stated, func(keyword string) bool { return attributes[keyword] != "" })
	return &shape{Type: o.Type, Attributes: attributes, Stated: stated}
}

func (s *shape) clone() *shape {
	c := &shape{Type: s.Type, Attributes: map[string]string{}, Stated: slices.Clone(s.Stated)}
	maps.Copy(c.Attributes, s.Attributes)
	return c
}

func (s *shape) value(keyword string) string {
	if value, set := s.Attributes[keyword]; set {
		return value
	}
	a, _ := catalog.Lookup(s.Type, keyword)
	return a.Default
}

func (s *shape) field(keyword string) Field {
	a, _ := catalog.Lookup(s.Type, keyword)
	return Field{keyword, s.value(keyword), a.Kind}
}

// take gives s an attribute as other has it.
func (s *shape) take(keyword string, other *shape) {
	delete(s.Attributes, keyword)
	if value, set := other.Attributes[keyword]; set {
		s.Attributes[keyword] = value
	}
	s.Stated = without(s.Stated, []string{keyword})
	if slices.Contains(other.Stated, keyword) {
		s.Stated = append(s.Stated, keyword)
		slices.Sort(s.Stated)
	}
}

// differing returns, in order, the attributes that have another value in other, or are stated in only one.
func (s *shape) differing(other *shape) []string {
	keywords := slices.Concat(without(s.Stated, other.Stated), without(other.Stated, s.Stated))
	for _, side := range []*shape{s, other} {
		for keyword := range side.Attributes {
			if s.value(keyword) != other.value(keyword) {
				keywords = append(keywords, keyword)
			}
		}
	}
	slices.Sort(keywords)
	return slices.Compact(keywords)
}

// lookUp returns the object of any type that has the key, or nil.
func lookUp(conn *mqcore.Conn, key objectKey) (*shape, error) {
	types := []catalog.Type{key.objectType}
	if key.objectType == catalog.Queue {
		types = []catalog.Type{catalog.QLocal, catalog.QAlias, catalog.QRemote, catalog.QModel}
	}
	for _, t := range types {
		switch o, err := conn.Object(t, key.name); {
		case err == nil:
			return shapeOf(o), nil
		case isAbsent(err):
			return nil, nil
		case !errors.Is(err, message.ReasonObjectWrongType):
			return nil, err
		}
	}
	return nil, nil
}

func restore(conn *mqcore.Conn, name string, s *shape, force bool) error {
	return conn.Restore(mqcore.Object{Type: s.Type, Name: name, Attributes: s.Attributes, Stated: s.Stated}, mqcore.AlterOptions{Force: force})
}

// Digest identifies the commands of scripts. It ignores comments, line endings and the files' names.
func Digest(scripts []Script) string {
	sum := sha256.New()
	for _, script := range scripts {
		for _, statement := range script.Statements {
			if statement.Text != "" {
				fmt.Fprintf(sum, "%q\n", statement.Text)
			}
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// loadDeclared returns nil if the queue manager has no record of its scripts.
func loadDeclared(m *mqcore.Manager) (*declared, error) {
	pieces := m.Keys(declaredSpace)
	if len(pieces) == 0 {
		return nil, nil
	}
	var packed []byte
	for i := range len(pieces) {
		packed = append(packed, pieces[strconv.Itoa(i)]...)
	}
	var all declared
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		err = json.NewDecoder(unpacked).Decode(&all)
	}
	if err != nil || all.Version != declaredVersion {
		return nil, errors.New("the record of the start-up scripts is in a format that this release does not know; run the newer release that wrote it")
	}
	return &all, nil
}

// store commits piece by piece, so it must run within Manager.Atomically.
func (all *declared) store(m *mqcore.Manager, conn *mqcore.Conn) error {
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // The level is valid.
	if err := errors.Join(json.NewEncoder(packer).Encode(all), packer.Close()); err != nil {
		return err
	}
	for name := range m.Keys(declaredSpace) {
		if err := conn.DeleteKey(declaredSpace, name); err != nil {
			return err
		}
	}
	for i := 0; packed.Len() > 0; i++ {
		if err := errors.Join(conn.SetKey(declaredSpace, strconv.Itoa(i), packed.Next(declaredPieceBytes)), conn.Commit()); err != nil {
			return err
		}
	}
	return nil
}
