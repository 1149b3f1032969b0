package batch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/session/batch/internal/journal"
	"github.com/triptych/triptych/session/batch/internal/rowfile"
	"github.com/triptych/triptych/session/internal/pace"
)

// minWindow is how many rows may wait behind a slow one where order matters.
const minWindow = 1000

// An item is one input row on its way through the blocks.
type item struct {
	number   int // in the input, from 1
	turn     int // among the items of this run, from 0
	branches []branch
	steps    map[string]journal.Step // that earlier runs paid for
}

func newItem(number int, row rowfile.Row, steps map[string]journal.Step) *item {
	return &item{number: number, branches: []branch{{row: row}}, steps: steps}
}

// A flow is one run of a pipeline. Each block is a stage with its own workers,
// joined to the next by a channel.
type flow struct {
	*Pipeline
	ordered bool // items come out in the order that they went in
	record  func(row int, step journal.Step) error
	spend   func(provider.Usage)
}

// run calls done, on the caller's goroutine, with each item that has passed
// every block. It returns once all its goroutines have ended.
func (f *flow) run(ctx context.Context, items iter.Seq2[*item, error], done func(*item) (more bool)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)

	size := minWindow
	for _, b := range f.blocks {
		size += b.width
	}
	window := make(chan struct{}, size)
	source := make(chan *item)
	group.Go(func() error {
		defer close(source)
		turn := 0
		for it, err := range items {
			if err != nil {
				return err
			}
			it.turn, turn = turn, turn+1
			if !send(ctx, window, struct{}{}) || !send(ctx, source, it) {
				return ctx.Err()
			}
		}
		return nil
	})

	var out <-chan *item = source
	for _, b := range f.blocks {
		if b.width == 1 && b.connect != nil { // its rows may be turns of one conversation
			out = inOrder(ctx, group, out)
		}
		out = f.stage(ctx, group, b, out)
	}
	if f.ordered {
		out = inOrder(ctx, group, out)
	}
	for it := range out {
		<-window
		if !done(it) {
			cancel()
			_ = group.Wait() // it can only report that cancellation
			return nil
		}
	}
	return group.Wait()
}

func send[T any](ctx context.Context, to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}

func inOrder(ctx context.Context, group *errgroup.Group, in <-chan *item) <-chan *item {
	out := make(chan *item)
	group.Go(func() error {
		defer close(out)
		early, next := map[int]*item{}, 0
		for it := range in {
			for early[it.turn] = it; early[next] != nil; next++ {
				if !send(ctx, out, early[next]) {
					return ctx.Err()
				}
				delete(early, next)
			}
		}
		return nil
	})
	return out
}

// A stage is one block at work.
type stage struct {
	*flow
	block   *block
	agent   agent
	breaker pace.Breaker
}

func (f *flow) stage(ctx context.Context, group *errgroup.Group, b *block, in <-chan *item) <-chan *item {
	s := &stage{flow: f, block: b}
	if b.connect != nil {
		s.agent = b.connect(pace.New(b.width, func(width int, pause time.Duration) {
			f.logf("%s: rate limited (HTTP 429); pausing for %s, then continuing with %d at a time", b.name, pause.Round(100*time.Millisecond), width)
		}))
	}
	out := make(chan *item)
	var workers sync.WaitGroup
	workers.Add(b.width)
	for range b.width {
		group.Go(func() error {
			defer workers.Done()
			for it := range in {
				if err := s.pass(ctx, it); err != nil {
					return err
				}
				if !send(ctx, out, it) {
					return ctx.Err()
				}
			}
			return nil
		})
	}
	group.Go(func() error {
		workers.Wait()
		if close(out); s.agent != nil {
			s.agent.close()
		}
		return nil
	})
	return out
}

// pass takes each of an item's branches through the block.
func (s *stage) pass(ctx context.Context, it *item) error {
	made := make([][]branch, len(it.branches))
	var group errgroup.Group
	group.SetLimit(s.block.width)
	for i, from := range it.branches {
		group.Go(func() (err error) {
			made[i], err = s.block.advance(from, func(key string, row rowfile.Row) (outcome, error) {
				if step, ok := it.steps[key]; ok && step.Error == "" {
					return outcomeOf(step), nil
				}
				return s.callAgent(ctx, it.number, key, row)
			})
			return err
		})
	}
	err := group.Wait()
	it.branches = slices.Concat(made...)
	return err
}

// errNotTried marks the rows of a block whose breaker has tripped.
var errNotTried = errors.New("not tried, since every row so far has failed")

// callAgent calls the agent and records what came of it, unless the run was stopped.
func (s *stage) callAgent(ctx context.Context, number int, key string, row rowfile.Row) (outcome, error) {
	var value json.RawMessage
	err := s.breaker.Tripped()
	if err != nil {
		err = fmt.Errorf("%w: %w", errNotTried, err)
	} else {
		value, err = s.agent.call(ctx, request{row: row, spend: s.spend, warn: func(format string, args ...any) {
			s.logf("warning: row %d: %s: %s", number, s.block.name, fmt.Sprintf(format, args...))
		}})
		if s.breaker.Note(err) {
			s.logf("%s: %d rows have failed and none has succeeded, so the rest are not tried", s.block.name, pace.GiveUpAfter)
		}
	}
	if err != nil && ctx.Err() != nil {
		return outcome{}, ctx.Err()
	}
	step := journal.Step{Key: key, Value: s.hide(value)}
	if err != nil {
		step.Error = s.opts.Secrets.String(err.Error())
		err = &hiddenError{step.Error, err}
	}
	return outcome{values: []json.RawMessage{step.Value}, err: err}, s.record(number, step)
}

// hide takes the secrets out of JSON, and keeps it JSON even where one is a bare number.
func (s *stage) hide(value json.RawMessage) json.RawMessage {
	hidden := s.opts.Secrets.Bytes(value)
	if value != nil && !bytes.Equal(hidden, value) && !json.Valid(hidden) {
		return jsontext.Quote(string(hidden))
	}
	return hidden
}

// hiddenError is an error whose text has had the secrets taken out.
type hiddenError struct {
	text  string
	cause error
}

func (e *hiddenError) Error() string { return e.text }
func (e *hiddenError) Unwrap() error { return e.cause }
