// Package upgrade starts the binary on what a released one left behind when it was
// killed with a batch in doubt at every sink.
//
// Each fixture in testdata holds that binary's data folder and archive, and all that
// its destinations had received. To add those of a later release, name its binary:
//
//	go test ./testenv/upgrade -run TestWriteFixtures -released /path/to/bridge
package upgrade
