package footprint

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// unmapProgram is only a saving, so it gives up quietly. A page that is needed again is mapped again.
func unmapProgram() {
	program, err := os.Executable()
	if err != nil {
		return
	}
	smaps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		return
	}
	for _, r := range pristine(string(smaps), program) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, r.start, r.end-r.start, unix.MADV_DONTNEED)
	}
}

type region struct{ start, end uintptr }

// pristine returns the read-only mappings of a file that are exactly as on disk.
// Unmapping any other would lose its relocations, or a debugger's breakpoints.
func pristine(smaps, file string) (regions []region) {
	var (
		current   region
		candidate bool
	)
	for line := range strings.Lines(smaps) {
		switch fields := strings.Fields(line); {
		case len(fields) < 2:
		case !strings.HasSuffix(fields[0], ":"):
			_, err := fmt.Sscanf(fields[0], "%x-%x", &current.start, &current.end)
			candidate = err == nil && !strings.Contains(fields[1], "w") && strings.HasSuffix(line, " "+file+"\n")
		case fields[0] == "Anonymous:", fields[0] == "Swap:":
			if candidate = candidate && fields[1] == "0"; candidate && fields[0] == "Swap:" { // the later of the two
				regions = append(regions, current)
			}
		}
	}
	return regions
}
