package jetstream

import (
	"archive/zip"
	"bytes"
	"fmt"
	"hash/crc32"
	"io/fs"
	"strconv"
	"strings"
	"testing"

	js "github.com/nats-io/nats.go/jetstream"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/vfs/simdisk"
)

// fixture loads a stored stream, whose messages are named by sequence, and the folder of a
// member that stopped before its end. Format 1 was imported with fixtureRecord 0 to 9, given
// 10 to 29 by two leaders, and released nothing but its first segment.
func fixture(t testing.TB, format int) (messages [][]byte, folder map[string]string) {
	t.Helper()
	archive, err := zip.OpenReader(fmt.Sprintf("testdata/format%d.zip", format))
	must(t, err)
	folder = map[string]string{}
	for _, file := range archive.File {
		content, err := fs.ReadFile(archive, file.Name)
		must(t, err)
		if name, ok := strings.CutPrefix(file.Name, "journal/"); ok {
			folder[name] = string(content)
		} else if file.Name == "stream/"+strconv.Itoa(len(messages)+1) {
			messages = append(messages, content)
		}
	}
	must(t, archive.Close())
	return messages, folder
}

func fixtureRecord(i int) []byte { return fmt.Appendf(nil, "record %-193d", i) }

func TestAFormat1StreamAndFolderOpen(t *testing.T) {
	t.Parallel()
	messages, folder := fixture(t, 1)
	r := onServer(t)
	_, err := r.admin.CreateStream(t.Context(), js.StreamConfig{Name: "MQBRIDGE_QM1", Subjects: []string{"mqbridge.QM1.log.*"}})
	must(t, err)
	for _, m := range messages {
		_, err := r.admin.Publish(t.Context(), fmt.Sprint("mqbridge.QM1.log.", le.Uint32(m[68:])), m)
		must(t, err)
	}
	kept := diskWith(t, folder)
	kept.Inject(simdisk.Fault{Ops: simdisk.OpRemove, Path: "manifest"}) // It must not need a rebuild.
	for _, disk := range []*simdisk.Disk{kept, simdisk.New()} {
		n := r.join(disk, patient)
		n.await("a failover", n.done)
		must(t, n.err)
		found, err := replay(n.log)
		must(t, err)
		const released = 14
		if len(found) != 30-released {
			t.Fatalf("found %d records", len(found))
		}
		for i, e := range found {
			if !bytes.Equal(e.data, fixtureRecord(released+i)) {
				t.Fatalf("record %d is %q", released+i, e.data)
			}
		}
		n.stop()
	}
}

func TestNewerFormatsAreRefused(t *testing.T) {
	messages, folder := fixture(t, 1)
	m := messages[0]
	m[4]++
	le.PutUint32(m[8:], checksum(m))
	_, err := parseRecord(1, m)
	wantErr(t, err, errNewerFormat, "format 2")

	mark := []byte(folder[journal.MarkName])
	mark[8]++
	le.PutUint32(mark[188:], crc32.ChecksumIEEE(mark[:188]))
	_, err = loadMark(diskWith(t, map[string]string{journal.MarkName: string(mark)}), journalDir(testDir), "QM1")
	wantErr(t, err, errNewerFormat, "format 2")
}

// FuzzParseRecord mends the checksum, to get past it. What is accepted must encode to the same bytes.
func FuzzParseRecord(f *testing.F) {
	messages, _ := fixture(f, 1)
	for i, m := range messages {
		f.Add(uint64(i+1), m)
	}
	f.Fuzz(func(t *testing.T, seq uint64, b []byte) {
		_, _ = parseRecord(seq, b)
		if b = bytes.Clone(b); len(b) >= 12 {
			le.PutUint32(b[8:], checksum(b))
		}
		r, err := parseRecord(seq, b)
		if err != nil {
			return
		}
		if again, l := r.encode(nil, r.frames, r.end); !bytes.Equal(again, b) || l != r.link || r.end < r.at {
			t.Fatalf("%+v does not survive encoding", r.link)
		}
	})
}
