package dialog

import (
	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

const searchMark = "/ "

// A Search is the line in which a view is searched or filtered. It has the
// keyboard while it is Typing, and its query stays in force after that.
type Search struct {
	Field
	Typing bool
}

// Active reports whether the line shows.
func (q *Search) Active() bool { return q.Typing || q.text != "" }

// End drops the query.
func (q *Search) End() {
	q.Typing = false
	q.SetText("")
}

// Key reports whether key was the search's, and calls changed if the query did.
func (q *Search) Key(s *shell.Shell, key tea.KeyPressMsg, changed func()) bool {
	before := q.text
	switch action := s.Keys.Action(keys.Line, key); {
	case action == keys.LineCancel && q.Active():
		q.End()
	case !q.Typing:
		return false
	case action == keys.LineAccept:
		q.Typing = false
	case !q.Field.Key(key):
		return false
	}
	if q.text != before {
		changed()
	}
	return true
}

// Paste adds to a query that is being typed.
func (q *Search) Paste(text string, changed func()) {
	const longest = 1000
	if q.Typing {
		q.Field.Paste(termtext.OneLine(text, longest))
		changed()
	}
}

// Scope returns whose keys are live: the line's, or else those of the view that it is in.
func (q *Search) Scope(view keys.Scope) keys.Scope {
	if q.Typing {
		return keys.Line
	}
	return view
}

// Line draws the query in exactly width cells, with a plain note such as a count at its right.
func (q *Search) Line(l *look.Look, note string, width int) string {
	query := l.Accent.Paint(searchMark) + q.Field.Line(l, width-len(searchMark)-look.Width(note)-1)
	return l.Spread(query, l.Dim.Paint(note), width)
}

// Cursor implements shell.Cursored for a view that draws the line at y.
func (q *Search) Cursor(y int) (atX, atY int, ok bool) {
	return len(searchMark) + q.CursorX(), y, q.Typing
}
