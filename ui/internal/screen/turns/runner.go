// Package turns runs the open chat for the screen: it starts the session's
// blocking calls in the background and hands their events to the panes. It is no API.
package turns

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/screen/composer"
	"github.com/triptych/triptych/ui/internal/screen/status"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// A Pane shows a chat's entries.
type Pane interface {
	shell.View
	SetPath([]session.Entry)
	Apply(session.Event)
	Reveal(entryID string)
}

// Opener opens a chat. Preview gets the end of a long one before the rest is read.
type Opener func(ctx context.Context, agent session.Agent, preview func([]session.Entry)) (*session.Conversation, error)

// Approve is the type of Agent.Approve.
type Approve = func(context.Context, session.Approval) (session.Decision, error)

// Options are what the runner needs from outside the screen.
type Options struct {
	Agent session.Agent
	// Stored returns the opener of a stored chat, or of a new one for "".
	Stored func(id string) Opener
	// Approver returns a fresh Agent.Approve, since some approvals last for one chat.
	Approver func() Approve
	// Step asks whether to go on, in step mode.
	Step func(context.Context, session.Entry) (keepStepping bool, err error)
	// ShellHub returns the tools that run the user's own commands, which no model is offered.
	ShellHub func() (*mcpconn.Hub, error)
	// NoModel is called for a prompt that has no model to go to.
	NoModel func()
	// ModelChanged is told each switch of model.
	ModelChanged func(provider.Provider)
}

// Views are the parts of the screen that the runner drives.
type Views struct {
	Conversation, Trace Pane
	// Advise shows a line below the conversation until the chat goes on, and Observe gets every event.
	Advise     func(text string)
	Observe    func(session.Event)
	Input      *composer.Composer
	Inspect    func(entryID string)
	FocusInput func()
	// ChatChanged, AgentChanged and TurnEnded tell the root.
	ChatChanged  func()
	AgentChanged func()
	TurnEnded    func(took time.Duration)
}

// A Runner is the screen's [shell.Chat]. Its methods are for Update, except Wait.
type Runner struct {
	Meter status.Meter
	// NextTools, unless nil, limits the next message's tools.
	NextTools []string

	s       *shell.Shell
	options Options
	views   Views

	conv      *session.Conversation
	opening   int // counts OpenChat calls, so that a superseded one is dropped
	loading   bool
	wanted    string                       // the entry to show once it has loaded
	stop      context.CancelFunc           // set while a turn runs
	turns     int                          // counts those that have begun
	stopping  bool                         // the turn has been told to stop
	afterStop []composer.Draft             // sent since then, and so meant for the next turn
	byHand    map[*context.CancelFunc]bool // stops the running calls by hand
	queue     []composer.Draft             // held until the turn ends
	steering  []composer.Draft             // on their way into the running turn
	steered   []string                     // the texts of those that the turn has been given
	reading   bool                         // the next of them is being made a prompt
	held      []func()                     // what waits for the chat to load
	notes     []session.Entry              // that a chat being loaded must not wipe
	noted     int
	stepping  atomic.Bool
	working   sync.RWMutex // read-locked by each job, which may start while Wait waits
}

// New returns a runner on an empty chat. Call Connect and then Open.
func New(s *shell.Shell, options Options) *Runner {
	r := &Runner{s: s, options: options, byHand: map[*context.CancelFunc]bool{}}
	options.Agent.Interceptors = append(slices.Clip(options.Agent.Interceptors), session.Interceptor{BeforeStart: r.pause})
	r.conv, _ = options.Agent.Open(session.ConversationOptions{}) // an empty history always opens
	r.Meter.Context.Window = options.Agent.ContextWindow
	return r
}

// Connect gives the runner its views, which themselves need the runner to be made.
func (r *Runner) Connect(views Views) { r.views = views }

// Conversation implements shell.Chat.
func (r *Runner) Conversation() *session.Conversation { return r.conv }

// Busy implements shell.Chat.
func (r *Runner) Busy() bool { return r.stop != nil }

