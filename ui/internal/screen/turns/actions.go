package turns

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// Open loads a chat in the background. Failed runs inside Update if it can't be.
func (r *Runner) Open(open Opener, failed func(error)) {
	r.Stop()
	r.opening++
	r.loading, r.wanted = true, ""
	attempt, agent := r.opening, r.Agent()
	r.s.Go(func(ctx context.Context) func() {
		conv, err := open(ctx, agent, func(tail []session.Entry) {
			r.s.Post(func() {
				if attempt == r.opening && r.loading {
					r.show(tail)
				}
			})
		})
		return func() {
			if attempt != r.opening {
				return
			}
			if err == nil {
				r.adopt(conv, agent)
			}
			r.show(r.conv.Outline())
			r.loading, r.notes = false, nil
			if err != nil {
				failed(err)
				r.unqueue()
			} else if r.wanted != "" {
				r.goTo(r.wanted)
			}
			if err == nil && len(r.queue) == 0 {
				r.resumeTasks()
			}
			r.sendQueued()
		}
	})
}

// WhenLoaded runs do at once, or else when the chat has loaded. Until then the panes show its end, but the runner does not have it.
func (r *Runner) WhenLoaded(do func()) {
	if r.loading {
		r.held = append(r.held, do)
	} else {
		do()
	}
}

// adopt takes what a chat remembers in place of the given agent's, unless the user has changed that meanwhile.
func (r *Runner) adopt(conv *session.Conversation, given session.Agent) {
	agent, own := r.Agent(), conv.Agent()
	agent.Approve = r.options.Approver()
	conv.SetAgent(agent)
	r.conv, r.NextTools = conv, nil
	if agent.Model == given.Model {
		agent.Model = own.Model
	}
	if agent.Effort == given.Effort {
		agent.Effort = own.Effort
	}
	if reflect.DeepEqual([][]string{agent.Tools, agent.Hidden, agent.MutedSources}, [][]string{given.Tools, given.Hidden, given.MutedSources}) {
		agent.Tools, agent.Hidden, agent.MutedSources = own.Tools, own.Hidden, own.MutedSources
	}
	r.SetAgent(agent)
	r.views.ChatChanged()
}

func (r *Runner) show(path []session.Entry) {
	r.Meter.Reset(path)
	r.views.Trace.SetPath(path)
	r.views.Conversation.SetPath(slices.DeleteFunc(slices.Concat(path, r.notes), isHook))
}

// OpenChat implements shell.Chat.
func (r *Runner) OpenChat(id string) {
	r.Open(r.options.Stored(id), r.s.Warn)
	r.views.FocusInput()
}

// Continue resumes a turn that failed, was stopped or reached its limit.
func (r *Runner) Continue() {
	if r.Agent().Model == nil {
		r.options.NoModel()
		return
	}
	if r.Busy() || r.loading {
		return
	}
	conv := r.conv
	r.start(func(ctx context.Context, observe func(session.Event)) (session.Result, error) {
		result, err := conv.Continue(ctx, observe)
		if errors.Is(err, session.ErrNothingToDo) {
			return result, errNothingToSay // A stray enter deserves no complaint.
		}
		return result, err
	})
}

// Compact summarises the chat so far.
func (r *Runner) Compact() {
	conv := r.conv
	r.start(func(ctx context.Context, observe func(session.Event)) (session.Result, error) {
		err := conv.Compact(ctx, observe)
		if err != nil && !isStop(err) && !errors.Is(err, session.ErrNothingToDo) && !errors.Is(err, session.ErrNoModel) {
			err = errNothingToSay // Its entry shows why, and enter would not retry it.
		}
		return session.Result{}, err
	})
}

// Retry implements shell.Chat.
func (r *Runner) Retry(entryID string) {
	conv := r.conv
	r.start(func(ctx context.Context, observe func(session.Event)) (session.Result, error) {
		return conv.Retry(ctx, entryID, observe)
	})
}

// WhatIf implements shell.Chat.
func (r *Runner) WhatIf(entryID, result string) {
	conv := r.conv
	r.start(func(ctx context.Context, observe func(session.Event)) (session.Result, error) {
		return conv.WhatIf(ctx, entryID, result, observe)
	})
}

// Edit implements shell.Chat. Given any other entry of a turn, it edits that turn's prompt.
func (r *Runner) Edit(entryID string) {
	conv := r.conv
	old, found := conv.Peek(entryID)
	for found && old.Kind != session.KindPrompt {
		old, found = conv.Peek(old.Parent)
	}
	if !found {
		r.s.Warn(errors.New("there is no prompt to edit"))
		return
	}
	if r.idle() {
		r.s.Load(old, r.editPrompt)
	}
}

