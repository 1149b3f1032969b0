package readpace

import "syscall"

// setLowWater has nothing to do, since Windows wakes a program only for a read that it has begun.
func setLowWater(syscall.RawConn, int) {}
