package cli

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// readerPatience bounds the wait, for a parent that reads only once this process has ended.
const readerPatience = 5 * time.Second

// awaitReader waits until a pipe is empty, and fails if its reader leaves first.
func awaitReader(pipe *os.File) error {
	fd := int(pipe.Fd())
	for deadline := time.Now().Add(readerPatience); time.Now().Before(deadline); {
		const pollMilliseconds = 1
		watch := []unix.PollFd{{Fd: int32(fd)}}
		_, _ = unix.Poll(watch, pollMilliseconds) // An interrupted poll is only a shorter one.
		unread, err := unix.IoctlGetUint32(fd, unix.TIOCINQ)
		if err != nil || unread == 0 {
			return err
		}
		if watch[0].Revents&unix.POLLERR != 0 {
			return errors.New("the reader closed the pipe before it had read everything")
		}
	}
	return nil
}
