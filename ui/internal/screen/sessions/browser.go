package sessions

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/triptych/triptych/provider/base/userpath"
	"github.com/triptych/triptych/session/store"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/markdown"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// How many chats the picker holds. A search reaches them all.
const (
	maxListed = 1000
	maxFound  = 100
)

// A browser is the picker of stored chats.
type browser struct {
	Options
	s      *shell.Shell
	picker *dialog.Picker

	items    []dialog.Item
	hits     map[string]store.Hit // by chat; with no query they have no excerpt
	previews map[string]*preview
	markdown *markdown.Renderer
	// stopSearch ends the search under way, whose answer is no longer wanted.
	stopSearch context.CancelFunc
}

func browse(s *shell.Shell, options Options, query string) {
	b := &browser{Options: options, s: s, previews: map[string]*preview{}, markdown: markdown.NewRenderer(s.Look), stopSearch: func() {}}
	b.picker = dialog.OpenPicker(s, dialog.PickerSpec{
		Title: "Chats", Verb: "open", Placeholder: "Search messages, reasoning and tool calls", Query: query, Empty: " ",
		Search: b.search, Preview: b.preview, Highlight: b.fetchPreview,
		Choose: b.choose, Cancel: func() { b.stopSearch() },
		Scope:   keys.Chats,
		Actions: map[keys.Action]func(dialog.Item){keys.ChatsRename: b.rename, keys.ChatsDelete: b.delete},
	})
	b.search(query)
}

func (b *browser) current() string {
	if conversation := b.s.Chat.Conversation(); conversation != nil {
		return conversation.ID()
	}
	return ""
}

func (b *browser) choose(item dialog.Item) {
	b.stopSearch()
	if item.ID != b.current() {
		b.s.Chat.OpenChat(item.ID)
	}
	if found := b.hits[item.ID].EntryID; found != "" {
		b.s.Chat.Reveal(found, nil)
	}
}

func (b *browser) search(query string) {
	b.stopSearch()
	ctx, stop := context.WithCancel(b.s.Context())
	b.stopSearch = stop
	b.s.Go(func(context.Context) func() {
		hits, err := b.find(ctx, query)
		return func() {
			if ctx.Err() == nil {
				b.show(hits, strings.TrimSpace(query) != "", err)
			}
		}
	})
}

func (b *browser) find(ctx context.Context, query string) ([]store.Hit, error) {
	if strings.TrimSpace(query) != "" {
		return b.Store.Search(ctx, store.Query{User: b.User, Text: query, Limit: maxFound, OnePerChat: true, Unfinished: true})
	}
	chats, err := b.Store.List(ctx, b.User, maxListed)
	var here, elsewhere []store.Hit
	for _, chat := range chats {
		if chat.Folder == b.Folder {
			here = append(here, store.Hit{Chat: chat})
		} else {
			elsewhere = append(elsewhere, store.Hit{Chat: chat})
		}
	}
	return append(here, elsewhere...), err
}

// folderOf names a chat's folder in a few cells.
func (b *browser) folderOf(chat store.Info) string {
	switch chat.Folder {
	case "":
		return ""
	case b.Folder:
		return "this folder"
	}
	folder := userpath.Abbreviate(chat.Folder)
	return filepath.Join(filepath.Base(filepath.Dir(folder)), filepath.Base(folder))
}

func (b *browser) show(hits []store.Hit, searched bool, err error) {
	now, current := time.Now(), b.current()
	b.items, b.hits = make([]dialog.Item, len(hits)), make(map[string]store.Hit, len(hits))
	for i, hit := range hits {
		when := Age(hit.Chat.Updated, now)
		if hit.Chat.ID == current {
			when = "open now"
		}
		// The folder stands at the right, where a long title cannot push it out.
		const folderCells = 20
		right := when
		if folder := b.folderOf(hit.Chat); folder != "" {
			right = dialog.Shorten(b.s.Look, termtext.OneLine(folder, previewBytes), folderCells) + b.s.Look.Glyph.Sep + when
		}
		b.items[i] = dialog.Item{ID: hit.Chat.ID, Label: Title(hit.Chat), Right: right}
		b.hits[hit.Chat.ID] = hit
	}
	b.picker.SetItems(b.items)
	b.picker.SetStatus(status(len(hits), searched, err))
	b.fetchSelected()
}

func status(count int, searched bool, err error) string {
	switch {
	case err != nil:
		return err.Error()
	case count == 0 && searched:
		return "No chat has any of these words. Try others."
	case count == 0:
		return "No chat is stored yet. Each one is saved from its first message on."
	case searched && count == maxFound:
		return fmt.Sprintf("The best %d chats. Rarer words find fewer.", maxFound)
	case count == maxListed:
		return fmt.Sprintf("The newest %d chats. A search reaches the older ones too.", maxListed)
	}
	return ""
}

func (b *browser) rename(item dialog.Item) {
	if item.ID == "" {
		return
	}
	dialog.OpenInput(b.s, dialog.InputSpec{
		Title: "Rename the chat", Text: b.hits[item.ID].Chat.Title,
		Check: func(ctx context.Context, title string) error { return b.Store.Rename(ctx, b.User, item.ID, title) },
		Submit: func(title string) {
			if item.ID == b.current() && b.Renamed != nil {
				b.Renamed(title)
			}
			b.search(b.picker.Query())
		},
	})
}

func (b *browser) delete(item dialog.Item) {
	if item.ID == "" {
		return
	}
	isOpen := item.ID == b.current()
	if isOpen && b.s.Chat.Busy() {
		b.s.Warn(errors.New("this chat has a turn running; stop it first"))
		return
	}
	dialog.OpenConfirm(b.s, dialog.ConfirmSpec{
		Title: "Delete the chat?",
		Text:  fmt.Sprintf("%s\n\nIts %s, branches and trace will be deleted permanently.", item.Label, look.Plural(b.hits[item.ID].Chat.Turns, "turn")),
		Yes: func() {
			b.s.Go(func(ctx context.Context) func() {
				err := b.Store.Delete(ctx, b.User, item.ID)
				return func() {
					if b.s.Warn(err); err == nil && isOpen {
						b.s.Chat.OpenChat("")
					}
					b.search(b.picker.Query())
				}
			})
		},
	})
}
