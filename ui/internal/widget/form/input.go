package form

import (
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// Key implements shell.View.
func (f *Form) Key(key tea.KeyPressMsg) bool {
	f.problem = ""
	defer f.suggest()
	switch action := f.s.Keys.Action(keys.Form, key); {
	case action == keys.FormSubmit:
		f.submit()
	case action == keys.FormRaw:
		f.switchMode()
	case action == keys.FormMessage && f.spec.Note != "":
		dialog.OpenViewer(f.s, dialog.ViewerSpec{Title: f.spec.Title, Tabs: []dialog.Tab{{Text: f.spec.Note, File: "message.txt"}}})
	case action == keys.FormDecline && f.spec.Decline != nil:
		f.end(f.spec.Decline)
	case f.raw:
		return f.area.Key(f.s, key)
	case len(f.rows) == 0:
		if action == keys.FormEnter {
			f.submit()
		}
		return action != ""
	default:
		return f.fieldAction(action) || f.fieldKey(key)
	}
	return true
}

func (f *Form) fieldAction(action keys.Action) bool {
	current := f.rows[f.at]
	switch action {
	case keys.FormNext:
		f.move(1)
	case keys.FormPrevious:
		f.move(-1)
	case keys.FormEnter:
		if f.at == len(f.rows)-1 {
			f.submit()
		} else {
			f.move(1)
		}
	case keys.FormUnset:
		f.tree.unset(current.field)
		f.list()
	case keys.FormExpand:
		f.expand(current.field)
	case keys.FormComplete:
		f.suggestions.takeNext(current.field)
	default:
		return false
	}
	return true
}

// move leaves a field, which is when what was typed in it is checked.
func (f *Form) move(step int) {
	if left := f.rows[f.at]; !left.isEmpty() && left.takesText() {
		left.problem = left.check()
	}
	f.at = (f.at + step + len(f.rows)) % len(f.rows)
}

func (f *Form) fieldKey(key tea.KeyPressMsg) bool {
	current := f.rows[f.at].field
	defer current.recheck()
	if current.takesText() {
		return current.input.Key(key)
	}
	switch name := key.Keystroke(); {
	case name == "space" || name == "right":
		f.advance(current, 1)
	case name == "left" && (current.kind == kindChoice || current.kind == kindUnion):
		f.advance(current, -1)
	case keys.Typed(key) != "":
		f.typeInto(current, keys.Typed(key))
	default:
		return false
	}
	return true
}

// recheck drops or updates the errors that an edit of f may have mended.
func (f *field) recheck() {
	for ; f != nil; f = f.parent {
		if f.problem != "" {
			f.problem = f.check()
		}
	}
}

// advance takes the next choice, opens an object or adds an item.
func (f *Form) advance(current *field, step int) {
	switch current.kind {
	case kindArray:
		f.goInto(f.tree.addItem(current, gjson.Result{}))
	case kindObject:
		f.tree.include(current)
		f.goInto(current)
	default:
		count := len(f.labels(current))
		if current.required && !current.shape.nullable {
			f.choose(current, (max(current.choice, min(-step, 0))+step+count)%count)
		} else { // "None" is one of the choices.
			f.choose(current, (current.choice+1+step+count+1)%(count+1)-1)
		}
	}
	f.list()
}

// goInto selects a field or, if it is an object, its first member.
func (f *Form) goInto(target *field) {
	for target.kind == kindObject && len(target.children) > 0 {
		target = target.children[0]
	}
	f.goTo(target)
}

func (f *Form) choose(current *field, index int) {
	switch {
	case current.kind == kindChoice:
		current.choice = index
	case index < 0:
		current.choice, current.included, current.children = -1, false, nil
	case index != current.choice:
		f.tree.chooseVariant(current, index, gjson.Result{})
	}
	f.list()
}

func (f *Form) labels(current *field) (labels []string) {
	if current.kind == kindUnion {
		for _, variant := range current.shape.variants {
			labels = append(labels, f.tree.variantName(variant))
		}
		return labels
	}
	for _, o := range current.shape.options {
		labels = append(labels, o.label)
	}
	return labels
}

// typeInto takes text that was typed on a row that is no text field: it starts
// a new item or an object with it, or jumps to the next choice that starts with it.
func (f *Form) typeInto(current *field, text string) {
	if current.kind == kindArray || current.kind == kindObject {
		f.advance(current, 1)
		if current = f.rows[f.at].field; current.takesText() {
			current.input.Paste(text)
			return
		}
	}
	labels := f.labels(current)
	for step := range labels {
		if i := (current.choice + 1 + step) % len(labels); strings.HasPrefix(strings.ToLower(labels[i]), strings.ToLower(text)) {
			f.choose(current, i)
			return
		}
	}
}

// expand edits a field in a dialog of its own: text on many lines, or a choice in a picker.
func (f *Form) expand(current *field) {
	if current.takesText() {
		format := dialog.Text
		if current.kind == kindJSON {
			format = dialog.JSON
		}
		dialog.OpenEditor(f.s, dialog.EditorSpec{
			Title: current.name, Note: current.shape.keywords["description"].Str, Text: current.input.Text(), Format: format,
			Submit: func(text string) { current.input.SetText(text); current.recheck() },
		})
		return
	}
	var items []dialog.Item
	for i, label := range f.labels(current) {
		items = append(items, dialog.Item{ID: strconv.Itoa(i), Label: label, Current: i == current.choice})
	}
	if len(items) > 0 {
		dialog.OpenPicker(f.s, dialog.PickerSpec{Title: current.name, Items: items, Choose: func(item dialog.Item) {
			f.choose(current, slices.Index(items, item))
			current.recheck()
		}})
	}
}

// Paste implements shell.Paster.
func (f *Form) Paste(text string) {
	switch {
	case f.raw:
		f.area.Paste(text)
	case len(f.rows) == 0:
	case f.rows[f.at].takesText():
		f.rows[f.at].input.Paste(text)
		f.rows[f.at].recheck()
		f.suggest()
	default:
		f.typeInto(f.rows[f.at].field, text)
	}
}

// Mouse implements shell.Pointer. A click selects a field, and takes the choice or the place in its text.
func (f *Form) Mouse(m shell.Mouse) {
	m.Y -= f.drawn.bodyY
	switch {
	case f.raw:
		f.area.Mouse(m)
	case m.Wheel() != 0:
		f.at = max(min(f.at+m.Wheel(), len(f.rows)-1), 0)
	case m.Kind == shell.Press && m.Y >= 0 && m.Y < len(f.drawn.rowAt) && f.drawn.rowAt[m.Y] < len(f.rows):
		f.click(f.drawn.rowAt[m.Y], m.X-f.drawn.valueX)
	}
	f.suggest()
}

// click is at a column of a row's value, which is negative on its label.
func (f *Form) click(at, column int) {
	again := at == f.at
	if !again {
		f.move(at - f.at)
	}
	current := f.rows[at].field
	defer current.recheck()
	switch index := f.choiceAt(current, column); {
	case current.takesText():
		if column >= 0 {
			current.input.MoveTo(column)
		}
	case index >= 0:
		f.choose(current, index)
	case again || f.rows[at].adds:
		f.advance(current, 1)
	}
}
