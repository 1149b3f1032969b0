//go:build unix

package readpace

import "syscall"

// setLowWater sets how many bytes must wait in a socket before it counts as readable.
func setLowWater(socket syscall.RawConn, bytes int) {
	_ = socket.Control(func(fd uintptr) { // Without it the reads are still paced.
		_ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVLOWAT, bytes)
	})
}
