package cli

import (
	"context"

	"github.com/triptych/triptych/session"
)

type chatStore struct{}

// firstChat opens the chat that --continue or --session names, else a new one.
func (a *app) firstChat(ctx context.Context, agent session.Agent, preview func(tail []session.Entry)) (*session.Conversation, error) {
	return a.openChat(ctx, agent, "", preview)
}

// openChat opens a stored chat, or a new one for "". The screen calls it in the
// background; preview, which may be nil, gets the end of a long chat before the rest is read.
func (a *app) openChat(_ context.Context, agent session.Agent, _ string, _ func(tail []session.Entry)) (*session.Conversation, error) {
	return agent.Open(session.ConversationOptions{})
}
