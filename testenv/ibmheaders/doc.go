// Package ibmheaders checks event messages and message headers against the
// classes of IBM's Java client. It has only tests, which skip without Java.
package ibmheaders
