package cli

import (
	"context"
	"slices"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/screen/lab"
)

func (a *app) labOptions(hub *mcpconn.Hub) lab.Options {
	options := lab.Options{
		Secrets: a.secrets, User: a.cfg.User, OpensRun: a.opensRun,
		OpenModel: func(name string) (provider.Provider, error) { return a.openModel(a.catalog().Named(name)) },
		NameOf: func(model provider.Provider) string {
			if choice, found := a.choiceOf(model); found {
				return choice.String()
			}
			return model.Name()
		},
		Opened: func(name string) provider.Provider {
			for opened := range a.memory.choices.Range {
				if model, ok := opened.(provider.Provider); ok && model.Name() == name {
					return model
				}
			}
			return nil
		},
		StandIns: func() []string { return a.standIns(hub) },
		ServerFlags: func() (flags []string) {
			for _, server := range a.standIns(hub) {
				flags = slices.Concat(flags, a.roster.FlagsToReach(hub, server))
			}
			return flags
		},
	}
	if !a.cfg.NoSave {
		options.Store = a.store()
		options.AddChat = func(ctx context.Context, title string, entries []session.Entry) (string, error) {
			chat := runChat(title, entries)
			chat.User = a.cfg.User
			stored, err := a.store().Add(ctx, chat)
			return stored.ID, err
		}
	}
	return options
}
