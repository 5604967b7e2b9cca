package file

import (
	"encoding/csv"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mqbridge/internal/archive"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
)

func TestDuckDBCommandInTheDocsQueriesAnArchive(t *testing.T) {
	testenv.RequireTools(t, "duckdb")
	r := realRig(t.TempDir())
	r.settings.MaxSize = 1
	check(t, r.open())
	defer r.close()
	want := [][]string{{"queue", "date", "MsgId", "CorrelId", "PutTime", "body"}}
	// A file of binary bodies comes first, and one line is past DuckDB's default limit.
	for _, text := range []string{"", "zwölf, \"13\"\nvierzehn", strings.Repeat("x", 20<<20)} {
		r.begin()
		for i, record := range r.doubt.Records {
			body := "NULL"
			if text != "" && i == 0 {
				record.Body, record.Format, record.CCSID, body = []byte(text), message.FormatString, message.CCSIDUTF8, text
			}
			want = append(want, []string{"Q", "2026-12-25", record.MsgID.String(), record.CorrelID.String(), "2026-12-25T09:30:00.00Z", body})
		}
		check(t, r.send())
	}
	check(t, r.deliver()) // an open file, outside the glob
	void, _, err := archive.Encode(archive.ID{Series: "other", Sequence: 1}, "", nil, epoch)
	check(t, err)
	check(t, os.WriteFile(filepath.Join(filepath.Dir(r.lastFile()), "other-0000000001.jsonl.zst"), void, 0o600))

	command := regexp.MustCompile("(?s)```sh\n(duckdb .*?)```").FindSubmatch(must(os.ReadFile("../../docs/archive.md")))[1]
	home := t.TempDir()
	check(t, os.WriteFile(filepath.Join(home, ".duckdbrc"), []byte("SET autoinstall_known_extensions = false;\n"), 0o600))
	cmd := exec.CommandContext(t.Context(), "sh", "-c", strings.Replace(string(command), "/var/archive", r.settings.Dir, 1))
	cmd.Env, cmd.Stderr = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}, t.Output()
	out, err := cmd.Output()
	check(t, err)
	if got := must(csv.NewReader(strings.NewReader(string(out))).ReadAll()); !slices.EqualFunc(got, want, slices.Equal) {
		t.Fatalf("got  %.50q\nwant %.50q", got, want)
	}
}
