//go:build !linux

package main

import "os"

// awaitReader returns at once, as only Linux tells a pipe's writer what is unread.
func awaitReader(*os.File) error { return nil }
