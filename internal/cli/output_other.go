//go:build !linux

package cli

import "os"

// awaitReader returns at once, as only Linux tells a pipe's writer what is unread.
func awaitReader(*os.File) error { return nil }