// Queued returns the messages that wait for the turn to end.
func (r *Runner) Queued() []composer.Draft { return r.queue }

// Agent implements shell.Chat.
func (r *Runner) Agent() session.Agent { return r.conv.Agent() }

// SetAgent implements shell.Chat.
func (r *Runner) SetAgent(agent session.Agent) {
	if agent.Model != r.Agent().Model {
		r.Meter.Context.Window = agent.ContextWindow
		r.options.ModelChanged(agent.Model)
		if last, found := r.conv.Peek(r.Last(session.KindReply)); found && agent.Model != nil && last.Model.Name != agent.Model.Name() && !r.Busy() {
			r.views.Advise("The next reply will come from " + agent.Model.Name() + ".")
		}
	}
	r.conv.SetAgent(agent)
	r.views.AgentChanged()
}

// Hold sends a draft as a turn of its own, once any turn has ended and the chat has loaded.
func (r *Runner) Hold(draft composer.Draft) {
	if r.Agent().Model == nil {
		r.views.Input.Restore(draft)
		r.options.NoModel()
		return
	}
	if r.stopping {
		r.afterStop = append(r.afterStop, draft)
		return
	}
	if r.Busy() || r.loading {
		r.queue = append(r.queue, draft)
		return
	}
	conv, tools := r.conv, r.NextTools
	r.NextTools = nil
	r.start(func(ctx context.Context, observe func(session.Event)) (session.Result, error) {
		prompt, err := draft.Prompt()
		if err != nil {
			return session.Result{}, unsent{draft, err}
		}
		prompt.Tools = tools
		return conv.Send(ctx, prompt, observe)
	})
}

// unsent is a draft that never became a prompt.
type unsent struct {
	draft composer.Draft
	error
}

// errNothingToSay ends work that needs no word from the runner, although it did not succeed.
var errNothingToSay = errors.New("the screen already shows why")

func isStop(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, session.ErrStopped)
}

type work func(context.Context, func(session.Event)) (session.Result, error)

// start runs work as the turn, or says why it can't.
func (r *Runner) start(work work) {
	if !r.idle() {
		return
	}
	ctx, stop := context.WithCancel(r.s.Context())
	r.stop, r.turns = stop, r.turns+1
	began := time.Now()
	r.background(func(observe func(session.Event)) func() {
		defer stop()
		result, err := work(ctx, observe)
		return func() {
			r.stop, r.stopping = nil, false
			r.finish(result, err)
			if !isStop(err) && !errors.Is(err, errNothingToSay) {
				r.views.TurnEnded(time.Since(began))
			}
		}
	})
}

func (r *Runner) idle() bool {
	if r.Busy() {
		r.s.Warn(fmt.Errorf("a turn is running; %s stops it", r.s.Keys.Label(keys.Stop)))
	} else if r.loading {
		r.s.Warn(errors.New("the chat is still loading"))
	}
	return !r.Busy() && !r.loading
}

// background runs work in a command. Its events reach the panes before what it returns is run.
func (r *Runner) background(work func(observe func(session.Event)) (then func())) {
	conv := r.conv
	events := &pump{post: r.s.Post, deliver: func(event session.Event) {
		if conv == r.conv {
			r.apply(event)
		}
	}}
	r.s.Go(func(ctx context.Context) func() {
		r.working.RLock()
		defer r.working.RUnlock()
		if ctx.Err() != nil {
			return nil
		}
		then := work(events.push)
		return func() {
			events.drain()
			then()
		}
	})
}

func (r *Runner) apply(event session.Event) {
	switch event := event.(type) {
	case session.Branched:
		r.show(event.Path)
	case session.Warning:
		r.Note(event.Err.Error() + ". /export keeps a copy.")
	default:
		if added, ok := event.(session.Added); ok {
			r.joined(added.Entry)
		}
		r.Meter.Apply(event)
		if !isOfHook(event) {
			r.views.Observe(event)
			r.views.Conversation.Apply(event)
		}
		r.views.Trace.Apply(event)
	}
}

