package storytest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

// Run runs triptych to its end, with no input and no terminal.
func (h *Home) Run(args ...string) *Result {
	h.t.Helper()
	return h.Spawn(args...).Wait()
}

// Pipe is Run with stdin piped in.
func (h *Home) Pipe(stdin string, args ...string) *Result {
	h.t.Helper()
	cmd := h.Command(Binary(h.t), args...)
	cmd.Stdin = strings.NewReader(stdin)
	return h.Start(cmd).Wait()
}

// Spawn starts triptych and leaves it running.
func (h *Home) Spawn(args ...string) *Process {
	h.t.Helper()
	return h.Start(h.Command(Binary(h.t), args...))
}

// Start starts what Command prepared, and collects its output.
func (h *Home) Start(cmd *exec.Cmd) *Process {
	h.t.Helper()
	p := &Process{patience: Patience}
	if h.Slow {
		p.patience *= 5
	}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	cmd.WaitDelay = 5 * time.Second // a leaked grandchild may hold the pipes open
	if err := cmd.Start(); err != nil {
		h.t.Fatal(err)
	}
	p.child = h.watch(cmd)
	return p
}

// child is a started program that is ended with the test.
type child struct {
	t         testing.TB
	cmd       *exec.Cmd
	exited    chan struct{}
	afterExit func() // may be nil
}

func (h *Home) watch(cmd *exec.Cmd) *child {
	c := &child{t: h.t, cmd: cmd, exited: make(chan struct{})}
	go func() {
		defer close(c.exited)
		_ = cmd.Wait() // ProcessState has the outcome
	}()
	h.t.Cleanup(func() {
		// Ask first, so that it takes its own children with it.
		if terminate(cmd.Process) != nil || !c.exitsWithin(10*time.Second) {
			_ = cmd.Process.Kill()
		}
		if <-c.exited; c.afterExit != nil {
			c.afterExit()
		}
	})
	if h.CapMiB > 0 {
		c.capMemory(h.CapMiB)
	}
	return c
}

func (c *child) exitsWithin(limit time.Duration) bool {
	select {
	case <-c.exited:
		return true
	case <-time.After(limit):
		return false
	}
}

// Running reports whether the program has yet to exit.
func (c *child) Running() bool {
	select {
	case <-c.exited:
		return false
	default:
		return true
	}
}

// PID returns the program's process id.
func (c *child) PID() int { return c.cmd.Process.Pid }

// Signal sends the program a signal, such as os.Interrupt or os.Kill.
func (c *child) Signal(signal os.Signal) {
	c.t.Helper()
	if err := c.cmd.Process.Signal(signal); err != nil {
		c.t.Fatalf("sending %v: %v", signal, err)
	}
}

// Process is a running program whose output is collected.
type Process struct {
	*child
	stdout, stderr buffer
	patience       time.Duration
}

// Stdout returns what the program has printed so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns what the program has written to stderr so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Await waits until stderr or stdout matches a regular expression, and returns
// the match and its groups.
func (p *Process) Await(pattern string) []string {
	p.t.Helper()
	re := regexp.MustCompile(pattern)
	var match []string
	eventually(func() bool {
		running := p.Running()
		match = re.FindStringSubmatch(p.Stderr() + "\n" + p.Stdout())
		return match != nil || !running
	})
	if match == nil {
		p.result().fail("it never wrote /%s/", pattern)
	}
	return match
}

// Wait waits for the program to exit. A Go panic fails the test.
func (p *Process) Wait() *Result {
	p.t.Helper()
	if !p.exitsWithin(p.patience) {
		p.result().fail("it did not exit")
	}
	r := p.result()
	if strings.Contains(r.Stderr, " [running]:\n") {
		r.fail("it panicked")
	}
	return r
}

func (p *Process) result() *Result {
	r := &Result{t: p.t, args: p.cmd.Args[1:], Code: -1}
	if !p.Running() {
		r.Code = p.cmd.ProcessState.ExitCode()
	}
	r.Stdout, r.Stderr = p.Stdout(), p.Stderr()
	return r
}

// Result is what a finished command did. Its checks can be chained.
type Result struct {
	Stdout, Stderr string
	Code           int // -1 if a signal killed it

	t    testing.TB
	args []string
}

// Succeeds checks that the exit code is 0.
func (r *Result) Succeeds() *Result {
	r.t.Helper()
	return r.Exits(0)
}

// Exits checks the exit code.
func (r *Result) Exits(code int) *Result {
	r.t.Helper()
	if r.Code != code {
		r.fail("want exit code %d", code)
	}
	return r
}

// Prints checks that stdout holds each text.
func (r *Result) Prints(texts ...string) *Result {
	r.t.Helper()
	if text, ok := missing(r.Stdout, texts); ok {
		r.fail("stdout lacks %q", text)
	}
	return r
}

// PrintsExactly checks the whole of stdout.
func (r *Result) PrintsExactly(text string) *Result {
	r.t.Helper()
	if r.Stdout != text {
		r.fail("want stdout %q, not %q", text, r.Stdout)
	}
	return r
}

// Says checks that stderr holds each text.
func (r *Result) Says(texts ...string) *Result {
	r.t.Helper()
	if text, ok := missing(r.Stderr, texts); ok {
		r.fail("stderr lacks %q", text)
	}
	return r
}

// Omits checks that neither stdout nor stderr holds any of the texts.
func (r *Result) Omits(texts ...string) *Result {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.Stdout, text) || strings.Contains(r.Stderr, text) {
			r.fail("the output has %q", text)
		}
	}
	return r
}

// JSON decodes stdout into value.
func (r *Result) JSON(value any) *Result {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), value); err != nil {
		r.fail("stdout is not the JSON wanted: %v", err)
	}
	return r
}

func (r *Result) fail(format string, args ...any) {
	r.t.Helper()
	r.t.Fatalf("%q: %s\n--- exit code %d\n--- stdout\n%s\n--- stderr\n%s",
		r.args, fmt.Sprintf(format, args...), r.Code, tail(r.Stdout), tail(r.Stderr))
}

// missing returns the first of texts that is not in output.
func missing(output string, texts []string) (string, bool) {
	for _, text := range texts {
		if !strings.Contains(output, text) {
			return text, true
		}
	}
	return "", false
}

func tail(output string) string {
	const limit = 8 << 10
	if len(output) > limit {
		return "…" + output[len(output)-limit:]
	}
	return output
}

// buffer can be read while a program writes to it.
type buffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}
