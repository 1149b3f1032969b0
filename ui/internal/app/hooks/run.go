package hooks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/triptych/triptych/provider/base/proc"
)

const (
	maxOutputBytes = 1 << 20
	// pipeGrace is how long a child that a hook left running may hold its output open.
	pipeGrace = 200 * time.Millisecond
	// closeGrace is how long such a child may delay the program's end.
	closeGrace = time.Second
	exitBlock  = 2
)

// An outcome is what a command did. Err is set for any end but the exit codes 0 and 2.
type outcome struct {
	stdout, stderr string
	blocked        bool
	err            error
}

// String is the outcome as the trace keeps it.
func (o outcome) String() string {
	parts := []string{o.stdout}
	if o.stderr != "" {
		parts = append(parts, "stderr: "+o.stderr)
	}
	if o.blocked {
		parts = append(parts, "exit code 2")
	}
	return strings.TrimSpace(strings.Join(parts, "\n"))
}

// capped keeps the start of an output, and ends a command that writes too much.
type capped struct {
	kept bytes.Buffer
	full context.CancelCauseFunc
}

func (c *capped) Write(p []byte) (int, error) {
	room := maxOutputBytes - c.kept.Len()
	if len(p) > room {
		c.full(errors.New("it wrote more than the limit of 1 MiB"))
	}
	c.kept.Write(p[:min(len(p), room)])
	return len(p), nil
}

func (c *capped) text() string {
	return strings.TrimSpace(strings.ToValidUTF8(c.kept.String(), "\ufffd"))
}

func (r *Runner) run(ctx context.Context, hook Hook, input []byte) outcome {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	defer time.AfterFunc(hook.timeout, func() { end(fmt.Errorf("it timed out after %v", hook.timeout)) }).Stop()

	shell, err := exec.LookPath("bash")
	if err != nil {
		shell = "sh"
	}
	stdout, stderr := &capped{full: end}, &capped{full: end}
	cmd := exec.Command(shell, "-c", hook.Command) //nolint:noctx,gosec // It is the user's own, and its whole group is ended below.
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.dir, slices.Concat(r.environ(), r.file.Variables(r.dir)), pipeGrace
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(append(input, '\n')), stdout, stderr
	group, err := proc.Start(cmd)
	if err != nil {
		return outcome{err: err}
	}
	deadline := time.Now().Add(hook.timeout)
	defer context.AfterFunc(ctx, group.Kill)()
	_ = cmd.Wait() // The state says more, and a hook need not read its input.
	o := outcome{stdout: stdout.text(), stderr: stderr.text(), blocked: cmd.ProcessState.ExitCode() == exitBlock}
	if ctx.Err() != nil {
		o.blocked, o.err = false, context.Cause(ctx)
	} else if !o.blocked && cmd.ProcessState.ExitCode() != 0 {
		o.err = fmt.Errorf("it ended with %v", cmd.ProcessState)
	}
	if ctx.Err() == nil && group.Alive() {
		r.background.Go(func() { r.outwait(group, deadline) })
	} else {
		group.Kill()
	}
	return o
}

// outwait lets what a hook started in the background finish, as a sound or a notification must.
// That has until the hook's own deadline, or a last moment when the program ends.
func (r *Runner) outwait(group *proc.Group, deadline time.Time) {
	defer group.Kill()
	for closing := r.closing; group.Alive() && time.Now().Before(deadline); {
		select {
		case <-closing:
			closing, deadline = nil, time.Now().Add(min(time.Until(deadline), closeGrace))
		case <-time.After(100 * time.Millisecond):
		}
	}
}
