package archive

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mqbridge/internal/storage/vfs"
)

func problems(t *testing.T, dir string, collected bool) string {
	var found []string
	v := Verification{Collected: collected, Problem: func(err error) { found = append(found, err.Error()) }}
	must(v.Run(t.Context(), Dir(vfs.OS, dir)))
	return strings.Join(found, "; ")
}

func TestVerifyFindsEveryFlippedBitSealedOrNot(t *testing.T) {
	for _, sealed := range []bool{true, false} {
		data := must(os.ReadFile(must(writeFile(t.TempDir(), ID{"a", 1}, epoch, sealed, records(1), records(2)))))
		folder, f := &oneFile{data: data}, File{ID: ID{"a", 1}, Sealed: sealed}
		must(examine(t.Context(), folder, f, Selection{}))
		for bit := range 8 * len(data) {
			if testing.Short() && bit%9 != 0 {
				continue
			}
			data[bit/8] ^= 1 << (bit % 8)
			if _, err := examine(t.Context(), folder, f, Selection{}); err == nil {
				t.Fatalf("sealed %v: bit %d of %d bytes went unnoticed", sealed, bit, len(data))
			}
			data[bit/8] ^= 1 << (bit % 8)
		}
	}
}

func TestVerifyAcceptsAnOpenFileAtEveryMomentOfItsWriting(t *testing.T) {
	data := must(os.ReadFile(must(writeFile(t.TempDir(), ID{"a", 1}, epoch, true, records(1), records(2)))))
	for size := range len(data) + 1 {
		if _, err := examine(t.Context(), &oneFile{data: data[:size]}, File{ID: ID{"a", 1}}, Selection{}); err != nil {
			t.Fatalf("at %d of %d bytes: %v", size, len(data), err)
		}
	}
}

func TestVerifyFindsMissingFiles(t *testing.T) {
	for _, c := range []struct {
		remove    []int
		collected bool
		want      string
	}{
		{},
		{remove: []int{1}, want: "file a-0000000001 is missing"},
		{remove: []int{2, 3}, want: "2 files are missing, from a-0000000002 to a-0000000003"},
		{remove: []int{4}, want: "file a-0000000004 is missing"},
		{remove: []int{1, 2, 3, 4}, want: "4 files are missing, from a-0000000001 to a-0000000004"},
		{remove: []int{1, 3}, collected: true, want: "file a-0000000003 is missing"},
		{remove: []int{1, 2, 3, 4}, collected: true},
	} {
		dir := t.TempDir()
		for i, name := range writeSeries(t, dir, "a", epoch, records(1), records(2), records(3), records(4)) {
			if slices.Contains(c.remove, i+1) {
				check(t, os.Remove(name))
			}
		}
		if got := problems(t, dir, c.collected); got != c.want {
			t.Errorf("without %v: %q", c.remove, got)
		}
	}
}

func TestOneDaysFolderNeedNotStartItsSeries(t *testing.T) {
	dir := t.TempDir()
	name := must(writeFile(dir, ID{"a", 7}, epoch, true, records(1)))
	if day, whole := problems(t, filepath.Dir(name), false), problems(t, dir, false); day != "" || !strings.HasPrefix(whole, "6 files are missing") {
		t.Fatalf("the day: %q; the archive: %q", day, whole)
	}
}

func TestVerifyFindsCutDoubledAndMisnamedFiles(t *testing.T) {
	for want, harm := range map[string]func(name string) error{
		"cut short": func(name string) error { return os.Truncate(name, must(os.Stat(name)).Size()-sealBytes) },
		"twice":     func(name string) error { return os.Link(name, filepath.Join(name, "../..", filepath.Base(name))) },
		"its name":  func(name string) error { return os.Rename(name, strings.ReplaceAll(name, "20261225T", "20261224T")) },
	} {
		dir := t.TempDir()
		check(t, harm(writeSeries(t, dir, "a", epoch, records(1))[0]))
		if got := problems(t, dir, false); !strings.Contains(got, want) {
			t.Errorf("want %q, got %q", want, got)
		}
	}
}

func TestFileThatRetentionTakesDuringVerifyIsNoProblem(t *testing.T) {
	dir := t.TempDir()
	names := writeSeries(t, dir, "a", epoch, records(1), records(2))
	disk := Dir(vfs.OS, dir)
	folder := folderFuncs{list: disk.List, open: func(name string) (Blob, error) {
		check(t, os.WriteFile(filepath.Join(dir, QueueFolder("Q"), StartMark.Name(ID{"a", 2})), nil, 0o600))
		check(t, os.RemoveAll(names[0]))
		return disk.Open(name)
	}}
	if totals := must(Verification{Problem: func(err error) { t.Error(err) }}.Run(t.Context(), folder)); totals.Files != 1 {
		t.Fatalf("%+v", totals)
	}
}

func TestRetentionIsWarnedOfWhenNoSealedFileIsLeft(t *testing.T) {
	dir, batch := t.TempDir(), records(1)
	open := must(writeFile(dir, ID{"a", 3}, epoch, false, batch))
	check(t, os.WriteFile(filepath.Join(dir, QueueFolder("Q"), StartMark.Name(ID{"a", 3})), nil, 0o600))
	for _, want := range []string{"now starts at 2026-12-25T", "nothing before file 3"} {
		var warnings string
		must(Touched(Dir(vfs.OS, dir), Selection{}, Observer{Warn: func(text string) { warnings += text }}))
		if !strings.Contains(warnings, want) {
			t.Errorf("want %q, got %q", want, warnings)
		}
		check(t, os.RemoveAll(open))
	}
}
