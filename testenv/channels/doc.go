// Package channels tests message channels between two real bridge binaries.
package channels
