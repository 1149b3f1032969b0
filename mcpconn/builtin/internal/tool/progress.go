package tool

import (
	"context"

	"github.com/mark3labs/mcp-go/server"
)

// Progress tells the caller how far the call has come, if the caller asked to be told.
func (a *Arguments) Progress(ctx context.Context, done int64, message string) {
	if s := server.ServerFromContext(ctx); s != nil && a.meta != nil && a.meta.ProgressToken != nil {
		params := map[string]any{"progressToken": a.meta.ProgressToken, "progress": done, "message": message}
		_ = s.SendNotificationToClient(ctx, "notifications/progress", params) // The result has all of it in any case.
	}
}
