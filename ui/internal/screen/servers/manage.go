package servers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
)

// work runs do in the background, then says done or why it failed.
func (p *Pane) work(done string, do func(context.Context) error) {
	p.s.Try(do, func() { p.s.Say(done) })
}

// manage reports whether action is one on a whole server, and does it.
func (p *Pane) manage(s *server, action keys.Action) bool {
	switch {
	case action == keys.ServersRestart:
		p.hub.Restart(s.Name)
		p.s.Say("Restarting " + s.Name)
	case action == keys.ServersLogin:
		p.signIn(s.Name)
	case action == keys.ServersWatch:
		p.askWatch(s)
	case action == keys.ServersProtocol:
		p.askProtocol(s)
	case action == keys.ServersLogout:
		p.work("Signed out of "+s.Name, func(ctx context.Context) error {
			had, err := p.hub.Logout(ctx, s.Name)
			if err == nil && !had {
				err = fmt.Errorf("you are not signed in to %s", s.Name)
			}
			return err
		})
	case action == keys.ServersEdit && p.options.Move != nil:
		p.edit(s.Name)
	case action == keys.ServersSave && p.options.Save != nil:
		p.work(s.Name+" is saved, and starts with every run", func(context.Context) error { return p.options.Save(s.Name) })
	case action == keys.ServersRemove && p.options.Remove != nil:
		text := "It stops for this run."
		if p.isSaved(s.Name) {
			text = "It stops, and leaves your saved servers. To keep it for later, switch it off instead."
		}
		dialog.OpenConfirm(p.s, dialog.ConfirmSpec{Title: "Remove " + s.Name + "?", Text: text, Yes: func() {
			p.work("Removed "+s.Name, func(context.Context) error { return p.options.Remove(s.Name) })
		}})
	default:
		return false
	}
	return true
}

func (p *Pane) isSaved(name string) bool { return p.options.IsSaved != nil && p.options.IsSaved(name) }

func (p *Pane) toggle(r row) {
	state := map[bool]string{true: " is on", false: " is off"}
	switch {
	case r.kind == serverRow && p.options.Switch != nil:
		// The row may not have caught up with the last press yet.
		on := slices.ContainsFunc(p.hub.Servers(), func(s mcpconn.Status) bool { return s.Name == r.server.Name && s.State == mcpconn.StateOff })
		p.work(r.server.Name+state[on], func(context.Context) error { return p.options.Switch(r.server.Name, on) })
	case r.item == nil || r.item.tool == nil:
		p.open(r)
	case r.item.tool.Problem != "":
		p.s.Warn(fmt.Errorf("%s cannot be offered: %s", r.item.label, r.item.tool.Problem))
	case r.item.tool.AppOnly:
		p.s.Warn(fmt.Errorf("%s cannot be offered: it is meant for an app's own page", r.item.label))
	default:
		p.s.Say(r.item.label + state[p.toggleTool(r.item.tool)] + " for the model")
	}
}

// add asks for a server, or with an endpoint given adds it at once.
func (p *Pane) add(endpoint string) {
	if p.options.Add == nil {
		return
	}
	var name string
	input := dialog.OpenInput(p.s, dialog.InputSpec{
		Title: "Add a server", Text: endpoint, Placeholder: "[NAME=]ENDPOINT",
		Note: "A URL, a script or a command line. It is saved for later runs.\n" +
			"  https://example.com/mcp\n  mine=./server.py\n  files=npx -y @modelcontextprotocol/server-filesystem .\n  env LEVEL=debug node server.js\n" +
			"In a shell, `triptych mcp import` takes over the servers of other clients.",
		Check: func(_ context.Context, text string) (err error) {
			if strings.TrimSpace(text) == "" {
				return errors.New("type a URL, a script or a command line")
			}
			name, err = p.options.Add(strings.TrimSpace(text))
			return err
		},
		Submit: func(string) {
			if p.endSearch(); !p.selectPlace(place{server: name}) {
				p.wanted = name
			}
			p.s.Say("Added " + name)
		},
	})
	if endpoint != "" {
		input.Accept()
	}
}

func (p *Pane) edit(name string) {
	endpoint, err := p.options.Endpoint(name)
	if err != nil {
		p.s.Warn(err)
		return
	}
	note := "Its URL, script or command line, for this run."
	if p.isSaved(name) {
		note = "Its URL, script or command line. The rest of its saved entry stays."
	}
	dialog.OpenInput(p.s, dialog.InputSpec{
		Title: "Edit " + name, Note: note, Text: endpoint,
		Check: func(_ context.Context, text string) error { return p.options.Move(name, text) },
		Submit: func(string) {
			p.wanted = name
			p.s.Say("Restarting " + name)
		},
	})
}

// announce tells of what has happened to a server, since the pane may be out of sight.
func (p *Pane) announce(old, s *server) {
	change, becameReady := describeChange(s.Change), s.State == mcpconn.StateReady && old.State != s.State && old.settled
	switch {
	case s.State == mcpconn.StateFailed && old.State != s.State:
		p.s.Warn(fmt.Errorf("%s failed: %s", s.Name, summary(s.Err)))
	case s.State == mcpconn.StateNeedsLogin && old.State != s.State:
		p.s.Say(s.Name + " needs a sign-in: type /login " + s.Name)
	case s.Builtin: // The list of skills is fitted to each turn, which is no news.
	case change != "" && !s.Change.Time.Equal(old.Change.Time) && !becameReady:
		p.s.Say(s.Name + ": " + change)
	case becameReady && s.Change.Time.After(old.toldChange):
		p.s.Say(s.Name + " is ready: " + change)
	case becameReady:
		p.s.Say(s.Name + " is ready")
	}
	for uri, changed := range s.Subscribed {
		if !changed.IsZero() && !changed.Equal(old.Subscribed[uri]) && p.s.Top() == nil {
			p.s.Say(uri + " changed at " + changed.Format(time.TimeOnly))
		}
	}
}
