package servers

import "github.com/triptych/triptych/session"

type runningCall struct{ server, tool string }

// Observe follows the chat's calls, to mark the servers and tools that are at work.
func (p *Pane) Observe(event session.Event) {
	updated, ok := event.(session.Updated)
	if !ok || updated.Entry.Tool == nil {
		return
	}
	e := updated.Entry
	if delete(p.running, e.ID); e.Status == session.StatusRunning {
		p.running[e.ID] = runningCall{e.Tool.Server, e.Tool.Name}
	}
	p.frame = nil
}

// ForgetCalls is for when another chat shows, whose calls' ends this pane will not hear of.
func (p *Pane) ForgetCalls() {
	clear(p.running)
	p.frame = nil
}

// atWork counts a server's running calls, and names one of their tools.
func (p *Pane) atWork(server string) (calls int, tool string) {
	for _, call := range p.running {
		if call.server == server {
			calls, tool = calls+1, max(tool, call.tool)
		}
	}
	return calls, tool
}
