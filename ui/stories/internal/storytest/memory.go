package storytest

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// PeakMiB waits for the program to exit, and returns the most memory that it had resident. It needs Linux.
func (c *child) PeakMiB() float64 { return c.followPeak(func(float64) {}) }

// followPeak reads /proc, since a child's rusage starts from its parent's peak.
func (c *child) followPeak(see func(mib float64)) float64 {
	var kib float64
	for !c.exitsWithin(10 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.PID())) // gone once it has exited
		if _, rest, found := strings.Cut(string(status), "VmHWM:"); found {
			_, _ = fmt.Sscan(rest, &kib)
			see(kib / 1024)
		}
	}
	return kib / 1024
}

// capMemory watches, because a limit on the address space would count what Go only reserves.
func (c *child) capMemory(capMiB int) {
	peak := make(chan float64, 1)
	go func() {
		peak <- c.followPeak(func(mib float64) {
			if mib > float64(capMiB) {
				_ = c.cmd.Process.Kill() // It fails only if it has exited.
			}
		})
	}()
	c.afterExit = func() {
		if mib := <-peak; mib > float64(capMiB) {
			c.t.Errorf("%.200q was ended at %.0f MiB, past the cap of %d", c.cmd.Args[1:], mib, capMiB)
		} else {
			c.t.Logf("peak %.0f MiB of %d", mib, capMiB)
		}
	}
}
