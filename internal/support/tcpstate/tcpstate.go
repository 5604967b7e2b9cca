// Package tcpstate asks the kernel how far the data on a TCP connection has come.
package tcpstate

// Socket is one end of a connection, on this machine.
type Socket struct {
	// Unsent counts the bytes that were written to it and have not been transmitted.
	Unsent int
	// Unread counts the bytes that have arrived and that its program has not read.
	Unread int
}
