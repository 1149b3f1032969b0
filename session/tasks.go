package session

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/triptych/triptych/mcpconn"
)

// hasOpenTask reports whether a call was left as a task whose result its server may still have.
func hasOpenTask(e *Entry) bool {
	return e.Status == StatusUnknown && e.Tool != nil && e.Tool.Task != ""
}

// HasOpenTasks reports whether the current branch has a call that was left running on its server.
func (c *Conversation) HasOpenTasks() bool { return slices.ContainsFunc(c.heldPath(), hasOpenTask) }

// ResumeTasks waits for the results of such calls, and puts them into their entries.
// It makes no model call. A turn fetches the results that are ready by itself.
func (c *Conversation) ResumeTasks(ctx context.Context, observe func(Event)) error {
	t := c.newTurn(ctx, observe)
	if err := c.claim(); err != nil {
		return err
	}
	defer t.end()
	if err := t.awaitServers(ctx); err != nil {
		return err
	}
	t.fetchTasks(ctx, true)
	return ctx.Err()
}

// fetchTasks asks for each open task whose server is here. Unless told to wait, it leaves those that still work.
func (t *turn) fetchTasks(ctx context.Context, wait bool) {
	if t.agent.Hub == nil {
		return
	}
	open := slices.DeleteFunc(t.conv.heldPath(), func(e *Entry) bool {
		return !hasOpenTask(e) || !slices.ContainsFunc(t.agent.Hub.Servers(), func(s mcpconn.Status) bool {
			return s.Name == e.Tool.Server && s.State == mcpconn.StateReady
		})
	})
	var running group
	for _, held := range open {
		running.Go(func() {
			entry, err := t.conv.Load(ctx, held.ID)
			if err != nil {
				t.emit(Warning{Err: err})
				return
			}
			entry = entry.clone()
			entry.Error, entry.Message.Content, entry.Ended = "", "", time.Time{}
			call := &pendingCall{entry: entry, tool: mcpconn.Tool{Server: entry.Tool.Server, Name: entry.Tool.Name}}
			ctx, leave := context.WithCancel(ctx)
			defer leave()
			if !wait {
				ctx, call.onProgress = mcpconn.LeaveTasksRunning(ctx), leave
			}
			_ = t.execute(ctx, call, len(open)) // A failure is in the entry.
		})
	}
	running.Wait()
}

// endUnfetched ends a call whose task gave no verdict, and reports whether err is such a failure.
func (t *turn) endUnfetched(ctx context.Context, call *pendingCall, err error) bool {
	_, unavailable := errors.AsType[*mcpconn.UnavailableError](err)
	if call.entry.Tool.Task == "" || !unavailable && !errors.Is(err, mcpconn.ErrMayHaveRun) {
		return false
	}
	reason := clipError(t.agent.Secrets.String(err.Error()))
	if ctx.Err() != nil {
		reason = "the server is still working on this call; its result is fetched when the chat goes on"
	}
	if errors.Is(err, mcpconn.ErrUnknownTask) {
		call.entry.Tool.Task = ""
	}
	t.endCall(call, StatusUnknown, "outcome unknown: "+reason)
	return true
}
