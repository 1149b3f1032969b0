package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/checks"
	"github.com/triptych/triptych/ui/internal/app/grants"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// Approve asks about a call, or refuses it if nobody is there.
func (c *Console) Approve(ctx context.Context, call grants.Question) (grants.Answer, error) {
	name := call.Tool.FullName()
	if lapse := call.Lapse; lapse != nil && lapse.Before != nil {
		c.Notify("%s was allowed, but its definition has changed:\n%s", name, checks.Diff("allowed", "now", string(lapse.Before), string(lapse.After)))
	}
	if !c.Interactive() {
		c.Notify("refused %s: it needs approval and there is nobody to ask; pass --allow %s, or --yes", name, shellquote.Join(name))
		return grants.Answer{Decision: session.Decision{
			Source: session.SourceDefault, By: "nobody to ask", Reason: "this tool needs the user's approval, and there is nobody to ask",
		}}, nil
	}
	answer, err := c.Line(ctx, fmt.Sprintf("Run %s %s\n[y] once, [a] always, [N] refuse: ", name, call.Arguments))
	if err != nil && !errors.Is(err, io.EOF) {
		return grants.Answer{}, err
	}
	answer = strings.ToLower(answer)
	if answer == "a" || answer == "always" {
		widest := slices.IndexFunc(call.Scopes, func(scope grants.Scope) bool { return scope.Widest })
		return grants.Answer{Decision: session.Decision{Allow: true}, Scope: &call.Scopes[widest]}, nil
	}
	return grants.Answer{Decision: session.Decision{Allow: answer == "y" || answer == "yes"}}, nil
}

// Authorize asks whether to sign in to a server that wants it, and then does.
func (c *Console) Authorize(ctx context.Context, asked mcpconn.Authorization) (string, error) {
	if agreed, err := c.YesNo(ctx, asked.Server+" needs a sign-in to continue. Sign in now?"); !agreed {
		return "", cmp.Or(err, errors.New("the sign-in was declined"))
	}
	return c.SignIn(ctx, asked, true)
}

// SignIn shows the sign-in page, and takes the redirect if it is pasted or piped in.
func (c *Console) SignIn(ctx context.Context, asked mcpconn.Authorization, browser bool) (string, error) {
	fmt.Fprintf(c.Err, "To sign in to %s, open:\n\n  %s\n\n", asked.Server, asked.URL)
	if browser && shell.OpenBrowser(asked.URL) != nil {
		fmt.Fprintln(c.Err, "No browser could be opened here.")
	}
	fmt.Fprintln(c.Err, "If the browser is on another machine, its last page will not load: paste that page's address here.")
	for {
		line, err := c.Line(ctx, "> ")
		if line != "" || err != nil {
			return line, nil //nolint:nilerr // with no more input it is left to the browser
		}
	}
}

// Sample asks whether a server may have a reply from the model, and says no if nobody is there.
func (c *Console) Sample(ctx context.Context, asked mcpconn.Sampling, model string) (bool, error) {
	if !c.Interactive() {
		c.Notify("declined %s's request to use the model: there is nobody to ask", asked.Server)
		return false, nil
	}
	var question strings.Builder
	fmt.Fprintf(&question, "%s wants a reply from %s, of up to %d tokens:\n", asked.Server, model, asked.MaxTokens)
	if asked.SystemPrompt != "" {
		fmt.Fprintf(&question, "  system: %s\n", asked.SystemPrompt)
	}
	for _, m := range asked.Messages {
		fmt.Fprintf(&question, "  %s: %s\n", m.Role, m.Content)
	}
	return c.YesNo(ctx, question.String()+"Allow it?")
}
