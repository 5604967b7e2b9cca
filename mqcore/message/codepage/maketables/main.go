// Maketables writes the code pages' tables.zip from ICU's mapping files.
//
//	go run ./maketables ICU-DATA/charset/data/ucm tables.zip
//
// NOTICE names the commit of ICU's data, and entries.go describes the format.
package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strconv"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: maketables UCM-DIRECTORY OUTPUT")
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(dir, output string) error {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, ccsid := range slices.Sorted(maps.Keys(sources)) {
		m, err := sources[ccsid].read(dir)
		if err != nil {
			return fmt.Errorf("CCSID %d: %w", ccsid, err)
		}
		file, err := archive.Create(strconv.Itoa(ccsid))
		if err != nil {
			return err
		}
		if _, err := file.Write(m.marshal()); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return os.WriteFile(output, packed.Bytes(), 0o644) //nolint:gosec // It is source code.
}

// The directions in which an entry of a table holds.
const (
	decodes = 1
	encodes = 2
)

func (m *mapping) marshal() []byte {
	type entry struct {
		code uint32
		char character
	}
	directions := map[entry]uint64{}
	for code, char := range m.decode {
		directions[entry{code, char}] |= decodes
	}
	for char, code := range m.encode {
		directions[entry{code, char}] |= encodes
	}
	entries := slices.SortedFunc(maps.Keys(directions), func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.code, b.code), slices.Compare(a.char[:], b.char[:]))
	})
	var data []byte
	var last entry
	for _, e := range entries {
		data = binary.AppendUvarint(data, uint64(e.code-last.code))
		data = binary.AppendVarint(data, int64(e.char[0]-last.char[0]))
		data = binary.AppendUvarint(data, uint64(e.char[1])<<2|directions[e])
		last = e
	}
	return data
}
