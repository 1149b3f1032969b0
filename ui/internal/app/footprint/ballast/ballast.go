// Package ballast readies the heap for starting. It is no API.
//
// The libraries' init functions and the screen's buffers allocate well over 10 MB,
// which would cost several collections before the first frame. Packages start as
// soon as their imports have, so this one must import next to nothing to run before
// them; runtime/debug would come too late.
package ballast

import (
	"runtime"
	"time"
)

// Held is how long the ballast lasts, which is longer than starting takes.
const Held = 500 * time.Millisecond

func init() {
	ballast := make([]byte, 20<<20) // never touched, so it takes no memory
	stop := useHugePages()
	time.AfterFunc(Held, func() {
		stop()
		runtime.KeepAlive(ballast)
	})
}
