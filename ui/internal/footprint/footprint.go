// Package footprint gives back the memory that only starting needed. It is no API.
package footprint

import (
	"runtime/debug"
	"time"

	"github.com/triptych/triptych/ui/internal/footprint/ballast"
)

// StartUp is how long to wait before Shrink.
const StartUp = ballast.Held + 200*time.Millisecond

// Shrink returns start-up's garbage to the system. On Linux it also unmaps the
// pages of the program's file that the libraries' init functions touched, which
// the kernel then reclaims before any that are in use.
func Shrink() {
	debug.FreeOSMemory()
	unmapProgram()
}
