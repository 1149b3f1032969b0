package proc

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
)

// strays finds the descendants that left their leader's process group.
type strays struct {
	session int
	born    uint64
	mark    []byte
}

func straysOf(leader int, mark string) strays {
	_, born, _ := stat(leader)
	return strays{session: leader, born: born, mark: []byte(mark)}
}

func (s strays) kill() {
	entries, _ := os.ReadDir("/proc") // no /proc, no way to tell
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && s.includes(pid) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

func (s strays) includes(pid int) bool {
	session, born, ok := stat(pid)
	if !ok || born < s.born {
		return false
	}
	if session == s.session {
		return true
	}
	environ, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return bytes.Contains(environ, s.mark)
}

// stat returns a process's session and its start time in ticks since boot.
func stat(pid int) (session int, born uint64, ok bool) {
	data, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return 0, 0, false
	}
	// The command's name comes before these fields and may hold anything.
	fields := bytes.Fields(data[bytes.LastIndexByte(data, ')')+1:])
	if len(fields) < 20 {
		return 0, 0, false
	}
	session, _ = strconv.Atoi(string(fields[3]))
	born, _ = strconv.ParseUint(string(fields[19]), 10, 64)
	return session, born, true
}
