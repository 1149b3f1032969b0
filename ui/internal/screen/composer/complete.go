package composer

import (
	"context"
	"slices"
	"strings"

	"github.com/sahilm/fuzzy"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

const (
	menuRows = 8
	// maxCompleted is the longest word or command line that is completed.
	maxCompleted = 1000
)

// A choice is one completion.
type choice struct {
	label, usage, detail string
	text                 string // replaces what was typed
	complete             bool   // nothing more need be typed, so enter may run it
	pick                 func()
}

// A menu is the completions for the text between from and the cursor.
type menu struct {
	choices       []choice
	from          int
	selected, top int
	height        int // of the last frame
	moved         bool
	eager         bool // enter takes the selected choice even if the user has not moved to it
	generation    int  // tells a late list of files that it is stale
	files         *fileIndex
}

func (m *menu) open() bool { return len(m.choices) > 0 }

func (m *menu) close() { *m = menu{generation: m.generation + 1} }

func (m *menu) takesEnter() bool { return m.open() && (m.moved || m.eager) }

func (m *menu) move(step int) {
	m.selected, m.moved = (m.selected+step+len(m.choices))%len(m.choices), true
}

// accept takes the selected choice, and reports whether that finished a command.
func (c *Composer) accept() (complete bool) {
	chosen := c.menu.choices[c.menu.selected]
	c.area.Replace(c.menu.from, c.area.Offset(), chosen.text)
	if chosen.pick != nil {
		chosen.pick()
	}
	c.complete()
	return chosen.complete
}

// complete finds the completions for the text before the cursor.
func (c *Composer) complete() {
	before, last := c.area.Text()[:c.area.Offset()], c.menu
	c.menu.close()
	start := max(len(before)-maxCompleted, 0)
	start += strings.LastIndexAny(before[start:], " \t\n") + 1
	if prefix, ok := strings.CutPrefix(before[start:], "@"); ok {
		c.menu.from, c.menu.files = start, last.files
		if last.files != nil && last.from == start {
			c.menu.choices = last.choices // until the new ones come, so that the menu does not flicker
		}
		c.completeMention(prefix)
	} else if line, ok := strings.CutPrefix(before, "/"); ok && len(line) < maxCompleted && !strings.Contains(line, "\n") {
		c.completeCommand(line)
	}
}

func (c *Composer) commands() []shell.Command {
	if c.options.Commands == nil {
		return nil
	}
	return c.options.Commands()
}

func (c *Composer) command(name string) shell.Command {
	for _, command := range c.commands() {
		if strings.EqualFold(command.Name, name) {
			return command
		}
	}
	return shell.Command{}
}

func (c *Composer) completeCommand(line string) {
	name, args, hasArgs := strings.Cut(line, " ")
	if hasArgs {
		if complete := c.command(name).Complete; complete != nil {
			c.menu.from = len("/" + name + " ")
			for _, text := range complete(args) {
				c.menu.choices = append(c.menu.choices, choice{label: text, text: termtext.Clean(text) + " "})
			}
		}
		return
	}
	commands := c.commands()
	names := make([]string, len(commands))
	for i, command := range commands {
		names[i] = command.Name
	}
	for _, i := range rank(name, names) {
		command := commands[i]
		c.menu.choices = append(c.menu.choices, choice{
			label: "/" + command.Name, usage: command.Usage, detail: command.Help, text: "/" + termtext.Clean(command.Name) + " ",
			complete: command.Usage == "" || command.Usage[0] == '[' || strings.EqualFold(command.Name, name),
		})
	}
	// Enter must not run a command whose name only has the same letters somewhere.
	c.menu.eager = c.menu.open() && hasPrefixFold(c.menu.choices[0].label, "/"+name) && c.area.Offset() == len(c.area.Text())
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

// rank returns the indexes of the names that match: the whole name, its start, then its letters in order.
func rank(query string, names []string) []int {
	var whole, starts, scattered []int
	for i, name := range names {
		if strings.EqualFold(name, query) {
			whole = append(whole, i)
		} else if hasPrefixFold(name, query) {
			starts = append(starts, i)
		}
	}
	for _, match := range fuzzy.Find(query, names) {
		if !hasPrefixFold(match.Str, query) {
			scattered = append(scattered, match.Index)
		}
	}
	return slices.Concat(whole, starts, scattered)
}

func (c *Composer) completeMention(prefix string) {
	var others []choice
	if c.options.Mentions != nil {
		for _, mention := range c.options.Mentions(prefix) {
			others = append(others, choice{label: mention.Label, detail: mention.Detail, pick: mention.Pick})
		}
	}
	if c.menu.files == nil {
		c.menu.files = new(fileIndex)
	}
	files, generation := c.menu.files, c.menu.generation
	c.s.Go(func(ctx context.Context) func() {
		var choices []choice
		for _, path := range files.match(ctx, prefix) {
			choices = append(choices, choice{label: path, text: mentionOf(path)})
		}
		return func() {
			if c.menu.generation == generation {
				// Resources come first: they are few, and files would push them out of sight.
				c.menu.choices, c.menu.selected = append(others, choices...), 0
			}
		}
	})
}

// usage returns what to show dimmed after a command that waits for its arguments.
func (c *Composer) usage() string {
	text := c.area.Text()
	if len(text) > maxCompleted || !strings.HasPrefix(text, "/") || !strings.HasSuffix(text, " ") {
		return ""
	}
	return termtext.OneLine(c.command(text[1:len(text)-1]).Usage, maxLabelBytes)
}

// Popup returns the open completions, to be drawn above the input, or nil.
func (c *Composer) Popup(width, maxHeight int) []string {
	m, l := &c.menu, c.s.Look
	height := min(len(m.choices), menuRows, maxHeight)
	if height <= 0 {
		return nil
	}
	m.height = height
	m.top = max(min(m.top, m.selected, len(m.choices)-height), m.selected-height+1)
	lines, column := make([]string, height), 0
	for i, choice := range m.choices[m.top : m.top+height] {
		lines[i] = dialog.Pointer(l, m.top+i == m.selected) + termtext.OneLine(choice.label, maxCompleted)
		if choice.usage != "" {
			lines[i] += l.Dim.Paint(" " + termtext.OneLine(choice.usage, maxLabelBytes))
		}
		column = max(column, min(look.Width(lines[i]), width/2))
	}
	for i, choice := range m.choices[m.top : m.top+height] {
		if choice.detail != "" {
			lines[i] = look.Fit(l.Truncate(lines[i], column), column+2) + l.Dim.Paint(termtext.OneLine(choice.detail, maxLabelBytes))
		}
		if m.top+i == m.selected {
			lines[i] = l.Selected.Over(l.Spread(lines[i], c.menuHint(), width))
		} else {
			lines[i] = l.Spread(lines[i], "", width)
		}
	}
	return lines
}

// PopupMouse takes the completion that is clicked, and moves among them with the wheel.
func (c *Composer) PopupMouse(mouse shell.Mouse) {
	m := &c.menu
	switch clicked := m.top + mouse.Y; {
	case !m.open():
	case mouse.Wheel() != 0:
		m.selected, m.moved = min(max(m.selected+mouse.Wheel(), 0), len(m.choices)-1), true
	case mouse.Y >= 0 && mouse.Y < m.height && clicked < len(m.choices):
		m.selected = clicked
		c.accept()
	}
}

func (c *Composer) menuHint() string {
	l, m := c.s.Look, &c.menu
	hint := l.Key.Paint(c.s.Keys.Label(keys.InputComplete))
	if len(m.choices) > menuRows {
		hint = l.Dim.Paint(look.Count(m.selected+1)+"/"+look.Count(len(m.choices))+" ") + hint
	}
	return hint
}
