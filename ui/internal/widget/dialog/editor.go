package dialog

import (
	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// EditorSpec describes an Editor.
type EditorSpec struct {
	Title, Note string
	Text        string // edited exactly as given; see Indent
	Format      Format // for colour
	AtEnd       bool   // start with the cursor after the text
	// Check, if set, may refuse the text. Its error is shown, and the editor stays.
	Check  func(text string) error
	Submit func(text string)
}

// An Editor asks for many lines of text.
type Editor struct {
	s       *shell.Shell
	spec    EditorSpec
	area    Area
	areaY   int
	problem string
	warned  bool // that closing loses the changes
}

// OpenEditor opens an editor.
func OpenEditor(s *shell.Shell, spec EditorSpec) *Editor {
	e := &Editor{s: s, spec: spec, area: Area{Format: spec.Format}}
	if e.area.SetText(spec.Text); spec.AtEnd {
		e.area.MoveTo(len(spec.Text))
	}
	s.Open(e)
	return e
}

// Title implements shell.View.
func (e *Editor) Title() string { return termtext.OneLine(e.spec.Title, maxTitle) }

// Scope implements shell.View.
func (e *Editor) Scope() keys.Scope { return keys.Editor }

// Size implements shell.Dialog.
func (e *Editor) Size(maxWidth, maxHeight int) (width, height int) {
	return min(maxWidth, 100), min(maxHeight, 28)
}

// Lines implements shell.View.
func (e *Editor) Lines(width, height int) []string {
	l := e.s.Look
	var above, below []string
	if note := Paragraph(l.Dim, e.spec.Note, width); note != nil && len(note) < height/2 {
		above = append(above, note...)
		above = append(above, l.Rule(width))
	}
	if e.problem != "" {
		below = Paragraph(l.Warning, e.problem, width)
		below = below[:min(len(below), max(height/3, 0))]
	}
	e.areaY = len(above)
	above = append(above, e.area.Lines(l, width, height-len(above)-len(below))...)
	return look.Block(append(above, below...), width, height)
}

// Cursor implements shell.Cursored.
func (e *Editor) Cursor() (x, y int, ok bool) {
	x, y = e.area.Cursor()
	return x, y + e.areaY, true
}

// Key implements shell.View.
func (e *Editor) Key(key tea.KeyPressMsg) bool {
	warned := e.warned
	e.warned, e.problem = false, ""
	switch {
	case e.s.Keys.Action(keys.Editor, key) == keys.EditorAccept:
		e.accept()
	case e.s.Keys.Action(keys.Global, key) == keys.Stop && !warned && e.area.Text() != e.spec.Text:
		e.warned = true
		e.problem = e.s.Keys.Label(keys.Stop) + " again drops your changes; " + e.s.Keys.Label(keys.EditorAccept) + " accepts them"
	default:
		return e.area.Key(e.s, key)
	}
	return true
}

func (e *Editor) accept() {
	if e.spec.Check != nil {
		if err := e.spec.Check(e.area.Text()); err != nil {
			e.problem = err.Error()
			return
		}
	}
	e.s.Close(e)
	if e.spec.Submit != nil {
		e.spec.Submit(e.area.Text())
	}
}

// Paste implements shell.Paster.
func (e *Editor) Paste(text string) { e.area.Paste(text) }

// Mouse implements shell.Pointer.
func (e *Editor) Mouse(m shell.Mouse) {
	m.Y -= e.areaY
	e.area.Mouse(m)
}
