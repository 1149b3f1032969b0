package form

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/ui/internal/widget/dialog"
)

// Past these, a part of the value is edited as JSON instead of as fields.
const (
	maxDepth  = 12
	maxFields = 2000
)

// A field is one value in the form.
type field struct {
	name     string
	shape    *shape
	kind     kind // the shape's, or kindJSON for a value that does not fit it
	required bool
	parent   *field
	depth    int

	input    dialog.Field
	given    gjson.Result // what input was filled from, sent as it came unless the text changes
	choice   int          // among options or variants; -1 for none
	included bool         // an object or array that is sent, even if empty
	children []*field     // an object's members, an array's items or a union's one variant
	problem  string
}

// A tree is the fields of a form.
type tree struct {
	*schema
	root  *field
	count int // of fields made
}

// newTree lays value, which may be empty, out by the schema.
func newTree(d *schema, value json.RawMessage) *tree {
	t := &tree{schema: d}
	s := d.shape(d.root)
	if s.kind != kindUnion && s.kind != kindObject {
		s = &shape{kind: kindObject, required: s.required}
	}
	t.root = t.newField(nil, "", s, true, gjson.ParseBytes(value))
	return t
}

func (t *tree) newField(parent *field, name string, s *shape, required bool, value gjson.Result) *field {
	t.count++
	f := &field{name: name, shape: s, kind: s.kind, required: required, parent: parent, choice: -1}
	f.input.KeepBreaks = true
	if parent != nil {
		f.depth = parent.depth + 1
	}
	if !value.Exists() && required {
		if value = s.keywords["default"]; len(s.options) == 1 {
			value = gjson.Parse(s.options[0].raw)
		}
	}
	if f.holdsFields() && (f.depth >= maxDepth || t.count >= maxFields) {
		f.kind = kindJSON
	}
	switch {
	case value.Exists():
		if !t.fill(f, value) {
			f.kind, f.given = kindJSON, value
			f.input.SetText(f.textOf(value))
		}
	case required && !s.nullable:
		t.include(f)
	}
	return f
}

func (f *field) holdsFields() bool {
	return f.kind == kindObject || f.kind == kindArray || f.kind == kindUnion
}

func (f *field) takesText() bool { return !f.holdsFields() && f.kind != kindChoice }

func (f *field) textOf(value gjson.Result) string {
	if f.kind == kindString {
		return value.Str
	}
	return value.Get("@ugly").Raw
}

// fill puts value into f, and reports whether it is of f's kind.
func (t *tree) fill(f *field, value gjson.Result) bool {
	if f.kind == kindJSON || !t.fits(f.shape, value, false) {
		return false
	}
	switch f.kind {
	case kindChoice:
		f.choice = f.shape.optionIndex(value)
	case kindObject:
		t.fillObject(f, value)
	case kindArray:
		items := value.Array()
		if t.count+len(items) > maxFields {
			return false
		}
		f.included = true
		for _, item := range items {
			t.addItem(f, item)
		}
	case kindUnion:
		for _, exactly := range []bool{true, false} {
			if i := slices.IndexFunc(f.shape.variants, func(v gjson.Result) bool { return t.fits(t.shape(v), value, exactly) }); i >= 0 {
				t.chooseVariant(f, i, value)
				return true
			}
		}
		return false
	default:
		f.given = value
		f.input.SetText(f.textOf(value))
	}
	return true
}

// fits reports whether value is of the kind of s. To fit exactly, an object
// must also have the required members, and the constants that tag a variant.
func (t *tree) fits(s *shape, value gjson.Result, exactly bool) bool {
	switch s.kind {
	case kindString:
		return value.Type == gjson.String
	case kindNumber:
		return value.Type == gjson.Number
	case kindInteger:
		return value.Type == gjson.Number && (!exactly || isWhole(value.Raw))
	case kindChoice:
		return s.optionIndex(value) >= 0
	case kindArray:
		return value.IsArray()
	case kindObject:
		if !value.IsObject() || !exactly {
			return value.IsObject()
		}
		members := value.Map()
		return !slices.ContainsFunc(s.properties, func(p property) bool {
			member, has := members[p.name]
			tag := t.shape(p.schema)
			return !has && s.required[p.name] || has && len(tag.options) == 1 && tag.optionIndex(member) < 0
		})
	default:
		return !exactly
	}
}

func (s *shape) optionIndex(value gjson.Result) int {
	return slices.IndexFunc(s.options, func(o option) bool {
		return o.raw == value.Raw || value.Type == gjson.String && o.raw[0] == '"' && gjson.Parse(o.raw).Str == value.Str
	})
}

