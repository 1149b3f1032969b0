//go:build unix && !linux

package proc

// strays stands for the descendants that left their leader's process group,
// which only Linux offers a way to find.
type strays struct{}

func straysOf(int, string) strays { return strays{} }

func (strays) kill() {}
