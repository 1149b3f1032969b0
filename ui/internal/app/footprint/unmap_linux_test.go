package footprint

import (
	"os"
	"slices"
	"testing"
)

func TestOnlyUnchangedPagesOfTheProgramAreUnmapped(t *testing.T) {
	const smaps = `1000-2000 r-xp 00000000 fe:00 7   /my bin/app
Anonymous:  0 kB
Swap:       0 kB
2000-3000 r--p 00001000 fe:00 7   /my bin/app
Anonymous:  4 kB
Swap:       0 kB
3000-4000 r--p 00002000 fe:00 7   /my bin/app
Anonymous:  0 kB
Swap:       4 kB
4000-5000 rw-p 00003000 fe:00 7   /my bin/app
Anonymous:  0 kB
Swap:       0 kB
5000-6000 r--p 00000000 00:00 0
Anonymous:  0 kB
Swap:       0 kB
`
	if got := pristine(smaps, "/my bin/app"); !slices.Equal(got, []region{{0x1000, 0x2000}}) {
		t.Errorf("got %x", got)
	}
}

func TestTheProgramRunsOnAfterShrinking(t *testing.T) {
	shrink()
	program, _ := os.Executable()
	if smaps, err := os.ReadFile("/proc/self/smaps"); err != nil || len(pristine(string(smaps), program)) == 0 {
		t.Errorf("this kernel's list has no mapping of %s to shrink (%v)", program, err)
	}
}
