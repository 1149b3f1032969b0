// Package composer is the input box: editing, earlier prompts, completion of
// commands and files, and attachments. It is no API.
package composer

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

const (
	promptMark    = "> "
	maxLabelBytes = 200
)

// Options connect a Composer to the rest of the screen. The functions may be nil, but for Submit.
type Options struct {
	// HistoryFile keeps earlier prompts; "" keeps them in memory.
	HistoryFile string
	// Redact takes keys out of a prompt before it is written to that file.
	Redact   func(string) string
	Commands func() []shell.Command
	Submit   func(Draft)
	// Mentions returns what "@" completes to besides files.
	Mentions func(prefix string) []Mention
}

// A Draft is a message that has yet to be sent.
type Draft struct {
	Text        string
	Attachments []shell.Attachment

	unseen []string // pastes in Text that showed only as chips
}

// A Mention is a completion of "@" that is no file. Pick attaches it.
type Mention struct {
	Label, Detail string
	Pick          func()
}

// A Composer is the input box, a [shell.View].
type Composer struct {
	s       *shell.Shell
	options Options

	area        dialog.Area
	pastes      pastes
	unseen      []string
	attachments []shell.Attachment
	history     *history
	menu        menu
	textTop     int // the first row of text in the last frame
}

// New returns an empty input, and starts to read the history.
func New(s *shell.Shell, options Options) *Composer {
	return &Composer{s: s, options: options, history: openHistory(s, options.HistoryFile, options.Redact)}
}

// Title implements shell.View.
func (c *Composer) Title() string { return "" }

// Scope implements shell.View.
func (c *Composer) Scope() keys.Scope { return keys.Input }

// Empty reports whether there is neither text nor an attachment.
func (c *Composer) Empty() bool { return c.area.Text() == "" && len(c.attachments) == 0 }

// Clear empties the input. Undo brings the text back.
func (c *Composer) Clear() {
	c.attachments = nil
	c.history.leave()
	c.setText("")
}

// Restore puts a draft back, in front of whatever has been typed since.
func (c *Composer) Restore(draft Draft) {
	c.attachments = slices.Concat(draft.Attachments, c.attachments)
	c.unseen = append(c.unseen, draft.unseen...)
	text, typed := c.pastes.fold(draft.Text), c.area.Text()
	if text != "" && typed != "" {
		text += "\n"
	}
	c.setText(text + typed)
}

// Attach adds a chip that goes with the next message.
func (c *Composer) Attach(attachment shell.Attachment) {
	c.attachments = append(c.attachments, attachment)
}

// setText replaces the text as one edit, and offers no completion for it.
func (c *Composer) setText(text string) {
	c.area.Replace(0, len(c.area.Text()), text)
	c.menu.close()
}

func (c *Composer) text() string { return c.pastes.unfold(c.area.Text()) }

// Paste implements shell.Paster.
func (c *Composer) Paste(text string) {
	if text == "" { // This is what many terminals paste for an image.
		c.pasteClipboard()
		return
	}
	if err := checkPaste(text); err != nil {
		c.s.Warn(err)
		return
	}
	text = termtext.Clean(text)
	shown := c.pastes.fold(text)
	if shown != text {
		c.unseen = append(c.unseen, strings.TrimSpace(text))
	}
	c.area.Paste(shown)
	c.menu.close()
}

// Key implements shell.View.
func (c *Composer) Key(key tea.KeyPressMsg) bool {
	action, global := c.s.Keys.Action(keys.Input, key), c.s.Keys.Action(keys.Global, key)
	switch {
	case global == keys.Stop && c.menu.open():
		c.menu.close()
		return true
	case action != "":
		return c.Do(action)
	case global != "" && global != keys.Quit: // with text in the input, that key deletes
		return false
	case !c.erase(key) && !c.area.Edit(key):
		return false
	}
	c.complete()
	return true
}

// erase lets backspace take a whole chip: a folded paste, or from the text's start an attachment.
func (c *Composer) erase(key tea.KeyPressMsg) bool {
	if key.Keystroke() != "backspace" {
		return false
	}
	at := c.area.Offset()
	if size := c.pastes.chipEnding(c.area.Text()[:at]); size > 0 {
		c.area.Replace(at-size, at, "")
		return true
	}
	if n := len(c.attachments); at == 0 && n > 0 {
		c.attachments = c.attachments[:n-1]
		return true
	}
	return false
}

