package servers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// frameKey is what a kept frame depends on, beside the pane's own state.
type frameKey struct {
	width, height, look int
	spinner             string
}

func (p *Pane) count(state mcpconn.State) (n int) {
	for _, s := range p.servers {
		if s.State == state {
			n++
		}
	}
	return n
}

// Mark is the sign, after a space, that a server needs the user while the pane is out of sight, or "".
func (p *Pane) Mark() string {
	switch l := p.s.Look; {
	case p.count(mcpconn.StateFailed) > 0:
		return " " + l.Error.Paint(l.Glyph.Failed)
	case p.count(mcpconn.StateNeedsLogin) > 0:
		return " " + l.Warning.Paint(l.Glyph.Warning)
	}
	return ""
}

// Title implements shell.View.
func (p *Pane) Title() string {
	var facts []string
	if failed := p.count(mcpconn.StateFailed); failed > 0 {
		facts = append(facts, look.Count(failed)+" failed")
	}
	if p.focused && p.drawn.height > 0 && len(p.rows) > p.drawn.height {
		facts = append(facts, fmt.Sprintf("%d of %d", p.cursor.Index+1, len(p.rows)))
	}
	return strings.Join(facts, p.s.Look.Glyph.Sep)
}

// Animating implements shell.Animated. A lost server may be retried for hours, so only a first attempt spins.
func (p *Pane) Animating() bool {
	return len(p.running) > 0 || slices.ContainsFunc(p.servers, func(s *server) bool { return s.State == mcpconn.StateConnecting && s.Err == nil })
}

// Cursor implements shell.Cursored.
func (p *Pane) Cursor() (x, y int, ok bool) { return p.query.Cursor(0) }

// Height returns the rows that the pane needs at a width.
func (p *Pane) Height(width int) int {
	const searchRows = 12 // A search keeps its room, so that the pane holds still while the user types.
	if p.query.Active() {
		return max(len(p.rows)+1, searchRows)
	}
	return len(p.rows) + len(p.advice(width, searchRows))
}

// Lines implements shell.View.
func (p *Pane) Lines(width, height int) []string {
	l := p.s.Look
	key := frameKey{width: width, height: height, look: l.Version}
	if p.Animating() {
		key.spinner = l.Spinner(time.Now())
	}
	if changed := p.offered.update(p.s.Chat.Agent(), p.servers); !changed && p.frame != nil && key == p.drawn {
		return p.frame
	}
	p.drawn = key
	var lines []string
	if p.query.Active() {
		count := 0
		for _, r := range p.rows {
			if r.item != nil {
				count++
			}
		}
		lines = append(lines, p.query.Line(l, look.Count(count), width))
	}
	from, to := p.cursor.Window(len(p.rows), height-len(lines))
	labelWidth := 0
	for _, r := range p.rows[from:to] {
		if r.item != nil && r.item.tool != nil {
			labelWidth = max(labelWidth, min(look.Width(r.item.label), width*2/5))
		}
	}
	for i := from; i < to; i++ {
		left, right := p.drawRow(p.rows[i], labelWidth, width-1)
		line := l.Spread(l.Truncate(left, width-2-look.Width(right)), right, width-1)
		if i == p.cursor.Index && p.focused {
			lines = append(lines, l.Selected.Paint(l.Glyph.Pointer+look.Strip(line)))
		} else {
			lines = append(lines, " "+line)
		}
	}
	p.frame = look.Block(append(lines, p.advice(width, height-len(lines))...), width, height)
	return p.frame
}

// advice says what to do next, where the tree is empty or holds only the built-in tools.
func (p *Pane) advice(width, height int) []string {
	switch {
	case p.query.Active() && len(p.rows) == 0:
		return dialog.Paragraph(p.s.Look.Dim, "Nothing matches. "+p.s.Keys.Label(keys.LineCancel)+" clears the search.", width)
	case p.query.Active() || height < 2 || slices.ContainsFunc(p.servers, func(s *server) bool { return !s.Builtin }):
		return nil
	}
	lines := dialog.Paragraph(p.s.Look.Dim, "\nTo add an MCP server, type /add, or press "+p.s.Keys.Label(keys.ServersAdd)+" in this pane.", width-1)
	for i, line := range lines {
		lines[i] = " " + line
	}
	return lines
}

func (p *Pane) drawRow(r row, labelWidth, width int) (left, right string) {
	l := p.s.Look
	fold := l.Dim.Paint(l.Glyph.Closed)
	if r.open {
		fold = l.Dim.Paint(l.Glyph.Open)
	}
	switch r.kind {
	case serverRow:
		left, right = p.drawServer(r.server, width-2)
		return fold + " " + left, right
	case groupRow:
		return "  " + fold + " " + l.Dim.Paint(r.text), ""
	case errorRow:
		return "    " + l.Error.Paint(r.text), ""
	case warningRow:
		return "  " + l.Warning.Paint(l.Glyph.Warning+" "+r.text), ""
	case noteRow:
		return "  " + l.Accent.Paint(l.Glyph.Info) + " " + l.Dim.Paint(r.text), ""
	default:
	}
	if r.item.tool != nil {
		return p.drawTool(r.server, r.item, labelWidth)
	}
	mark := "@"
	if r.item.prompt != nil {
		mark = "/"
	}
	if changed, subscribed := r.server.Subscribed[r.item.id]; subscribed && changed.IsZero() {
		right = l.Accent.Paint("subscribed")
	} else if subscribed {
		right = l.Accent.Paint("changed " + changed.Format(time.TimeOnly))
	}
	return "    " + l.Dim.Paint(mark) + " " + l.Text.Paint(r.item.label) + "  " + l.Dim.Paint(r.item.detail), right
}

