package storytest

import "os"

func terminate(p *os.Process) error { return p.Kill() }

// Alive reports whether a process runs.
func Alive(pid int) bool {
	p, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	_ = p.Release()
	return true
}
