package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

func TestAnArchiveRecordsNothingOfWhoBuiltItOrWhen(t *testing.T) {
	committed := time.Unix(1_700_000_000, 0)
	archive, err := pack("folder", []entry{{"bridge", 0o755, []byte("program")}}, committed)
	if err != nil {
		t.Fatal(err)
	}
	zipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		t.Fatal(err)
	}
	h, err := tar.NewReader(zipped).Next()
	if err != nil {
		t.Fatal(err)
	}
	if !zipped.ModTime.IsZero() || !h.ModTime.Equal(committed) || h.Uid != 0 || h.Uname != "" || h.Name != "folder/bridge" || h.Mode != 0o755 {
		t.Errorf("the headers are %+v and %+v", zipped.Header, h)
	}
}

func TestNoticesAreEveryLicenceOfAModuleAndThereMustBeOne(t *testing.T) {
	root := t.TempDir()
	if err := os.CopyFS(root, fstest.MapFS{
		"LICENSE.md":      {Data: []byte("outer terms")},
		"part/NOTICE":     {Data: []byte("inner terms")},
		"bare/license.go": {Data: []byte("package bare")},
	}); err != nil {
		t.Fatal(err)
	}
	text, err := moduleNotices("m@v1", []string{filepath.Join(root, "part"), root, root})
	if want := "\n======== m@v1/LICENSE.md\n\nouter terms\n======== m@v1/part/NOTICE\n\ninner terms"; err != nil || string(text) != want {
		t.Errorf("got %q, %v; want %q", text, err, want)
	}
	if _, err := moduleNotices("bare@v1", []string{filepath.Join(root, "bare")}); err == nil || !strings.Contains(err.Error(), "bare@v1 has no licence") {
		t.Errorf("a module without a licence gives %v", err)
	}
}
