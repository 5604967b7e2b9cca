// Package manual holds the documentation to the product. It runs the commands
// of the README and the guides, and checks every page's links and commands.
// docs/testing.md says how to write a page that is run.
package manual
