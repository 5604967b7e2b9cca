package cli

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

// example is a shell line, and what it is for.
type example struct{ purpose, line string }

// printHelp is kong's help, followed by the command's examples.
func printHelp(options kong.HelpOptions, line *kong.Context) error {
	if err := kong.DefaultHelpPrinter(options, line); err != nil {
		return err
	}
	node := line.Selected()
	if node == nil {
		node = line.Model.Node
	}
	var text strings.Builder
	for _, e := range examplesOf(node) {
		fmt.Fprintf(&text, "\n  # %s\n  %s\n", e.purpose, e.line)
	}
	_, err := fmt.Fprintf(line.Stdout, "\nExamples:%s", text.String())
	return err
}

// examplesOf returns a command's own examples, or else the first of each of its subcommands.
func examplesOf(node *kong.Node) []example {
	if own, ok := examples[node.Path()]; ok {
		return own
	}
	var firsts []example
	for _, child := range node.Children {
		if all := examplesOf(child); len(all) > 0 {
			firsts = append(firsts, all[0])
		}
	}
	return firsts
}
