// Package proc starts a child process so that it can later be ended together
// with everything it started. It is no API.
package proc

import (
	"os/exec"
	"sync"
	"time"
)

// Group is a child process and its descendants. If this program dies without
// ending the group, even by SIGKILL, the group is ended for it.
type Group struct {
	system systemGroup
	kill   sync.Once
}

// Start starts cmd in a group of its own, away from the terminal. The caller
// still calls cmd.Wait, and calls Kill or Stop in the end even if cmd exited by
// itself, since its children may not have.
func Start(cmd *exec.Cmd) (*Group, error) {
	system, err := start(cmd)
	if err != nil {
		return nil, err
	}
	return &Group{system: system}, nil
}

// Kill ends every process of the group at once. Later calls do nothing.
func (g *Group) Kill() { g.kill.Do(g.system.kill) }

// Alive reports whether any process of the group is left. On Windows it is always false.
func (g *Group) Alive() bool { return g.system.alive() }

// Stop asks the group to end, and kills what is left of it after grace.
func (g *Group) Stop(grace time.Duration) {
	g.kill.Do(func() {
		deadline := time.Now().Add(grace)
		for alive := g.system.terminate(); alive && time.Now().Before(deadline); alive = g.system.alive() {
			time.Sleep(5 * time.Millisecond)
		}
		g.system.kill()
	})
}
