package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/ui/internal/app/catalog"
	"github.com/triptych/triptych/ui/internal/app/config"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// suggested is small enough for a laptop, and calls tools well for its size.
const (
	suggested     = "unsloth/Qwen3.5-4B-GGUF:Q4_K_M"
	suggestedSize = "about 3 GB"
)

// The ids of the rows that are no listed model. A model's is its source, a NUL and its name.
const (
	rowKey     = "key"
	rowAddress = "address"
	rowLocal   = "local"
	rowTyped   = "typed"
	rowForget  = "forget"
)

// A listing is what one source has answered.
type listing struct {
	catalog.Source
	models  []provider.ModelInfo
	err     error
	loading bool
}

// absent reports that a guess was wrong, which is no news.
func (l *listing) absent() bool {
	return l.Guess && (l.err != nil && !errors.Is(l.err, provider.ErrAuth) || l.loading && l.models == nil)
}

// Pick opens the picker, and asks every source for its models.
func (m *Screen) Pick() { m.pickFrom("") }

func (m *Screen) pickFrom(query string) {
	if m.picker != nil {
		m.s.Close(m.picker)
	}
	m.picker = dialog.OpenPicker(m.s, dialog.PickerSpec{
		Placeholder: "Search, or type a model's name or an address", Query: query, Scope: keys.Models,
		Other: m.typedRow,
		Choose: func(item dialog.Item) {
			switch source, model, _ := strings.Cut(item.ID, "\x00"); item.ID {
			case rowKey:
				m.askKey("")
			case rowAddress:
				m.askAddress("")
			case rowLocal:
				m.askLocal()
			case rowTyped:
				m.enter(strings.TrimSpace(m.picker.Query()))
			case rowForget:
				m.askForget()
			default:
				m.use(catalog.Choice{Source: source, Model: model})
			}
		},
		Actions: map[keys.Action]func(dialog.Item){
			keys.ModelsRefresh: func(dialog.Item) { m.refresh(true) },
			keys.ModelsEffort: func(dialog.Item) {
				levels := config.Efforts
				m.setEffort(levels[(slices.Index(levels, m.s.Chat.Agent().Effort)+1)%len(levels)])
				m.show()
			},
		},
	})
	m.show()
	m.refresh(true)
}

func (m *Screen) typedRow(query string) dialog.Item {
	switch {
	case catalog.IsAddress(query):
		return dialog.Item{ID: rowTyped, Label: "Connect to this address"}
	case looksLikeKey(query):
		return dialog.Item{ID: rowTyped, Label: "Test and save this key"}
	}
	return dialog.Item{ID: rowTyped, Label: "Use " + query, Detail: "as typed"}
}

// refresh asks the sources again: all of them, or only those on this machine.
// Meanwhile the rows of their last answers stay.
func (m *Screen) refresh(all bool) {
	m.s.Go(func(context.Context) func() {
		sources, downloaded, pasted := m.options.Catalog.Sources(), m.options.Downloaded(), m.options.Catalog.Pasted()
		return func() {
			earlier := m.listings
			m.listings, m.downloaded, m.pasted = nil, downloaded, pasted
			for _, source := range sources {
				l := &listing{Source: source, loading: all || source.Guess}
				if at := slices.IndexFunc(earlier, func(old *listing) bool { return old.Source == source }); at >= 0 {
					l.models = earlier[at].models
				}
				if m.listings = append(m.listings, l); l.loading {
					m.load(l)
				}
			}
			m.show()
		}
	})
}

func (m *Screen) load(l *listing) {
	m.s.Go(func(ctx context.Context) func() {
		models, err := m.options.Catalog.Models(ctx, l.Source)
		return func() {
			l.models, l.err, l.loading = models, err, false
			m.show()
		}
	})
}

func (m *Screen) show() {
	if m.greet != nil {
		m.greet(m.welcome())
	}
	if m.picker != nil && m.s.IsOpen(m.picker) {
		m.picker.SetTitle("Model" + m.s.Look.Glyph.Sep + "effort " + cmp.Or(m.s.Chat.Agent().Effort, "off"))
		m.picker.SetItems(m.rows())
		m.picker.SetStatus(m.status())
	}
}

