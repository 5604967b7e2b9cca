// Package mqclient holds the conformance tests of internal/mq/mqclient. They compare
// its requests with those of IBM's Java client, have tshark decode both, and make
// the server answer in the ways that IBM's queue manager is known to.
package mqclient
