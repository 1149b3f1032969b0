// Package form asks for a JSON object, in a dialog made from its JSON Schema. It is no API.
package form

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// A Spec describes a form.
type Spec struct {
	Title, Note string
	Verb        string // what submitting does, such as "call"
	Schema      json.RawMessage
	Value       json.RawMessage // filled in already
	// Strict holds raw JSON to the schema too. Otherwise it may break it on purpose.
	Strict bool
	// Titles labels the fields with their titles, for someone who need not know their names.
	Titles bool
	// Complete, if set, suggests values for a text field. It runs in the background.
	Complete func(ctx context.Context, name, typed string, given map[string]string) ([]string, error)

	// One of these ends the form. Cancel gets what was filled in so far.
	Submit  func(value json.RawMessage)
	Cancel  func(draft json.RawMessage)
	Decline func() // offered only if set
}

// A Form is the dialog.
type Form struct {
	s        *shell.Shell
	spec     Spec
	tree     *tree
	rows     []row
	at       int
	answered bool

	raw     bool
	area    dialog.Area
	problem string // with the raw JSON

	suggestions suggestions
	drawn       drawn
}

// Open shows a form.
func Open(s *shell.Shell, spec Spec) *Form {
	f := &Form{s: s, spec: spec, area: dialog.Area{Format: dialog.JSON}}
	f.tree = newTree(newSchema(spec.Schema), nil)
	text := string(spec.Value)
	if value, err := parseObject(text); err == nil {
		f.tree = newTree(f.tree.schema, value)
	} else if strings.TrimSpace(text) != "" {
		f.raw = true
		f.area.SetText(text)
	}
	f.list()
	f.suggest()
	s.Open(f)
	return f
}

// list makes the rows again, after the tree has changed.
func (f *Form) list() {
	f.rows = f.tree.root.rows(nil, 0)
	f.at = max(min(f.at, len(f.rows)-1), 0)
}

func (f *Form) goTo(target *field) {
	f.list()
	f.at = max(slices.IndexFunc(f.rows, func(r row) bool { return r.field == target }), 0)
}

func (f *Form) draft() json.RawMessage {
	if f.raw {
		return json.RawMessage(f.area.Text())
	}
	return json.RawMessage(cmp.Or(f.tree.root.value(), "{}"))
}

// parseObject returns text on one line, or an error that says where it stops being a JSON object.
func parseObject(text string) (json.RawMessage, error) {
	var value json.RawMessage
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("line %d: %w", 1+strings.Count(text[:max(syntax.Offset-1, 0)], "\n"), err)
		}
		return nil, err
	}
	if value[0] != '{' {
		return nil, errors.New(`it must be an object, like {"name":"value"}`)
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, value)
	return compact.Bytes(), err
}

// readRaw parses the raw JSON, or shows what is wrong with it.
func (f *Form) readRaw() (value json.RawMessage, ok bool) {
	value, err := parseObject(f.area.Text())
	if err != nil {
		f.problem = err.Error()
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			f.area.MoveTo(int(syntax.Offset) - 1)
		}
	}
	return value, err == nil
}

func (f *Form) switchMode() {
	if !f.raw {
		text, _ := jsontext.Indent(string(f.draft()))
		f.area.SetText(text)
		f.area.MoveTo(1)
		f.raw = true
	} else if value, ok := f.readRaw(); ok {
		f.tree, f.raw = newTree(f.tree.schema, value), false
		f.list()
	}
}

func (f *Form) submit() {
	value := f.draft()
	if f.raw {
		var ok bool
		if value, ok = f.readRaw(); !ok {
			return
		}
		if f.spec.Strict {
			f.switchMode()
			value = f.draft()
		}
	}
	if !f.raw {
		if bad := f.tree.root.checkAll(); bad != nil {
			f.goTo(bad)
			return
		}
		if value, _ = parseObject(string(value)); value == nil {
			f.switchMode() // A union at the root gave something else.
			f.readRaw()
			return
		}
	}
	f.end(func() { f.spec.Submit(value) })
}

func (f *Form) end(then func()) {
	f.answered = true
	f.s.Close(f)
	then()
}

// Closed implements shell.Closer.
func (f *Form) Closed() {
	f.suggestions.drop()
	if !f.answered && f.spec.Cancel != nil {
		f.spec.Cancel(f.draft())
	}
}