func (r *Runner) editPrompt(old session.Entry) {
	conv := r.conv
	dialog.OpenEditor(r.s, dialog.EditorSpec{
		Title: "Edit the prompt, on a new branch", Text: old.Message.Content, AtEnd: true,
		Submit: func(text string) {
			r.views.FocusInput()
			r.start(func(ctx context.Context, observe func(session.Event)) (session.Result, error) {
				return conv.Edit(ctx, old.ID, session.Prompt{Text: text, Images: old.Message.Images}, observe)
			})
		},
	})
}

// Last returns the ID of the path's last entry of a kind, or "".
func (r *Runner) Last(kind session.Kind) string {
	for _, e := range slices.Backward(r.conv.Outline()) {
		if e.Kind == kind {
			return e.ID
		}
	}
	return ""
}

// SwitchBranch implements shell.Chat. It steps at the nearest fork at or above the entry.
func (r *Runner) SwitchBranch(entryID string, step int) {
	conv := r.conv
	e, found := conv.Peek(entryID)
	for found && len(conv.Branches(e.ID)) < 2 {
		e, found = conv.Peek(e.Parent)
	}
	if !found {
		r.s.Say("There is no other branch; editing a prompt or retrying an answer makes one")
		return
	}
	if !r.idle() {
		return
	}
	branches := conv.Branches(e.ID)
	r.goTo(branches[(slices.Index(branches, e.ID)+step%len(branches)+len(branches))%len(branches)])
}

// goTo shows an entry, on its newest branch if the current one lacks it.
func (r *Runner) goTo(target string) {
	conv := r.conv
	if slices.ContainsFunc(conv.Outline(), func(e session.Entry) bool { return e.ID == target }) {
		r.Reveal(target, nil)
		return
	}
	r.loading = true
	r.background(func(func(session.Event)) func() {
		err := conv.Switch(target)
		return func() {
			r.loading = false
			r.s.Warn(err)
			r.show(r.conv.Outline())
			r.Reveal(target, nil)
			r.sendQueued()
		}
	})
}

// CallTool implements shell.Chat.
func (r *Runner) CallTool(tool mcpconn.Tool, arguments json.RawMessage, done func(session.Entry)) {
	r.Call(tool.FullName(), arguments, done, r.s.Warn)
}

// Call runs a tool by hand. Unknown runs instead of done, which may be nil, if there is no such tool.
func (r *Runner) Call(name string, arguments json.RawMessage, done func(session.Entry), unknown func(error)) {
	r.callByHand(done, unknown, func(ctx context.Context, conv *session.Conversation, observe func(session.Event)) (session.Entry, error) {
		return conv.Call(ctx, name, arguments, observe)
	})
}

// RunCommand runs a shell command of the user's own, as a call by hand.
func (r *Runner) RunCommand(command string) {
	r.callByHand(nil, r.s.Warn, func(ctx context.Context, conv *session.Conversation, observe func(session.Event)) (session.Entry, error) {
		hub, err := r.options.ShellHub()
		if err != nil {
			return session.Entry{}, err
		}
		arguments, _ := jsontext.Marshal(map[string]string{manifest.Bash.Subject: command}) // Text always encodes.
		return conv.CallIn(ctx, hub, manifest.Bash.Name, arguments, observe)
	})
}

type manualCall func(context.Context, *session.Conversation, func(session.Event)) (session.Entry, error)

func (r *Runner) callByHand(done func(session.Entry), unknown func(error), call manualCall) {
	if r.loading {
		r.WhenLoaded(func() { r.callByHand(done, unknown, call) })
		return
	}
	conv := r.conv
	ctx, stop := context.WithCancel(r.s.Context())
	r.byHand[&stop] = true
	r.background(func(observe func(session.Event)) func() {
		defer stop()
		entry, err := call(ctx, conv, observe)
		return func() {
			delete(r.byHand, &stop)
			if entry.ID == "" {
				unknown(err)
			} else if done != nil {
				done(entry)
			}
		}
	})
}

// Attach implements shell.Chat.
func (r *Runner) Attach(attachment shell.Attachment) {
	r.views.Input.Attach(attachment)
	r.views.FocusInput()
}

// Reveal implements shell.Chat. From no pane, it waits for a chat that is loading.
func (r *Runner) Reveal(entryID string, from shell.View) {
	if r.loading && from == nil {
		r.wanted = entryID
		return
	}
	for _, pane := range []Pane{r.views.Conversation, r.views.Trace} {
		if pane != from {
			pane.Reveal(entryID)
		}
	}
}

// Inspect implements shell.Chat.
func (r *Runner) Inspect(entryID string) { r.views.Inspect(entryID) }
