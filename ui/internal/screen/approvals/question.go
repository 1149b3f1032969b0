package approvals

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

const (
	questionWidth = 88
	maxLineBytes  = 300 // of a title, a name or a description
)

// A question is a few lines of ours, then foreign text that scrolls, then the answers.
type question struct {
	s       *shell.Shell
	title   string
	lead    string // bold
	note    string // dim
	warning string
	body    dialog.Pager
	bodyY   int
	scope   keys.Scope
	answers map[keys.Action]func()
	pasted  func(text string) // may be nil
	closed  func()            // however it ends
	deaf    func() bool
}

// open shows q, deaf at first unless it says otherwise.
func (q *question) open(s *shell.Shell) shell.Dialog {
	if q.s = s; q.deaf == nil {
		q.deaf = deafness(s, time.Now())
	}
	s.Open(q)
	return q
}

// with returns an answer that replies and closes the question.
func with[T any](q *question, reply func(T), answer T) func() {
	return func() {
		reply(answer)
		q.s.Close(q)
	}
}

func (q *question) Title() string       { return termtext.OneLine(q.title, maxLineBytes) }
func (q *question) Scope() keys.Scope   { return q.scope }
func (q *question) Deaf() bool          { return q.deaf() }
func (q *question) Closed()             { q.closed() }
func (q *question) Joint(y int) string  { return q.body.Joint(y - q.bodyY) }
func (q *question) Mouse(m shell.Mouse) { q.body.Mouse(m) }

func (q *question) Paste(text string) {
	if q.pasted != nil {
		q.pasted(text)
	}
}

func (q *question) Key(key tea.KeyPressMsg) bool {
	action := q.s.Keys.Action(q.scope, key)
	if answer := q.answers[action]; answer != nil {
		answer()
		return true
	}
	return q.body.Move(action)
}

func (q *question) Hints() (hints []shell.Hint) {
	for _, binding := range q.s.Keys.Bindings(q.scope) {
		if q.answers[binding.Action] != nil {
			hints = append(hints, q.s.Hint(binding.Action, ""))
		}
	}
	return hints
}

func (q *question) head(width int) []string {
	l := q.s.Look
	head := dialog.Paragraph(l.Bold, q.lead, width)
	if q.warning != "" {
		head = append(head, dialog.Paragraph(l.Warning, l.Glyph.Warning+" "+q.warning, width)...)
	}
	if head = append(head, dialog.Paragraph(l.Dim, q.note, width)...); len(head) > 0 {
		head = append(head, "")
	}
	return head
}

func (q *question) Size(maxWidth, maxHeight int) (width, height int) {
	width = min(maxWidth, questionWidth)
	return width, min(maxHeight, len(q.head(width))+q.body.Height(width, maxHeight)+2)
}

func (q *question) Lines(width, height int) []string {
	l, head := q.s.Look, q.head(width)
	head = head[:min(len(head), max(height-2-q.body.Height(width, height/2), min(height-1, 1), 0))]
	q.bodyY = len(head)
	body := q.body.Lines(l, width, height-len(head)-2)
	var gap []string
	if height-len(head) >= 2 {
		gap = []string{""}
		if q.body.More() {
			gap[0] = l.Warning.Paint(l.Glyph.Down+" There is more: ") + l.Dim.Paint(q.body.Place()+" shown, "+q.s.Keys.Label(keys.Down)+" scrolls")
		}
	}
	return look.Block(slices.Concat(head, body, gap, []string{dialog.Answers(q.s, q, q.Hints(), width)}), width, height)
}
