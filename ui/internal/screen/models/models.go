// Package models is the screen's part in choosing a model: the /model picker,
// the first run and a local model's start. It is no API.
package models

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/ui/internal/app/catalog"
	"github.com/triptych/triptych/ui/internal/app/config"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// Options are what the screen is given.
type Options struct {
	Catalog *catalog.Catalog
	// Open builds a model, and makes no request.
	Open func(catalog.Choice) (provider.Provider, error)
	// Start readies a model that runs in a server of our own, and does nothing for the others.
	Start func(context.Context, provider.Provider) error
	// Downloaded lists the local models that are on this machine.
	Downloaded func() []string
	// Note puts a line in the conversation, from any goroutine.
	Note func(text string)
}

// A Screen belongs to Update, but for its Progress.
type Screen struct {
	s       *shell.Shell
	options Options
	current catalog.Choice

	picker     *dialog.Picker
	listings   []*listing
	downloaded []string
	pasted     []string              // the sources that can be forgotten
	greet      func(markdown string) // set during the first run

	download  *download
	loading   *time.Timer
	stopStart context.CancelFunc // of the latest switch
}

// New starts the model in use, if that is a local one, as soon as the screen runs.
func New(s *shell.Shell, options Options) *Screen {
	m := &Screen{s: s, options: options, stopStart: func() {}}
	m.current, _ = options.Catalog.Start()
	s.Post(m.startCurrent)
	return m
}

// Commands returns /model and /effort.
func (m *Screen) Commands() []shell.Command {
	return []shell.Command{{
		Name: "model", Usage: "[NAME]", Help: "Switch the model, see prices, or add a key or an endpoint", Complete: m.completeModel,
		Run: func(name string) {
			if name = strings.TrimSpace(name); name == "" {
				m.Pick()
			} else {
				m.enter(name)
			}
		},
	}, {
		Name: "effort", Usage: "[LEVEL]", Help: "Set how hard the model thinks", Run: m.effortCommand,
		Complete: func(typed string) []string {
			return slices.DeleteFunc(slices.Clone(config.Efforts), func(level string) bool { return !strings.HasPrefix(level, typed) })
		},
	}}
}

// enter takes what was typed for a model, which may as well be an address or a key.
func (m *Screen) enter(text string) {
	switch {
	case catalog.IsAddress(text):
		m.askAddress(text)
	case looksLikeKey(text):
		m.askKey(text)
	default:
		m.use(m.options.Catalog.Parse(text, m.current.Source))
	}
}

// use switches to a model once it is ready. Until then, and if that fails, the chat keeps the one it has.
func (m *Screen) use(choice catalog.Choice) {
	if choice == m.current && m.s.Chat.Agent().Model != nil {
		m.s.Say("The model is " + choice.String() + " already")
		return
	}
	ctx := m.newStart()
	m.s.Go(func(context.Context) func() {
		model, err := m.options.Open(choice)
		if err == nil {
			err = m.options.Start(ctx, model)
		}
		if err != nil {
			m.failed(choice, err)
			return nil
		}
		keys := m.options.Catalog.PastedKeys()
		return func() {
			if ctx.Err() != nil { // a later choice has won
				m.retire(model)
				return
			}
			agent := m.s.Chat.Agent()
			m.retire(agent.Model)
			agent.Model, m.current, m.greet = model, choice, nil
			agent.Secrets.Add(keys...)
			m.s.Chat.SetAgent(agent)
			m.s.Go(func(context.Context) func() {
				err := m.options.Catalog.Remember(choice)
				return func() { m.sayChosen(choice, err) }
			})
		}
	})
}

// Follow takes note of a switch that is about to be made elsewhere, as when a chat reopens on its own model.
func (m *Screen) Follow(choice catalog.Choice) {
	if choice != m.current {
		m.retire(m.s.Chat.Agent().Model)
		m.current, m.greet = choice, nil
	}
}

func (m *Screen) sayChosen(choice catalog.Choice, unsaved error) {
	if unsaved != nil {
		m.s.Warn(fmt.Errorf("the model is %s, for this run only: %w", choice, unsaved))
		return
	}
	m.s.Say("The model is now " + choice.String())
}

func (m *Screen) newStart() (ctx context.Context) {
	m.stopStart()
	ctx, m.stopStart = context.WithCancel(m.s.Context())
	return ctx
}

func (m *Screen) startCurrent() {
	model, choice := m.s.Chat.Agent().Model, m.current
	if model == nil || choice.Source != catalog.Local {
		return
	}
	ctx := m.newStart()
	m.s.Go(func(context.Context) func() {
		m.failed(choice, m.options.Start(ctx, model))
		return nil
	})
}

func (m *Screen) failed(choice catalog.Choice, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		m.options.Note(fmt.Sprintf("Cannot use %s: %v", choice, err))
	}
}

// retire stops a model's own server, once no turn can be using it.
func (m *Screen) retire(model provider.Provider) {
	closer, ok := model.(io.Closer)
	switch {
	case !ok:
	case m.s.Chat.Busy():
		m.s.After(time.Second, func() { m.retire(model) })
	default:
		m.s.Go(func(context.Context) func() {
			_ = closer.Close() // nothing more could be done
			return nil
		})
	}
}

func (m *Screen) effortCommand(level string) {
	switch level = strings.ToLower(strings.TrimSpace(level)); {
	case level == "":
		var items []dialog.Item
		for _, level := range config.Efforts {
			detail := map[string]string{"none": "ask the model not to think", "off": "send nothing, and leave it to the endpoint"}[level]
			items = append(items, dialog.Item{ID: level, Label: level, Detail: detail, Current: level == m.s.Chat.Agent().Effort})
		}
		dialog.OpenPicker(m.s, dialog.PickerSpec{Title: "Reasoning effort", Items: items, Choose: func(item dialog.Item) { m.setEffort(item.ID) }})
	case slices.Contains(config.Efforts, level):
		m.setEffort(level)
	default:
		m.s.Warn(fmt.Errorf("the effort is one of %s, not %q%s", strings.Join(config.Efforts, ", "), level, suggest.Hint(level, config.Efforts)))
	}
}

func (m *Screen) setEffort(level string) {
	agent := m.s.Chat.Agent()
	agent.Effort = level
	m.s.Chat.SetAgent(agent)
	m.s.Say("The reasoning effort is now " + level)
}
