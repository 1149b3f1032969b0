package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/config"
)

// askApproval puts a call to the user, who may answer "always".
type askApproval func(context.Context, session.Approval) (decision session.Decision, always bool, err error)

// A grant is an "always". It lapses when the server's command or URL changes, since the fingerprint does.
type grant struct {
	Server      string `json:"server"`
	Tool        string `json:"tool"`
	Fingerprint string `json:"fingerprint"`
}

// lastsOneChat reports whether "always" for this tool is too much to store.
func lastsOneChat(tool mcpconn.Tool) bool {
	return tool.Builtin && (tool.Name == "bash" || tool.Name == "readfile")
}

// approver decides one chat's calls: by an earlier "always", else by asking.
func (a *app) approver(ask askApproval) func(context.Context, session.Approval) (session.Decision, error) {
	stored := config.State[[]grant]{Path: a.cfg.Dirs.DataFile("approvals.json")}
	var thisChat []grant
	return func(ctx context.Context, call session.Approval) (session.Decision, error) {
		wanted := grant{call.Tool.Server, call.Tool.Name, call.Tool.Fingerprint}
		grants, err := stored.Read()
		if err != nil {
			a.notify("earlier approvals cannot be read: %v", err)
		}
		if slices.Contains(thisChat, wanted) || slices.Contains(grants, wanted) {
			return session.Decision{Allow: true, By: `an earlier "always"`}, nil
		}
		decision, always, err := ask(ctx, call)
		if err != nil || !always || !decision.Allow {
			return decision, err
		}
		thisChat = append(thisChat, wanted)
		if !lastsOneChat(call.Tool) {
			if err := stored.Update(func(grants *[]grant) { *grants = append(*grants, wanted) }); err != nil {
				a.notify(`"always" holds for this chat only, since it cannot be stored: %v`, err)
			}
		}
		return decision, nil
	}
}

// approveOnTerminal asks on the plain terminal, or refuses if nobody is there.
func (a *app) approveOnTerminal(ctx context.Context, call session.Approval) (session.Decision, bool, error) {
	name := call.Tool.Server + "/" + call.Tool.Name
	if !a.interactive() {
		a.notify("refused %s: it needs approval and there is nobody to ask; pass --allow %s, or --yes", name, shellquote.Join(name))
		return session.Decision{By: "nobody to ask", Reason: "this tool needs the user's approval, and there is nobody to ask"}, false, nil
	}
	answer, err := a.askLine(ctx, fmt.Sprintf("Run %s %s\n[y] once, [a] always, [N] refuse: ", name, call.Arguments))
	if err != nil && !errors.Is(err, io.EOF) {
		return session.Decision{}, false, err
	}
	answer = strings.ToLower(answer)
	always := answer == "a" || answer == "always"
	return session.Decision{Allow: always || answer == "y" || answer == "yes"}, always, nil
}