func (p *Pane) drawServer(s *server, width int) (left, right string) {
	l := p.s.Look
	name := " " + l.Bold.Paint(s.label) + "  "
	switch {
	case s.State == mcpconn.StateOff:
		return l.Dim.Paint(l.Glyph.Off + " " + s.label + "  off"), ""
	case s.State == mcpconn.StateNeedsLogin && p.failedSignIns[s.Name] != nil:
		return l.Warning.Paint(l.Glyph.Warning) + name + l.Error.Paint(summary(p.failedSignIns[s.Name])), ""
	case s.State == mcpconn.StateNeedsLogin:
		return l.Warning.Paint(l.Glyph.Warning) + name + l.Warning.Paint("needs a sign-in"), ""
	case s.State == mcpconn.StateFailed:
		return l.Error.Paint(l.Glyph.Failed) + name + l.Error.Paint(summary(s.Err)), ""
	case s.State == mcpconn.StateConnecting && s.Err != nil:
		return l.Warning.Paint(l.Glyph.Waiting) + name + l.Warning.Paint("reconnecting: "+summary(s.Err)), ""
	case s.State == mcpconn.StateConnecting:
		return l.Accent.Paint(p.drawn.spinner) + name + l.Dim.Paint("connecting"), ""
	}
	left, right = l.Success.Paint(l.Glyph.Dot)+name, l.Text.Paint(look.Plural(len(s.tools), "tool"))
	switch calls := p.atWork(s.Name, ""); {
	case len(calls) > 1:
		return l.Accent.Paint(p.drawn.spinner) + name + l.Accent.Paint(look.Plural(len(calls), "call")), right
	case len(calls) == 1:
		return l.Accent.Paint(p.drawn.spinner) + name + l.Accent.Paint(termtext.OneLine(calls[0].tool, maxNameBytes)) + " " + l.Dim.Paint(calls[0].news()), right
	}
	// The name and the count come first; the rest is shown as far as there is room.
	fits := func(more string) bool { return look.Width(left+right+more) <= width }
	if tokens := l.Dim.Paint(fmt.Sprintf("%6s tok", look.Count(p.offered.tokens[s.Name]))); fits(tokens) {
		right += tokens
	}
	if transport := l.Dim.Paint(string(s.Transport) + " "); !s.Builtin && fits(transport) {
		left += transport
	}
	if faults := s.faults(); faults > 0 {
		if mark := l.Warning.Paint(l.Glyph.Warning + look.Count(faults) + " "); fits(mark) {
			left += mark
		}
	}
	if watching := l.Dim.Paint("watched "); len(s.Watch) > 0 && fits(watching) {
		left += watching
	}
	if pinned := l.Dim.Paint(s.Pinned + " "); s.Pinned != "" && fits(pinned) {
		left += pinned
	}
	return strings.TrimSuffix(left, "  "), right
}

// faults counts the server's warnings, and its tools that have any.
func (s *server) faults() int {
	count := len(s.Warnings)
	for i := range s.tools {
		if it := &s.tools[i]; it.tool.Problem != "" || len(it.warnings) > 0 {
			count++
		}
	}
	return count
}

func (p *Pane) drawTool(s *server, it *item, labelWidth int) (left, right string) {
	l := p.s.Look
	mark, name, detail := l.Success.Paint(l.Glyph.Done), l.Text, l.Dim.Paint(it.detail)
	right = l.Dim.Paint(fmt.Sprintf("%4s", look.Count(it.tokens)))
	switch {
	case it.tool.Problem != "":
		mark, detail, right = l.Error.Paint(l.Glyph.Failed), l.Error.Paint(it.detail), ""
	case it.tool.AppOnly:
		mark, name, right = l.Dim.Paint(l.Glyph.Off), l.Dim, l.Dim.Paint("app only")
	case !p.offered.has(it.tool) || s.State == mcpconn.StateOff:
		mark, name, right = l.Dim.Paint(l.Glyph.Off), l.Dim, l.Dim.Paint(" off")
	case s.State == mcpconn.StateFailed || s.State == mcpconn.StateNeedsLogin: // The list is the last one seen.
		mark, name, right = l.Dim.Paint(l.Glyph.Off), l.Dim, ""
	}
	if calls := p.atWork(s.Name, it.id); len(calls) > 0 && it.id != "" {
		mark, detail = l.Accent.Paint(p.drawn.spinner), l.Accent.Paint(cmp.Or(calls[0].news(), "running"))
	}
	if len(it.warnings) > 0 {
		right = l.Warning.Paint(l.Glyph.Warning) + " " + right
	}
	if edited := p.options.Edited; edited != nil && edited(it.tool.Server, it.tool.Name) {
		right = l.Warning.Paint(l.Glyph.Edited+" edited") + " " + right
	}
	if slices.Contains(s.Change.Added, it.id) {
		right = l.Added.Paint("new") + " " + right
	} else if slices.Contains(s.Change.Changed, it.id) {
		right = l.Accent.Paint("changed") + " " + right
	}
	return "  " + mark + " " + name.Paint(it.label) + look.Spaces(labelWidth-look.Width(it.label)) + "  " + detail, right
}

// summary is the first line of a server's error.
func summary(err error) string {
	if err == nil {
		return ""
	}
	first, _, _ := strings.Cut(err.Error(), "\n")
	return termtext.OneLine(first, maxDetailBytes)
}
