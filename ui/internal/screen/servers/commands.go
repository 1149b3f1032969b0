package servers

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// Commands returns the pane's slash commands, then one for each prompt.
func (p *Pane) Commands() []shell.Command { return p.commands }

func (p *Pane) makeCommands() []shell.Command {
	onServer := func(name, help string, do func(*server)) shell.Command {
		return shell.Command{Name: name, Usage: "[SERVER]", Help: help, Complete: p.completeServer, Run: func(args string) { p.withServer(args, do) }}
	}
	commands := []shell.Command{
		{Name: "add", Usage: "[NAME=]ENDPOINT", Help: "Add an MCP server", Run: p.add},
		onServer("server", "Show a server's details, stderr and logs", func(s *server) { p.openDetails(s.Name) }),
		onServer("restart", "Restart a server", func(s *server) { p.manage(s, keys.ServersRestart) }),
		onServer("watch", "Restart a server when its files change", p.askWatch),
		onServer("protocol", "Choose the protocol revision to speak with a server", p.askProtocol),
		{Name: "login", Usage: "[SERVER] [" + lenientFlag + "]", Help: "Sign in to a server", Complete: p.completeServer, Run: p.runLogin},
		{Name: "wire", Usage: "[SERVER]", Help: "Show every MCP frame in both directions", Complete: p.completeServer, Run: func(args string) {
			if args == "" {
				p.openWire("")
			} else {
				p.withServer(args, func(s *server) { p.openWire(s.Name) })
			}
		}},
		{Name: "result", Help: "Open the last tool result, to save or attach", Run: func(string) { p.openLastResult() }},
	}
	uses := map[string]int{}
	for _, command := range commands {
		uses[command.Name]++
	}
	for _, s := range p.servers {
		for _, it := range s.prompts {
			uses[it.label]++
		}
	}
	for _, s := range p.servers {
		for _, it := range s.prompts {
			name := it.label
			if uses[name] > 1 {
				name = s.label + ":" + name
			}
			commands = append(commands, p.promptCommand(strings.ReplaceAll(name, " ", "-"), s, it))
		}
	}
	return commands
}

func (p *Pane) promptCommand(name string, s *server, it item) shell.Command {
	var usage []string
	for _, argument := range it.prompt.Arguments {
		if word := strings.ToUpper(dialog.FileName(argument.Name)); argument.Required {
			usage = append(usage, word)
		} else {
			usage = append(usage, "["+word+"]")
		}
	}
	return shell.Command{
		Name: name, Usage: strings.Join(usage, " "), Help: strings.TrimSuffix(s.label+" prompt: "+it.detail, ": "),
		Run: func(args string) { p.runPrompt(*it.prompt, args) },
	}
}

func (p *Pane) completeServer(prefix string) (names []string) {
	for _, s := range p.servers {
		if strings.HasPrefix(s.Name, prefix) {
			names = append(names, s.Name)
		}
	}
	return names
}

// withServer finds the named server. With no name it takes the user's only one, or asks which.
func (p *Pane) withServer(name string, do func(*server)) {
	name = strings.TrimSpace(name)
	own := p.ownServers()
	switch s := find(p.servers, name); {
	case s != nil:
		do(s)
	case name != "":
		p.s.Warn(fmt.Errorf("no server is called %q%s", name, suggest.Hint(name, p.completeServer(""))))
	case len(own) == 1:
		do(own[0])
	default:
		var items []dialog.Item
		for _, s := range p.servers {
			items = append(items, dialog.Item{Label: s.Name, Detail: s.Endpoint, Right: string(s.State)})
		}
		dialog.OpenPicker(p.s, dialog.PickerSpec{
			Title: "Which server?", Items: items, Empty: "There is none yet. /add adds one.",
			Choose: func(item dialog.Item) { p.withServer(item.Label, do) },
		})
	}
}

func (p *Pane) openLastResult() {
	for _, entry := range slices.Backward(p.s.Chat.Conversation().Outline()) {
		if entry.Tool != nil && entry.Kind != session.KindRemote && entry.Kind != session.KindHook && !entry.Status.Active() {
			p.s.Load(entry, func(whole session.Entry) { p.withOutcome(whole, p.openResult) })
			return
		}
	}
	p.s.Warn(errors.New("no tool has run in this chat yet; /call runs one"))
}
