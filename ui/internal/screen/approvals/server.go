package approvals

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/form"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/toolview"
)

// ErrSignInDeclined is what Authorize returns when the user says no.
var ErrSignInDeclined = errors.New("the sign-in was declined")

// Elicit shows a server's question, and its form once the user asks for that.
// Dismissing it cancels, which a server may tell from declining.
func (d *Dock) Elicit(ctx context.Context, request mcpconn.Elicitation) (mcpconn.ElicitAnswer, error) {
	if request.URL != "" {
		return d.elicitVisit(ctx, request)
	}
	q := &question{title: request.Server + " asks you", scope: keys.Elicitation, body: []*toolview.Text{toolview.Exact(request.Message)}}
	return ask(ctx, d, q, q.title, func(reply func(mcpconn.ElicitAnswer)) {
		decline := with(reply, mcpconn.ElicitAnswer{Action: mcpconn.ElicitDecline})
		var filledIn json.RawMessage // It is kept when the user closes the form to look at something.
		q.dismiss = with(reply, mcpconn.ElicitAnswer{Action: mcpconn.ElicitCancel})
		q.answers = map[keys.Action]func(){
			keys.ElicitationDecline: decline,
			keys.ElicitationAnswer: func() {
				q.dialog = form.Open(d.s, form.Spec{
					Title: q.title, Note: request.Message, Verb: "send", Schema: request.Schema, Value: filledIn, Strict: true, Titles: true,
					Submit: func(content json.RawMessage) {
						reply(mcpconn.ElicitAnswer{Action: mcpconn.ElicitAccept, Content: content})
					},
					Decline: decline,
					Cancel:  func(content json.RawMessage) { filledIn = content },
				})
			},
		}
	})
}

func (d *Dock) elicitVisit(ctx context.Context, request mcpconn.Elicitation) (mcpconn.ElicitAnswer, error) {
	q := linkQuestion(request.Server+" asks you to visit a page", request.URL)
	q.note = termtext.OneLine(request.Message, 2*maxLineBytes)
	action, err := ask(ctx, d, q, q.title, func(reply func(mcpconn.ElicitAction)) {
		accept := with(reply, mcpconn.ElicitAccept)
		q.yes, q.dismiss = keys.LinkAccept, with(reply, mcpconn.ElicitCancel)
		q.answers = map[keys.Action]func(){
			keys.LinkOpen:    func() { d.s.Browse(request.URL); accept() },
			keys.LinkCopy:    func() { d.s.Copy(request.URL) },
			keys.LinkAccept:  accept,
			keys.LinkDecline: with(reply, mcpconn.ElicitDecline),
		}
	})
	return mcpconn.ElicitAnswer{Action: action}, err
}

// linkQuestion shows a link whole, with its host set apart, since that is what the user must judge.
func linkQuestion(title, link string) *question {
	q := &question{title: title, scope: keys.Link, body: []*toolview.Text{toolview.Exact(link)}}
	address, err := url.Parse(link)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" {
		q.warning = "This is not a web address, and will not be opened."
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
func (d *Dock) Authorize(ctx context.Context, signIn mcpconn.Authorization) (redirect string, err error) {
	q := linkQuestion("Sign in to "+signIn.Server, signIn.URL)
	q.note = "This closes once you have signed in. If your browser is on another machine, it ends on a page that does not load: paste that page's address here."
	redirect, err = ask(ctx, d, q, q.title, func(reply func(string)) {
		q.dismiss = with(reply, "")
		q.paste = func(text string) bool {
			isRedirect := checkRedirect(ctx, text) == nil
			if isRedirect {
				reply(strings.TrimSpace(text))
			}
			return isRedirect
		}
		q.reply = q.paste
		q.answers = map[keys.Action]func(){
			keys.LinkOpen:    func() { d.s.Browse(signIn.URL) },
			keys.LinkCopy:    func() { d.s.Copy(signIn.URL) },
			keys.LinkDecline: q.dismiss,
			keys.LinkPaste: func() {
				q.dialog = dialog.OpenInput(d.s, dialog.InputSpec{
					Title: q.title, Note: "The address that your browser ended on:", Check: checkRedirect,
					Submit: func(address string) { q.paste(address) },
				})
			},
		}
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
func (d *Dock) Sample(ctx context.Context, request mcpconn.Sampling, model string) (bool, error) {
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
	q.body = []*toolview.Text{toolview.Exact(strings.Join(parts, "\n\n"))}
	return d.yesOrNo(ctx, q)
}
