package cli

import (
	"fmt"

	"github.com/alecthomas/kong"
)

// BeforeApply is called by the parser of the command line, which would otherwise keep only the last of a repeated flag.
func (*commands) BeforeApply(line *kong.Context) error {
	seen := map[*kong.Flag]bool{}
	for _, element := range line.Path {
		flag := element.Flag
		if flag == nil || element.Resolved || flag.IsCumulative() {
			continue
		}
		if seen[flag] {
			return fmt.Errorf("--%s is given more than once, and takes one value; keep the one that you mean", flag.Name)
		}
		seen[flag] = true
	}
	return nil
}
