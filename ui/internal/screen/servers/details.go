package servers

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// openDetails shows what a server said of itself, and its stderr and logs as they come.
func (p *Pane) openDetails(name string) {
	ctx, stop := context.WithCancel(p.s.Context())
	s := find(p.servers, name)
	var stderr, logs string
	actions := map[keys.Action]func(int){
		keys.ServerRestart: func(int) { p.manage(s, keys.ServersRestart) },
		keys.ServerWire:    func(int) { p.openWire(name) },
	}
	viewer := dialog.OpenViewer(p.s, dialog.ViewerSpec{Scope: keys.Server, Closed: stop, Actions: actions})
	p.watchers[viewer] = func() {
		if now := find(p.servers, name); now != nil {
			s = now
		}
		if delete(actions, keys.ServerLogin); s.State == mcpconn.StateNeedsLogin {
			actions[keys.ServerLogin] = func(int) {
				p.s.Close(viewer) // The link comes in the dock, which this would hide.
				p.signIn(name)
			}
		}
		viewer.SetTitle(name + p.s.Look.Glyph.Sep + string(s.State))
		viewer.SetTabs([]dialog.Tab{
			{Name: "About", Draw: func(width int) []string { return p.aboutServer(s, width) }},
			{Name: "Stderr", Text: stderr, Follow: true, Empty: "The server has written nothing to stderr. Lines show here as they come."},
			{Name: "Logs", Text: logs, Follow: true, Empty: "The server has sent no log message. They show here as they come."},
			{Name: "Instructions", Text: s.Instructions, Empty: "The server gave no instructions for the model."},
			{Name: "Capabilities", Text: string(s.Capabilities), Format: dialog.JSON, Empty: "The server has not answered yet."},
		})
	}
	update := p.watchers[viewer]
	update()
	go follow(ctx, p.hub.FramesChanged, func() {
		frames := slices.DeleteFunc(p.hub.Frames(0), func(f mcpconn.Frame) bool { return f.Server != name })
		newStderr, newLogs := stderrOf(frames), transcript(frames, time.TimeOnly+" ", mcpconn.FrameLog)
		p.s.Post(func() {
			if newStderr != stderr || newLogs != logs {
				stderr, logs = newStderr, newLogs
				update()
			}
		})
	})
}

// isOurNote tells our own word on a connection, such as a restart, from a log message of the server's.
func isOurNote(f mcpconn.Frame) bool { return f.Kind == mcpconn.FrameLog && f.Method == "" }

// stderrOf is a server's output, with our notes between the lines so that one start is told from the next.
func stderrOf(frames []mcpconn.Frame) string {
	isOutput := func(f mcpconn.Frame) bool { return f.Kind == mcpconn.FrameStderr || f.Kind == mcpconn.FrameJunk }
	if !slices.ContainsFunc(frames, isOutput) {
		return ""
	}
	frames = slices.DeleteFunc(slices.Clone(frames), func(f mcpconn.Frame) bool { return !isOutput(f) && !isOurNote(f) })
	return transcript(frames, time.TimeOnly+" ", mcpconn.FrameStderr, mcpconn.FrameJunk, mcpconn.FrameLog)
}

// transcript writes the frames of some kinds as lines, each after its time in a layout that may be empty.
func transcript(frames []mcpconn.Frame, layout string, kinds ...mcpconn.FrameKind) string {
	var text strings.Builder
	for _, f := range frames {
		if !slices.Contains(kinds, f.Kind) {
			continue
		}
		text.WriteString(f.Time.Format(layout))
		if f.Kind == mcpconn.FrameJunk {
			text.WriteString("[not JSON-RPC] ")
		} else if isOurNote(f) {
			text.WriteString("[triptych] ")
		}
		text.WriteString(strings.TrimRight(f.Data, "\r\n") + "\n")
	}
	return text.String()
}

func (p *Pane) aboutServer(s *server, width int) []string {
	l := p.s.Look
	page := page{l: l, width: width}
	if err := p.fault(s); err != nil {
		page.marked(l.Error, l.Glyph.Failed, err.Error())
		if s.State == mcpconn.StateNeedsLogin {
			page.text(l.Dim, "Press "+p.s.Keys.Label(keys.ServerLogin)+" to sign in from here.")
		}
		page.gap()
	}
	page.fact("Server", strings.TrimSpace(s.Implementation+" "+s.Version))
	page.fact("Endpoint", s.Endpoint)
	page.fact("Runs on", s.Location)
	page.fact("Transport", string(s.Transport))
	if s.Pinned != "" {
		page.fact("Protocol", s.Pinned+", pinned")
	} else {
		page.fact("Protocol", s.Protocol)
	}
	page.fact("Watching", shellquote.Join(s.Watch...))
	page.fact("Capabilities", capabilityList(s.Capabilities))
	if s.Protocol != "" {
		page.fact("Offers", strings.Join([]string{
			look.Plural(len(s.Tools), "tool"), look.Plural(len(s.Resources), "resource"),
			look.Plural(len(s.Templates), "template"), look.Plural(len(s.Prompts), "prompt"),
		}, ", "))
	}
	if change := describeChange(s.Change); change != "" {
		page.fact("Last change", s.Change.Time.Format(time.TimeOnly)+" "+change)
	}
	if p.isSaved(s.Name) {
		page.fact("Saved", "yes")
	} else if !s.Builtin && p.options.Save != nil {
		page.fact("Saved", "no; "+p.s.Keys.Label(keys.ServersSave)+" on its row saves it for later runs")
	}
	if s.faults() > 0 {
		page.heading("Warnings")
	}
	for _, warning := range s.Warnings {
		page.marked(l.Warning, l.Glyph.Warning, warning)
	}
	for _, it := range s.tools {
		if it.tool.Problem != "" {
			page.marked(l.Error, l.Glyph.Failed, it.label+": "+it.tool.Problem)
		}
		for _, warning := range it.warnings {
			page.marked(l.Warning, l.Glyph.Warning, it.label+": "+warning)
		}
	}
	return page.lines
}

// capabilityList names the capabilities, each with its options that are on.
func capabilityList(capabilities []byte) string {
	var names []string
	for name, options := range gjson.ParseBytes(capabilities).ForEach {
		var on []string
		for option, value := range options.ForEach {
			if option.Str != "" && (value.Type == gjson.True || value.IsObject()) {
				on = append(on, option.Str)
			}
		}
		if len(on) > 0 {
			name.Str += " (" + strings.Join(on, ", ") + ")"
		}
		names = append(names, name.Str)
	}
	return strings.Join(names, ", ")
}
