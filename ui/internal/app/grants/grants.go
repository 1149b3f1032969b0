// Package grants remembers the calls that the user answered with "always". It is no API.
package grants

import (
	"context"
	"slices"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider/base/statefile"
	"github.com/triptych/triptych/session"
)

// Ask puts a call to the user, who may answer "always".
type Ask func(context.Context, session.Approval) (decision session.Decision, always bool, err error)

// A grant is an "always". It lapses when the server's command or URL changes, since the fingerprint does.
type grant struct {
	Server      string `json:"server"`
	Tool        string `json:"tool"`
	Fingerprint string `json:"fingerprint"`
}

// lastsOneChat reports whether "always" for this tool is too much to store.
func lastsOneChat(tool mcpconn.Tool) bool {
	declared, _ := manifest.Find(tool.Name)
	return tool.Builtin && declared.Unbounded
}

// Approver decides one chat's calls: by an earlier "always", kept in file, else by asking.
func Approver(file string, ask Ask, notify func(format string, args ...any)) func(context.Context, session.Approval) (session.Decision, error) {
	stored := statefile.File[[]grant]{Path: file}
	var thisChat []grant
	return func(ctx context.Context, call session.Approval) (session.Decision, error) {
		wanted := grant{call.Tool.Server, call.Tool.Name, call.Tool.Fingerprint}
		grants, err := stored.Read()
		if err != nil {
			notify("earlier approvals cannot be read: %v", err)
		}
		if slices.Contains(thisChat, wanted) || slices.Contains(grants, wanted) {
			return session.Decision{Allow: true, Source: session.SourceGrant, By: `an earlier "always"`}, nil
		}
		decision, always, err := ask(ctx, call)
		if err != nil || !always || !decision.Allow {
			return decision, err
		}
		thisChat = append(thisChat, wanted)
		if !lastsOneChat(call.Tool) {
			if err := stored.Update(func(grants *[]grant) { *grants = append(*grants, wanted) }); err != nil {
				notify(`"always" holds for this chat only, since it cannot be stored: %v`, err)
			}
		}
		return decision, nil
	}
}
