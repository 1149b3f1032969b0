package cli

import (
	"context"

	"github.com/triptych/triptych/provider/base/jsontext"
)

// notify tells the user something: on stderr, or on the screen while that is up.
func (a *app) notify(format string, args ...any) { a.console.Notify(format, args...) }

// printJSON writes a result to stdout, indented.
func printJSON[T any](a *app, value T) error {
	encoder := jsontext.NewEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// confirm asks a yes-or-no question. --yes answers it; with nobody to ask it is bad usage.
func (a *app) confirm(ctx context.Context, question string) (bool, error) {
	if a.cfg.Yes {
		return true, nil
	}
	if !a.console.Interactive() {
		return false, badUsagef("%s There is nobody to ask; pass --yes to go ahead", question)
	}
	return a.console.YesNo(ctx, question)
}
