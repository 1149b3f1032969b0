package approvals

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/form"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// ErrSignInDeclined is what Authorize returns when the user closes the dialog.
var ErrSignInDeclined = errors.New("the sign-in was declined")

// Elicit shows a server's form or link. Closing it cancels, which a server may tell from declining.
func (a *Asker) Elicit(ctx context.Context, request mcpconn.Elicitation) (mcpconn.ElicitAnswer, error) {
	if request.URL != "" {
		return a.elicitVisit(ctx, request)
	}
	title := request.Server + " asks you"
	return ask(ctx, a, title, func(reply func(mcpconn.ElicitAnswer)) shell.Dialog {
		// On a still keyboard a form listens at once, or a quick answer would be typed into the chat.
		return form.Open(a.s, form.Spec{
			Title: title, Note: request.Message, Verb: "send", Schema: request.Schema, Strict: true, Titles: true, Deaf: deafness(a.s, time.Time{}),
			Submit: func(content json.RawMessage) {
				reply(mcpconn.ElicitAnswer{Action: mcpconn.ElicitAccept, Content: content})
			},
			Decline: func() { reply(mcpconn.ElicitAnswer{Action: mcpconn.ElicitDecline}) },
			Cancel:  func(json.RawMessage) { reply(mcpconn.ElicitAnswer{Action: mcpconn.ElicitCancel}) },
		})
	})
}

func (a *Asker) elicitVisit(ctx context.Context, request mcpconn.Elicitation) (mcpconn.ElicitAnswer, error) {
	q := linkQuestion(request.Server+" asks you to visit a page", request.URL)
	q.note = termtext.OneLine(request.Message, 2*maxLineBytes)
	action, err := ask(ctx, a, q.Title(), func(reply func(mcpconn.ElicitAction)) shell.Dialog {
		accept := with(q, reply, mcpconn.ElicitAccept)
		q.closed = func() { reply(mcpconn.ElicitCancel) }
		q.answers = map[keys.Action]func(){
			keys.LinkOpen:    func() { a.s.Browse(request.URL); accept() },
			keys.LinkCopy:    func() { a.s.Copy(request.URL) },
			keys.LinkAccept:  accept,
			keys.LinkDecline: with(q, reply, mcpconn.ElicitDecline),
		}
		return q.open(a.s)
	})
	return mcpconn.ElicitAnswer{Action: action}, err
}

// linkQuestion shows a link whole, with its host set apart, since that is what the user must judge.
func linkQuestion(title, link string) *question {
	q := &question{title: title, scope: keys.Link}
	q.body.SetText(link, dialog.Text)
	address, err := url.Parse(link)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" {
		q.warning = "This is no web address, and will not be opened."
		return q
	}
	host := strings.ToLower(address.Hostname())
	q.lead = "The page is on " + termtext.OneLine(host, maxLineBytes)
	if strings.Contains(host, "xn--") || strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }) {
		q.warning = "The host has letters that can imitate another name."
	}
	return q
}

// Authorize shows a sign-in link until ctx ends, which is when the browser has
// come back, or until the user pastes the address that it ended on.
func (a *Asker) Authorize(ctx context.Context, signIn mcpconn.Authorization) (redirect string, err error) {
	q := linkQuestion("Sign in to "+signIn.Server, signIn.URL)
	q.note = "This closes once you have signed in. If your browser is on another machine, it ends on a page that does not load: paste that page's address here."
	redirect, err = ask(ctx, a, q.Title(), func(reply func(string)) shell.Dialog {
		q.closed = func() { reply("") }
		q.pasted = func(text string) {
			dialog.OpenInput(a.s, dialog.InputSpec{
				Title: q.title, Note: "The address that your browser ended on:", Check: checkRedirect,
				Submit: func(address string) { with(q, reply, strings.TrimSpace(address))() },
			}).Paste(text)
		}
		q.answers = map[keys.Action]func(){
			keys.LinkOpen:    func() { a.s.Browse(signIn.URL) },
			keys.LinkCopy:    func() { a.s.Copy(signIn.URL) },
			keys.LinkDecline: with(q, reply, ""),
			keys.LinkPaste:   func() { q.pasted("") },
		}
		return q.open(a.s)
	})
	if err == nil && redirect == "" {
		err = ErrSignInDeclined
	}
	return redirect, err
}

func checkRedirect(_ context.Context, text string) error {
	if address, err := url.Parse(strings.TrimSpace(text)); err != nil || !address.Query().Has("code") && !address.Query().Has("error") {
		return errors.New("that address has no code= in it; copy all of it from the browser's address bar")
	}
	return nil
}

// Sample asks whether a server may have the named model answer its messages.
func (a *Asker) Sample(ctx context.Context, request mcpconn.Sampling, model string) (bool, error) {
	q := &question{
		title: request.Server + " asks to use your model",
		lead:  "Send this to " + termtext.OneLine(model, maxLineBytes) + "?",
		note:  fmt.Sprintf("The reply, of up to %d tokens, goes to the server. Your chat is not sent.", request.MaxTokens),
	}
	var parts []string
	if request.SystemPrompt != "" {
		parts = append(parts, "system: "+request.SystemPrompt)
	}
	for _, message := range request.Messages {
		parts = append(parts, message.Role+": "+message.Content.String())
	}
	q.body.SetText(strings.Join(parts, "\n\n"), dialog.Text)
	return a.yesOrNo(ctx, q)
}
