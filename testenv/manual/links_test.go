package manual

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	linkTarget  = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// links returns the targets of the page's relative links, as paths from the root with any anchor.
func (p page) links() (targets []string) {
	for _, match := range linkTarget.FindAllStringSubmatch(codeSpan.ReplaceAllString(p.prose, ""), -1) {
		switch target := match[1]; {
		case strings.Contains(target, "://"):
		case target[0] == '#':
			targets = append(targets, p.path+target)
		default:
			targets = append(targets, path.Join(path.Dir(p.path), target))
		}
	}
	return targets
}

// anchors returns the names that GitHub gives the page's headings.
func (p page) anchors() map[string]bool {
	anchors := map[string]bool{}
	for _, match := range heading.FindAllStringSubmatch(p.prose, -1) {
		title := strings.ToLower(linkTarget.ReplaceAllString(match[1], ""))
		base := strings.ReplaceAll(notInAnchor.ReplaceAllString(title, ""), " ", "-")
		name := base
		for n := 1; anchors[name]; n++ {
			name = fmt.Sprintf("%s-%d", base, n)
		}
		anchors[name] = true
	}
	return anchors
}

func TestEveryLinkResolves(t *testing.T) {
	t.Parallel()
	for _, from := range findFiles(t, ".md") {
		for _, target := range readPage(t, from).links() {
			file, anchor, hasAnchor := strings.Cut(target, "#")
			if _, err := os.Stat(filepath.Join(root, file)); err != nil {
				t.Errorf("%s links to %s, which does not exist", from, file)
			} else if hasAnchor && !readPage(t, file).anchors()[anchor] {
				t.Errorf("%s links to %s, but that page has no such heading", from, target)
			}
		}
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	t.Parallel()
	const index = "docs/README.md"
	listed := map[string]bool{index: true}
	for _, target := range readPage(t, index).links() {
		listed[target] = true
	}
	for _, file := range findFiles(t, ".md") {
		if path.Dir(file) == "docs" && !listed[file] {
			t.Errorf("%s does not link to %s", index, file)
		}
	}
}

// The map in architecture.md leaves the packages under testenv to the one in testing.md.
func TestTheFileMapsNameEveryPackageAndNothingThatIsGone(t *testing.T) {
	t.Parallel()
	folderInFirstCell := regexp.MustCompile("`([a-z0-9/]+)/`")
	named := map[string]bool{}
	for _, file := range []string{"docs/architecture.md", "docs/testing.md"} {
		for line := range strings.Lines(readPage(t, file).prose) {
			row, isRow := strings.CutPrefix(line, "| ")
			if !isRow {
				continue
			}
			cell, _, _ := strings.Cut(row, "|")
			for _, match := range folderInFirstCell.FindAllStringSubmatch(cell, -1) {
				named[match[1]] = true
				if _, err := os.Stat(filepath.Join(root, match[1])); err != nil {
					t.Errorf("%s names %s/, which does not exist", file, match[1])
				}
			}
		}
	}
	for _, file := range findFiles(t, ".go") {
		if folder := path.Dir(file); !named[folder] {
			t.Errorf("neither docs/architecture.md nor docs/testing.md has a row for %s/", folder)
			named[folder] = true
		}
	}
}
