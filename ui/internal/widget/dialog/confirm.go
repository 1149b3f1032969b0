package dialog

import (
	"strings"

	"charm.land/bubbles/v2/viewport"
	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

const (
	maxTitle    = 300 // bytes
	narrowWidth = 72  // of a dialog that asks one thing
)

// ConfirmSpec describes a question. For one that the user did not bring about
// with a key, use approvals.Dock, whose questions typing cannot answer.
type ConfirmSpec struct {
	Title, Text string
	Yes         func()
	No          func() // also when the dialog is closed
}

// A Confirm asks a question with the answers yes and no.
type Confirm struct {
	outcome
	s    *shell.Shell
	spec ConfirmSpec
	text viewport.Model
}

// OpenConfirm asks a question.
func OpenConfirm(s *shell.Shell, spec ConfirmSpec) *Confirm {
	c := &Confirm{outcome: outcome{cancel: spec.No}, s: s, spec: spec, text: viewport.New()}
	s.Open(c)
	return c
}

// Title implements shell.View.
func (c *Confirm) Title() string { return termtext.OneLine(c.spec.Title, maxTitle) }

// Scope implements shell.View.
func (c *Confirm) Scope() keys.Scope { return keys.Confirm }

// Size implements shell.Dialog.
func (c *Confirm) Size(maxWidth, maxHeight int) (width, height int) {
	width = min(maxWidth, narrowWidth)
	c.wrap(width)
	return width, min(maxHeight, c.text.TotalLineCount()+2)
}

func (c *Confirm) wrap(width int) {
	if width != c.text.Width() {
		c.text.SetWidth(width)
		c.text.SetContentLines(Paragraph(look.Style{}, look.AsDrawn(c.spec.Text), width))
	}
}

// Lines implements shell.View.
func (c *Confirm) Lines(width, height int) []string {
	l := c.s.Look
	c.wrap(width)
	c.text.SetHeight(max(height-2, 0))
	lines, place := look.Block(strings.Split(c.text.View(), "\n"), width, height-2), ""
	if !c.text.AtTop() || !c.text.AtBottom() {
		place = look.Percent(c.text.ScrollPercent(), 1)
	}
	if height > 1 {
		lines = append(lines, "")
	}
	answers := HintLine(l, c.s.ScopeHints(keys.Confirm), width)
	return look.Block(append(lines, l.Spread(answers, l.Dim.Paint(place), width)), width, height)
}

// Key implements shell.View.
func (c *Confirm) Key(key tea.KeyPressMsg) bool {
	switch action := c.s.Keys.Action(keys.Confirm, key); action {
	case keys.ConfirmYes:
		c.answer(c.s, c)
		if c.spec.Yes != nil {
			c.spec.Yes()
		}
	case keys.ConfirmNo:
		c.s.Close(c)
	default:
		rows, moves := scrollRows(action, c.text.Height())
		c.text.SetYOffset(c.text.YOffset() + rows)
		return moves
	}
	return true
}

// Mouse implements shell.Pointer.
func (c *Confirm) Mouse(m shell.Mouse) { c.text.SetYOffset(c.text.YOffset() + m.Wheel()) }
