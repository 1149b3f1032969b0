package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/kballard/go-shellquote"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/store"
	"github.com/triptych/triptych/ui/internal/app/catalog"
	"github.com/triptych/triptych/ui/internal/app/prices"
	"github.com/triptych/triptych/ui/internal/app/roster"
)

// chatSetup is what a chat keeps of the way that it was run. It holds no secret.
type chatSetup struct {
	Model *catalog.Choice `json:"model,omitempty"`
	// Address is that of a model with no source, which the flags or settings of that run gave.
	Address string              `json:"address,omitempty"`
	Effort  string              `json:"effort,omitempty"`
	Tools   []string            `json:"tools,omitzero"`
	Hidden  []string            `json:"hidden,omitempty"`
	Muted   []string            `json:"muted,omitempty"`
	Servers []roster.Remembered `json:"servers,omitempty"`
	// Flags gave the chat more tools or guards. They are only ever shown, since they are the user's to pass.
	Flags []string `json:"flags,omitempty"`
}

// chatMemory is the app's share of what chats remember.
type chatMemory struct {
	choices sync.Map // of each opened model's catalog.Choice
	open    atomic.Pointer[resumedChat]
}

// A resumedChat is a conversation with what it remembers.
type resumedChat struct {
	*session.Conversation
	// lacking are its servers that this run does not have. They stay remembered until the user declines them.
	lacking atomic.Pointer[[]roster.Remembered]
}

func (a *app) choiceOf(model provider.Provider) (choice catalog.Choice, found bool) {
	stored, _ := a.memory.choices.Load(model)
	choice, found = stored.(catalog.Choice)
	return choice, found
}

// toolFlags spells the settings that add built-in tools, skills or guards. With typed, it has only those of the command line.
func (a *app) toolFlags(typed bool) (flags []string) {
	add := func(key string, on bool, value string) {
		if on && (!typed || a.cfg.FromFlag(key)) {
			flags = append(flags, strings.TrimSuffix("--"+strings.ReplaceAll(key, "_", "-")+"="+value, "="))
		}
	}
	add("bash_enabled", a.cfg.BashEnabled, "")
	add("memory", a.cfg.Memory, "")
	add("hooks", a.cfg.Hooks != "", a.cfg.Hooks)
	for key, values := range map[string][]string{"knowledge": a.cfg.Knowledge, "data": a.cfg.Data, "skills": a.cfg.Skills, "deny": a.cfg.Deny} {
		for _, value := range values {
			add(key, true, value)
		}
	}
	// The order within one flag matters, and is kept.
	name := func(flag string) string { return strings.SplitN(flag, "=", 2)[0] }
	slices.SortStableFunc(flags, func(a, b string) int { return strings.Compare(name(a), name(b)) })
	return flags
}

func (a *app) setupOf(chat *resumedChat) json.RawMessage {
	agent := chat.Agent()
	setup := chatSetup{Effort: agent.Effort, Tools: agent.Tools, Hidden: agent.Hidden, Muted: agent.MutedSources, Flags: a.toolFlags(true)}
	if choice, found := a.choiceOf(agent.Model); found {
		if setup.Model = &choice; setup.Model.Source == "" {
			setup.Address = a.catalog().OwnAddress()
		}
	}
	if agent.Hub != nil {
		setup.Servers = slices.Concat(a.roster.Remember(agent.Hub), a.roster.Lacking(agent.Hub, *chat.lacking.Load()))
	}
	data, _ := json.Marshal(setup) // It is plain data.
	return a.secrets.Bytes(data)
}

// resume opens a chat, and on the screen gives it back its own set-up. What the command line names comes first.
func (a *app) resume(ctx context.Context, agent session.Agent, chat store.Chat) (*session.Conversation, error) {
	var setup chatSetup
	if len(chat.Entries) > 0 {
		if data, err := a.store().Settings(ctx, a.cfg.User, chat.ID); err != nil || json.Unmarshal(data, &setup) != nil {
			a.notify("this chat's saved model and servers cannot be read, so the current ones are used")
		}
		if chat.Folder != "" && chat.Folder != a.cfg.Dirs.Work {
			a.notify("this chat began in %s; its tools now work in %s", chat.Folder, a.cfg.Dirs.Work)
		}
		have := a.toolFlags(false)
		if lacking := slices.DeleteFunc(setup.Flags, func(flag string) bool { return slices.Contains(have, flag) }); len(lacking) > 0 {
			a.notify("this chat last ran with %s, which this run does not have", shellquote.Join(lacking...))
		}
		a.restore(ctx, &agent, setup, chat.Model)
	}
	open := &resumedChat{}
	var lacking []roster.Remembered
	if agent.Hub != nil {
		lacking = a.roster.Lacking(agent.Hub, setup.Servers)
	}
	open.lacking.Store(&lacking)
	options := session.ConversationOptions{ID: chat.ID, Entries: chat.Entries, Leaf: chat.Leaf}
	if chat.Folder = a.cfg.Dirs.Work; !a.cfg.NoSave {
		options.Archive = a.store().ArchiveWith(chat, func() json.RawMessage { return a.setupOf(open) })
	}
	var err error
	if open.Conversation, err = agent.Open(options); err != nil {
		return nil, err
	}
	a.memory.open.Store(open)
	a.offerServers(open, agent.Hub, lacking)
	return open.Conversation, nil
}