// isHook reports whether an entry is a hook's run, which only the trace shows.
func isHook(e session.Entry) bool { return e.Kind == session.KindHook }

func isOfHook(event session.Event) bool {
	added, _ := event.(session.Added)
	updated, _ := event.(session.Updated)
	return isHook(added.Entry) || isHook(updated.Entry)
}

func (r *Runner) finish(result session.Result, err error) {
	enter := r.s.Keys.Label(keys.InputSend)
	r.queue, r.steering, r.steered = slices.Concat(r.steering, r.queue), nil, nil // These came too late to join the turn.
	failed, wasUnsent := errors.AsType[unsent](err)
	switch {
	case wasUnsent:
		r.views.Input.Restore(failed.draft)
		r.Note(err.Error())
	case errors.Is(err, session.ErrNoModel):
		r.options.NoModel()
	case errors.Is(err, session.ErrNothingToDo), errors.Is(err, session.ErrNoEntry):
		r.s.Warn(err)
	case errors.Is(err, provider.ErrOverflow):
		r.views.Advise("Try /compact, switch tools off in /tools, or start again with /new.")
	case errors.Is(err, session.ErrBlocked):
		r.Note(err.Error())
	case errors.Is(err, session.ErrMaxCost):
		r.views.Advise(fmt.Sprintf("The turn has cost %s, which reaches --max-cost. Press %s to continue, or send a new message.", result.Usage.CostText(), enter))
	case errors.Is(err, errNothingToSay):
		err = nil
	case isStop(err):
	case err != nil:
		r.views.Advise(fmt.Sprintf("Press %s on an empty input to try again, or pick another /model.", enter))
	case result.MaxIterationsReached:
		r.views.Advise(fmt.Sprintf("The turn reached its limit of %s. Press %s to continue, or send a new message.", look.Plural(result.Iterations, "model call"), enter))
	case r.Meter.Context.Window == 0:
		r.learnWindow()
	}
	if err != nil {
		r.unqueue()
	}
	r.queue, r.afterStop = append(r.queue, r.afterStop...), nil
	r.sendQueued()
}

func (r *Runner) learnWindow() {
	model := r.Agent().Model
	describer, ok := model.(provider.Describer)
	if !ok {
		return
	}
	r.s.Go(func(ctx context.Context) func() {
		info, err := describer.Describe(ctx)
		if err != nil || info.Window == 0 {
			return nil
		}
		return func() {
			if r.Agent().Model == model {
				r.Meter.Context.Window = info.Window
			}
		}
	})
}

func (r *Runner) sendQueued() {
	held := r.held
	r.held = nil
	for _, do := range held {
		r.WhenLoaded(do)
	}
	if len(r.queue) > 0 {
		next := r.queue[0]
		r.queue = r.queue[1:]
		r.Hold(next)
	}
}

// unqueue gives the queued messages back to the input, since they were written for another outcome.
func (r *Runner) unqueue() {
	for _, draft := range slices.Backward(r.queue) {
		r.views.Input.Restore(draft)
	}
	r.queue = nil
}

// Stoppable reports whether a turn or a call by hand is running.
func (r *Runner) Stoppable() bool { return r.Busy() || len(r.byHand) > 0 }

// Stop ends the turn and any calls by hand.
func (r *Runner) Stop() {
	for stop := range r.byHand {
		(*stop)()
	}
	if r.Busy() {
		r.stop()
		r.stopping = true
	}
}

// Wait returns once the work has ended and been saved. Cancel the shell's context first.
func (r *Runner) Wait() {
	r.working.Lock()
	defer r.working.Unlock()
}

// Note shows a line in the conversation that is no part of the chat's history.
func (r *Runner) Note(text string) {
	r.noted++
	note := session.Entry{
		ID: fmt.Sprint("note-", r.noted), Kind: session.KindNote, Status: session.StatusDone,
		Created: time.Now(), Message: provider.Message{Content: text},
	}
	if r.loading {
		r.notes = append(r.notes, note)
	}
	r.views.Conversation.Apply(session.Added{Entry: note})
}
