package servers

import (
	"context"
	"slices"
	"strings"
	"time"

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
	viewer := dialog.OpenViewer(p.s, dialog.ViewerSpec{
		Scope: keys.Server, Closed: stop,
		Actions: map[keys.Action]func(int){
			keys.ServerRestart: func(int) { p.manage(s, keys.ServersRestart) },
			keys.ServerWire:    func(int) { p.openWire(name) },
		},
	})
	p.watchers[viewer] = func() {
		if now := find(p.servers, name); now != nil {
			s = now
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
		newStderr, newLogs := transcript(frames, mcpconn.FrameStderr, mcpconn.FrameJunk), transcript(frames, mcpconn.FrameLog)
		p.s.Post(func() {
			if newStderr != stderr || newLogs != logs {
				stderr, logs = newStderr, newLogs
				update()
			}
		})
	})
}

// transcript writes the frames of some kinds as lines with their times.
func transcript(frames []mcpconn.Frame, kinds ...mcpconn.FrameKind) string {
	var text strings.Builder
	for _, f := range frames {
		if slices.Contains(kinds, f.Kind) {
			text.WriteString(f.Time.Format(time.TimeOnly) + " ")
			if f.Kind == mcpconn.FrameJunk {
				text.WriteString("[not JSON-RPC] ")
			}
			text.WriteString(strings.TrimRight(f.Data, "\r\n") + "\n")
		}
	}
	return text.String()
}

func (p *Pane) aboutServer(s *server, width int) []string {
	l := p.s.Look
	page := page{l: l, width: width}
	if s.Err != nil {
		page.marked(l.Error, l.Glyph.Failed, s.Err.Error())
		page.gap()
	}
	page.fact("Server", strings.TrimSpace(s.Implementation+" "+s.Version))
	page.fact("Endpoint", s.Endpoint)
	page.fact("Runs on", s.Location)
	page.fact("Transport", string(s.Transport))
	page.fact("Protocol", s.Protocol)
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
