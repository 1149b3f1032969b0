package lab

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/store"
)

// load reads the open chat's attachments of a kind. It warns of those that it cannot read.
func load[T any](l *Lab, kind string, use func([]T)) {
	conv, saves := l.s.Chat.Conversation(), l.saves
	if l.options.Store == nil || len(conv.Outline()) == 0 {
		use(nil)
		return
	}
	l.s.Go(func(ctx context.Context) func() {
		if saves != nil {
			<-saves
		}
		attachments, err := l.options.Store.Attachments(ctx, l.options.User, conv.ID(), kind)
		var values []T
		for _, attachment := range attachments {
			var value T
			if failure := json.Unmarshal(attachment.Body, &value); failure != nil {
				err = failure
				continue
			}
			values = append(values, value)
		}
		return func() {
			if err != nil {
				l.s.Warn(fmt.Errorf("cannot read all of this chat's experiments: %w", err))
			}
			if conv == l.s.Chat.Conversation() {
				use(values)
			}
		}
	})
}

// save stores a value that no longer changes. Saves keep their order, and outlast the screen.
func save[T any](l *Lab, conv *session.Conversation, kind, id string, value T) {
	if l.options.Store == nil {
		return
	}
	before, done := l.saves, make(chan struct{})
	l.saves = done
	l.unsaved.Go(func() {
		defer close(done)
		body, err := jsontext.Marshal(value)
		if before != nil {
			<-before
		}
		if err == nil {
			err = l.options.Store.Attach(context.WithoutCancel(l.s.Context()), l.options.User, conv.ID(), store.Attachment{ID: id, Kind: kind, Body: body})
		}
		if err != nil {
			l.s.Post(func() { l.s.Warn(fmt.Errorf("the experiment was not saved: %w", err)) })
		}
	})
}

// Wait saves what has come of the experiments that still run. Call it once the screen has ended.
func (l *Lab) Wait() {
	for _, x := range l.experiments {
		if x.job.running() {
			l.store(x)
		}
	}
	l.unsaved.Wait()
}

func (l *Lab) withExperiments(then func()) {
	if l.loaded {
		then()
		return
	}
	load(l, kindExperiment, func(stored []experiment) {
		if !l.loaded {
			for i := range stored {
				x := &stored[i]
				x.conv = l.s.Chat.Conversation()
				x.recount()
				l.experiments = append(l.experiments, x)
			}
		}
		l.loaded = true
		then()
	})
}