func (a *app) restore(ctx context.Context, agent *session.Agent, setup chatSetup, lastModel string) {
	if a.screen != nil && setup.Effort != "" { // A chat that was imported, or stored by the first release, has no set-up.
		agent.Hidden, agent.MutedSources = setup.Hidden, setup.Muted
		if !a.cfg.FromFlag("reasoning_effort") {
			agent.Effort = setup.Effort
		}
		if !a.cfg.FromFlag("tools") {
			agent.Tools = setup.Tools
		}
	}
	named := slices.ContainsFunc([]string{"model", "api_base", "model_provider", "azure_endpoint", "profile", "backend"}, a.cfg.FromFlag)
	if a.screen != nil && setup.Model != nil && !named {
		if err := a.restoreModel(ctx, agent, setup); err != nil {
			a.notify("this chat's model, %s, cannot be used: %v", setup.Model, err)
		}
	}
	if agent.Model != nil && lastModel != "" && agent.Model.Name() != lastModel && (setup.Model == nil || named || a.screen == nil) {
		a.notify("this chat last used %s, and continues with %s", lastModel, agent.Model.Name())
	}
}

func (a *app) restoreModel(ctx context.Context, agent *session.Agent, setup chatSetup) error {
	choice, found := a.catalog().Relocate(*setup.Model, setup.Address)
	if !found {
		return fmt.Errorf("it used the endpoint %s; to return to it, pass --api-base and --model", setup.Address)
	}
	if current, _ := a.choiceOf(agent.Model); current == choice {
		return nil
	}
	model, err := a.openModel(choice)
	if err == nil {
		err = startModel(ctx, model)
	}
	if err == nil {
		agent.Model = model
	}
	return err
}

// offerServers asks on the screen before it starts a chat's servers, and elsewhere only says that they are missing.
func (a *app) offerServers(chat *resumedChat, hub *mcpconn.Hub, lacking []roster.Remembered) {
	var offered []roster.Remembered
	var effects []string
	for _, server := range lacking {
		if a.screen != nil && server.Startable() {
			offered, effects = append(offered, server), append(effects, server.Describe()...)
		} else if a.screen == nil || server.From != roster.Project || a.screen.untrusted == nil {
			a.notify("this chat used the server %s (%s), which this run does not have", server.Name, server.From)
		}
	}
	if len(offered) == 0 {
		return
	}
	a.screen.shell.Post(func() {
		a.screen.shell.Go(func(ctx context.Context) func() {
			agreed, err := a.screen.asker.Confirm(ctx, "Start this chat's servers?", "They are not running. Starting them would:\n  "+strings.Join(effects, "\n  "))
			if err != nil {
				return nil
			}
			for _, server := range offered {
				if !agreed {
					break
				}
				if err := a.roster.Start(hub, server); err != nil {
					a.notify("%v", err)
				}
			}
			chat.lacking.Store(new([]roster.Remembered))
			return nil
		})
	})
}

// charged returns model, whose calls count as the open chat's.
func (a *app) charged(model provider.Provider, purpose string) provider.Provider {
	return prices.Watch(model, func(ctx context.Context, usage provider.Usage) {
		if chat := a.memory.open.Load(); chat != nil && usage != (provider.Usage{}) {
			if err := chat.Charge(ctx, session.Expense{Model: model.Name(), Purpose: purpose, Usage: usage}); err != nil {
				a.notify("part of this chat is not being saved: %v", err)
			}
		}
	})
}

// sayHowToReopen prints the command for the chat that was open, if it is stored.
func (a *app) sayHowToReopen(ctx context.Context) {
	chat := a.memory.open.Load()
	if chat == nil || a.cfg.NoSave || len(chat.Outline()) == 0 {
		return
	}
	if _, err := a.store().Tail(context.WithoutCancel(ctx), a.cfg.User, chat.ID(), 0); err != nil {
		return
	}
	words := []string{"triptych", "--session", chat.ID()}
	if a.cfg.FromFlag("user") {
		words = append(words, "--user", a.cfg.User)
	}
	if a.cfg.FromFlag("profile") {
		words = append(words, "--profile", a.cfg.Profile)
	}
	var setup chatSetup
	if json.Unmarshal(a.setupOf(chat), &setup) == nil && setup.Address != "" && a.cfg.FromFlag("api_base") {
		if words = append(words, "--api-base", setup.Address, "--model", setup.Model.Model); a.cfg.FromFlag("model_provider") {
			words = append(words, "--model-provider", a.cfg.ModelProvider)
		}
	}
	fmt.Fprintf(a.stderr, "To reopen this chat: %s\n", shellquote.Join(append(words, setup.Flags...)...))
}
