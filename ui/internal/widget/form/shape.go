package form

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/base/jsontext"
)

// maxMerged bounds the schemas that $ref and allOf may fold into one, since they can form a loop.
const maxMerged = 64

// A kind is how a field is filled in.
type kind int

const (
	kindJSON kind = iota // anything that has no better control
	kindString
	kindNumber
	kindInteger
	kindChoice
	kindObject
	kindArray
	kindUnion
)

// A shape is one level of a schema, with its references followed. Deeper levels
// are read when the form reaches them, so a schema may be recursive.
type shape struct {
	kind        kind
	keywords    map[string]gjson.Result
	types       []string // without "null"
	nullable    bool
	properties  []property
	conditional []property // of "then" and the like, to follow the others
	required    map[string]bool
	options     []option       // of a choice
	variants    []gjson.Result // of a union
}

type property struct {
	name   string
	schema gjson.Result
}

type option struct{ label, raw string }

// A schema is the document that references point into.
type schema struct {
	root   gjson.Result
	shapes map[string]*shape // by their text
}

func newSchema(raw json.RawMessage) *schema {
	return &schema{root: gjson.ParseBytes(raw), shapes: map[string]*shape{}}
}

func (d *schema) shape(node gjson.Result) *shape {
	if known := d.shapes[node.Raw]; known != nil {
		return known
	}
	s := &shape{keywords: map[string]gjson.Result{}, required: map[string]bool{}}
	budget := maxMerged
	d.merge(s, node, &budget)
	known := s.propertyNames()
	for _, p := range s.conditional {
		if !known[p.name] {
			known[p.name], s.properties = true, append(s.properties, p)
		}
	}
	d.classify(s)
	d.shapes[node.Raw] = s
	return s
}

// merge adds node's keywords to s. Those that s has already win.
func (d *schema) merge(s *shape, node gjson.Result, budget *int) {
	if *budget--; *budget < 0 || !node.IsObject() {
		return
	}
	var parts, conditional []gjson.Result
	for key, value := range node.ForEach {
		switch key.Str {
		case "$ref":
			parts = append(parts, d.follow(value.Str))
		case "allOf":
			parts = append(parts, value.Array()...)
		case "anyOf", "oneOf":
			variants := slices.DeleteFunc(value.Array(), func(v gjson.Result) bool { return v.Get("type").Str == "null" })
			s.nullable = s.nullable || len(variants) < len(value.Array())
			if len(variants) == 1 {
				parts = append(parts, variants[0])
			} else if s.variants == nil {
				s.variants = variants
			}
		case "properties":
			s.addProperties(value)
		case "then", "else": // Whether they apply is left to the server, but they can be filled in.
			conditional = append(conditional, value)
		case "dependentSchemas":
			for _, dependent := range value.ForEach {
				conditional = append(conditional, dependent)
			}
		case "required":
			for _, name := range value.Array() {
				s.required[name.Str] = true
			}
		default:
			if _, known := s.keywords[key.Str]; !known {
				s.keywords[key.Str] = value
			}
		}
	}
	for _, part := range parts {
		d.merge(s, part, budget)
	}
	for _, part := range conditional {
		optional := &shape{keywords: map[string]gjson.Result{}, required: map[string]bool{}}
		d.merge(optional, part, budget)
		s.conditional = append(append(s.conditional, optional.properties...), optional.conditional...)
	}
}

func (s *shape) addProperties(properties gjson.Result) {
	if !properties.IsObject() {
		return
	}
	known := s.propertyNames()
	for name, node := range properties.ForEach {
		if !known[name.Str] {
			known[name.Str] = true
			s.properties = append(s.properties, property{name.Str, node})
		}
	}
}

func (s *shape) propertyNames() map[string]bool {
	names := make(map[string]bool, len(s.properties))
	for _, p := range s.properties {
		names[p.name] = true
	}
	return names
}

