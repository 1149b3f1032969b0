//go:build unix

package console

import (
	"os"

	"golang.org/x/sys/unix"
)

// TypedAhead takes the lines that were entered while the program started. The
// terminal has turned their enter into ctrl+j, which would only break the line.
func TypedAhead() string {
	var typed []byte
	line := make([]byte, 4096)
	waiting := []unix.PollFd{{Fd: int32(os.Stdin.Fd()), Events: unix.POLLIN}}
	for {
		if ready, err := unix.Poll(waiting, 0); err != nil || ready == 0 || waiting[0].Revents != unix.POLLIN {
			return string(typed)
		}
		n, err := os.Stdin.Read(line)
		if err != nil {
			return string(typed)
		}
		typed = append(typed, line[:n]...)
	}
}
