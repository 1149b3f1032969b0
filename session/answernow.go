package session

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider"
)

const answerNowPrompt = "Stop thinking. Go on from what you have so far, and answer now."

var errAnswerNow = errors.New("the user asked for the answer now")

// AnswerNow cuts the running reply's thought short and asks the model for its
// answer. The thought stays in the history, on a stopped reply whose
// [ModelCall.CutShort] is set, and the model does not think for the rest of the
// turn. AnswerNow reports false unless a reply is running and has yet to begin its answer.
func (c *Conversation) AnswerNow() bool {
	s := c.streaming.Load()
	if s == nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cancel == nil || !s.entry.Model.FirstText.IsZero() {
		return false
	}
	s.cancel(errAnswerNow)
	return true
}

// allowAnswerNow lets [Conversation.AnswerNow] cancel the returned context, until release is called.
func (s *stream) allowAnswerNow(ctx context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	s.cancel = cancel
	s.turn.conv.streaming.Store(s)
	return ctx, func() {
		s.forbidAnswerNow()
		s.turn.conv.streaming.Store(nil)
		cancel(nil)
	}
}

func (s *stream) forbidAnswerNow() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancel = nil
}

// afterThought returns the request that follows a thought that was cut short. An unfinished
// thought has no signature, so it goes back as plain text, which every format takes.
func afterThought(request provider.Request, thought string) provider.Request {
	request.Effort = "none"
	if thought = strings.TrimSpace(thought); thought != "" {
		request.Messages = slices.Concat(request.Messages, []provider.Message{
			{Role: provider.RoleAssistant, Content: thought + "…"},
			{Role: provider.RoleUser, Content: answerNowPrompt},
		})
	}
	return request
}
