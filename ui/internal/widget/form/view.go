package form

import (
	"cmp"
	"slices"
	"strings"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

const (
	maxWidth     = 96
	maxNoteLines = 16
	helpLines    = 3 // under the fields, about the selected one
	rawLines     = 14
	maxShown     = 1000 // bytes of a name or description
)

// drawn is where the last frame put things.
type drawn struct {
	bodyY, top         int
	valueX, valueWidth int
	rowAt              []int // the row on each line of the body
	cursorX, cursorY   int
	typing             bool
}

// Title implements shell.View.
func (f *Form) Title() string { return termtext.OneLine(f.spec.Title, maxShown) }

// Scope implements shell.View.
func (f *Form) Scope() keys.Scope { return keys.Form }

// Cursor implements shell.Cursored.
func (f *Form) Cursor() (x, y int, ok bool) {
	return f.drawn.cursorX, f.drawn.bodyY + f.drawn.cursorY, f.drawn.typing
}

// Hints implements shell.Hinter.
func (f *Form) Hints() []shell.Hint {
	s := f.s
	hints := []shell.Hint{s.Hint(keys.FormSubmit, f.spec.Verb)}
	if f.spec.Decline != nil {
		hints = append(hints, s.Hint(keys.FormDecline, ""))
	}
	if f.raw {
		return append(hints, s.Hint(keys.FormRaw, "form"), s.Hint(keys.EditorExternal, ""), s.Hint(keys.Stop, "close"))
	}
	if f.at >= len(f.rows)-1 {
		hints[0] = s.Hint(keys.FormEnter, f.spec.Verb)
	}
	hints = append(hints, s.Hint(keys.FormRaw, ""))
	if len(f.rows) > 0 {
		hints = append(hints, f.fieldHints(f.rows[f.at])...)
	}
	return append(hints, s.Hint(keys.Stop, "close"))
}

func (f *Form) fieldHints(current row) (hints []shell.Hint) {
	switch {
	case len(f.suggestions.values) > 0:
		hints = append(hints, f.s.Hint(keys.FormComplete, "complete"))
	case current.takesText():
		hints = append(hints, f.s.Hint(keys.FormExpand, "lines"))
	case current.kind == kindArray:
		hints = append(hints, shell.Hint{Key: "space", Text: "add"})
	case current.kind != kindObject:
		hints = append(hints, shell.Hint{Key: "space", Text: "choose"})
	case !current.included:
		hints = append(hints, shell.Hint{Key: "space", Text: "fill in"})
	}
	if current.parent != nil && current.parent.kind == kindArray {
		hints = append(hints, f.s.Hint(keys.FormUnset, "remove"))
	} else if !current.isEmpty() {
		hints = append(hints, f.s.Hint(keys.FormUnset, ""))
	}
	return hints
}

// Size implements shell.Dialog.
func (f *Form) Size(widest, tallest int) (width, height int) {
	width = min(widest, maxWidth)
	body := max(len(f.rows), 1)
	for _, r := range f.rows {
		if r.showsProblem() {
			body++
		}
	}
	if f.raw {
		body = max(body, rawLines)
	}
	return width, min(tallest, len(f.note(width, tallest))+body+1+helpLines+1)
}

func (f *Form) note(width, height int) []string {
	l, text := f.s.Look, f.spec.Note
	lines := dialog.Paragraph(l.Text, text[:min(len(text), 4*maxShown)], width)
	if most := max(min(maxNoteLines, height/3), 0); len(lines) > most {
		if lines = lines[:most]; most > 0 {
			lines[most-1] = l.Truncate(l.Dim.Paint(l.Glyph.Ellipsis+" "+f.s.Keys.Label(keys.FormMessage)+" shows all"), width)
		}
	}
	if len(lines) > 0 {
		lines = append(lines, "")
	}
	return lines
}

// Lines implements shell.View.
func (f *Form) Lines(width, height int) []string {
	l := f.s.Look
	var lines, below []string
	if height >= helpLines+3 {
		below = append([]string{l.Rule(width)}, look.Block(f.help(width), width, helpLines)...)
		below = append(below, dialog.HintLine(f.s.Look, f.Hints(), width))
		lines = f.note(width, 3*(height-len(below)-min(max(len(f.rows), 1), height/3)-1))
	}
	f.drawn.bodyY = len(lines)
	room := max(height-len(lines)-len(below), 0)
	if f.raw {
		lines = append(lines, f.area.Lines(l, width, room)...)
		f.drawn.cursorX, f.drawn.cursorY = f.area.Cursor()
		f.drawn.typing = true
	} else {
		lines = append(lines, look.Block(f.body(width, room), width, room)...)
	}
	return look.Block(append(lines, below...), width, height)
}

// help is what stands under the fields.
func (f *Form) help(width int) []string {
	l := f.s.Look
	switch {
	case f.problem != "":
		return dialog.Paragraph(l.Error, l.Glyph.Failed+" "+f.problem, width)
	case f.raw && !f.spec.Strict:
		return dialog.Paragraph(l.Dim, "Raw JSON is sent as written, even if it breaks the schema.", width)
	case f.raw || len(f.rows) == 0:
		return nil
	}
	current := f.rows[f.at]
	facts := current.shape.facts()
	if facts[0] += ", optional"; current.required {
		facts[0] = current.shape.typeName() + ", required"
	}
	first := l.Dim.Paint(termtext.OneLine(strings.Join(facts, l.Glyph.Sep), maxShown))
	if values := f.suggestions.values; len(values) > 0 {
		from := max(f.suggestions.taken-1, 0) % len(values)
		first = l.Dim.Paint("Suggested: ") + l.Accent.Paint(termtext.OneLine(strings.Join(slices.Concat(values[from:], values[:from]), l.Glyph.Sep), maxShown))
	}
	description := current.description()
	if f.spec.Titles && description == current.shape.keywords["title"].Str { // It is the label already.
		description = ""
	}
	return append([]string{l.Truncate(first, width)}, dialog.Paragraph(l.Text, description, width)...)
}

func (f *field) description() string {
	return termtext.OneLine(cmp.Or(f.shape.keywords["description"].Str, f.shape.keywords["title"].Str), maxShown)
}

// body draws the rows that fit, each with its error under it, scrolled so that the selected one shows.
func (f *Form) body(width, height int) (lines []string) {
	l := f.s.Look
	f.drawn.rowAt, f.drawn.typing = f.drawn.rowAt[:0], false
	if len(f.rows) == 0 {
		return []string{l.Dim.Paint("The schema names no fields.")}
	}
	labelWidth, highest, used := 0, f.at, 0
	for _, r := range f.rows {
		labelWidth = min(max(labelWidth, look.Width(f.label(r))+2), width*2/5)
	}
	f.drawn.valueX, f.drawn.valueWidth = 2+labelWidth, width-2-labelWidth
	for i := f.at; i >= 0; i-- {
		if used++; f.rows[i].showsProblem() {
			used++
		}
		if used <= height {
			highest = i
		}
	}
	f.drawn.top = max(min(f.drawn.top, f.at, len(f.rows)-height), highest)
	for i := f.drawn.top; i < len(f.rows) && len(lines) < height; i++ {
		r, style := f.rows[i], l.Text
		value := f.valueLine(r, width-2-labelWidth)
		if i == f.at {
			style = l.Title
			f.drawn.cursorX, f.drawn.cursorY, f.drawn.typing = 2+labelWidth+r.input.CursorX(), len(lines), r.takesText()
		}
		label := look.Fit(l.Truncate(style.Paint(f.label(r)), labelWidth-1), labelWidth)
		lines, f.drawn.rowAt = append(lines, l.Accent.Paint(dialog.Pointer(l, i == f.at))+label+value), append(f.drawn.rowAt, i)
		if r.showsProblem() {
			problem := l.Error.Paint(l.Glyph.Failed + " " + termtext.OneLine(r.problem, maxShown))
			lines, f.drawn.rowAt = append(lines, l.Truncate(look.Spaces(2+labelWidth)+problem, width)), append(f.drawn.rowAt, i)
		}
	}
	if last := len(f.drawn.rowAt) - 1; last > 0 && last < height && f.drawn.rowAt[last] < len(f.rows)-1 {
		lines[last] = l.Spread(look.Cut(lines[last], 0, width-8), l.Dim.Paint(l.Glyph.Down+" more"), width)
	}
	return lines
}

func (f *Form) label(r row) string {
	name := termtext.OneLine(r.name, 100)
	if title := r.shape.keywords["title"].Str; f.spec.Titles && title != "" {
		name = termtext.OneLine(title, 100)
	}
	switch {
	case r.adds:
		name = "+"
	case r.parent == nil:
		name = "kind"
	case r.required && r.parent.kind == kindObject:
		name += "*"
	}
	return look.Spaces(2*r.indent) + name
}

func (f *Form) valueLine(r row, width int) string {
	l := f.s.Look
	switch {
	case r.adds:
		return l.Dim.Paint("add an item")
	case r.takesText():
		r.input.Placeholder = dialog.Shorten(l, r.placeholder(l), width)
		return r.input.Line(l, width)
	case r.kind == kindChoice || r.kind == kindUnion:
		line, _ := f.choiceLine(r.field, width)
		return line
	case r.kind == kindArray && r.included:
		return l.Dim.Paint(look.Plural(len(r.children), "item"))
	case r.included:
		return l.Truncate(l.Dim.Paint(r.description()), width)
	default:
		return l.Truncate(l.Dim.Paint(l.Glyph.Closed+" "+r.placeholder(l)), width)
	}
}

func (f *field) placeholder(l *look.Look) string {
	text := f.shape.typeName()
	if value := f.shape.keywords["default"]; !f.isEmpty() && f.takesText() {
		return `""`
	} else if value.Exists() && value.Raw != "null" {
		text += l.Glyph.Sep + "default " + value.Raw
	}
	return termtext.OneLine(text, maxShown)
}

// choiceLine shows every choice if they fit, else the chosen one.
func (f *Form) choiceLine(current *field, width int) (line string, showsAll bool) {
	l := f.s.Look
	labels := f.labels(current)
	var all strings.Builder
	for i, label := range labels[:min(len(labels), max(width, 0))] {
		if label = termtext.OneLine(label, 100); i == current.choice {
			all.WriteString(l.Bold.Paint(l.Glyph.Dot+" "+label) + "  ")
		} else {
			all.WriteString(l.Dim.Paint(l.Glyph.Off+" "+label) + "  ")
		}
	}
	preset := ""
	if i := current.shape.optionIndex(current.shape.keywords["default"]); i >= 0 && current.choice < 0 {
		preset = l.Dim.Paint("default " + termtext.OneLine(labels[i], 100))
	}
	switch {
	case look.Width(all.String()+preset) <= width:
		return all.String() + preset, all.Len() > 0
	case current.choice < 0:
		return l.Truncate(l.Dim.Paint(l.Glyph.Left+" "+look.Plural(len(labels), "choice")+" "+l.Glyph.Right+"  ")+preset, width), false
	default:
		return l.Dim.Paint(l.Glyph.Left+" ") + l.Text.Paint(termtext.OneLine(labels[current.choice], 100)) + l.Dim.Paint(" "+l.Glyph.Right), false
	}
}

// choiceAt returns the choice that choiceLine drew at a column, or -1.
func (f *Form) choiceAt(current *field, column int) int {
	if _, showsAll := f.choiceLine(current, f.drawn.valueWidth); column < 0 || !showsAll {
		return -1
	}
	for i, label := range f.labels(current) {
		if column -= look.Width(f.s.Look.Glyph.Dot + " " + termtext.OneLine(label, 100) + "  "); column < 0 {
			return i
		}
	}
	return -1
}
