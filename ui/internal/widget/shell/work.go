package shell

import (
	"context"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
)

// Done is the message in which background work comes back. The root's Update calls it.
type Done func()

// work is what is on its way out of Update, or back into it.
type work struct {
	commands []tea.Cmd // for the next Flush
	jobs     []tea.Cmd // likewise, but Settle runs these

	mu     sync.Mutex
	send   func(tea.Msg)
	posted []func()
	waking bool // a message that will run posted is on its way
}

// Run hands cmd to Bubble Tea at the end of this Update.
func (s *Shell) Run(cmd tea.Cmd) {
	if cmd != nil {
		s.commands = append(s.commands, cmd)
	}
}

// Go runs work in the background, and then what it returns, unless that is nil, inside Update.
func (s *Shell) Go(work func(ctx context.Context) (then func())) {
	s.jobs = append(s.jobs, func() tea.Msg {
		if then := work(s.ctx); then != nil {
			return Done(then)
		}
		return nil
	})
}

// Try is Go for work that may fail. A failure is shown as a warning; otherwise then runs, unless it is nil.
func (s *Shell) Try(work func(ctx context.Context) error, then func()) {
	s.Go(func(ctx context.Context) func() {
		if err := work(ctx); err != nil {
			return func() { s.Warn(err) }
		}
		return then
	})
}

// Post runs then inside Update. It may be called from any goroutine, never
// blocks, and keeps the order of calls. A burst of posts costs one frame.
func (s *Shell) Post(then func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.posted = append(s.posted, then)
	s.wake()
}

// After runs then inside Update once d has passed, unless the timer is stopped.
func (s *Shell) After(d time.Duration, then func()) *time.Timer {
	return time.AfterFunc(d, func() { s.Post(then) })
}

// SetSender connects Post to the running program. Earlier posts are kept for it.
func (s *Shell) SetSender(send func(tea.Msg)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.send = send
	s.wake()
}

// wake needs s.mu.
func (s *Shell) wake() {
	if s.send != nil && !s.waking && len(s.posted) > 0 {
		s.waking = true
		go s.send(Done(func() { s.runPosted() }))
	}
}

func (s *Shell) runPosted() (ran bool) {
	s.mu.Lock()
	posted := s.posted
	s.posted, s.waking = nil, false
	s.mu.Unlock()
	for _, then := range posted {
		then()
	}
	return len(posted) > 0
}

// Flush returns what Run and Go were given. The root calls it at the end of Update.
func (s *Shell) Flush() tea.Cmd {
	cmd := tea.Batch(append(s.commands, s.jobs...)...)
	s.commands, s.jobs = nil, nil
	return cmd
}

// Settle stands in for Bubble Tea in tests: on the caller's goroutine it runs
// what Go and Post were given, and what that starts, until nothing is left.
// What Run was given stays for Flush.
func (s *Shell) Settle() {
	for s.runPosted() || len(s.jobs) > 0 {
		jobs := s.jobs
		s.jobs = nil
		for _, job := range jobs {
			if done, ok := job().(Done); ok {
				done()
			}
		}
	}
}
