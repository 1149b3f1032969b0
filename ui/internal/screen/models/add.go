package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/userpath"
	"github.com/triptych/triptych/provider/profiles"
	"github.com/triptych/triptych/ui/internal/app/catalog"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
)

func looksLikeKey(text string) bool {
	const shortest = 20
	return len(text) >= shortest && !strings.ContainsAny(text, " /") && (catalog.KeyOwner(text) != "" || strings.HasPrefix(text, "sk-"))
}

// bare takes a key or an address out of what is often copied with it: `export NAME="VALUE"`.
func bare(text string) string {
	text = strings.TrimSpace(text)
	if name, value, found := strings.Cut(text, "="); found && strings.HasSuffix(name, "_KEY") {
		text = value
	}
	return strings.Trim(strings.TrimPrefix(text, "Bearer "), `"' `)
}

func (m *Screen) picksFile() string { return userpath.Abbreviate(m.options.Catalog.PicksFile()) }

func (m *Screen) savedNote() string {
	return "It is tested, then saved in " + m.picksFile() + ", which only you can read."
}

// askKey takes any key. It is sent at once only if its form tells whose it is.
func (m *Screen) askKey(text string) {
	dialog.OpenInput(m.s, dialog.InputSpec{
		Title: "Paste an API key", Note: m.savedNote(), Text: text, Masked: true,
		Check: func(ctx context.Context, text string) error {
			key := bare(text)
			if owner := catalog.KeyOwner(key); owner != "" {
				return worded(m.options.Catalog.AddKey(ctx, owner, key))
			}
			if key == "" {
				return errors.New("paste the key first")
			}
			return nil
		},
		Submit: func(text string) {
			switch key := bare(text); {
			case catalog.KeyOwner(key) != "":
				m.added(catalog.KeyOwner(key))
			case catalog.IsAddress(key):
				m.askAddress(key)
			default:
				m.askOwner(key)
			}
		},
	})
}

func (m *Screen) askOwner(key string) {
	var items []dialog.Item
	for _, profile := range profiles.Known() {
		if !profile.Local && profile.BaseURL != "" {
			items = append(items, dialog.Item{ID: profile.Name, Label: profile.Title})
		}
	}
	items = append(items, dialog.Item{ID: rowAddress, Label: "Azure or another endpoint", Detail: "you give its address"})
	dialog.OpenPicker(m.s, dialog.PickerSpec{Title: "Whose key is it?", Items: items, Choose: func(owner dialog.Item) {
		if owner.ID == rowAddress {
			m.askAddressFor(key, "")
			return
		}
		dialog.OpenInput(m.s, dialog.InputSpec{
			Title: "Send this key to " + owner.Label + "?", Note: m.savedNote(), Text: key, Masked: true,
			Check: func(ctx context.Context, key string) error {
				return worded(m.options.Catalog.AddKey(ctx, owner.ID, bare(key)))
			},
			Submit: func(string) { m.added(owner.ID) },
		})
	}})
}

func (m *Screen) askAddress(text string) { m.askAddressFor("", text) }

// askAddressFor takes an endpoint's address, and then its key if it turns out to want one.
func (m *Screen) askAddressFor(key, text string) {
	var source string
	var wantsKey bool
	dialog.OpenInput(m.s, dialog.InputSpec{
		Title: "Connect to a URL", Note: m.savedNote(), Text: text, Placeholder: "http://localhost:11434/v1",
		Check: func(ctx context.Context, address string) (err error) {
			if address = bare(address); address == "" || looksLikeKey(address) {
				return errors.New("give the address here; its key is asked for next")
			}
			source, err = m.options.Catalog.AddAddress(ctx, address, key)
			if wantsKey = errors.Is(err, provider.ErrAuth); wantsKey {
				return nil
			}
			return worded(err)
		},
		Submit: func(address string) {
			if !wantsKey {
				m.added(source)
				return
			}
			dialog.OpenInput(m.s, dialog.InputSpec{
				Title: source + " wants a key", Note: m.savedNote(), Text: key, Masked: true,
				Check: func(ctx context.Context, key string) error {
					_, err := m.options.Catalog.AddAddress(ctx, bare(address), bare(key))
					return worded(err)
				},
				Submit: func(string) { m.added(source) },
			})
		},
	})
}

// worded drops the advice of a refused key, which is about flags.
func worded(err error) error {
	if failure, ok := errors.AsType[*provider.Error](err); ok && failure.Kind == provider.ErrAuth {
		return fmt.Errorf("%w, so it was not saved: %s", provider.ErrAuth, failure.Message)
	}
	return err
}

// added goes back to the picker, narrowed to a source that has just passed its test.
func (m *Screen) added(name string) {
	m.s.Go(func(context.Context) func() {
		query, overruledBy := "", ""
		for _, source := range m.options.Catalog.Sources() {
			if source.Name == name {
				query, overruledBy = name+"/", source.KeyVar
			}
		}
		return func() {
			m.pickFrom(query)
			if overruledBy != "" {
				m.s.Warn(fmt.Errorf("saved, but %s is set and comes first; unset it to use this key", overruledBy))
			} else {
				m.s.Say("It works, and is saved. Now pick a model")
			}
		}
	})
}

func (m *Screen) askLocal() {
	var choice catalog.Choice
	dialog.OpenInput(m.s, dialog.InputSpec{
		Title: "Run a local model", Placeholder: suggested,
		Note: "Give the path of a GGUF file, or a Hugging Face name as OWNER/NAME or OWNER/NAME:QUANT. You are asked before any download.",
		Check: func(_ context.Context, name string) error {
			choice = catalog.Choice{Source: catalog.Local, Model: cmp.Or(bare(name), suggested)}
			_, err := m.options.Open(choice)
			return err
		},
		Submit: func(string) { m.use(choice) },
	})
}

// askForget removes a pasted key or address from the disk.
func (m *Screen) askForget() {
	var items []dialog.Item
	for _, source := range m.pasted {
		items = append(items, dialog.Item{ID: source, Label: source})
	}
	dialog.OpenPicker(m.s, dialog.PickerSpec{Title: "Forget a key or a URL", Items: items, Choose: func(item dialog.Item) {
		text := "What you pasted for it is removed from " + m.picksFile() + "."
		if m.current.Source == item.ID {
			text += " The model in use goes on working until you switch or quit."
		}
		dialog.OpenConfirm(m.s, dialog.ConfirmSpec{Title: "Forget " + item.ID + "?", Text: text, Yes: func() {
			m.s.Try(func(context.Context) error { return m.options.Catalog.Forget(item.ID) }, func() {
				m.s.Say("Forgot " + item.ID)
				m.refresh(false)
			})
		}})
	}})
}
