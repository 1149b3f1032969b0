package cli

import (
	"context"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/local"
	"github.com/triptych/triptych/ui/internal/app/catalog"
	"github.com/triptych/triptych/ui/internal/app/traffic"
	"github.com/triptych/triptych/ui/internal/screen/models"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// modelScreen is what the screen needs for choosing models.
type modelScreen struct {
	commands []shell.Command
	pick     func()
	follow   func(catalog.Choice)
	welcome  func(show func(markdown string))
}

func (a *app) modelScreen(s *shell.Shell) modelScreen {
	screen := models.New(s, models.Options{
		Catalog: a.catalog(), Open: a.openModel, Start: startModel,
		Downloaded: func() []string { return local.Downloaded(a.modelsDir()) },
		Note:       func(text string) { a.notify("%s", text) },
	})
	a.models.local = localHooks{a.screen.asker.Confirm, screen.Progress}
	return modelScreen{screen.Commands(), screen.Pick, screen.Follow, screen.Welcome}
}

// startModel readies a model that runs in a server of our own.
func startModel(ctx context.Context, model provider.Provider) error {
	if own, ok := traffic.Unwrap(model).(*local.Model); ok {
		return own.Start(ctx)
	}
	return nil
}
