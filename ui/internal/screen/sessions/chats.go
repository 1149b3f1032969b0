// Package sessions has the screen's commands for stored chats: /sessions and
// /export. It is no API.
package sessions

import (
	"cmp"
	"fmt"
	"time"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/session/store"
	"github.com/triptych/triptych/ui/internal/app/unsaved"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// Options say whose chats to show.
type Options struct {
	Store *store.Store
	User  string
	// Folder is the working folder, whose chats come first.
	Folder string
	// Secrets are kept out of exports.
	Secrets *redact.Secrets
	// Unsaved is told of exports, and secures the chat on quitting.
	Unsaved *unsaved.Chats
	// Renamed, if set, is told the open chat's new title.
	Renamed func(title string)
}

// Commands returns /sessions and /export.
func Commands(s *shell.Shell, options Options) []shell.Command {
	return []shell.Command{
		{
			Name: "sessions", Usage: "[TEXT]", Help: "Search, resume, rename or delete stored chats",
			Run: func(query string) { browse(s, options, query) },
		},
		{
			Name: "export", Usage: "[FILE|clipboard]", Help: "Save this chat as Markdown, an HTML page or JSON",
			Run:      func(target string) { export(s, options, s.Chat.Conversation(), target) },
			Complete: func(args string) []string { return exportTargets(s, args) },
		},
	}
}

// Age says in a few cells how long ago something was.
func Age(then, now time.Time) string {
	const day = 24 * time.Hour
	switch age := now.Sub(then); {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return fmt.Sprintf("%d min ago", age/time.Minute)
	case age < day:
		return fmt.Sprintf("%d h ago", age/time.Hour)
	case age < 7*day:
		return fmt.Sprintf("%d d ago", age/day)
	}
	return then.Local().Format(time.DateOnly)
}

// Cost returns a chat's total, or "" if that is unknown.
func Cost(chat store.Info) string {
	return provider.Usage{Cost: chat.Cost, CostEstimated: chat.CostEstimated}.CostText()
}

// Title returns a chat's title, or what stands for one.
func Title(chat store.Info) string { return cmp.Or(chat.Title, "(untitled)") }
