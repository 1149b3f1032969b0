package servers

import (
	"maps"
	"slices"
	"strings"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

type runningCall struct {
	server, tool string
	progress     session.Progress
}

// news says how far the call has come, or is "".
func (c runningCall) news() string {
	message := termtext.OneLine(c.progress.Message, maxNameBytes)
	if c.progress.Total <= 0 {
		return message
	}
	return strings.TrimSpace(look.Percent(c.progress.Done, c.progress.Total) + " " + message)
}

// Observe follows the chat's calls, to mark the servers and tools that are at work.
func (p *Pane) Observe(event session.Event) {
	switch event := event.(type) {
	case session.Updated:
		e := event.Entry
		if e.Tool == nil {
			return
		}
		progress := p.running[e.ID].progress
		if delete(p.running, e.ID); e.Status == session.StatusRunning {
			p.running[e.ID] = runningCall{e.Tool.Server, e.Tool.Name, progress}
		}
		p.frame = nil
	case session.Progress:
		if call, ok := p.running[event.EntryID]; ok {
			call.progress = event
			p.running[event.EntryID], p.frame = call, nil
		}
	}
}

// ForgetCalls is for when another chat shows, whose calls' ends this pane will not hear of.
func (p *Pane) ForgetCalls() {
	clear(p.running)
	p.frame = nil
}

// atWork returns the running calls of a server's tool, or with "" of all its tools, in a stable order.
func (p *Pane) atWork(server, tool string) (calls []runningCall) {
	for _, id := range slices.Sorted(maps.Keys(p.running)) {
		if call := p.running[id]; call.server == server && (tool == "" || call.tool == tool) {
			calls = append(calls, call)
		}
	}
	return calls
}
