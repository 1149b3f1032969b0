package servers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/ui/internal/screen/approvals"
)

const lenientFlag = "--lenient"

// runLogin is /login, which takes the flag of `mcp login`.
func (p *Pane) runLogin(line string) {
	words := strings.Fields(line)
	name := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == lenientFlag })
	p.withServer(strings.Join(name, " "), func(s *server) {
		if len(name) < len(words) && isRemote(s) {
			p.s.Warn(p.hub.Reconfigure(s.Name, func(server *mcpconn.Server) { server.OAuth.Lenient = true }))
		}
		p.signIn(s.Name)
	})
}

func isRemote(s *server) bool {
	return s.Transport == mcpconn.TransportHTTP || s.Transport == mcpconn.TransportSSE
}

func (p *Pane) signIn(name string) {
	delete(p.failedSignIns, name)
	p.frame = nil
	p.s.Go(func(ctx context.Context) func() {
		err := p.hub.Login(ctx, name)
		return func() {
			switch s := find(p.servers, name); {
			case err == nil:
				p.s.Say("Signed in to " + name)
			case errors.Is(err, approvals.ErrSignInDeclined):
				p.s.Say("Not signed in")
			case s == nil || !isRemote(s):
				p.s.Warn(fmt.Errorf("%s: %w", name, err))
			default:
				p.signInFailed(name, err)
			}
		}
	})
}

// signInFailed shows the cause and the steps where they fit, which is not the status bar.
func (p *Pane) signInFailed(name string, err error) {
	p.failedSignIns[name], p.frame = err, nil
	p.updateDialogs()
	p.s.Warn(errors.New("the sign-in to " + name + " failed"))
	if p.options.Note != nil {
		p.options.Note(name + ": " + err.Error())
	}
}

// fault is what is wrong with a server. A failed sign-in says more than the refusal that led to it.
func (p *Pane) fault(s *server) error {
	if s.State == mcpconn.StateNeedsLogin {
		return cmp.Or(p.failedSignIns[s.Name], s.Err)
	}
	return s.Err
}