func (m *Screen) rows() []dialog.Item {
	inUse := m.s.Chat.Agent().Model != nil
	var rows []dialog.Item
	add := func(choice catalog.Choice, detail string, info provider.ModelInfo) {
		row := dialog.Item{ID: choice.Source + "\x00" + choice.Model, Label: choice.String(), Detail: detail, Current: inUse && choice == m.current}
		var facts []string
		if info.Price.Known {
			facts = append(facts, priceText(info.Price))
		}
		if info.Window > 0 {
			facts = append(facts, look.Window(info.Window))
		}
		row.Right = strings.Join(facts, m.s.Look.Glyph.Sep)
		rows = append(rows, row)
	}
	for _, l := range m.listings {
		for _, model := range l.models {
			add(catalog.Choice{Source: l.Name, Model: model.ID}, abilities(model), model)
		}
	}
	for _, name := range m.downloaded {
		add(catalog.Choice{Source: catalog.Local, Model: name}, "downloaded", provider.ModelInfo{})
	}
	if !slices.Contains(m.downloaded, suggested) {
		add(catalog.Choice{Source: catalog.Local, Model: suggested}, "runs here; downloads "+suggestedSize, provider.ModelInfo{})
	}
	if inUse && m.current.Model != "" && !slices.ContainsFunc(rows, func(row dialog.Item) bool { return row.Current }) {
		add(m.current, "", m.options.Catalog.Known(m.current))
		rows = slices.Insert(rows[:len(rows)-1], 0, rows[len(rows)-1])
	}
	rows = append(rows,
		dialog.Item{ID: rowKey, Label: "Paste an API key", Detail: "OpenAI, Anthropic, Gemini, OpenRouter and more"},
		dialog.Item{ID: rowAddress, Label: "Connect to a URL", Detail: "any OpenAI-compatible endpoint, or Azure"},
		dialog.Item{ID: rowLocal, Label: "Run another local model", Detail: "a GGUF file or a Hugging Face name"})
	if len(m.pasted) > 0 {
		rows = append(rows, dialog.Item{ID: rowForget, Label: "Forget a key or a URL", Detail: "remove " + strings.Join(m.pasted, " or ")})
	}
	return rows
}

// priceText gives the dollars for a million tokens.
func priceText(price provider.Price) string {
	text := fmt.Sprintf("$%.4g in, $%.4g out", price.Input, price.Output)
	if price.Listed {
		text = "~" + text
	}
	return text
}

func abilities(model provider.ModelInfo) string {
	var said []string
	if model.Tools == provider.Unsupported {
		said = append(said, "no tools")
	}
	if model.Vision == provider.Supported {
		said = append(said, "sees images")
	}
	return strings.Join(said, ", ")
}

func (m *Screen) status() string {
	var lines, waiting []string
	listed, priced := 0, false
	for _, l := range m.listings {
		listed += len(l.models)
		priced = priced || slices.ContainsFunc(l.models, func(model provider.ModelInfo) bool { return model.Price.Known })
		switch {
		case l.absent():
		case l.loading:
			waiting = append(waiting, l.Title)
		case l.err != nil:
			lines = append(lines, fmt.Sprintf("%s %s: %v", m.s.Look.Glyph.Failed, l.Title, l.err))
		case len(l.models) == 0:
			lines = append(lines, l.Title+" lists no models.")
		}
	}
	if len(waiting) > 0 {
		lines = append(lines, "Asking "+strings.Join(waiting, ", ")+m.s.Look.Glyph.Ellipsis)
	}
	if priced {
		lines = append(lines, "Prices are for a million tokens, and ~ marks one from the built-in list.")
	}
	const rowsInView = 14
	if listed > rowsInView {
		lines = append(lines, `To add a source, search for "paste", "URL" or "local".`)
	}
	return strings.Join(lines, "\n")
}

// completeModel offers what earlier listings had, and asks nobody.
func (m *Screen) completeModel(typed string) (names []string) {
	for _, l := range m.listings {
		for _, model := range l.models {
			if name := (catalog.Choice{Source: l.Name, Model: model.ID}).String(); typed != "" && strings.Contains(name, typed) {
				names = append(names, name)
			}
		}
	}
	return names
}
