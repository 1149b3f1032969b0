package dialog

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// InputSpec describes an Input.
type InputSpec struct {
	Title, Note       string
	Text, Placeholder string
	Masked            bool
	// Check, if set, runs in the background on enter. Its error is shown under
	// the text, which stays; closing the dialog cancels ctx.
	Check  func(ctx context.Context, text string) error
	Submit func(text string)
}

// An Input asks for one line of text.
type Input struct {
	s         *shell.Shell
	spec      InputSpec
	field     Field
	fieldY    int
	problem   string
	stopCheck context.CancelFunc // set while Check runs
}

// OpenInput asks for a line.
func OpenInput(s *shell.Shell, spec InputSpec) *Input {
	in := &Input{s: s, spec: spec}
	in.field = Field{Placeholder: spec.Placeholder, Masked: spec.Masked}
	in.field.SetText(spec.Text)
	s.Open(in)
	return in
}

// Title implements shell.View.
func (in *Input) Title() string { return termtext.OneLine(in.spec.Title, maxTitle) }

// Scope implements shell.View.
func (in *Input) Scope() keys.Scope { return keys.Line }

// Size implements shell.Dialog.
func (in *Input) Size(maxWidth, maxHeight int) (width, height int) {
	width = min(maxWidth, narrowWidth)
	above, below := in.surroundings(width)
	return width, min(maxHeight, len(above)+1+len(below))
}

func (in *Input) surroundings(width int) (above, below []string) {
	l := in.s.Look
	if above = Paragraph(l.Text, in.spec.Note, width); len(above) > 1 {
		above = append(above, "")
	}
	switch {
	case in.stopCheck != nil:
		below = []string{l.Dim.Paint(l.Spinner(time.Now()) + " Working" + l.Glyph.Ellipsis)}
	case in.problem != "":
		below = Paragraph(l.Error, l.Glyph.Failed+" "+in.problem, width)
	}
	return above, below
}

// Lines implements shell.View.
func (in *Input) Lines(width, height int) []string {
	above, below := in.surroundings(width)
	in.fieldY = max(min(len(above), height-1-len(below)), 0)
	lines := append(above[:in.fieldY], in.s.Look.Accent.Paint("> ")+in.field.Line(in.s.Look, width-2))
	return look.Block(append(lines, below...), width, height)
}

// Cursor implements shell.Cursored.
func (in *Input) Cursor() (x, y int, ok bool) {
	return 2 + in.field.CursorX(), in.fieldY, in.stopCheck == nil
}

// Animating implements shell.Animated.
func (in *Input) Animating() bool { return in.stopCheck != nil }

// Key implements shell.View.
func (in *Input) Key(key tea.KeyPressMsg) bool {
	switch action := in.s.Keys.Action(keys.Line, key); {
	case action == keys.LineCancel:
		in.s.Close(in)
	case in.stopCheck != nil:
		return false
	case action == keys.LineAccept:
		in.Accept()
	default:
		return in.field.Key(key)
	}
	return true
}

// Paste implements shell.Paster.
func (in *Input) Paste(text string) {
	if in.stopCheck == nil {
		in.field.Paste(text)
	}
}

// Accept does what enter does.
func (in *Input) Accept() {
	text := in.field.Text()
	if in.spec.Check == nil {
		in.submit(text)
		return
	}
	ctx, stop := context.WithCancel(in.s.Context())
	in.stopCheck = stop
	in.s.Go(func(context.Context) func() {
		defer stop()
		err := in.spec.Check(ctx, text)
		return func() {
			in.stopCheck = nil
			if err != nil {
				in.problem = err.Error()
			} else if in.s.IsOpen(in) {
				in.submit(text)
			}
		}
	})
}

func (in *Input) submit(text string) {
	in.s.Close(in)
	if in.spec.Submit != nil {
		in.spec.Submit(text)
	}
}

// Closed implements shell.Closer.
func (in *Input) Closed() {
	if in.stopCheck != nil {
		in.stopCheck()
	}
}
