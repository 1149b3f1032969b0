package shell

import (
	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/ui/internal/widget/keys"
)

// A View is a pane or a dialog. It draws only its inside, and never blocks.
type View interface {
	// Title is plain text. For a pane it is only what follows the fixed title.
	Title() string
	// Lines returns exactly height lines of exactly width cells, for any size from 0 up.
	Lines(width, height int) []string
	// Key reports whether the view used the key. If not, the root tries the global keys.
	Key(tea.KeyPressMsg) bool
	// Scope says whose hints the footer shows.
	Scope() keys.Scope
}

// A Dialog is a view that is drawn over the panes, and sees keys before them.
type Dialog interface {
	View
	// Size returns the size that the dialog wants for its inside.
	Size(maxWidth, maxHeight int) (width, height int)
}

// A Paster is a view that takes pasted text.
type Paster interface{ Paste(text string) }

// A Pointer is a view that takes the mouse.
type Pointer interface{ Mouse(Mouse) }

// An Unwrapper is a view that wraps text, which a copy joins again. Separator returns
// what stood between line y and the one above: a line break, spaces or nothing.
type Unwrapper interface{ Separator(y int) string }

// A Cursored view shows the terminal's cursor, at a cell of its last Lines.
type Cursored interface{ Cursor() (x, y int, ok bool) }

// A Closer is a dialog that is told when it has left the stack, however that came about.
type Closer interface{ Closed() }

// A Doer is a view whose actions the palette can run.
type Doer interface{ Do(keys.Action) bool }

// An Animated view is drawn ten times a second while it says so.
type Animated interface{ Animating() bool }

// A Hinter is a view whose hints depend on what is selected.
type Hinter interface{ Hints() []Hint }

// A Gallery is a view that shows pictures, at cells of its last Lines. Each must have a Clip.
type Gallery interface{ Pictures() []tea.Image }

// A Hint is a key and a word for what it does.
type Hint struct{ Key, Text string }

// MouseKind is what the mouse did.
type MouseKind int

// The kinds of mouse event. Press, Drag and Release are of the left button.
const (
	Press MouseKind = iota
	Drag
	Release
	WheelUp
	WheelDown
)

// Mouse is a mouse event, at a cell counted from the view's top left.
type Mouse struct {
	Kind MouseKind
	X, Y int
	// Focusing marks the press that gave the view the focus, which must open nothing.
	Focusing bool
}

// Wheel returns the number of lines that the event scrolls down by.
func (m Mouse) Wheel() int {
	const lines = 3
	switch m.Kind {
	case WheelUp:
		return -lines
	case WheelDown:
		return lines
	default:
		return 0
	}
}
