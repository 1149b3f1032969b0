package mcpconn

import "context"

type userKey struct{}

// WithUser says on whose behalf calls are made. Only in-process tools learn of it.
func WithUser(ctx context.Context, user string) context.Context {
	return context.WithValue(ctx, userKey{}, user)
}

// UserOf tells an in-process tool, such as a [Func], whom it is called for, or "".
func UserOf(ctx context.Context) string {
	user, _ := ctx.Value(userKey{}).(string)
	return user
}
