package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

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
	if l.options.Store == nil || len(conv.Outline()) == 0 { // An empty chat is not stored.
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
	for j := range l.jobs {
		l.storeExpenses(j)
	}
	l.unsaved.Wait()
}

// check refuses a stored experiment that lacks what the views rely on. An imported one may hold anything.
func (x *experiment) check() error {
	if len(x.Columns) == 0 || slices.Contains(x.Columns, nil) {
		return errors.New("it has no columns, or an empty one")
	}
	for i, c := range x.Columns {
		if c.From < 0 || c.From > i {
			return fmt.Errorf("column %s changes one that does not come before it", letter(i))
		}
		for _, trial := range c.Trials {
			for _, e := range trial.Entries {
				if (e.Kind == session.KindResult || e.Kind == session.KindRemote) && e.Tool == nil || e.Kind == session.KindReply && e.Model == nil {
					return fmt.Errorf("a call in column %s lacks its trace", letter(i))
				}
			}
		}
	}
	return nil
}

func (l *Lab) withExperiments(then func()) {
	if l.loaded {
		then()
		return
	}
	load(l, store.AttachedExperiment, func(stored []experiment) {
		if !l.loaded {
			for i := range stored {
				x := &stored[i]
				if err := x.check(); err != nil {
					l.s.Warn(fmt.Errorf("an experiment of this chat cannot be shown: %w", err))
					continue
				}
				x.conv = l.s.Chat.Conversation()
				x.recount()
				l.experiments = append(l.experiments, x)
			}
		}
		l.loaded = true
		then()
	})
}
