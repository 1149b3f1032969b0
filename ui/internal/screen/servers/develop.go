package servers

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/kballard/go-shellquote"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider/base/userpath"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
)

// askWatch is --watch for one server, from now until the end of the run.
func (p *Pane) askWatch(s *server) {
	if s.Transport != mcpconn.TransportStdio {
		p.s.Warn(fmt.Errorf("%s is not started by a command, so it cannot be restarted when files change", s.Name))
		return
	}
	var paths []string
	dialog.OpenInput(p.s, dialog.InputSpec{
		Title: "Watch for " + s.Name, Text: cmp.Or(shellquote.Join(s.Watch...), "."), Placeholder: "nothing",
		Note: "The server restarts when one of these files or folders changes, for this run. Empty the line to stop watching.",
		Check: func(_ context.Context, text string) (err error) {
			paths, err = existingPaths(text)
			return err
		},
		Submit: func(string) {
			done := s.Name + " restarts when its files change"
			if len(paths) == 0 {
				done = s.Name + " is not watched"
			}
			p.reconfigure(s.Name, done, func(server *mcpconn.Server) { server.Watch = paths })
		},
	})
}

// existingPaths reads a line as one path if there is such a one, and else as a shell's words.
func existingPaths(line string) ([]string, error) {
	if _, err := os.Stat(userpath.ExpandHome(line)); err == nil {
		return []string{userpath.ExpandHome(line)}, nil
	}
	paths, err := shellquote.Split(line)
	if err != nil {
		return nil, err
	}
	for i := range paths {
		paths[i] = userpath.ExpandHome(paths[i])
		if _, err := os.Stat(paths[i]); err != nil {
			return nil, fmt.Errorf("there is no file or folder %s", paths[i])
		}
	}
	return paths, nil
}

// askProtocol is --protocol for one server, from now until the end of the run.
func (p *Pane) askProtocol(s *server) {
	if s.Builtin {
		p.s.Warn(fmt.Errorf("%s is built in, and has no revision to choose", s.Name))
		return
	}
	items := []dialog.Item{{Label: "automatic", Detail: "the newest that the server speaks", Current: s.Pinned == ""}}
	for _, revision := range slices.Backward(slices.Sorted(slices.Values(mcp.ValidProtocolVersions))) {
		item := dialog.Item{ID: revision, Label: revision, Current: revision == s.Pinned}
		if revision == s.Protocol && s.State == mcpconn.StateReady {
			item.Right = "spoken now"
		}
		items = append(items, item)
	}
	dialog.OpenPicker(p.s, dialog.PickerSpec{
		Title: "Protocol revision for " + s.Name + ", for this run", Items: items,
		Choose: func(item dialog.Item) {
			p.reconfigure(s.Name, "Restarting "+s.Name, func(server *mcpconn.Server) { server.Protocol = item.ID })
		},
	})
}

func (p *Pane) reconfigure(name, done string, change func(*mcpconn.Server)) {
	if err := p.hub.Reconfigure(name, change); err != nil {
		p.s.Warn(err)
		return
	}
	p.s.Say(done)
}
