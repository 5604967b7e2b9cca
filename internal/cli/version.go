package cli

import (
	"fmt"
	"runtime/debug"
)

// stampedVersion is the one that Main was given.
var stampedVersion string

type versionCmd struct{}

func (versionCmd) Run(g *globals) error {
	_, err := fmt.Fprintln(g.stdout, versionLine())
	return err
}

func versionLine() string { return "bridge " + version() }

func version() string {
	if stampedVersion != "" {
		return stampedVersion
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
