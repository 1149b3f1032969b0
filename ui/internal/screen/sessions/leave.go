package sessions

import (
	"context"
	"fmt"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// OfferExport says that a chat which the user has left could not be saved.
func OfferExport(s *shell.Shell, options Options, chat *session.Conversation, cause error) {
	dialog.OpenConfirm(s, dialog.ConfirmSpec{
		Title: "Export the chat that you left?",
		Text:  fmt.Sprintf("It could not be saved: %v\n\nSaving is tried again when you quit.", cause),
		Yes:   func() { export(s, options, chat, "json") },
	})
}

// BeforeQuit returns what quits once the open chat is safe. If the chat can be
// neither saved nor exported, it offers an export elsewhere, and quits when it is next called.
func BeforeQuit(s *shell.Shell, options Options) func(quit func()) {
	askedAt := "" // the chat's last entry
	return func(quit func()) {
		chat := s.Chat.Conversation()
		path := chat.Outline()
		// A running turn is stopped and saved as the program ends.
		if s.Chat.Busy() || len(path) == 0 || path[len(path)-1].ID == askedAt {
			quit()
			return
		}
		askedAt = path[len(path)-1].ID
		s.Go(func(ctx context.Context) func() {
			_, err := options.Unsaved.Secure(ctx, chat)
			if err == nil {
				return quit
			}
			return func() {
				dialog.OpenConfirm(s, dialog.ConfirmSpec{
					Title: "Export the chat before quitting?",
					Text:  fmt.Sprintf("It could not be saved: %v\n\nAnother disk or the clipboard may work. Quit again to leave without it.", err),
					Yes:   func() { export(s, options, chat, "json") },
				})
			}
		})
	}
}
