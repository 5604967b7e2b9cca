package replay

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"

	"mqbridge/mqcore/message"
)

// A set of record ids is stored as bitmaps. Ids are "<run>-<number>", and
// neighbours in an archive have close numbers, so one key covers a block of them:
//
//	name  = scope " " run " " number/blockIDs    value = bitmap, lowest bit first
//	name  = scope " #" hash                      value = 0x01, for any other id
//
// A bitmap may end after its last set bit. The key space's name has the version.
const (
	blockIDs    = 1024
	maxRunBytes = 64
)

// locate returns the key and the bit that stand for an id. The scope has no "#".
func locate(scope, id string) (key string, bit uint64) {
	run, number, numbered := split(id)
	if !numbered {
		sum := sha256.Sum256([]byte(id))
		return scope + " #" + hex.EncodeToString(sum[:16]), 0
	}
	return scope + " " + run + " " + strconv.FormatUint(number/blockIDs, 10), number % blockIDs
}

// split takes an id apart. A masked id's run starts with its mask.
func split(id string) (run string, number uint64, numbered bool) {
	_, digits, _ := strings.Cut(message.UnmaskedID(id), "-")
	run = strings.TrimSuffix(id, "-"+digits)
	number, err := strconv.ParseUint(digits, 10, 64)
	// "a-07" is another id than "a-7".
	if err != nil || digits[0] == '0' && digits != "0" || len(run) > maxRunBytes || strings.ContainsAny(run, " #") {
		return "", 0, false
	}
	return run, number, true
}

// idSet is a view of stored sets, with changes that are not stored yet.
type idSet struct {
	load   func(key string) []byte
	blocks map[string]*block
}

type block struct {
	bits    []byte
	changed bool
}

func newIDSet(load func(key string) []byte) *idSet {
	return &idSet{load: load, blocks: map[string]*block{}}
}

// noStoredIDs loads a set that is only in memory.
func noStoredIDs(string) []byte { return nil }

// add reports whether the id is new to the set.
func (s *idSet) add(scope, id string) bool {
	at := s.find(scope, id)
	isNew := !at.isSet()
	at.set()
	return isNew
}

// place is where a set says whether it has one id.
type place struct {
	*block
	bit uint64
}

func (s *idSet) find(scope, id string) place {
	key, bit := locate(scope, id)
	b := s.blocks[key]
	if b == nil {
		b = &block{bits: s.load(key)}
		s.blocks[key] = b
	}
	return place{b, bit}
}

func (p place) isSet() bool {
	return p.bit/8 < uint64(len(p.bits)) && p.bits[p.bit/8]&(1<<(p.bit%8)) != 0
}

func (p place) set() {
	if p.isSet() {
		return
	}
	if missing := int(p.bit/8) + 1 - len(p.bits); missing > 0 {
		p.bits = append(p.bits, make([]byte, missing)...)
	}
	p.bits[p.bit/8] |= 1 << (p.bit % 8)
	p.changed = true
}

func (s *idSet) save(store func(key string, bits []byte) error) error {
	for key, b := range s.blocks {
		if b.changed {
			if err := store(key, b.bits); err != nil {
				return err
			}
		}
	}
	return nil
}
