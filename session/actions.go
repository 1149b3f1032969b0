package session

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/triptych/triptych/provider"
)

// A Prompt is a user's message.
type Prompt struct {
	Text   string
	Images []provider.Image
	// Tools, unless nil, replaces [Agent.Tools] for this turn.
	Tools []string
}

func (p Prompt) entry() Entry {
	return Entry{Kind: KindPrompt, Status: StatusDone, Message: provider.Message{Role: provider.RoleUser, Content: p.Text, Images: shrunk(p.Images)}}
}

// Result is how a turn ended. After an error it holds what the turn did until then.
type Result struct {
	// Text is the final answer; it is empty if the turn ended on tool calls.
	Text string
	// Messages is the whole conversation, as [Conversation.Messages] gives it.
	// It is nil with an [Archive], where making it would read the whole history.
	Messages             Messages
	Iterations           int
	MaxIterationsReached bool
	Usage                provider.Usage
	// Unsent holds what [Conversation.Steer] took too late for any model call of the turn.
	Unsent []Prompt
}

// Send runs one turn: model calls and the tool calls that they ask for, until the model answers or the limit is
// reached. Observe may be nil. Cancelling ctx stops the turn at once and leaves a valid history, which a later
// turn can continue.
func (c *Conversation) Send(ctx context.Context, prompt Prompt, observe func(Event)) (Result, error) {
	return c.runTurn(ctx, observe, func(t *turn) error {
		return t.addPrompt(ctx, prompt, false)
	})
}

// Chat is Send for callers who want only the answer. It reports the limit as [ErrMaxIterations].
func (c *Conversation) Chat(ctx context.Context, text string) (string, error) {
	result, err := c.Send(ctx, Prompt{Text: text}, nil)
	return result.Text, result.orLimit(err)
}

func (r Result) orLimit(err error) error {
	if err == nil && r.MaxIterationsReached {
		return ErrMaxIterations
	}
	return err
}

// Events is Send as a sequence. An error, the limit included, is its last item;
// leaving the loop early stops the turn.
func (c *Conversation) Events(ctx context.Context, prompt Prompt) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		events := make(chan Event)
		var err error
		go func() {
			defer close(events)
			result, failure := c.Send(ctx, prompt, func(e Event) { events <- e })
			err = result.orLimit(failure)
		}()
		defer func() {
			cancel()
			for range events { // the turn ends only once its last events are taken
			}
		}()
		for event := range events {
			if !yield(event, nil) {
				return
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// Continue resumes a turn that failed, was stopped or reached its limit. A reply that was cut short stays on its
// own branch, and the model is asked again.
func (c *Conversation) Continue(ctx context.Context, observe func(Event)) (Result, error) {
	return c.runTurn(ctx, observe, func(t *turn) error {
		last, found := lastModelEntry(c.heldPath())
		switch {
		case !found || last.Kind == KindPrompt && last.Status == StatusRefused || last.Kind == KindReply && last.Status == StatusDone && len(last.Message.ToolCalls) == 0:
			return ErrNothingToDo
		case last.Kind == KindReply && last.Status != StatusDone:
			t.branchAt(last.Parent)
		}
		return nil
	})
}

func lastModelEntry(path []*Entry) (*Entry, bool) {
	for _, e := range slices.Backward(path) {
		if e.Kind == KindPrompt || e.Kind == KindReply || e.Kind == KindResult {
			return e, true
		}
	}
	return nil, false
}

// Edit runs a turn on a new branch, with prompt in place of the prompt id.
func (c *Conversation) Edit(ctx context.Context, id string, prompt Prompt, observe func(Event)) (Result, error) {
	return c.runTurn(ctx, observe, func(t *turn) error {
		old, err := c.lookUpKind(id, KindPrompt)
		if err != nil {
			return err
		}
		t.branchAt(old.Parent)
		return t.addPrompt(ctx, prompt, true)
	})
}

// Retry makes a reply again on a new branch. Given a prompt, it answers that anew.
func (c *Conversation) Retry(ctx context.Context, id string, observe func(Event)) (Result, error) {
	return c.runTurn(ctx, observe, func(t *turn) error {
		e, err := c.lookUp(id)
		for err == nil && e.Kind != KindPrompt && e.Kind != KindReply {
			e, err = c.lookUp(e.Parent)
		}
		switch {
		case err != nil:
			return err
		case e.Kind == KindPrompt && e.Status == StatusRefused:
			return fmt.Errorf("%w: this prompt was not sent, so edit it", ErrNothingToDo)
		case e.Kind == KindPrompt:
			t.branchAt(e.ID)
		default:
			t.branchAt(e.Parent)
		}
		return nil
	})
}

// WhatIf lets the model go on, on a new branch, as if the tool call id had returned result.
func (c *Conversation) WhatIf(ctx context.Context, id, result string, observe func(Event)) (Result, error) {
	return c.runTurn(ctx, observe, func(t *turn) error {
		old, err := c.lookUpKind(id, KindResult)
		if err != nil {
			return err
		}
		if old, err = c.load(ctx, old); err != nil {
			return err
		}
		others := c.loadAll(resultsAfter(c.heldPath(), id))
		t.branchAt(old.Parent)
		t.add(Entry{
			Kind: KindResult, Status: StatusDone, Edited: true,
			Message: provider.Message{Role: provider.RoleTool, ToolCallID: old.Message.ToolCallID, Content: result},
			Tool:    &ToolCall{Server: old.Tool.Server, Name: old.Tool.Name, Called: old.Tool.Called, Arguments: old.Tool.Arguments, Found: old.Tool.Found},
		})
		for _, other := range others {
			t.add(*other)
		}
		return nil
	})
}

// resultsAfter returns the later results of the same reply as the result id.
func resultsAfter(path []*Entry, id string) (results []*Entry) {
	at := slices.IndexFunc(path, func(e *Entry) bool { return e.ID == id })
	if at < 0 {
		return nil
	}
	for _, e := range path[at+1:] {
		if e.Kind == KindReply || e.Kind == KindPrompt {
			break
		}
		if e.Kind == KindResult {
			results = append(results, e)
		}
	}
	return results
}

func (c *Conversation) lookUpKind(id string, kind Kind) (Entry, error) {
	e, err := c.lookUp(id)
	if err == nil && e.Kind != kind {
		err = fmt.Errorf("%w: %q is a %s, not a %s", ErrNoEntry, id, e.Kind, kind)
	}
	return e, err
}

// Compact has the model summarise the conversation so far, and goes on from that summary.
func (c *Conversation) Compact(ctx context.Context, observe func(Event)) error {
	t, err := c.beginTurn(ctx, observe)
	if err != nil {
		return err
	}
	defer t.end()
	view := t.plan(ctx).view
	if len(view.entries) == 0 {
		return ErrNothingToDo
	}
	t.review(ctx, Moment{Phase: PhaseCompact, ByHand: true})
	if err := t.haltedErr(); err != nil {
		return err
	}
	err = t.summarise(ctx, view, len(view.entries))
	t.measure(ctx)
	return err
}

var errNoTools = errors.New("the agent has no tools")
