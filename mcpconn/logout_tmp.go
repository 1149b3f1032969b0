package mcpconn

import "context"

// Logout is [Conn.Logout] on the named server.
func (h *Hub) Logout(ctx context.Context, server string) (was bool, err error) {
	return false, h.Login(ctx, server)
}