func (t *tree) fillObject(f *field, value gjson.Result) {
	f.included = true
	members := value.Map()
	for _, p := range f.shape.properties {
		f.children = append(f.children, t.newField(f, p.name, t.shape(p.schema), f.shape.required[p.name], members[p.name]))
	}
	// What the schema does not name is shown too, so that nothing is sent or dropped unseen.
	known := f.shape.propertyNames()
	for name, member := range value.ForEach {
		if value.IsObject() && !known[name.Str] {
			known[name.Str] = true
			f.children = append(f.children, t.newField(f, name.Str, t.shape(gjson.Result{}), false, member))
		}
	}
}

// include makes an object, array or union part of what is sent.
func (t *tree) include(f *field) {
	switch {
	case f.included:
	case f.kind == kindObject:
		t.fillObject(f, gjson.Result{})
	case f.kind == kindArray:
		f.included = true
	case f.kind == kindUnion:
		t.chooseVariant(f, 0, gjson.Result{})
	}
}

func (t *tree) addItem(array *field, value gjson.Result) *field {
	index := len(array.children)
	item := t.newField(array, strconv.Itoa(index+1), t.shape(array.shape.item(index)), true, value)
	array.included, array.children = true, append(array.children, item)
	return item
}

func (t *tree) chooseVariant(union *field, index int, value gjson.Result) {
	union.choice, union.included = index, true
	union.children = []*field{t.newField(union, "value", t.shape(union.shape.variants[index]), true, value)}
}

// unset takes f out of what is sent: an item leaves its array, and any other field is as new.
func (t *tree) unset(f *field) {
	if f.parent == nil {
		return
	}
	siblings := f.parent.children
	at := slices.Index(siblings, f)
	if f.parent.kind != kindArray {
		siblings[at] = t.newField(f.parent, f.name, f.shape, f.required, gjson.Result{})
		return
	}
	f.parent.children = slices.Delete(siblings, at, at+1)
	for i, item := range f.parent.children {
		item.name = strconv.Itoa(i + 1)
	}
	f.parent.included = f.parent.required || len(f.parent.children) > 0
}

// value returns f as JSON, or "" if it is left out. Text that is no number or
// no JSON becomes a string, so that a draft always encodes.
func (f *field) value() string {
	text := f.input.Text()
	switch {
	case f.isEmpty() && f.required && f.shape.nullable:
		return "null"
	case f.isEmpty():
		return ""
	case f.kind == kindChoice:
		return f.shape.options[f.choice].raw
	case f.kind == kindUnion:
		return f.children[0].value()
	case f.holdsFields():
		return f.joinChildren()
	case f.given.Exists() && text == f.textOf(f.given):
		return f.given.Raw
	case f.kind == kindNumber || f.kind == kindInteger:
		if number, ok := asNumber(text); ok {
			return number
		}
	case f.kind == kindJSON && json.Valid([]byte(text)):
		return strings.TrimSpace(text)
	}
	return quote(text)
}

func (f *field) isEmpty() bool {
	switch {
	case f.holdsFields():
		return !f.included
	case f.kind == kindChoice:
		return f.choice < 0
	default:
		return f.input.Text() == "" && f.given.Raw != `""`
	}
}

func (f *field) joinChildren() string {
	var parts []string
	for _, child := range f.children {
		switch value := child.value(); {
		case value == "":
		case f.kind == kindObject:
			parts = append(parts, quote(child.name)+":"+value)
		default:
			parts = append(parts, value)
		}
	}
	if f.kind == kindObject {
		return "{" + strings.Join(parts, ",") + "}"
	}
	return "[" + strings.Join(parts, ",") + "]"
}

// A row is a line of the form: a field, or the place to add an item to one.
type row struct {
	*field
	indent int
	adds   bool
}

func (r row) showsProblem() bool { return r.problem != "" && !r.adds }

// rows lists f and what it holds. An object at the root or in a union has no row of its own.
func (f *field) rows(rows []row, indent int) []row {
	if f.kind != kindObject || f.parent != nil && f.parent.kind != kindUnion {
		rows = append(rows, row{field: f, indent: indent})
		indent++
	}
	for _, child := range f.children {
		rows = child.rows(rows, indent)
	}
	if f.kind == kindArray && len(f.children) > 0 {
		rows = append(rows, row{field: f, indent: indent, adds: true})
	}
	return rows
}