// Do implements shell.Doer.
func (c *Composer) Do(action keys.Action) bool {
	switch action {
	case keys.InputSend:
		c.enter()
	case keys.InputNewline:
		c.area.Paste("\n")
		c.menu.close()
	case keys.InputComplete:
		if !c.menu.open() {
			return false
		}
		c.accept()
	case keys.InputEarlier:
		c.move(-1)
	case keys.InputLater:
		c.move(1)
	case keys.InputSearch:
		c.history.search(func(prompt string) { c.setText(c.pastes.fold(prompt)) })
	case keys.InputPaste:
		c.pasteClipboard()
	case keys.InputEditor:
		c.s.EditExternally(c.text(), ".md", func(text string) { c.setText(c.pastes.fold(termtext.Clean(text))) })
	default:
		return false
	}
	return true
}

// move goes up or down the completions, else the text, else the history.
func (c *Composer) move(step int) {
	if c.menu.open() {
		c.menu.move(step)
		return
	}
	if c.area.MoveRows(step) {
		return
	}
	if prompt, ok := c.history.recall(step, c.text()); ok {
		c.setText(c.pastes.fold(prompt))
	} else if text := c.text(); c.history.loading { // The key is taken later, unless the user has gone on.
		c.history.loaded = func() {
			if c.text() == text {
				c.move(step)
			}
		}
	}
}

func (c *Composer) enter() {
	if c.menu.takesEnter() && !c.accept() {
		return
	}
	draft := Draft{Text: strings.TrimRight(c.text(), " \t\n"), Attachments: c.attachments, unseen: c.unseen}
	c.history.add(draft.Text)
	c.area, c.pastes, c.unseen, c.attachments = dialog.Area{}, nil, nil, nil
	c.menu.close()
	if draft.Text != "" || len(draft.Attachments) > 0 {
		c.options.Submit(draft)
	}
}

// Height returns the rows that the input wants, from 1 up to limit.
func (c *Composer) Height(width, limit int) int {
	rows := c.area.Rows(width-len(promptMark), limit)
	if len(c.attachments) > 0 {
		rows++
	}
	return max(min(rows, limit), 1)
}

// Lines implements shell.View.
func (c *Composer) Lines(width, height int) []string {
	l := c.s.Look
	lines := make([]string, 0, max(height, 0))
	if len(c.attachments) > 0 && height > 1 {
		lines = append(lines, c.chips(width))
	}
	c.textTop = len(lines)
	room := max(width-len(promptMark), 0)
	for y, line := range c.area.Lines(l, room, height-c.textTop) {
		mark := look.Spaces(len(promptMark))
		if y == 0 {
			mark = l.Accent.Paint(promptMark)
		}
		if usage := c.usage(); y == 0 && usage != "" {
			line = l.Truncate(c.area.Text()+l.Dim.Paint(usage), room)
		}
		lines = append(lines, mark+c.pastes.paint(l, line))
	}
	return look.Block(lines, width, height)
}

// chips draws the attachments, the newest first to stay in view.
func (c *Composer) chips(width int) string {
	l, line := c.s.Look, ""
	for i, attachment := range slices.Backward(c.attachments) {
		size := len(attachment.Text)
		for _, image := range attachment.Images {
			size += len(image.Data)
		}
		chip := l.Accent.Paint("[@"+termtext.OneLine(attachment.Label, maxLabelBytes)) + l.Dim.Paint(" "+look.Bytes(size)) + l.Accent.Paint("]") + " "
		if line != "" && look.Width(chip+line) > width-len("99 more ") {
			return l.Dim.Paint(look.Count(i+1)+" more ") + line
		}
		line = chip + line
	}
	return l.Truncate(line, width)
}

// Cursor implements shell.Cursored.
func (c *Composer) Cursor() (x, y int, ok bool) {
	x, y = c.area.Cursor()
	return x + len(promptMark), y + c.textTop, true
}

// Mouse implements shell.Pointer.
func (c *Composer) Mouse(m shell.Mouse) {
	m.X, m.Y = max(m.X-len(promptMark), 0), m.Y-c.textTop
	c.area.Mouse(m)
	c.menu.close()
}
