package cli

import (
	"context"
	"errors"
)

// screenState is what the rest of the wiring may use of the screen.
type screenState struct {
	notify    func(text string)
	untrusted *trustRequest
}

func (a *app) runScreen(context.Context) error {
	return errors.New("the screen is not built yet; use ask")
}
