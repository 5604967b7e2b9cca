package shiftclock

import (
	"os"
	"syscall"
)

// hook makes the runtime call a function that adds the int64 at shift to the wall clock.
func hook(shift *byte)

func init() {
	path := os.Getenv(Variable)
	if path == "" {
		return
	}
	file, err := os.Open(path)
	if err != nil {
		panic(err)
	}
	defer file.Close()
	shift, err := syscall.Mmap(int(file.Fd()), 0, 8, syscall.PROT_READ, syscall.MAP_SHARED)
	if err != nil {
		panic(err)
	}
	hook(&shift[0])
}
