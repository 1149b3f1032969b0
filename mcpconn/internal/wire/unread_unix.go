//go:build unix

package wire

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// hasUnread reports whether bytes wait at the reading end of a pipe.
func hasUnread(pipe *os.File) (waiting bool) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // A closed pipe has none.
			watched := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
			_, err := unix.Poll(watched, 0)
			waiting = errors.Is(err, unix.EINTR) || watched[0].Revents&unix.POLLIN != 0
		})
	}
	return waiting
}
