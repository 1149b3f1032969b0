package keys

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/provider/base/suggest"
)

// New returns the table with the keys of some actions replaced; an empty list
// unbinds one. The error has a line for each unknown action, unknown key and
// clash. The Map that comes with an error is the default one.
func New(overrides map[string][]string) (*Map, error) {
	m := Default()
	var problems []error
	var added []boundKey
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		binding := m.byAction[Action(name)]
		if binding == nil {
			problems = append(problems, fmt.Errorf("keys: no action is named %q%s", name, suggest.Hint(name, m.actionNames())))
			continue
		}
		shipped := binding.Keys
		binding.Keys, binding.yields = nil, false
		for _, text := range overrides[name] {
			key, err := m.spell(text, binding.Scope)
			if err != nil {
				problems = append(problems, fmt.Errorf("keys: %s: %w", name, err))
				continue
			}
			if slices.Contains(binding.Keys, key) {
				continue
			}
			binding.Keys = append(binding.Keys, key)
			// The shipped table shares a few keys on purpose, such as tab and esc.
			if !slices.Contains(shipped, key) {
				added = append(added, boundKey{binding, key})
				if binding.Scope == Global {
					m.addedGlobal = append(m.addedGlobal, key)
				}
			}
		}
	}
	if err := errors.Join(append(problems, m.clashes(added)...)...); err != nil {
		return Default(), err
	}
	return m, nil
}

// Added reports whether the user has given key to a global action. Such a key
// wins over the editing keys of the focused pane, which are in no table.
func (m *Map) Added(key tea.KeyPressMsg) bool { return slices.Contains(m.addedGlobal, nameOf(key)) }

type boundKey struct {
	binding *Binding
	key     string
}

// spell returns the table's spelling of a key that the user wants in scope.
func (m *Map) spell(text string, scope Scope) (string, error) {
	key, err := Parse(text)
	if err != nil {
		return "", err
	}
	if key.Text != "" && m.byScope[scope].Typing {
		return "", fmt.Errorf("%q could no longer be typed; add ctrl+ or alt+ to it", text)
	}
	return nameOf(key), nil
}

// clashes reports each other action that one of keys would hide or be hidden by.
func (m *Map) clashes(keys []boundKey) []error {
	var problems []error
	reported := map[boundKey]bool{}
	for _, own := range keys {
		for _, other := range m.All() {
			if other.Action == own.binding.Action || !slices.Contains(other.Keys, own.key) ||
				!m.overlap(*own.binding, other) || reported[boundKey{m.byAction[other.Action], own.key}] {
				continue
			}
			if yielder := m.byAction[other.Action]; yielder.yields {
				yielder.Keys = slices.DeleteFunc(yielder.Keys, func(key string) bool { return key == own.key })
				continue
			}
			reported[own] = true
			problems = append(problems, fmt.Errorf("keys: %s is bound to both %s and %s; give one of them another key, or [] for none",
				own.key, own.binding.Action, other.Action))
		}
	}
	return problems
}

// overlap reports whether the keys of two actions can be live at once.
func (m *Map) overlap(a, b Binding) bool {
	return a.Action == Interrupt || b.Action == Interrupt || m.reaches(a.Scope, b.Scope) || m.reaches(b.Scope, a.Scope)
}

func (m *Map) reaches(from, to Scope) bool {
	// A form's raw JSON is edited with the editor's keys.
	if to == Global && !m.byScope[from].Dialog || from == Form && to == Editor {
		return true
	}
	for section := m.byScope[from]; section != nil; section = m.byScope[section.Inherits] {
		if section.Scope == to {
			return true
		}
	}
	return false
}

func (m *Map) actionNames() []string {
	var names []string
	for _, binding := range m.All() {
		names = append(names, string(binding.Action))
	}
	return names
}
