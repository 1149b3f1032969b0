// Package keys is the one table of key bindings. It feeds dispatch, the
// footer's hints, help, the palette and docs/reference/keys.md. It is no API.
//
// Each part of the screen lists its bindings in a file of its own. After
// changing one, run "go generate ./ui/internal/widget/keys".
package keys

//go:generate go test -run TestReferencePage -update

import (
	"slices"

	tea "charm.land/bubbletea/v2"
)

// An Action is something that a key does, under the name that config.toml uses.
type Action string

// A Scope is a part of the screen that has keys of its own.
type Scope string

// A Binding ties keys to an action.
type Binding struct {
	Action Action
	Scope  Scope    // filled in from the section
	Keys   []string // as Bubble Tea spells them; none leaves the action to the palette
	Help   string   // a phrase for help and the palette
	Hint   string   // a word for the footer; empty keeps the action out of it

	yields bool
}

// A Section is one scope's part of the table.
type Section struct {
	Scope    Scope
	Title    string
	Inherits Scope // whose keys work here too, such as List or Picker
	Typing   bool  // text is typed here, so no plain character can be bound
	Dialog   bool  // may reuse global keys, since a dialog sees keys first
	Bindings []Binding
}

func table() []Section {
	return slices.Concat(
		globalKeys(), inputKeys(), listKeys(), conversationKeys(), traceKeys(), labKeys(), serversKeys(),
		questionKeys(), formKeys(), dialogKeys(), chatsKeys(), modelsKeys(), toolsKeys(),
	)
}

// bind is a row of the table.
func bind(action Action, help, hint string, keys ...string) Binding {
	return Binding{Action: action, Keys: keys, Help: help, Hint: hint}
}

// yielding marks a binding that is newer than the first release. It gives up a
// key that the user has bound to something else, so that their settings still load.
func yielding(b Binding) Binding {
	b.yields = true
	return b
}

// A Map is the table with the user's changes. It never changes once made.
type Map struct {
	sections []Section
	byScope  map[Scope]*Section
	byAction map[Action]*Binding

	addedGlobal []string // the keys that the user has given to global actions
}

// Default returns the table as shipped.
func Default() *Map {
	m := &Map{sections: table(), byScope: map[Scope]*Section{}, byAction: map[Action]*Binding{}}
	for i := range m.sections {
		section := &m.sections[i]
		m.byScope[section.Scope] = section
		for j := range section.Bindings {
			binding := &section.Bindings[j]
			binding.Scope = section.Scope
			m.byAction[binding.Action] = binding
		}
	}
	return m
}

// Action returns what key does in scope or in a scope that it inherits, or "".
// Global keys are looked up only when scope is Global.
func (m *Map) Action(scope Scope, key tea.KeyPressMsg) Action {
	name := nameOf(key)
	for section := m.byScope[scope]; section != nil; section = m.byScope[section.Inherits] {
		for _, binding := range section.Bindings {
			if slices.Contains(binding.Keys, name) {
				return binding.Action
			}
		}
	}
	return ""
}

// Binding returns action's row of the table.
func (m *Map) Binding(action Action) Binding {
	if binding := m.byAction[action]; binding != nil {
		return *binding
	}
	return Binding{Action: action}
}

// Label returns the key to show for action, or "" if it has none.
func (m *Map) Label(action Action) string {
	if keys := m.Binding(action).Keys; len(keys) > 0 {
		return keys[0]
	}
	return ""
}

// Bindings returns scope's own bindings, then those that it inherits.
func (m *Map) Bindings(scope Scope) []Binding {
	var bindings []Binding
	for section := m.byScope[scope]; section != nil; section = m.byScope[section.Inherits] {
		bindings = append(bindings, section.Bindings...)
	}
	return bindings
}

// All returns every binding once, in the table's order.
func (m *Map) All() []Binding {
	var bindings []Binding
	for _, section := range m.sections {
		bindings = append(bindings, section.Bindings...)
	}
	return bindings
}

// Sections returns the table by scope, for help. The caller must not change it.
func (m *Map) Sections() []Section { return m.sections }
