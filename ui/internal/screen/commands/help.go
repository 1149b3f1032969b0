package commands

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/help"
	"charm.land/bubbles/v2/key"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

type helpSection struct {
	title string
	rows  [][2]string
}

// Help opens the keys and commands, starting with the keys that work in a scope,
// or for "" with the commands. Asked for again, it closes.
func (c *Set) Help(focused keys.Scope) {
	if c.help != nil && c.Shell.IsOpen(c.help) {
		c.Shell.Close(c.help)
		return
	}
	live := c.Shell.Keys.Bindings(focused)
	var first, global, rest []helpSection
	for _, section := range c.Shell.Keys.Sections() {
		part := helpSection{title: section.Title}
		for _, binding := range section.Bindings {
			if len(binding.Keys) > 0 {
				part.rows = append(part.rows, [2]string{strings.Join(binding.Keys, ", "), binding.Help})
			}
		}
		switch {
		case section.Scope == focused:
			first = slices.Insert(first, 0, part)
		case slices.ContainsFunc(live, func(b keys.Binding) bool { return b.Scope == section.Scope }):
			first = append(first, part)
		case section.Scope == keys.Global:
			global = append(global, part)
		default:
			rest = append(rest, part)
		}
	}
	commands := helpSection{title: "Commands"}
	for _, command := range c.own() {
		commands.rows = append(commands.rows, [2]string{termtext.OneLine("/"+command.Name+" "+command.Usage, maxDetailBytes), termtext.OneLine(command.Help, maxDetailBytes)})
	}
	sections := slices.Concat(first, global, []helpSection{commands}, rest)
	if focused == "" {
		sections = slices.Concat([]helpSection{commands}, global, rest)
	}
	c.help = openPage(c.Shell, "Help", func(width int) []string { return drawHelp(c.Shell.Look, sections, width) })
}

func drawHelp(l *look.Look, sections []helpSection, width int) (lines []string) {
	for _, section := range sections {
		column := min(18, width/3)
		for _, row := range section.rows {
			column = max(column, min(look.Width(row[0])+4, width/3+2))
		}
		// Help does not wrap, so each row of a wrapped text is a binding to it.
		var bindings []key.Binding
		for _, row := range section.rows {
			labels, texts := look.Wrap(row[0], max(column-3, 1)), look.Wrap(row[1], max(width-column, 1))
			height := max(len(labels), len(texts))
			labels, texts = append(labels, make([]string, height)...), append(texts, make([]string, height)...)
			for i := range height {
				bindings = append(bindings, key.NewBinding(key.WithKeys(labels[i]), key.WithHelp(labels[i], texts[i])))
			}
		}
		view := help.Model{Styles: help.Styles{FullKey: l.Key.Lipgloss().PaddingLeft(2).Width(column - 1)}}.FullHelpView([][]key.Binding{bindings})
		lines = append(lines, l.Title.Paint(section.title))
		for line := range strings.Lines(view) {
			lines = append(lines, strings.TrimRight(line, " \n"))
		}
		lines = append(lines, "")
	}
	return lines
}

// Palette lists every command, the action of every key outside a dialog, and then the skills.
func (c *Set) Palette() {
	var items []dialog.Item
	runs := map[string]func(){}
	add := func(commands []shell.Command) {
		for _, command := range commands {
			name := "/" + command.Name
			items = append(items, dialog.Item{ID: name, Label: name, Detail: command.Help})
			runs[name] = func() { command.Run("") }
		}
	}
	own := c.own()
	add(own)
	for _, section := range c.Shell.Keys.Sections() {
		if !slices.Contains([]keys.Scope{keys.Global, keys.Input, keys.Conversation, keys.Trace, keys.Servers}, section.Scope) {
			continue
		}
		for _, binding := range section.Bindings {
			if binding.Action != keys.Palette {
				id := string(binding.Action)
				items = append(items, dialog.Item{ID: id, Label: section.Title, Detail: binding.Help, Right: c.Shell.Keys.Label(binding.Action)})
				runs[id] = func() { c.Do(binding) }
			}
		}
	}
	add(c.skillCommands(own))
	dialog.OpenPicker(c.Shell, dialog.PickerSpec{
		Title: "Commands", Items: items,
		Choose: func(item dialog.Item) { runs[item.ID]() },
	})
}
