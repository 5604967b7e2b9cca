// Package shiftclock lets a test move the wall clock of one process. A program
// that imports it adds to every reading the seconds in the file that Variable
// names. The monotonic clock is left alone, as when a machine's clock is set.
//
// It stands between the Go runtime and the kernel's clock_gettime, so it needs
// no change to the standard library and no second compilation of it. It works
// on linux/amd64, and does nothing elsewhere.
package shiftclock

// Variable names a file that holds a little-endian int64, and may be overwritten at any time.
const Variable = "TESTENV_CLOCK_SHIFT"
