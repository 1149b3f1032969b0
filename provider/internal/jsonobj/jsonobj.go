// Package jsonobj edits JSON objects without disturbing the order of their
// members, which prompt caches depend on. It is no API.
package jsonobj

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/base/jsontext"
)

// A Member is one name and its value, as JSON text.
type Member struct{ Name, Raw string }

// An Object is a JSON object in the order it was written.
type Object []Member

// Parse returns the members of raw, which must be valid JSON, or nil if it is
// no object. Of two members with one name the last one counts.
func Parse(raw string) Object {
	value := gjson.Parse(raw)
	if !value.IsObject() {
		return nil
	}
	object, at := Object{}, map[string]int{}
	for name, value := range value.ForEach {
		if i, ok := at[name.Str]; ok {
			object[i].Raw = value.Raw
		} else {
			at[name.Str] = len(object)
			object = append(object, Member{name.Str, value.Raw})
		}
	}
	return object
}

func (o Object) index(name string) int {
	return slices.IndexFunc(o, func(m Member) bool { return m.Name == name })
}

// Has reports whether the object has a member called name.
func (o Object) Has(name string) bool { return o.index(name) >= 0 }

// Get returns the value of a member, which does not exist if there is none.
func (o Object) Get(name string) gjson.Result {
	if i := o.index(name); i >= 0 {
		return gjson.Parse(o[i].Raw)
	}
	return gjson.Result{}
}

// SetRaw replaces a member in its place, or adds it at the end.
func (o *Object) SetRaw(name, raw string) {
	if i := o.index(name); i >= 0 {
		(*o)[i].Raw = raw
	} else {
		*o = append(*o, Member{name, raw})
	}
}

// SetString is SetRaw for a string.
func (o *Object) SetString(name, text string) { o.SetRaw(name, Quote(text)) }

// Delete removes the named members.
func (o *Object) Delete(names ...string) {
	*o = slices.DeleteFunc(*o, func(m Member) bool { return slices.Contains(names, m.Name) })
}

// Bytes returns the object as JSON.
func (o Object) Bytes() []byte {
	size := 2
	for _, m := range o {
		size += len(m.Name) + len(m.Raw) + 4
	}
	out := append(make([]byte, 0, size), '{')
	for i, m := range o {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, jsontext.Quote(m.Name)...)
		out = append(out, ':')
		out = append(out, m.Raw...)
	}
	return append(out, '}')
}

func (o Object) String() string { return string(o.Bytes()) }

// Quote returns text as a JSON string.
func Quote(text string) string { return string(jsontext.Quote(text)) }
