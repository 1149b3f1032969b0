package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
)

// A turn is one run of the loop, with the settings that held when it began.
type turn struct {
	// saveCtx ends the waiting of every save, on whichever goroutine, when the turn is stopped.
	saveCtx context.Context
	conv    *Conversation
	agent   Agent
	result  Result
	repeats map[repeatedCall]int
	// offered holds the last request's tools by alias, since a server that connects later can change aliases.
	offered map[string]mcpconn.Tool
	// written holds the last reply's calls as the model wrote them, in order.
	written []writtenCall
	// sharing counts the last reply's calls, whose results share the window.
	sharing int
	// prompt is the last one of this turn. Reviews have sent the model back sentBack times, and may halt the turn.
	prompt   string
	sentBack int
	halted   atomic.Pointer[string]
	// These keep a turn from saying or trying a thing twice.
	toldTooLarge, toldUnreadable, triedSmaller bool

	observing sync.Mutex
	observe   func(Event)
}

func (c *Conversation) newTurn(ctx context.Context, observe func(Event)) *turn {
	return &turn{saveCtx: ctx, conv: c, agent: c.Agent(), observe: observe, repeats: map[repeatedCall]int{}}
}

func (c *Conversation) beginTurn(ctx context.Context, observe func(Event)) (*turn, error) {
	t := c.newTurn(ctx, observe)
	if t.agent.Model == nil {
		return nil, ErrNoModel
	}
	return t, c.claim()
}

func (t *turn) end() {
	t.save()
	t.conv.release()
}

// runTurn lets prepare shape the end of the path, then runs the loop from there.
func (c *Conversation) runTurn(ctx context.Context, observe func(Event), prepare func(*turn) error) (Result, error) {
	t, err := c.beginTurn(ctx, observe)
	if err != nil {
		return Result{}, err
	}
	defer t.end()
	c.openInbox()
	c.takeCharges() // Those from before the turn are not its own.
	if err := prepare(t); err != nil {
		return Result{Unsent: c.closeInbox()}, err
	}
	t.save()
	err = t.loop(ctx)
	t.result.Usage = t.result.Usage.Add(c.takeCharges())
	t.result.Unsent = c.closeInbox()
	if c.journal.archive == nil {
		path := c.heldPath()
		t.result.Messages = withSystem(t.agent, path, messagesOf(modelEntries(path)))
	}
	return t.result, err
}

func (t *turn) loop(ctx context.Context) error {
	if err := t.awaitServers(ctx); err != nil {
		return err
	}
	t.fetchTasks(ctx, false)
	t.review(ctx, Moment{Phase: PhaseReady, Text: t.prompt})
	var answer string // set while only a message that joins the turn keeps it going
	for t.result.Iterations < cmp.Or(max(t.agent.MaxIterations, 0), defaultMaxIterations) {
		if err := cmp.Or(t.haltedErr(), t.checkCost()); err != nil {
			return err
		}
		if t.agent.Hub != nil {
			t.agent.Hub.Refresh(ctx)
		}
		if allRefused := t.takeSteering(ctx); allRefused && answer != "" {
			t.result.Text = answer
			return ctx.Err()
		}
		reply, err := t.nextReply(ctx)
		if err != nil {
			return err
		}
		t.result.Iterations++
		answered := len(reply.ToolCalls) == 0 && !t.sendsBack(ctx, reply.Content)
		if answer = ""; answered {
			answer = reply.Content
		}
		if answered && t.conv.closeInboxIfEmpty() {
			t.result.Text = reply.Content
			return nil
		}
		t.sharing = len(reply.ToolCalls)
		if err := t.runCalls(ctx, reply.ToolCalls); err != nil {
			return err
		}
		t.save()
	}
	t.result.MaxIterationsReached = true
	return nil
}

// nextReply makes one model call, first making room for it and again after an overflow.
func (t *turn) nextReply(ctx context.Context) (provider.Message, error) {
	const maxOverflows = 4
	p, err := t.fit(ctx, 0)
	for overflows := 0; err == nil; overflows++ {
		var reply provider.Message
		if reply, err = t.send(ctx, p); t.mayBeOverflow(p, err) {
			return t.trySmaller(ctx, p, err)
		}
		if !errors.Is(err, provider.ErrOverflow) || overflows == maxOverflows {
			return reply, err
		}
		p, err = t.shrink(ctx, p, err)
	}
	return provider.Message{}, err
}

func (t *turn) send(ctx context.Context, p plan) (provider.Message, error) {
	t.offered = p.byAlias()
	t.conv.readerOffered.Store(p.readable)
	t.noteToolSearch(p)
	t.noteTooLarge(p)
	t.emit(p.measured())
	entry, err := t.callForReply(ctx, p.request)
	if err != nil {
		return provider.Message{}, err
	}
	t.noteUnpriced(entry)
	if problem := t.diagnose(entry, p.request.Tools); problem != "" {
		t.note(problem)
	}
	t.emit(Measured{Tokens: entry.Model.Usage.Input + entry.Model.Usage.Output, Window: p.window, Estimated: entry.Model.Estimated})
	return entry.Message, nil
}

// awaitServers holds the turn until the servers are ready or their time is up.
func (t *turn) awaitServers(ctx context.Context) error {
	offersNone := t.agent.Tools != nil && len(t.agent.Tools) == 0
	if t.agent.Hub == nil || offersNone {
		return nil
	}
	const unnoticed = 200 * time.Millisecond
	limit := cmp.Or(t.agent.ServerWait, defaultServerWait)
	late := waitFor(ctx, t.agent.Hub, min(unnoticed, limit))
	if !slices.ContainsFunc(late, func(name string) bool { return !slices.Contains(t.conv.late, name) }) {
		return ctx.Err()
	}
	t.emit(Waiting{Servers: late})
	late = waitFor(ctx, t.agent.Hub, limit-unnoticed)
	t.emit(Waiting{})
	if ctx.Err() == nil && len(late) > 0 {
		t.conv.late = late
		t.note(fmt.Sprintf("Continuing without %s: not ready after %s.", strings.Join(late, ", "), limit))
	}
	return ctx.Err()
}

func waitFor(ctx context.Context, hub *mcpconn.Hub, limit time.Duration) (late []string) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return hub.Wait(ctx)
}

func (t *turn) addPrompt(ctx context.Context, prompt Prompt, edited bool) error {
	if prompt.Tools != nil {
		t.agent.Tools = prompt.Tools
	}
	e := prompt.entry()
	e.Edited = edited
	return t.admitPrompt(ctx, e)
}

func (t *turn) branchAt(id string) {
	t.conv.moveLeaf(id)
	t.emit(Branched{Path: values(t.conv.heldPath())})
}

func (t *turn) note(text string) {
	t.add(Entry{Kind: KindNote, Status: StatusDone, Message: provider.Message{Role: provider.RoleSystem, Content: text}})
}

// add and update change the history and tell the observer; save makes that last.
func (t *turn) add(e Entry) Entry {
	e = t.conv.appendEntry(e)
	t.emit(Added{Entry: e.clone()})
	return e
}

func (t *turn) update(e Entry) {
	t.conv.replace(e)
	t.emit(Updated{Entry: e.clone()})
}

func (t *turn) save() {
	if err := t.conv.saveChanges(t.saveCtx); err != nil {
		t.emit(Warning{Err: fmt.Errorf("part of this chat is not being saved, but continues in memory: %w", err)})
	}
}

func (t *turn) emit(event Event) {
	if t.observe == nil {
		return
	}
	t.observing.Lock()
	defer t.observing.Unlock()
	t.observe(event)
}
