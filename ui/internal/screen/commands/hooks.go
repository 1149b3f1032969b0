package commands

import (
	"cmp"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider/base/userpath"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/ui/internal/app/hooks"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

const exampleHooks = `{"hooks": {"Stop": [{"hooks": [
  {"type": "command", "command": "notify-send Done"}
]}]}}`

// Hooks returns /hooks, which shows the hooks in use. File is nil if there is none, and usualPath is where one would be.
func Hooks(s *shell.Shell, file *hooks.File, usualPath string, secrets *redact.Secrets) shell.Command {
	draw := func(width int) []string {
		if file != nil {
			return drawHooks(s.Look, file, secrets, width)
		}
		text := "No hook is in use. A hook is your own command, run at a fixed point of each turn. Put them in " +
			userpath.Abbreviate(usualPath) + " in Claude Code's format, or name a file with --hooks. For example:"
		return slices.Concat(dialog.Paragraph(s.Look.Text, text, width), []string{""}, dialog.Paragraph(s.Look.Accent, exampleHooks, width))
	}
	return shell.Command{Name: "hooks", Help: "Show your commands that run around prompts and tool calls", Run: func(string) { openPage(s, "Hooks", draw) }}
}

func drawHooks(l *look.Look, file *hooks.File, secrets *redact.Secrets, width int) (lines []string) {
	for _, hook := range file.Hooks {
		when := hook.Event
		if narrowed := cmp.Or(hook.If, hook.Matcher); narrowed != "" {
			when += " on " + narrowed
		}
		lines = append(lines, dialog.Paragraph(l.Bold, when, width)...)
		for _, line := range dialog.Paragraph(l.Text, secrets.String(hook.Command), max(width-2, 1)) {
			lines = append(lines, "  "+line)
		}
	}
	footnote := userpath.Abbreviate(file.Path) + " has " + look.Plural(len(file.Hooks), "hook") + ", and was read at the start. Each run is a row of the trace."
	if len(file.Skipped) > 0 {
		footnote += " These never run here: " + strings.Join(file.Skipped, ", ") + "."
	}
	return append(append(lines, ""), dialog.Paragraph(l.Dim, footnote, width)...)
}
