package grants

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider/base/statefile"
	"github.com/triptych/triptych/session"
)

// A Question is a call that no grant covers.
type Question struct {
	session.Approval
	Scopes []Scope
	// Lapse is set if a grant would have covered the call, had its tool not changed.
	Lapse *Lapse
}

// A Lapse is why a grant no longer holds. The definitions are nil if it is the server's command or URL that changed.
type Lapse struct{ Before, After json.RawMessage }

// An Answer is the user's reply to a [Question].
type Answer struct {
	session.Decision
	// Scope, if set, is the one of the question's that is allowed from now on.
	Scope *Scope
	// Rest gives the same answer to the remaining calls of the same reply.
	Rest bool
}

// Ask puts a question to the user.
type Ask func(context.Context, Question) (Answer, error)

// A Book holds the stored grants and those of the open chat.
type Book struct {
	File   string
	Folder string // the working folder
	Tools  func() []mcpconn.Tool
	Notify func(format string, args ...any)

	mu     sync.Mutex
	inChat []Grant
}

func (b *Book) stored() statefile.File[[]Grant] { return statefile.File[[]Grant]{Path: b.File} }

// List returns the open chat's grants, and then the stored ones.
func (b *Book) List() ([]Grant, error) {
	stored, err := b.stored().Read()
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Concat(b.inChat, stored), err
}

// Revoke ends a grant.
func (b *Book) Revoke(grant Grant) error {
	if grant.OneChat {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.inChat = slices.DeleteFunc(b.inChat, grant.same)
		return nil
	}
	return b.stored().Update(func(grants *[]Grant) { *grants = slices.DeleteFunc(*grants, grant.same) })
}

// Approver starts a chat, and returns what decides its calls: a grant, or else the user.
func (b *Book) Approver(ask Ask) func(context.Context, session.Approval) (session.Decision, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.inChat = nil
	var rest *session.Decision
	return func(ctx context.Context, call session.Approval) (session.Decision, error) {
		if call.Position <= 1 {
			rest = nil
		}
		covering, lapse := b.find(call)
		switch {
		case rest != nil && !rest.Allow, rest != nil && lapse == nil && call.AskReason == "": // A changed tool is shown even then.
			return *rest, nil
		case covering != nil && call.AskReason == "":
			return session.Decision{Allow: true, Source: session.SourceGrant, By: "your grant for " + covering.String()}, nil
		}
		answer, err := ask(ctx, Question{call, b.scopes(call), lapse})
		if err != nil {
			return session.Decision{}, err
		}
		if answer.Rest {
			rest = &session.Decision{Allow: answer.Allow, Reason: answer.Reason, By: "the user, for the rest of the reply"}
		}
		if answer.Allow && answer.Scope != nil {
			b.add(answer.Scope.grants)
		}
		return answer.Decision, nil
	}
}

// find returns the grant that covers a call, or else how one has lapsed.
func (b *Book) find(call session.Approval) (covering *Grant, lapse *Lapse) {
	grants, err := b.List()
	if err != nil {
		b.Notify("earlier approvals cannot be read: %v", err)
	}
	now, words := grantFor(call.Tool), commandOf(call)
	for _, grant := range grants {
		switch {
		case grant.Lapsed(call.Tool) && grant.Fingerprint == now.Fingerprint:
			lapse = &Lapse{canonical(grant.Definition), now.Definition}
		case grant.Lapsed(call.Tool) && lapse == nil:
			lapse = &Lapse{}
		case grant.same(now):
			if grant.Definition == nil && now.Definition != nil {
				b.add([]Grant{now})
			}
			return &grant, nil
		case grant.Server == now.Server && grant.Folder == b.Folder && begins(words, grant.Prefix):
			return &grant, nil
		}
	}
	return nil, lapse
}

// add keeps grants in place of any earlier ones for the same calls.
func (b *Book) add(grants []Grant) {
	replace := func(kept *[]Grant) {
		for _, grant := range grants {
			*kept = append(slices.DeleteFunc(*kept, grant.same), grant)
		}
	}
	if !slices.ContainsFunc(grants, func(g Grant) bool { return g.OneChat }) {
		err := b.stored().Update(replace)
		if err == nil {
			return
		}
		b.Notify("the approval holds for this chat only, since it cannot be stored: %v", err)
	}
	for i := range grants {
		grants[i].OneChat = true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	replace(&b.inChat)
}
