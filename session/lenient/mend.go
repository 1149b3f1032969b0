package lenient

import (
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	maxMendedBytes = 1 << 20
	// maxSchemaSteps bounds the references and alternatives that are followed for one value, since they may loop.
	maxSchemaSteps = 64
)

// MendName returns a tool's name without the namespace that a model was trained to put before it.
func MendName(name string) string {
	name, _, _ = strings.Cut(name, "<|") // gpt-oss lets its next tag slip in.
	if namespace, own, found := strings.Cut(name, "."); found && slices.Contains([]string{"functions", "function", "tools", "default_api"}, namespace) {
		name = own
	}
	return strings.TrimSpace(name)
}

// MendArguments returns a call's arguments with each near miss of the schema put
// right, where it has only one reading. With none to mend it returns them as they are.
func MendArguments(arguments string, schema []byte) string {
	if len(arguments) > maxMendedBytes {
		return arguments
	}
	text, ok := parseLiteral(arguments)
	if whole := gjson.Parse(text); ok && whole.Type == gjson.String {
		text, ok = parseLiteral(whole.Str)
	}
	value := gjson.Parse(text)
	if !ok || !value.IsObject() {
		return arguments
	}
	m := mender{root: gjson.ParseBytes(schema)}
	if mended := m.value(m.unwrap(value), m.choices(m.root), 0); mended != value.Raw {
		return mended
	}
	return text
}

type mender struct{ root gjson.Result }

// unwrap takes the arguments out of a lone member that copies the schema's own
// wording, as in {"properties": {"a": 1}}, if the tool has all of them and no such member.
func (m mender) unwrap(arguments gjson.Result) gjson.Result {
	if others := m.root.Get("additionalProperties"); others.IsObject() || others.Bool() || m.root.Get("patternProperties").Exists() {
		return arguments // The tool takes members of any name.
	}
	members, declared := arguments.Map(), m.root.Get("properties").Map()
	for _, wrapper := range [...]string{"properties", "arguments", "parameters"} {
		inner := members[wrapper]
		fits := len(members) == 1 && inner.IsObject() && len(declared) > 0 && !declared[wrapper].Exists()
		for name := range inner.Map() {
			fits = fits && declared[name].Exists()
		}
		if fits {
			return inner
		}
	}
	return arguments
}

// A choice is one type that a schema allows. With no type it allows any value.
type choice struct {
	typ    string
	schema gjson.Result
}

func (c choice) allows(value gjson.Result) bool {
	return c.typ == "" || c.typ == typeOf(value) || c.typ == "integer" && value.Type == gjson.Number && value.Num == math.Trunc(value.Num)
}

func typeOf(value gjson.Result) string {
	switch {
	case value.IsObject():
		return "object"
	case value.IsArray():
		return "array"
	case value.IsBool():
		return "boolean"
	}
	return strings.ToLower(value.Type.String())
}

// choices lists what a schema allows. It may list too much, which only leaves a value unmended.
func (m mender) choices(schema gjson.Result) (choices []choice) {
	for steps, queue := 0, []gjson.Result{schema}; len(queue) > 0; steps++ {
		if steps == maxSchemaSteps {
			return []choice{{}}
		}
		schema, queue = queue[0], queue[1:]
		keywords := schema.Map()
		if keywords["nullable"].Bool() {
			choices = append(choices, choice{typ: "null"})
		}
		switch branches := slices.Concat(keywords["anyOf"].Array(), keywords["oneOf"].Array(), keywords["allOf"].Array()); {
		case keywords["type"].Exists():
			for _, typ := range keywords["type"].Array() {
				choices = append(choices, choice{typ.Str, schema})
			}
		case keywords["$ref"].Exists():
			queue = append(queue, m.follow(keywords["$ref"].Str))
		case len(branches) > 0:
			queue = append(queue, branches...)
		case keywords["enum"].IsArray():
			for _, allowed := range keywords["enum"].Array() {
				if !slices.ContainsFunc(choices, func(c choice) bool { return c.typ == typeOf(allowed) && c.schema.Raw == schema.Raw }) {
					choices = append(choices, choice{typeOf(allowed), schema})
				}
			}
		default:
			choices = append(choices, choice{schema: schema})
		}
	}
	return choices
}

// follow returns the part of the root that a reference names, or no schema.
func (m mender) follow(ref string) gjson.Result {
	steps := strings.Split(ref, "/")
	if steps[0] != "#" {
		return gjson.Result{}
	}
	schema := m.root
	for _, step := range steps[1:] {
		schema = schema.Get(gjson.Escape(step))
	}
	return schema
}

func allowing(choices []choice, value gjson.Result) []choice {
	return slices.DeleteFunc(slices.Clone(choices), func(c choice) bool { return !c.allows(value) })
}

// value returns a value's JSON, mended.
func (m mender) value(value gjson.Result, choices []choice, depth int) string {
	fitting := allowing(choices, value)
	if other, ok := otherReading(value); ok && len(fitting) == 0 {
		if fitting = allowing(choices, other); len(fitting) > 0 {
			value = other
		}
	}
	switch {
	case len(fitting) != 1 || depth > maxDepth:
		return value.Raw
	case value.IsObject():
		return m.object(value, fitting[0].schema, depth)
	case value.IsArray():
		return m.array(value, fitting[0].schema, depth)
	case value.Type == gjson.String:
		return enumSpelling(value, fitting[0].schema)
	}
	return value.Raw
}

// otherReading returns the value that a string spells, or a number's digits as a string.
func otherReading(value gjson.Result) (gjson.Result, bool) {
	switch value.Type {
	case gjson.String:
		text, ok := parseLiteral(strings.TrimSpace(value.Str))
		return gjson.Parse(text), ok
	case gjson.Number:
		return gjson.Parse(quote(value.Raw)), true
	default:
		return value, false
	}
}

func (m mender) object(value, schema gjson.Result, depth int) string {
	keywords := schema.Map()
	properties := keywords["properties"].Map()
	var pairs []string
	changed := false
	for key, member := range value.ForEach {
		property, declared := properties[key.Str]
		if !declared && !keywords["patternProperties"].Exists() {
			property = keywords["additionalProperties"]
		}
		choices := m.choices(property)
		if member.Type == gjson.Null && len(allowing(choices, member)) == 0 &&
			!slices.ContainsFunc(keywords["required"].Array(), func(name gjson.Result) bool { return name.Str == key.Str }) {
			changed = true
			continue
		}
		mended := m.value(member, choices, depth+1)
		pairs, changed = append(pairs, key.Raw+":"+mended), changed || mended != member.Raw
	}
	if !changed {
		return value.Raw
	}
	return object(pairs)
}

func (m mender) array(value, schema gjson.Result, depth int) string {
	if schema.Get("prefixItems").Exists() {
		return value.Raw
	}
	choices := m.choices(schema.Get("items"))
	var items []string
	changed := false
	for _, item := range value.ForEach {
		mended := m.value(item, choices, depth+1)
		items, changed = append(items, mended), changed || mended != item.Raw
	}
	if !changed {
		return value.Raw
	}
	return "[" + strings.Join(items, ",") + "]"
}

// enumSpelling returns the one allowed string that differs from value at most in case, or else value.
func enumSpelling(value, schema gjson.Result) string {
	alike := slices.DeleteFunc(schema.Get("enum").Array(), func(allowed gjson.Result) bool {
		return allowed.Type != gjson.String || !strings.EqualFold(allowed.Str, value.Str)
	})
	if len(alike) != 1 || alike[0].Str == value.Str {
		return value.Raw
	}
	return quote(alike[0].Str)
}