// follow finds what a reference within the document points at. No other is fetched.
func (d *schema) follow(ref string) gjson.Result {
	pointer, local := strings.CutPrefix(ref, "#")
	pointer, err := url.PathUnescape(pointer)
	if !local || err != nil || pointer != "" && pointer[0] != '/' {
		return gjson.Result{}
	}
	node := d.root
	for _, step := range strings.Split(pointer, "/")[1:] {
		node = node.Get(gjson.Escape(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")))
	}
	return node
}

func (d *schema) classify(s *shape) {
	for _, name := range s.keywords["type"].Array() {
		if name.Str == "null" {
			s.nullable = true
		} else {
			s.types = append(s.types, name.Str)
		}
	}
	s.nullable = s.nullable || s.keywords["nullable"].Bool()
	s.options = d.optionsOf(s)
	switch {
	case len(s.options) > 0:
		s.kind = kindChoice
	case len(s.properties) > 0:
		s.kind = kindObject
	case len(s.variants) > 0 && (len(s.types) == 0 || s.types[0] == "object" && s.variants[0].Get("properties").Exists()):
		s.kind = kindUnion
	case len(s.types) > 1:
		s.kind, s.variants = kindUnion, nil
		for _, name := range s.types {
			items := cmp.Or(s.keywords["items"].Raw, "{}")
			s.variants = append(s.variants, gjson.Parse(`{"type":`+quote(name)+`,"items":`+items+`}`))
		}
	case len(s.types) == 1:
		s.kind = map[string]kind{"string": kindString, "number": kindNumber, "integer": kindInteger, "array": kindArray}[s.types[0]]
	}
}

func (s *shape) hasOnlyType(name string) bool { return len(s.types) == 1 && s.types[0] == name }

// optionsOf returns the values that s is limited to, if it is.
func (d *schema) optionsOf(s *shape) (options []option) {
	if value := s.keywords["const"]; value.Exists() {
		return []option{optionFor(value, "")}
	}
	if values := s.keywords["enum"]; values.IsArray() {
		titles := s.keywords["enumNames"].Array()
		for i, value := range values.Array() {
			title := ""
			if i < len(titles) {
				title = titles[i].Str
			}
			options = append(options, optionFor(value, title))
		}
		return options
	}
	if s.hasOnlyType("boolean") {
		return []option{{"true", "true"}, {"false", "false"}}
	}
	for _, variant := range s.variants {
		value := variant.Get("const")
		if !value.Exists() {
			return nil
		}
		options = append(options, optionFor(value, variant.Get("title").Str))
	}
	return options
}

func optionFor(value gjson.Result, title string) option {
	return option{cmp.Or(title, value.Str, value.Raw), value.Raw}
}

// item returns the schema of an array's item at index.
func (s *shape) item(index int) gjson.Result {
	for _, keyword := range []string{"prefixItems", "items"} {
		if tuple := s.keywords[keyword]; tuple.IsArray() && index < len(tuple.Array()) {
			return tuple.Array()[index]
		}
	}
	return s.keywords["items"]
}

// typeName is a word for what s takes.
func (s *shape) typeName() string {
	switch {
	case s.keywords["format"].Str != "" && s.kind == kindString:
		return s.keywords["format"].Str
	case s.kind == kindJSON && len(s.types) == 1:
		return "JSON " + s.types[0]
	case len(s.types) > 0:
		return strings.Join(s.types, " or ")
	case s.kind == kindObject:
		return "object"
	case s.kind == kindChoice:
		return "choice"
	case s.kind == kindUnion:
		return "one of " + strconv.Itoa(len(s.variants)) + " kinds"
	default:
		return "any JSON"
	}
}

// variantName tells one variant of a union from the others.
func (d *schema) variantName(node gjson.Result) string {
	s := d.shape(node)
	for _, p := range s.properties {
		if tag := d.shape(p.schema); len(tag.options) == 1 {
			return tag.options[0].label
		}
	}
	ref := node.Get(`\$ref`).Str
	if name := cmp.Or(s.keywords["title"].Str, ref[strings.LastIndexByte(ref, '/')+1:]); name != "" {
		return name
	}
	switch {
	case len(s.options) == 1:
		return s.options[0].label
	case s.kind == kindObject:
		return "{" + s.properties[0].name + "}"
	default:
		return s.typeName()
	}
}

// quote writes text as a JSON string, with no escapes that JSON does not need.
func quote(text string) string { return string(jsontext.Quote(text)) }
