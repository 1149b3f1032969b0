// Package commands holds the slash commands that belong to no pane, the palette
// and the help page. It is no API.
package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/skills"
	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/themes"
	"github.com/triptych/triptych/ui/internal/screen/turns"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// A Set is every slash command.
type Set struct {
	Shell  *shell.Shell
	Runner *turns.Runner
	// Others returns the commands of the panes and of ui/cli, which may change.
	Others func() []shell.Command
	// Skills, if set, each have a command.
	Skills *skills.Library
	// Expenses returns what the chat and its experiments have used.
	Expenses func() []session.Expense
	// OpenTool opens a tool's form.
	OpenTool func(mcpconn.Tool)
	// Do runs a key's action, focusing the pane that it belongs to.
	Do func(keys.Binding)
	// Refill puts text in the input.
	Refill func(text string)
	Quit   func()

	// LoadThemes and SaveTheme block.
	LoadThemes func() ([]themes.Theme, error)
	SaveTheme  func(name string) error
	// ThemeChosen says that the theme no longer follows the terminal's background.
	ThemeChosen bool

	help *dialog.Viewer
}

// mostUsed fill the first page of completions, the last of them on top.
var mostUsed = []string{"help", "context", "add", "sessions", "new", "tools", "model", "call"}

// aboutTheChat need the open chat's history, so they wait while it loads.
var aboutTheChat = []string{"compact", "retry", "edit", "cost", "context", "export"}

// ourNameFor has the commands that people bring from other clients. They only suggest ours, so a skill may have such a name.
var ourNameFor = map[string]string{
	"clear": "new", "reset": "new", "resume": "sessions", "history": "sessions", "mcp": "add", "models": "model",
	"permissions": "approvals", "usage": "cost", "summarize": "compact", "undo": "edit", "rewind": "edit", "share": "export",
}

// All lists the commands, the most used first and the skills last.
func (c *Set) All() []shell.Command {
	own := c.own()
	return append(own, c.skillCommands(own)...)
}

// own lists the commands that are no skill.
func (c *Set) own() []shell.Command {
	r := c.Runner
	all := slices.Concat([]shell.Command{
		{Name: "call", Usage: "TOOL [JSON]", Help: "Call a tool by hand", Run: c.call, Complete: c.completeTool},
		{Name: "tools", Usage: "[next] [LIST|none|all]", Help: "Choose the tools for this chat or the next message", Run: c.tools, Complete: c.completeTools},
		{Name: "new", Help: "Clear the screen, and start a new chat", Run: func(string) { r.OpenChat("") }},
		{Name: "context", Help: "Show what fills the model's window", Run: c.context},
		{Name: "instructions", Help: "Read or switch off AGENTS.md and servers' instructions", Run: c.instructions},
		{Name: "skills", Usage: "[NAME [MESSAGE]]", Help: "List the skills, or load one", Run: c.skills},
		{Name: "cost", Help: "Show this chat's cost and token usage, by model", Run: c.cost},
		{Name: "compact", Help: "Summarise the chat so far, to make room", Run: func(string) { r.Compact() }},
		{Name: "retry", Help: "Ask for the last answer again, on a new branch", Run: c.retry},
		{Name: "edit", Help: "Edit the last prompt, on a new branch", Run: func(string) { r.Edit(r.Last(session.KindPrompt)) }},
		{Name: "answer", Help: "Cut the model's thinking short, and ask for the answer", Run: func(string) { r.AnswerNow() }},
		{Name: "step", Help: "Turn step mode on or off", Run: func(string) { r.ToggleStepping() }},
		{Name: "theme", Usage: "[NAME]", Help: "Choose the colours", Run: c.theme, Complete: completeTheme},
		{Name: "help", Help: "Show the keys and commands", Run: func(string) { c.Help("") }},
		{Name: "exit", Help: "Quit", Run: func(string) { c.Quit() }},
	}, c.Others())
	for i, command := range all {
		if slices.Contains(aboutTheChat, command.Name) {
			all[i].Run = func(args string) { r.WhenLoaded(func() { command.Run(args) }) }
		}
	}
	slices.SortStableFunc(all, func(a, b shell.Command) int { return slices.Index(mostUsed, b.Name) - slices.Index(mostUsed, a.Name) })
	return all
}

// Run runs line if it is a slash command or a shell command after "!", and reports whether it was. A line that
// starts with a path, such as "/etc/hosts is odd", is a prompt.
func (c *Set) Run(line string) bool {
	line = strings.TrimSpace(line)
	if line == "exit" || line == "/quit" {
		line = "/exit"
	}
	if command, isShell := strings.CutPrefix(line, "!"); isShell && strings.Trim(command, "!?") != "" && !strings.HasPrefix(command, "[") { // "![" starts an image in Markdown.
		c.Runner.RunCommand(strings.TrimSpace(command))
		return true
	}
	rest, slashed := strings.CutPrefix(line, "/")
	if !slashed {
		return false
	}
	name, args := firstWord(rest)
	var names []string
	for _, command := range c.All() {
		if strings.EqualFold(command.Name, name) {
			command.Run(args)
			return true
		}
		names = append(names, "/"+command.Name)
	}
	if strings.ContainsAny(name, "/.*") {
		return false
	}
	hint := suggest.Hint("/"+cmp.Or(ourNameFor[strings.ToLower(name)], name), names)
	if hint == "" {
		hint = "; /help lists them"
	}
	c.refuse(line, fmt.Errorf("unknown command /%s%s", name, hint))
	return true
}

// refuse says why a line can't be run, and gives it back to be mended.
func (c *Set) refuse(line string, err error) {
	c.Runner.Note(err.Error())
	c.Refill(line)
}

func firstWord(text string) (word, rest string) {
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

func (c *Set) retry(string) {
	id := c.Runner.Last(session.KindReply)
	if prompt := c.Runner.Last(session.KindPrompt); id == "" {
		id = prompt
	}
	if id == "" {
		c.Shell.Say("There is no answer to retry yet")
		return
	}
	c.Runner.Retry(id)
}

// openPage shows a drawn page, which is copied and saved as plain text.
func openPage(s *shell.Shell, title string, draw func(width int) []string) *dialog.Viewer {
	const savedWidth = 120
	tab := dialog.Tab{Draw: draw, Text: look.Strip(strings.Join(draw(savedWidth), "\n")), File: strings.ToLower(title) + ".txt"}
	return dialog.OpenViewer(s, dialog.ViewerSpec{Title: title, Tabs: []dialog.Tab{tab}})
}
