package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// codePageNotice is the licence of the mapping data that the binary embeds.
const codePageNotice = "mqcore/message/codepage/NOTICE"

var noticeFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)([-_][\w-]+)?(\.txt|\.md)?$`)

// thirdPartyNotices returns the licences of all that the binary links under env.
// A module without one fails the release.
func thirdPartyNotices(env []string) ([]byte, error) {
	const format = "{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}}\t{{.Dir}}\t{{$.Dir}}{{end}}{{end}}"
	listing, err := output(env, "go", "list", "-buildvcs=false", "-deps", "-f", format, mainPackage)
	if err != nil {
		return nil, err
	}
	toolchain, err := output(env, "go", "env", "GOVERSION", "GOROOT")
	if err != nil {
		return nil, err
	}
	goVersion, goRoot, _ := strings.Cut(toolchain, "\n")

	// A package may have a licence of its own, in any folder up to its module's.
	folders := map[string][]string{goVersion: {goRoot}}
	for line := range strings.SplitSeq(listing, "\n") {
		module, dirs, _ := strings.Cut(line, "\t")
		root, dir, _ := strings.Cut(dirs, "\t")
		for ; len(dir) > len(root); dir = filepath.Dir(dir) {
			folders[module] = append(folders[module], dir)
		}
		folders[module] = append(folders[module], root)
	}

	text := []byte("The bridge binary includes Go's runtime and library, and the modules below, unchanged.\n" +
		"`go mod download MODULE@VERSION` fetches a module's source.\n")
	for _, module := range slices.Sorted(maps.Keys(folders)) {
		notices, err := moduleNotices(module, folders[module])
		if err != nil {
			return nil, err
		}
		text = append(text, notices...)
	}
	tables, err := os.ReadFile(codePageNotice)
	return fmt.Appendf(text, "\n======== %s\n\n%s", codePageNotice, tables), err
}

// moduleNotices joins the notices in a module's folders, among which is its root.
func moduleNotices(module string, folders []string) ([]byte, error) {
	folders = slices.Compact(slices.Sorted(slices.Values(folders)))
	root := folders[0]
	var text []byte
	for _, dir := range folders {
		files, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if file.IsDir() || !noticeFile.MatchString(file.Name()) {
				continue
			}
			path := filepath.Join(dir, file.Name())
			notice, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "\n======== %s%s\n\n%s", module, strings.TrimPrefix(path, root), notice)
		}
	}
	if text == nil {
		return nil, fmt.Errorf("%s has no licence file in %s, so it may not be distributed", module, root)
	}
	return text, nil
}
