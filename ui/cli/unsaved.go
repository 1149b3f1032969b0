package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/store"
)

// saveOnExit saves what could not be saved before. If that fails it leaves an
// export in the temporary folder, since there may be nobody to ask where.
func (a *app) saveOnExit(ctx context.Context, chat *session.Conversation) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 500*time.Millisecond)
	defer cancel()
	err := chat.Save(ctx)
	if err == nil {
		return
	}
	path, exportErr := a.exportToTemp(chat)
	if exportErr != nil {
		a.notify("part of this chat is lost: it could be neither saved (%v) nor exported (%v)", err, exportErr)
		return
	}
	a.notify("this chat could not be saved whole, so it was exported; `triptych sessions import %s` brings it back", path)
}

func (a *app) exportToTemp(chat *session.Conversation) (path string, err error) {
	file, err := os.CreateTemp("", fmt.Sprintf("triptych-chat-%s-*.json", chat.ID()))
	if err != nil {
		return "", err
	}
	err = store.Snapshot(chat).Redacted(a.secrets).WriteJSON(file)
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		_ = os.Remove(file.Name()) // Half an export cannot be imported.
	}
	return file.Name(), err
}
