package schema

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/internal/jsonobj"
)

const maxPropertyName = 64

// A Renaming gives the stand-in for each of a schema's odd property names.
type Renaming map[string]string

// Rename returns raw with a stand-in for each property name that some provider
// refuses, such as "page[size]". The renaming is nil if there is no such name.
func Rename(raw json.RawMessage) (json.RawMessage, Renaming) {
	m := mender{renamed: Renaming{}}
	if mended := m.root(string(raw)); len(m.renamed) > 0 {
		return json.RawMessage(mended), m.renamed
	}
	return raw, nil
}

// Apply returns a call's arguments with the stand-ins, as the model knows them.
func (r Renaming) Apply(arguments string) string {
	if len(r) == 0 || !gjson.Valid(arguments) {
		return arguments
	}
	return r.apply(gjson.Parse(arguments), 0)
}

// Restore returns a call's arguments with the schema's own names.
func (r Renaming) Restore(arguments string) string {
	back := Renaming{}
	for own, standIn := range r {
		back[standIn] = own
	}
	return back.Apply(arguments)
}

func (r Renaming) apply(value gjson.Result, depth int) string {
	switch {
	case depth > maxDepth:
	case value.IsArray():
		var items []string
		for _, item := range value.Array() {
			items = append(items, r.apply(item, depth+1))
		}
		return "[" + strings.Join(items, ",") + "]"
	case value.IsObject():
		object := jsonobj.Parse(value.Raw)
		for i, member := range object {
			object[i].Raw = r.apply(gjson.Parse(member.Raw), depth+1)
			if name, renamed := r[member.Name]; renamed {
				object[i].Name = name
			}
		}
		return object.String()
	}
	return value.Raw
}

func isOddRune(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("_.-", r)
}

func isOddName(name string) bool {
	return name == "" || len(name) > maxPropertyName || strings.ContainsFunc(name, isOddRune)
}

// standIn returns a plain name for an odd one. Its checksum keeps it apart from
// every other key, so that the way back needs no knowledge of where it stood.
func standIn(name string) string {
	plain := strings.Join(strings.FieldsFunc(name, isOddRune), "_")
	return fmt.Sprintf("%.*s_%04x", maxPropertyName-5, plain, uint16(crc32.ChecksumIEEE([]byte(name))))
}

// propertyNames warns of an object's odd property names, or replaces them.
func (m *mender) propertyNames(s *jsonobj.Object, path string) {
	if !m.explain && m.renamed == nil {
		return
	}
	properties, required, changed := jsonobj.Parse(s.Get("properties").Raw), names(s.Get("required")), false
	rename := func(name *string) {
		if m.renamed != nil && isOddName(*name) {
			m.renamed[*name] = standIn(*name)
			*name, changed = m.renamed[*name], true
		}
	}
	for i, property := range properties {
		if isOddName(property.Name) {
			m.warn(path, "has a property named %q; Anthropic takes only 1 to 64 letters, digits, _ . and -, so the model is shown %s there", property.Name, standIn(property.Name))
		}
		rename(&properties[i].Name)
	}
	for i := range required {
		rename(&required[i])
	}
	if changed && properties != nil {
		s.SetRaw("properties", properties.String())
	}
	if changed && required != nil {
		list, _ := json.Marshal(required) // Strings always encode.
		s.SetRaw("required", string(list))
	}
}
