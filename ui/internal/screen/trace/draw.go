package trace

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/attached"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

const (
	previewBytes = 240
	timeCells    = 8 // a space and "12m 05s"
	factsLines   = 2
	// roomForOutcome is how wide a label must be to say what came back as well as what was called.
	roomForOutcome = 48
)

// A frame is what Lines last returned. It stands until something is changed or,
// while a row is active, until the spinner's next step.
type frame struct {
	valid bool
	key   frameKey
	lines []string
	listY int
}

type frameKey struct {
	width, height, look int
	step                int64
}

// Title implements shell.View.
func (p *Pane) Title() string {
	if p.filter.empty() {
		return ""
	}
	return "filtered"
}

// Lines implements shell.View.
func (p *Pane) Lines(width, height int) []string {
	now := p.now()
	key := frameKey{width: width, height: height, look: p.s.Look.Version}
	if p.active > 0 {
		key.step = now.UnixNano() / int64(look.SpinnerStep)
	}
	if !p.frame.valid || key != p.frame.key {
		p.frame.lines = p.draw(max(width, 0), max(height, 0), now)
		p.frame.valid, p.frame.key = true, key
	}
	return p.frame.lines
}

func (p *Pane) draw(width, height int, now time.Time) []string {
	l := p.s.Look
	var lines, facts []string
	if p.query.Active() {
		lines = append(lines, p.query.Line(l, "", width))
	}
	p.frame.listY = len(lines)
	if len(p.shown) == 0 {
		return look.Block(append(lines, dialog.Paragraph(l.Dim, p.emptyText(), width)...), width, height)
	}
	if r := p.selected(); p.focused && r != nil && height >= 9 {
		facts = look.Wrap(strings.Join(p.facts(r, now), l.Glyph.Sep), width)
		if len(facts) > factsLines {
			facts = []string{facts[0], l.Truncate(facts[1]+" "+facts[2]+look.Spaces(width), width)}
		}
		for i := range facts {
			facts[i] = l.Dim.Paint(facts[i])
		}
		facts = append([]string{l.Rule(width)}, look.Block(facts, width, factsLines)...)
	}
	for at, to := p.cursor.Window(len(p.shown), height-len(lines)-len(facts)); at < to; at++ {
		// Without focus, a selection that only follows the newest row is no news.
		marked := at == p.cursor.Index && (p.focused || !p.following())
		lines = append(lines, p.line(p.shown[at], marked, width, now))
	}
	return append(look.Block(lines, width, height-len(facts)), facts...)
}

func (p *Pane) emptyText() string {
	if len(p.rows) > 0 {
		return "No row matches. Esc clears the filter."
	}
	return "Each model call and tool call will show here. Send a message, or try /call."
}

func (p *Pane) line(r *row, marked bool, width int, now time.Time) string {
	l := p.s.Look
	pointer := " "
	if marked {
		pointer = l.Accent.Paint(l.Glyph.Pointer)
	}
	var line string
	if r.heads() {
		took := elapsed(r.turn.span(now)) // It comes first, since it adds up the usage too.
		line = l.Spread(pointer+p.turnLabel(r), l.Dim.Paint(strings.Join(present(r.turn.usage.CostText(), took), " ")), width)
	} else {
		cells := 0
		if width >= 36 {
			cells = max(width/7, (width-50)/2)
		}
		room := width - cells - timeCells - 1
		took := r.Duration(now)
		if r.Started.IsZero() {
			took = r.waited(now)
		}
		// The label may run on into the blank before a bar that starts late.
		drawn := bar(l, r, cells, now)
		start := strings.TrimLeft(drawn, " ")
		if room += len(drawn) - len(start); start == "" && took <= 0 {
			room += timeCells - 1
		}
		label := p.label(r, room-3, now) // It comes first, since it may find that the call failed.
		label = pointer + l.Status(r.status(), now) + " " + label
		line = l.Spread(look.Fit(l.Truncate(label, room), room)+" "+start, l.Dim.Paint(elapsed(took)), width)
	}
	if marked && p.focused {
		return l.Selected.Over(line)
	}
	return line
}

func elapsed(d time.Duration) string {
	if d <= 0 {
		return ""
	}
	return look.Duration(d)
}

func (p *Pane) turnLabel(r *row) string {
	l := p.s.Look
	label := l.Bold.Paint("turn " + strconv.Itoa(r.turn.number))
	if r.turn.folded && p.filter.empty() {
		label += " " + l.Accent.Paint(l.Glyph.Closed+strconv.Itoa(len(r.turn.rows)-1))
	}
	return label + p.marks(r) + " " + l.Dim.Paint(r.typed())
}

// typed is the start of a prompt.
func (r *row) typed() string {
	if r.preview == "" {
		r.preview = termtext.OneLine(attached.Typed(head(r.Message.Content, 2*previewBytes)), previewBytes)
	}
	return r.preview
}

