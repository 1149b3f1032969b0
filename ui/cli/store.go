package cli

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/store"
	"github.com/triptych/triptych/ui/internal/app/unsaved"
	"github.com/triptych/triptych/ui/internal/screen/sessions"
)

// previewEntries is more than the tallest screen shows of a chat's end.
const previewEntries = 100

type chatStore struct {
	once    sync.Once
	store   *store.Store
	unsaved unsaved.Chats
}

// store returns the stored chats. Their file is not touched until they are used.
func (a *app) store() *store.Store {
	a.chats.once.Do(func() {
		a.chats.store = store.New(a.cfg.Dirs.DataFile("chats.db"), store.Options{
			Secrets: a.secrets,
			OnDamage: func(movedTo string) {
				a.notify("the chat database is damaged; it was renamed to %s, and a new one was started", movedTo)
			},
			OnMigrate: func() { a.notify("upgrading the chat database; this happens once") },
		})
		a.chats.unsaved.Secrets = a.secrets
		a.onExit(func() {
			a.chats.unsaved.Close(a.notify)
			_ = a.chats.store.Close() // Every write was committed as it was made.
		})
	})
	return a.chats.store
}

func (a *app) sessionsOptions() sessions.Options {
	return sessions.Options{Store: a.store(), User: a.cfg.User, Folder: a.cfg.Dirs.Work, Secrets: a.secrets, Unsaved: &a.chats.unsaved}
}

// firstChat opens the chat that --continue or --session names, else a new one.
func (a *app) firstChat(ctx context.Context, agent session.Agent, preview func(tail []session.Entry)) (*session.Conversation, error) {
	id := a.cfg.Session
	if a.cfg.Continue {
		last, err := a.store().List(ctx, a.cfg.User, 1)
		switch {
		case err != nil:
			return nil, fmt.Errorf("cannot continue the last chat: %w", err)
		case len(last) == 0:
			a.notify("there is no earlier chat to continue, so this is a new one")
		default:
			id = last[0].ID
		}
	}
	conversation, err := a.openChat(ctx, agent, id, preview)
	if errors.Is(err, store.ErrNotFound) {
		return nil, badUsage(err)
	}
	return conversation, err
}

// openChat opens a stored chat, or a new one for "". The screen calls it in the
// background; preview, which may be nil, gets the end of a long chat before the rest is read.
func (a *app) openChat(ctx context.Context, agent session.Agent, id string, preview func(tail []session.Entry)) (*session.Conversation, error) {
	if left, err := a.chats.unsaved.Leave(ctx); err != nil && a.screen != nil {
		s := a.screen.shell
		s.Post(func() { sessions.OfferExport(s, a.sessionsOptions(), left, err) })
	}
	chat := store.NewChat(a.cfg.User)
	if id != "" {
		if preview != nil {
			a.previewChat(ctx, id, preview)
		}
		load := a.store().Outline
		if a.cfg.NoSave { // Nothing would read the rest later.
			load = a.store().Load
		} else if a.screen == nil {
			load = a.store().Resume
		}
		var err error
		if chat, err = load(ctx, a.cfg.User, id); err != nil {
			return nil, a.explainMissing(err)
		}
	}
	a.showTitle(chat.Info)
	conversation, err := a.resume(ctx, agent, chat)
	if err == nil {
		a.chats.unsaved.Opened(conversation)
	}
	return conversation, err
}

// previewChat leaves any failure for the full load to report.
func (a *app) previewChat(ctx context.Context, id string, preview func(tail []session.Entry)) {
	if tail, err := a.store().Tail(ctx, a.cfg.User, id, previewEntries); err == nil && len(tail.Entries) == previewEntries {
		a.showTitle(tail.Info)
		preview(tail.Entries)
	}
}

// showTitle leaves a chat that has no prompt yet to be named after its first.
func (a *app) showTitle(chat store.Info) {
	if a.screen == nil {
		return
	}
	if chat.AwaitsTitle() {
		chat.Title = ""
	}
	a.screen.shell.Post(func() { a.screen.root.SetChatTitle(chat.Title) })
}

func (a *app) loadChat(ctx context.Context, id string) (store.Chat, error) {
	chat, err := a.store().Load(ctx, a.cfg.User, id)
	return chat, a.explainMissing(err)
}

func (a *app) explainMissing(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("%w; `triptych sessions list` shows those of user %q", err, a.cfg.User)
	}
	return err
}
