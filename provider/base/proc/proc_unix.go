//go:build unix

package proc

import (
	"crypto/rand"
	"io"
	"os/exec"
	"strconv"
	"syscall"
)

// markPrefix starts the name of a variable that the whole family inherits, by
// which those that leave the process group can still be told.
const markPrefix = "TRIPTYCH_CHILD_"

// guardScript waits for the end of its input, which only our death brings, and
// then kills the group: by number, and where there is a /proc also by mark.
const guardScript = `trap '' HUP INT TERM; read -r _; kill -s KILL -- "-$1"
for f in $(grep -lsF "$2" /proc/[0-9]*/environ); do f=${f#/proc/}; kill -s KILL "${f%/*}"; done`

type systemGroup struct {
	leader   int
	strays   strays
	guard    *exec.Cmd
	lifeline io.Closer // held so that the guard's input stays open
}

func start(cmd *exec.Cmd) (systemGroup, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	// A new session is also a new group, and has no terminal to scribble on.
	cmd.SysProcAttr.Setsid = true
	mark := markPrefix + rand.Text()[:12] + "=1"
	cmd.Env = append(cmd.Environ(), mark)
	if err := cmd.Start(); err != nil {
		return systemGroup{}, err
	}
	g := systemGroup{leader: cmd.Process.Pid, strays: straysOf(cmd.Process.Pid, mark)}

	// Without a shell there is no guard, and only our SIGKILL leaves orphans.
	guard := exec.Command("/bin/sh", "-c", guardScript, "triptych-guard", strconv.Itoa(g.leader), mark)
	guard.Env = []string{"PATH=/usr/bin:/bin"}
	guard.Dir = "/"
	guard.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if lifeline, err := guard.StdinPipe(); err == nil && guard.Start() == nil {
		g.guard, g.lifeline = guard, lifeline
	}
	return g, nil
}

func (g systemGroup) terminate() bool { return syscall.Kill(-g.leader, syscall.SIGTERM) == nil }

func (g systemGroup) alive() bool { return syscall.Kill(-g.leader, 0) == nil }

func (g systemGroup) kill() {
	_ = syscall.Kill(-g.leader, syscall.SIGKILL) // fails only if none is left
	g.strays.kill()
	if g.guard != nil {
		_ = g.guard.Process.Kill()
		_ = g.guard.Wait() // reports the kill
	}
}
