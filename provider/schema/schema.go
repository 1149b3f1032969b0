// Package schema mends the JSON Schemas of tools, because one schema that a
// provider refuses fails the whole request. It is no API.
package schema

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/triptych/triptych/provider/internal/jsonobj"
)

// A Dialect says how much of JSON Schema an endpoint takes.
type Dialect int

const (
	// Common is what every large provider accepts.
	Common Dialect = iota
	// Gemini refuses large limits on arrays, and enums of anything but text.
	Gemini
	// Grammar is for servers that compile a schema into a sampling grammar.
	Grammar
	// Plain has no limits, patterns or enums: the last resort after a refusal.
	Plain
)

const (
	empty      = `{"type":"object","properties":{}}`
	maxDepth   = 64
	maxMerges  = 256  // branches followed while flattening the top level
	largeLimit = 1000 // above it, a length or count overwhelms grammars
)

// Mend returns raw as an object schema that the dialect accepts, with its
// members in their order. A limit that has to go moves into the description,
// where the model still reads it.
func Mend(raw json.RawMessage, dialect Dialect) json.RawMessage {
	m := mender{dialect: dialect}
	return pretty.Ugly([]byte(m.root(string(raw))))
}

// Warnings lists what some provider would refuse in raw.
func Warnings(raw json.RawMessage) []string {
	m := mender{explain: true}
	m.root(string(raw))
	return m.warnings
}

type mender struct {
	dialect  Dialect
	explain  bool
	warnings []string
	document gjson.Result
	merges   int
	renamed  Renaming // nil unless odd property names are replaced
}

func (m *mender) warn(path, format string, args ...any) {
	if m.explain {
		if path == "" {
			path = "the top level"
		}
		m.warnings = append(m.warnings, path+" "+fmt.Sprintf(format, args...))
	}
}

func (m *mender) root(raw string) string {
	m.document = gjson.Parse(raw)
	if !m.document.IsObject() || !json.Valid([]byte(raw)) {
		m.warn("", "is not a JSON object; every provider refuses that")
		return empty
	}
	top := jsonobj.Parse(raw)
	for _, keyword := range [...]string{"$ref", "allOf", "anyOf", "oneOf", "enum", "const", "not"} {
		if top.Has(keyword) {
			m.warn("", "uses %s, which OpenAI and Anthropic refuse there", keyword)
		}
	}
	top = m.flatten(top)
	top.Delete("enum", "const", "not")
	if top.Get("type").Str != "object" {
		m.warn("", `lacks "type": "object", which every provider needs`)
		top.SetString("type", "object")
	}
	// References into the combinators that were just flattened now lead nowhere.
	m.document = gjson.Parse(top.String())
	return m.object(top, "", 0)
}

// flatten folds a schema's reference and combinators into its own properties.
func (m *mender) flatten(s jsonobj.Object) jsonobj.Object {
	var all, choices []gjson.Result
	if target := m.resolve(s.Get("$ref").Str); target.IsObject() {
		all = append(all, target)
	}
	all = append(all, s.Get("allOf").Array()...)
	choices = append(s.Get("anyOf").Array(), s.Get("oneOf").Array()...)
	s.Delete("$ref", "allOf", "anyOf", "oneOf")
	if len(all)+len(choices) == 0 {
		return s
	}

	properties, required := jsonobj.Parse(s.Get("properties").Raw), names(s.Get("required"))
	var shared []string // required by every choice
	for i, raw := range slices.Concat(all, choices) {
		if m.merges++; m.merges > maxMerges {
			shared = nil
			break
		}
		branch := m.flatten(jsonobj.Parse(raw.Raw))
		for _, p := range jsonobj.Parse(branch.Get("properties").Raw) {
			if old := properties.Get(p.Name); !old.Exists() {
				properties.SetRaw(p.Name, p.Raw)
			} else if i >= len(all) && old.Raw != p.Raw {
				properties.SetRaw(p.Name, `{"anyOf":[`+old.Raw+`,`+p.Raw+`]}`)
			}
		}
		switch own := names(branch.Get("required")); {
		case i < len(all):
			required = append(required, own...)
		case i == len(all):
			shared = own
		default:
			shared = slices.DeleteFunc(shared, func(name string) bool { return !slices.Contains(own, name) })
		}
	}
	s.SetRaw("properties", properties.String())
	if required = append(required, shared...); len(required) > 0 {
		slices.Sort(required)
		list, _ := json.Marshal(slices.Compact(required)) // strings always encode
		s.SetRaw("required", string(list))
	}
	return s
}

func names(list gjson.Result) (names []string) {
	for _, name := range list.Array() {
		if name.Type == gjson.String {
			names = append(names, name.Str)
		}
	}
	return names
}

