// Package unsaved sees to it that no chat is dropped in silence when the user
// leaves it or quits. It is no API.
package unsaved

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/store"
)

// lockWait is short enough for quitting to feel immediate.
const lockWait = 500 * time.Millisecond

// Chats are the conversations of one run that may have something left to save.
type Chats struct {
	// Secrets are kept out of exports.
	Secrets *redact.Secrets

	mu      sync.Mutex
	held    []*session.Conversation
	exports map[*session.Conversation]export
}

// An export is a copy of a chat up to its leaf of that time.
type export struct{ path, leaf string }

// Opened adds a conversation. The one before it stays held, since its turn may still be ending.
func (c *Chats) Opened(chat *session.Conversation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.held = append(c.held, chat)
}

func (c *Chats) list() []*session.Conversation {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.held)
}

// Leave saves what it can before another chat opens. If the open one is neither
// saved nor exported, Leave returns it with the cause, and it is tried again at the end.
func (c *Chats) Leave(ctx context.Context) (*session.Conversation, error) {
	held := c.list()
	for i, chat := range held {
		switch err := save(ctx, chat); {
		case i < len(held)-1 && err == nil:
			c.mu.Lock()
			c.held = slices.DeleteFunc(c.held, func(other *session.Conversation) bool { return other == chat })
			delete(c.exports, chat)
			c.mu.Unlock()
		case i == len(held)-1 && err != nil && c.exportOf(chat) == "":
			return chat, err
		}
	}
	return nil, nil
}

// Exported notes that a file holds all of a chat up to leaf.
func (c *Chats) Exported(chat *session.Conversation, leaf, path string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.exports == nil {
		c.exports = map[*session.Conversation]export{}
	}
	c.exports[chat] = export{path, leaf}
}

// exportOf returns where an export that is still current went, or "".
func (c *Chats) exportOf(chat *session.Conversation) string {
	path := chat.Outline()
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.exports[chat]; len(path) > 0 && e.leaf == path[len(path)-1].ID {
		return e.path
	}
	return ""
}

// Secure saves a chat, or failing that exports it to the temporary folder,
// since there may be nobody to ask where. It returns the export's path, if it needs one.
func (c *Chats) Secure(ctx context.Context, chat *session.Conversation) (exportedTo string, err error) {
	saveErr := save(ctx, chat)
	if saveErr == nil {
		return "", nil
	}
	if path := c.exportOf(chat); path != "" {
		return path, nil
	}
	snapshot := store.Snapshot(chat).Redacted(c.Secrets)
	file, err := os.CreateTemp("", "triptych-chat-"+chat.ID()+"-*.json")
	if err == nil {
		if err = errors.Join(snapshot.WriteJSON(file), file.Close()); err != nil {
			_ = os.Remove(file.Name()) // Half an export cannot be imported.
		}
	}
	if err != nil {
		return "", fmt.Errorf("%w; nor could it be exported: %w", saveErr, err)
	}
	c.Exported(chat, snapshot.Leaf, file.Name())
	return file.Name(), nil
}

// Close secures every chat, and tells the user of each that is not in the store whole.
func (c *Chats) Close(notify func(format string, args ...any)) {
	for _, chat := range c.list() {
		if path, err := c.Secure(context.Background(), chat); err != nil {
			notify("the end of chat %s is not saved: %v", chat.ID(), err)
		} else if path != "" {
			notify("chat %s could not be saved whole, but is exported to %s; `triptych sessions import` takes a JSON export", chat.ID(), path)
		}
	}
}

func save(ctx context.Context, chat *session.Conversation) error {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	return chat.Save(ctx)
}
