package composer

import (
	"context"
	"slices"
	"strings"

	"charm.land/bubbles/v2/list"
	"github.com/sahilm/fuzzy"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// maxCompleted is the longest word or command line that is completed.
const maxCompleted = 1000

// accept takes the selected choice, and reports whether that finished a command.
func (c *Composer) accept() (complete bool) {
	chosen := c.menu.selected()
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
			c.menu.show(last.choices) // until the new ones come, so that the menu does not flicker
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
	var choices []list.Item
	name, args, hasArgs := strings.Cut(line, " ")
	if hasArgs {
		if complete := c.command(name).Complete; complete != nil {
			c.menu.from = len("/" + name + " ")
			for _, text := range complete(args) {
				choices = append(choices, choice{label: text, text: termtext.Clean(text) + " "})
			}
			c.menu.show(choices)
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
		choices = append(choices, choice{
			label: "/" + command.Name, usage: command.Usage, detail: command.Help, text: "/" + termtext.Clean(command.Name) + " ",
			complete: command.Usage == "" || command.Usage[0] == '[' || strings.EqualFold(command.Name, name),
		})
	}
	c.menu.show(choices)
	// Enter must not run a command whose name only has the same letters somewhere.
	c.menu.eager = c.menu.open() && hasPrefixFold(c.menu.selected().label, "/"+name) && c.area.Offset() == len(c.area.Text())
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
	var others []list.Item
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
		var choices []list.Item
		for _, path := range files.match(ctx, prefix) {
			choices = append(choices, choice{label: path, text: mentionOf(path)})
		}
		// What begins as typed comes first. Among equals resources do: they are few, and files would push them out of sight.
		var begin, rest []list.Item
		for _, item := range slices.Concat(others, choices) {
			if hasPrefixFold(item.(choice).label, prefix) {
				begin = append(begin, item)
			} else {
				rest = append(rest, item)
			}
		}
		return func() {
			if c.menu.generation == generation {
				c.menu.show(append(begin, rest...))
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