// resolve follows a reference within the document.
func (m *mender) resolve(ref string) gjson.Result {
	pointer, err := url.PathUnescape(ref)
	if err != nil || pointer != "#" && !strings.HasPrefix(pointer, "#/") {
		return gjson.Result{}
	}
	at := m.document
	for _, step := range strings.Split(pointer, "/")[1:] {
		at = at.Get(gjson.Escape(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")))
	}
	return at
}

func (m *mender) schema(value gjson.Result, path string, depth int) string {
	if !value.IsObject() || depth > maxDepth {
		if !value.IsBool() {
			m.warn(path, "is not a schema, or is nested too deeply")
		}
		return "{}"
	}
	return m.object(jsonobj.Parse(value.Raw), path, depth)
}

func (m *mender) object(s jsonobj.Object, path string, depth int) string {
	if ref := s.Get("$ref"); ref.Exists() && !m.resolve(ref.Str).Exists() {
		m.warn(path, "refers to %s, which is not in the schema; llama.cpp and OpenAI refuse that", ref.Raw)
		s.Delete("$ref")
	}
	if required := s.Get("required"); required.Exists() && !required.IsArray() {
		m.warn(path, `has a "required" that is no list; OpenAI refuses that`)
		s.Delete("required")
	}
	if items := s.Get("items"); items.IsArray() {
		m.warn(path, `has a list as its "items"; OpenAI and Anthropic refuse that`)
		s.SetRaw("items", `{"anyOf":`+items.Raw+`}`)
		if len(items.Array()) == 0 {
			s.SetRaw("items", "{}")
		}
	}
	types := names(s.Get("type"))
	if slices.Contains(types, "array") && !s.Has("items") {
		m.warn(path, `is an array without "items"; OpenAI refuses that`)
		s.SetRaw("items", "{}")
	}
	if slices.Contains(types, "object") && !s.Get("properties").IsObject() {
		m.warn(path, `is an object without "properties"; OpenAI refuses that`)
		s.SetRaw("properties", "{}")
		if depth > 0 && m.dialect != Gemini && !s.Has("additionalProperties") {
			s.SetRaw("additionalProperties", "true") // or a grammar would allow only {}
		}
	}
	m.propertyNames(&s, path)
	m.limits(&s, path)
	for i, member := range s {
		s[i].Raw = m.children(member, path, depth+1)
	}
	return s.String()
}

// children mends the schemas inside one member of a schema.
func (m *mender) children(member jsonobj.Member, path string, depth int) string {
	value := gjson.Parse(member.Raw)
	switch member.Name {
	case "items":
		return m.schema(value, path+"[]", depth)
	case "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames":
		if value.IsObject() {
			return m.schema(value, join(path, member.Name), depth)
		}
	case "properties", "patternProperties", "$defs", "definitions":
		if member.Name != "properties" {
			path = join(path, member.Name)
		}
		schemas := jsonobj.Parse(member.Raw)
		for i, s := range schemas {
			schemas[i].Raw = m.schema(gjson.Parse(s.Raw), join(path, s.Name), depth)
		}
		return schemas.String()
	case "allOf", "anyOf", "oneOf", "prefixItems":
		var schemas []string
		for i, s := range value.Array() {
			schemas = append(schemas, m.schema(s, join(path, member.Name+"["+strconv.Itoa(i)+"]"), depth))
		}
		return "[" + strings.Join(schemas, ",") + "]"
	}
	return member.Raw
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

// limits moves the constraints that the dialect cannot take into the description.
func (m *mender) limits(s *jsonobj.Object, path string) {
	var moved []string
	for _, keyword := range [...]string{"pattern", "format", "minLength", "maxLength", "minItems", "maxItems", "enum"} {
		value := s.Get(keyword)
		if !value.Exists() {
			continue
		}
		drop := m.dialect == Plain
		switch {
		case keyword == "pattern":
			if !strings.HasPrefix(value.Str, "^") || !strings.HasSuffix(value.Str, "$") {
				m.warn(path, "has a pattern not anchored with ^ and $; llama.cpp refuses that")
				drop = drop || m.dialect == Grammar
			}
			drop = drop || m.dialect == Grammar && (strings.Contains(value.Str, `\`) || strings.Contains(value.Str, "(?"))
		case keyword == "enum" && (!value.IsArray() || len(value.Array()) == 0):
			m.warn(path, "has an enum that lists no value; every provider refuses that")
			s.Delete(keyword)
			continue
		case keyword == "enum":
			if slices.ContainsFunc(value.Array(), func(item gjson.Result) bool { return item.Str == "" }) {
				m.warn(path, "has an enum with a value that is empty or not a string; Gemini refuses that")
				drop = drop || m.dialect == Gemini
			}
		case value.Int() > largeLimit:
			m.warn(path, "has %s %s; Gemini and llama.cpp fail on limits that large", keyword, value.Raw)
			drop = drop || m.dialect == Grammar
		}
		if drop || m.dialect == Gemini && strings.HasSuffix(keyword, "Items") {
			moved = append(moved, keyword+" "+value.String())
			s.Delete(keyword)
		}
	}
	if len(moved) > 0 {
		s.SetString("description", strings.TrimSpace(s.Get("description").Str+" ("+strings.Join(moved, ", ")+")"))
	}
}
