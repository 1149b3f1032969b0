// Package servers is the Servers pane and what opens from it: a server's details,
// a tool's page and form, resources, prompts and the wire view. It is no API.
package servers

import (
	"cmp"
	"encoding/json"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// Options are how the pane changes the server list. Add, Move, Save, Switch and Remove run in the
// background. Without one, what it does is not offered.
type Options struct {
	// Edited, if set, reports whether the user has changed how the model sees a tool.
	Edited func(server, tool string) bool
	// InTrace, if set, does one of the Trace pane's actions to a call.
	InTrace func(keys.Action, session.Entry) bool
	// Note, if set, shows text that is too long for the status bar.
	Note func(text string)
	// Add starts and saves "[NAME=]ENDPOINT".
	Add func(endpoint string) (name string, err error)
	// Endpoint returns a server's endpoint for editing, and Move starts it again at another.
	Endpoint func(name string) (string, error)
	Move     func(name, endpoint string) error
	Save     func(name string) error
	IsSaved  func(name string) bool
	Switch   func(name string, on bool) error
	Remove   func(name string) error
	// ArgumentsFile keeps each tool's last arguments between runs, but for those that Secret reports.
	ArgumentsFile string
	Secret        func(arguments json.RawMessage) bool
}

// A Pane is the tree of servers and what they offer.
type Pane struct {
	s       *shell.Shell
	hub     *mcpconn.Hub
	options Options

	servers  []*server
	rows     []row
	unfolded map[place]bool // what the user has folded or unfolded
	cursor   dialog.Cursor
	focused  bool
	wanted   string // a server to select once it is listed

	query dialog.Search

	running       map[string]runningCall // by entry ID
	failedSignIns map[string]error       // by server, until it is ready
	offered       offered
	memory        memory
	commands      []shell.Command
	watchers      map[shell.Dialog]func() // open dialogs that follow the servers

	frame []string // the last one, or nil after a change
	drawn frameKey
}

// New returns a pane that follows hub until the screen ends.
func New(s *shell.Shell, hub *mcpconn.Hub, options Options) *Pane {
	p := &Pane{s: s, hub: hub, options: options, unfolded: map[place]bool{}, running: map[string]runningCall{}, watchers: map[shell.Dialog]func(){}}
	p.failedSignIns = map[string]error{}
	p.query.Placeholder = "tools, resources and prompts"
	p.memory = memory{s: s, file: options.ArgumentsFile, secret: options.Secret, last: map[string]json.RawMessage{}}
	p.commands = p.makeCommands()
	go func() {
		p.memory.load()
		var known []*server
		follow(s.Context(), hub.Changed, func() {
			servers := catalog(hub.Servers(), known)
			known = servers
			s.Post(func() { p.setServers(servers) })
		})
	}()
	return p
}

func (p *Pane) setServers(servers []*server) {
	for _, s := range servers {
		old := cmp.Or(find(p.servers, s.Name), &server{})
		p.announce(old, s)
		if s.State == mcpconn.StateReady && old.State != s.State {
			delete(p.failedSignIns, s.Name)
		}
	}
	p.servers, p.offered.tokens = servers, nil
	p.commands = p.makeCommands()
	p.list()
	if p.wanted != "" && p.selectPlace(place{server: p.wanted}) {
		p.wanted = ""
	}
	p.updateDialogs()
}

func (p *Pane) updateDialogs() {
	for d, update := range p.watchers {
		if p.s.IsOpen(d) {
			update()
		} else {
			delete(p.watchers, d)
		}
	}
}

func (p *Pane) selected() (row, bool) {
	if p.cursor.Index >= len(p.rows) {
		return row{}, false
	}
	return p.rows[p.cursor.Index], true
}

// SetFocus says whether keys come here.
func (p *Pane) SetFocus(focused bool) {
	p.focused, p.query.Typing, p.frame = focused, p.query.Typing && focused, nil
}

// Scope implements shell.View.
func (p *Pane) Scope() keys.Scope { return p.query.Scope(keys.Servers) }

// Key implements shell.View.
func (p *Pane) Key(key tea.KeyPressMsg) bool {
	p.frame = nil
	switch {
	case p.query.Key(p.s, key, p.search):
		return true
	case p.query.Typing:
		return p.cursor.Move(p.s.Keys.Action(keys.List, key), len(p.rows))
	}
	return p.Do(p.s.Keys.Action(keys.Servers, key))
}

// Paste implements shell.Paster.
func (p *Pane) Paste(text string) { p.query.Paste(text, p.search) }

// Mouse implements shell.Pointer. A click selects, and a second one opens.
func (p *Pane) Mouse(m shell.Mouse) {
	if p.frame = nil; p.query.Active() {
		m.Y--
	}
	if p.cursor.Mouse(m, len(p.rows)) {
		p.Do(keys.ServersOpen)
	}
}

// Do implements shell.Doer.
func (p *Pane) Do(action keys.Action) bool {
	p.frame = nil
	r, has := p.selected()
	switch {
	case action == keys.ServersSearch:
		p.query.Typing = true
	case action == keys.ServersAdd:
		p.add("")
	case action == keys.ServersWire && has:
		p.openWire(r.server.Name)
	case action == keys.ServersWire:
		p.openWire("")
	case has:
		return p.doOn(r, action) || p.cursor.Move(action, len(p.rows))
	default:
		return false
	}
	return true
}

func (p *Pane) doOn(r row, action keys.Action) bool {
	switch action {
	case keys.Left:
		p.goLeft(r)
	case keys.Right:
		if r.folds() {
			p.fold(r, true)
		}
	case keys.ServersOpen:
		p.open(r)
	case keys.ServersCall:
		if r.item != nil && r.item.tool != nil {
			p.OpenTool(*r.item.tool)
		} else {
			p.open(r)
		}
	case keys.ServersDetails:
		p.openDetails(r.server.Name)
	case keys.ServersToggle:
		p.toggle(r)
	case keys.ServersSubscribe:
		p.subscribe(r)
	case keys.ServersCopy:
		if r.item != nil {
			p.s.Copy(r.item.id)
		} else {
			p.s.Copy(r.server.Name)
		}
	default:
		return p.manage(r.server, action)
	}
	return true
}

func (p *Pane) open(r row) {
	switch {
	case r.kind == serverRow && r.server.State == mcpconn.StateNeedsLogin:
		p.manage(r.server, keys.ServersLogin)
	case r.kind == groupRow, r.kind == serverRow && r.server.Err == nil:
		p.fold(r, !r.open)
	case r.item == nil:
		p.openDetails(r.server.Name)
	case r.item.tool != nil:
		p.openToolPage(r.item)
	case r.item.resource != nil:
		p.openResource(r.server.Name, r.item.id)
	case r.item.template != nil:
		p.openTemplate(*r.item.template)
	default:
		p.askPrompt(*r.item.prompt, nil, p.openPrompt)
	}
}

// Hints implements shell.Hinter. They are for the selected row.
func (p *Pane) Hints() (hints []shell.Hint) {
	if p.query.Typing {
		return []shell.Hint{p.s.Hint(keys.LineAccept, "done"), p.s.Hint(keys.LineCancel, "clear")}
	}
	hint := func(actions ...keys.Action) {
		for _, action := range actions {
			hints = append(hints, p.s.Hint(action, ""))
		}
	}
	switch r, has := p.selected(); {
	case !has:
	case r.item != nil && r.item.tool != nil:
		hint(keys.ServersOpen, keys.ServersCall, keys.ServersToggle)
	case r.item != nil && r.item.resource != nil:
		word := "subscribe"
		if _, subscribed := r.server.Subscribed[r.item.id]; subscribed {
			word = "unsubscribe"
		}
		hints = append(hints, p.s.Hint(keys.ServersOpen, "read"), p.s.Hint(keys.ServersSubscribe, word))
	case r.item != nil || r.kind == groupRow:
		hint(keys.ServersOpen)
	case r.server.State == mcpconn.StateNeedsLogin:
		hints = append(hints, p.s.Hint(keys.ServersLogin, "sign in"))
		hint(keys.ServersDetails)
	case r.server.State == mcpconn.StateOff:
		hint(keys.ServersToggle, keys.ServersDetails)
	case r.server.Builtin:
		hint(keys.ServersDetails, keys.ServersToggle)
	default:
		hint(keys.ServersDetails, keys.ServersRestart, keys.ServersWire)
		if r.server.Transport == mcpconn.TransportStdio {
			hint(keys.ServersWatch)
		}
		if hint(keys.ServersEdit, keys.ServersToggle); p.options.Save != nil && !p.isSaved(r.server.Name) {
			hints = append(hints, p.s.Hint(keys.ServersSave, "save"))
		}
		hint(keys.ServersSearch, keys.ServersAdd)
		return hints
	}
	hint(keys.ServersSearch, keys.ServersWire, keys.ServersAdd)
	return hints
}
