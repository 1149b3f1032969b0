package native

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/mark3labs/mcp-go/server"

	"github.com/triptych/triptych/mcpconn/builtin/internal/tool"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider/base/proc"
)

const (
	maxOutputBytes = 256 << 10 // of each stream
	// pipeGrace is how long the output may stay open after the shell has
	// exited, as it does when a job in the background has inherited it.
	pipeGrace = 250 * time.Millisecond
)

type shell struct{ Options }

type commandResult struct {
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	ExitCode int    `json:"exit_code"`
}

func (s shell) tool() server.ServerTool {
	return tool.New(tool.Spec{
		Tool:        manifest.Bash,
		Description: fmt.Sprintf("Run a shell command in the working folder, with no input, for at most %v. Background jobs end with it.", s.Timeout),
		Schema:      `{"type":"object","properties":{"command":{"type":"string"}},"required":["command"]}`,
		Writes:      true,
		OpenWorld:   true,
	}, func(ctx context.Context, args *tool.Arguments) (commandResult, error) {
		command := args.String("command")
		if args.Err != nil {
			return commandResult{}, args.Err
		}
		live := &liveOutput{report: func(size int64, tail string) { args.Progress(ctx, size, tail) }}
		defer live.stop()
		return s.run(ctx, command, live)
	})
}

func (s shell) run(ctx context.Context, command string, live io.Writer) (commandResult, error) {
	program, err := exec.LookPath("bash")
	if err != nil {
		if program, err = exec.LookPath("sh"); err != nil {
			return commandResult{}, errors.New("neither bash nor sh is on the PATH")
		}
	}
	limited, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	var stdout, stderr output
	cmd := exec.Command(program, "-c", command) //nolint:noctx // The whole group is ended below.
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.Dir, s.environ(), pipeGrace
	cmd.Stdout, cmd.Stderr = io.MultiWriter(&stdout, live), io.MultiWriter(&stderr, live)
	group, err := proc.Start(cmd)
	if err != nil {
		return commandResult{}, fmt.Errorf("start the shell: %w", err)
	}
	defer group.Kill()
	spare := context.AfterFunc(limited, group.Kill)
	err = cmd.Wait()
	switch killed := !spare(); {
	case ctx.Err() != nil:
		return commandResult{}, ctx.Err()
	case killed:
		return commandResult{}, fmt.Errorf("the command timed out after %v and was killed\nstdout: %s\nstderr: %s", s.Timeout, &stdout, &stderr)
	case cmd.ProcessState == nil:
		return commandResult{}, err
	}
	code := cmd.ProcessState.ExitCode()
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		code = 128 + int(status.Signal()) // as a shell reports it
	}
	return commandResult{stdout.String(), stderr.String(), code}, nil
}

func (s shell) environ() []string {
	if s.Environ != nil {
		return s.Environ
	}
	environ := []string{}
	for _, name := range []string{"PATH", "HOME", "USER", "LANG", "TMPDIR", "TEMP", "SYSTEMROOT", "USERPROFILE"} {
		if value, ok := os.LookupEnv(name); ok {
			environ = append(environ, name+"="+value)
		}
	}
	return environ
}

// An output keeps the start and the end of a stream, where the news usually is.
type output struct {
	head, tail []byte
	total      int64
}

func (o *output) Write(p []byte) (int, error) {
	const half = maxOutputBytes / 2
	o.total += int64(len(p))
	n := min(len(p), half-len(o.head))
	o.head, o.tail = append(o.head, p[:n]...), append(o.tail, p[n:]...)
	if len(o.tail) > 2*half {
		o.tail = o.tail[:copy(o.tail, o.tail[len(o.tail)-half:])]
	}
	return len(p), nil
}

func (o *output) String() string {
	if o.total <= maxOutputBytes {
		return string(o.head) + string(o.tail)
	}
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", wholeRunes(o.head), o.total-maxOutputBytes, o.tail[len(o.tail)-maxOutputBytes/2:])
}
