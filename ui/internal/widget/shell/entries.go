package shell

import (
	"context"
	"fmt"

	"github.com/triptych/triptych/session"
)

func (s *Shell) conversation() *session.Conversation {
	if s.Chat == nil {
		return nil
	}
	return s.Chat.Conversation()
}

// Lighten returns as little of an entry as [Shell.Load] can make whole again.
func (s *Shell) Lighten(e session.Entry) session.Entry {
	if conversation := s.conversation(); conversation != nil && !e.Status.Active() {
		if light, found := conversation.Peek(e.ID); found {
			return light
		}
	}
	return e
}

// Loader returns a function that makes an entry of the open chat whole. That
// function may wait for the disk, and may be called from any goroutine.
func (s *Shell) Loader() func(context.Context, session.Entry) (session.Entry, error) {
	conversation := s.conversation()
	return func(ctx context.Context, e session.Entry) (session.Entry, error) {
		if e.WholeSize == nil || conversation == nil {
			return e, nil
		}
		whole, err := conversation.Load(ctx, e.ID)
		if err != nil {
			return e, fmt.Errorf("cannot read this part of the chat: %w", err)
		}
		return whole, nil
	}
}

// Load runs use with the whole of an entry: at once if it is whole, and else once it has been read.
func (s *Shell) Load(e session.Entry, use func(session.Entry)) {
	if e.WholeSize == nil {
		use(e)
		return
	}
	load := s.Loader()
	s.Try(func(ctx context.Context) (err error) {
		e, err = load(ctx, e)
		return err
	}, func() { use(e) })
}
