package cli

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestArchiveCatPrintsWhatIsLeftAndSaysWhatIsNot(t *testing.T) {
	const (
		sealed = "queue=Q/date=2026-12-25/fixture-0000000001.jsonl.zst"
		open   = "queue=Q/date=2026-12-25/fixture-0000000002.jsonl.zst.open"
	)
	intact := func(string) error { return nil }
	cut := func(name string, size int64) func(string) error {
		return func(dir string) error { return os.Truncate(filepath.Join(dir, name), size) }
	}
	leaveGap := func(dir string) error {
		return os.Rename(filepath.Join(dir, open), filepath.Join(dir, "fixture-0000000003.jsonl.zst.open"))
	}
	for name, c := range map[string]struct {
		change      func(dir string) error
		arg, notice string
		lines       int
		fails       bool
	}{
		"sealed and open files": {change: intact, lines: 4},
		"one file":              {change: intact, arg: sealed, lines: 3},
		"a cut sealed file":     {change: cut(sealed, 100), notice: sealed + ": the file is damaged", lines: 1, fails: true},
		"a torn open file":      {change: cut(open, 100), notice: "last 100 bytes", lines: 3},
		"a gap":                 {change: leaveGap, notice: "fixture-0000000002 is missing", lines: 4},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if err := errors.Join(os.CopyFS(dir, os.DirFS("../../internal/archive/testdata/format1")), c.change(dir)); err != nil {
				t.Fatal(err)
			}
			var stdout, stderr strings.Builder
			err := (&archiveCatCmd{archiveArgs{Dir: filepath.Join(dir, c.arg)}}).Run(t.Context(), &globals{stdout: &stdout, stderr: &stderr})
			if (err != nil) != c.fails || strings.Count(stdout.String(), "\n") != c.lines ||
				!strings.Contains(stderr.String(), c.notice) || c.notice == "" && stderr.Len() > 0 {
				t.Fatalf("error: %v\nstdout: %s\nstderr: %s", err, &stdout, &stderr)
			}
		})
	}
}

func TestArchiveCatOfAMissingFolderFails(t *testing.T) {
	err := (&archiveCatCmd{archiveArgs{Dir: filepath.Join(t.TempDir(), "typo")}}).Run(t.Context(), &globals{})
	if !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
}

func TestArchiveCatTellsTheWrongFolderFromAnEmptyArchive(t *testing.T) {
	for name, fails := range map[string]bool{
		"notes.txt": true, "journal/segment": true, "queue=Q/.fixture-0000000001.mark": false, "lost+found/1": false,
	} {
		dir := t.TempDir()
		cat := func() error {
			return (&archiveCatCmd{archiveArgs{Dir: dir}}).Run(t.Context(), &globals{stderr: t.Output()})
		}
		path := filepath.Join(dir, name)
		if err := errors.Join(cat(), os.MkdirAll(filepath.Dir(path), 0o700), cat(), os.WriteFile(path, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
		if err := cat(); (err != nil) != fails {
			t.Errorf("with %s: got %v", name, err)
		}
	}
}

func TestArchiveVerifyOfAnEmptyFolderFails(t *testing.T) {
	for _, collected := range []bool{false, true} {
		verify := archiveVerifyCmd{archiveArgs{Dir: t.TempDir()}, collected}
		if err := verify.Run(t.Context(), &globals{stdout: t.Output()}); err == nil || !strings.Contains(err.Error(), "mounted") {
			t.Errorf("with --collected=%v: got %v", collected, err)
		}
	}
}
