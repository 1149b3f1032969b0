package servers

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/triptych/triptych/provider/base/statefile"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// What the file keeps of the last arguments.
const (
	maxKeptForms = 200
	maxKeptBytes = 8 << 10 // of one form
)

// memory holds what was last typed into each form.
type memory struct {
	s      *shell.Shell
	file   string
	secret func(json.RawMessage) bool
	last   map[string]json.RawMessage
}

type keptForm struct {
	Form      string `json:"form"`
	Arguments string `json:"arguments"`
}

// load reads the file. It runs in the background.
func (m *memory) load() {
	if m.file == "" {
		return
	}
	kept, err := statefile.File[[]keptForm]{Path: m.file}.Read()
	if err != nil || len(kept) > 0 {
		m.s.Post(func() {
			m.s.Warn(err)
			for _, k := range kept {
				if m.last[k.Form] == nil {
					m.last[k.Form] = json.RawMessage(k.Arguments)
				}
			}
		})
	}
}

// keep remembers arguments that were sent, in the file too.
func (m *memory) keep(form string, arguments json.RawMessage) {
	m.last[form] = arguments
	if m.file == "" {
		return
	}
	m.s.Go(func(context.Context) func() {
		err := statefile.File[[]keptForm]{Path: m.file}.Update(func(kept *[]keptForm) {
			*kept = slices.DeleteFunc(*kept, func(k keptForm) bool { return k.Form == form })
			if len(arguments) <= maxKeptBytes && (m.secret == nil || !m.secret(arguments)) {
				*kept = append(*kept, keptForm{form, string(arguments)})
			}
			*kept = (*kept)[max(len(*kept)-maxKeptForms, 0):]
		})
		if err == nil {
			return nil
		}
		return func() { m.s.Warn(fmt.Errorf("the arguments are remembered for this run only: %w", err)) }
	})
}