// marks say that the user rewrote a row, and which of its branches this is.
func (p *Pane) marks(r *row) string {
	l, marks := p.s.Look, ""
	if r.Edited {
		marks += " " + l.Warning.Paint(l.Glyph.Edited+" edited")
	}
	if lab := p.options.Lab; lab != nil && r.Kind == session.KindResult && lab.Edited(r.Tool.Server, r.Tool.Name) {
		marks += " " + l.Warning.Paint(l.Glyph.Edited+" tool edited")
	}
	if at, of := p.branch(r); of > 1 {
		marks += " " + l.Accent.Paint(fmt.Sprintf("%s %d/%d", l.Glyph.Branch, at, of))
	}
	return marks
}

func (p *Pane) branch(r *row) (at, of int) {
	if conversation := p.conversation(); conversation != nil {
		siblings := conversation.Branches(r.ID)
		for i, id := range siblings {
			if id == r.ID {
				return i + 1, len(siblings)
			}
		}
	}
	return 0, 0
}

func (p *Pane) conversation() *session.Conversation {
	if p.s.Chat == nil {
		return nil
	}
	return p.s.Chat.Conversation()
}

// label is a call's name, its state in a word unless that is plain, and what else fits in room.
func (p *Pane) label(r *row, room int, now time.Time) string {
	l := p.s.Look
	label := l.Text.Paint(name(r.Entry)) + p.marks(r)
	if word := stateWord(r, now); word != "" {
		style := l.Warning
		if r.Status == session.StatusFailed {
			style = l.Error
		}
		label += " " + style.Paint(word)
	}
	switch {
	case r.Kind == session.KindPrompt:
		return l.User.Paint("you") + p.marks(r) + " " + l.Dim.Paint(r.typed())
	case r.Kind == session.KindHook:
		return l.Accent.Paint("hook") + " " + label
	case r.Kind == session.KindManual:
		label += " " + l.Accent.Paint("by hand")
	case r.Kind == session.KindRemote:
		label += " " + l.Accent.Paint("remote")
	case isModel(r.Entry):
		return label + " " + l.Dim.Paint(modelDetail(r, room-look.Width(label)-1))
	case r.Tool.Location != "":
		label += " " + l.Accent.Paint("on backend")
	}
	if r.Tool.Recovered {
		label += " " + l.Warning.Paint("recovered")
	}
	if r.Tool.MendedFrom != "" {
		label += " " + l.Warning.Paint("mended")
	}
	summary := *p.summarize(r)
	if room < roomForOutcome {
		summary.Outcome = ""
	}
	return summary.Line(l, label, room)
}

func name(e session.Entry) string {
	switch {
	case e.Kind == session.KindSummary:
		return "summary"
	case e.Kind == session.KindPrompt:
		return "prompt"
	case !isCall(e):
		return "model"
	case e.Tool.Server == "" || e.Tool.Server == manifest.NativeServer:
		return termtext.OneLine(e.Tool.Name, previewBytes)
	}
	return termtext.OneLine(e.Tool.Server+"/"+e.Tool.Name, previewBytes)
}

func stateWord(r *row, now time.Time) string {
	switch retry, progress := r.live.retry, r.live.progress; {
	case r.Status == session.StatusDone:
		return ""
	case r.Model != nil && r.Model.CutShort:
		return "cut short"
	case r.Status != session.StatusRunning:
		return statusText(r.Status)
	case retry != nil && retry.Until.After(now):
		return fmt.Sprintf("retry %d in %d s", retry.Attempt, int(retry.Until.Sub(now).Seconds())+1)
	case retry != nil:
		return fmt.Sprintf("retry %d", retry.Attempt)
	case progress != nil && progress.Total > 0:
		return look.Percent(progress.Done, progress.Total)
	case progress != nil && progress.Message == "":
		return strconv.FormatFloat(progress.Done, 'g', 6, 64)
	}
	return ""
}

func statusText(status session.Status) string {
	if status == session.StatusUnknown {
		return "outcome unknown"
	}
	return termtext.OneLine(string(status), previewBytes)
}

// modelDetail gives as many of a model call's figures as fit.
func modelDetail(r *row, room int) string {
	const bytesPerToken = 4
	usage := r.Model.Usage
	switch {
	case r.Status == session.StatusRunning && r.live.bytes > 0:
		doing := "thinking"
		if !r.live.firstText.IsZero() {
			doing = strings.TrimSpace("writing " + termtext.OneLine(r.live.writing, previewBytes))
		}
		return "~" + look.Count(r.live.bytes/bytesPerToken+1) + " out, " + doing
	case usage.Input == 0:
		return termtext.OneLine(r.Error, previewBytes)
	}
	detail := tokensText(usage.Input, r.Model.Estimated) + " in, " + tokensText(usage.Output, r.Model.Estimated) + " out"
	for _, more := range []string{usage.CostText(), cachedText(usage.Cached), firstTokenText(r)} {
		if more != "" && len(detail)+2+len(more) <= room {
			detail += ", " + more
		}
	}
	return detail
}
