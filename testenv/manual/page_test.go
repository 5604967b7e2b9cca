package manual

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mqbridge/testenv"
)

const root = "../.."

// page is a Markdown file, split into its fenced blocks and the rest.
type page struct {
	path   string // from the root of the repository
	prose  string
	blocks []block
}

// block is a fenced block. Its opening fence reads "```language option".
type block struct {
	line             int
	language, option string
	text             string
}

func readPage(t *testing.T, path string) page {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, path))
	testenv.Require(t, err)
	p := page{path: path}
	var open *block
	for i, line := range strings.Split(string(text), "\n") {
		info, isFence := strings.CutPrefix(line, "```")
		switch {
		case isFence && open == nil:
			open = &block{line: i + 1}
			open.language, open.option, _ = strings.Cut(info, " ")
		case isFence:
			p.blocks, open = append(p.blocks, *open), nil
		case open != nil:
			open.text += line + "\n"
		default:
			p.prose += line + "\n"
		}
	}
	if open != nil {
		t.Fatalf("%s:%d: the block is never closed", path, open.line)
	}
	return p
}

func (p page) blocksMention(text string) bool {
	for _, b := range p.blocks {
		if b.language != "console" && strings.Contains(b.text, text) {
			return true
		}
	}
	return false
}

// findFiles returns the repository's files with an extension, outside hidden folders and test data.
func findFiles(t *testing.T, extension string) (paths []string) {
	t.Helper()
	testenv.Require(t, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && path != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata") {
			return fs.SkipDir
		}
		if filepath.Ext(path) == extension {
			paths = append(paths, path)
		}
		return nil
	}))
	return paths
}
