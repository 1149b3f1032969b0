package lenient

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
)

const schema = `{"type": "object", "required": ["n"], "properties": {
	"n": {"type": "integer"}, "x": {"type": "number"}, "on": {"type": "boolean"}, "text": {"type": "string"},
	"unit": {"enum": ["celsius", "kB", "KB"]}, "any": {}, "either": {"type": ["string", "number"]},
	"maybe": {"anyOf": [{"type": "integer"}, {"type": "null"}]}, "old": {"type": "string", "nullable": true},
	"where": {"$ref": "#/$defs/place"}, "loop": {"$ref": "#/properties/loop"}, "far": {"$ref": "other.json"},
	"ids": {"type": "array", "items": {"type": "integer"}}, "counts": {"type": "object", "additionalProperties": {"type": "integer"}},
	"shape": {"oneOf": [{"type": "object", "properties": {"a": {"type": "string"}}}, {"type": "object", "properties": {"a": {"type": "number"}}}]}},
	"$defs": {"place": {"type": "object", "properties": {"floor": {"type": "integer"}, "in": {"$ref": "#/$defs/place"}}}}}`

var nearMisses = map[string]string{
	`{"n": "2", "x": " -1.5 ", "on": "True"}`:          `{"n":2,"x":-1.5,"on":true}`,
	`{"n": "12345678901234567890"}`:                    `{"n":12345678901234567890}`,
	`{"text": 1.10}`:                                   `{"text":"1.10"}`,
	`{"properties": {"n": "2"}}`:                       `{"n":2}`,
	`{"n": 2}}`:                                        `{"n":2}`,
	`{"maybe": "3"}`:                                   `{"maybe":3}`,
	`{"unit": "Celsius"}`:                              `{"unit":"celsius"}`,
	`{"where": "{\"floor\": \"2\", \"in\": null}"}`:    `{"where":{"floor":2}}`,
	`{"ids": "[1, \"2\"]", "counts": {"a.b": "1"}}`:    `{"ids":[1,2],"counts":{"a.b":1}}`,
	`{"n": 1, "text": null, "unit": null}`:             `{"n":1}`,
	`{"ids": [1, 2,], "text": "a,}",}`:                 `{"ids":[1,2],"text":"a,}"}`,
	"{'text': 'two\nlines'}":                           `{"text":"two\nlines"}`,
	`"{\"n\": \"2\"}"`:                                 `{"n":2}`,
	`{"where": {"in": {"in": {"floor": "0"}}}, "z":1}`: `{"where":{"in":{"in":{"floor":0}}},"z":1}`,
}

var leftAlone = []string{
	` { "n" : 2, "text": "\u00e9" } `,
	`{"n": 2}, "x": 1}`, `{"n": "two"}`, `{"n": "2.5"}`, `{"n": "007"}`, `{"x": "1,000"}`, `{"x": ""}`, `{"on": "yes"}`, `{"on": 1}`, `{"ids": "1, 2"}`,
	`{"text": "{\"a\": 1}"}`, `{"text": "2"}`, `{"either": "2"}`, `{"any": "2"}`, `{"other": "2"}`, `{"unit": "kb"}`,
	`{"n": null}`, `{"maybe": null}`, `{"old": null}`, `{"any": null}`, `{"other": null}`,
	`{"properties": {"other": 2}}`, `{"properties": {"n": 2}, "n": 1}`,
	`{"shape": {"a": "2"}}`, `{"loop": "2"}`, `{"far": "2"}`,
	`{"n": 2`, `{"n": 2,`, `{"text": "cut`, `{"where": "{\"floor\": 2"}`, `{"n": 1}{"n": 2}`, `[1,]`, `"text"`, ``,
}

func TestNearMissesAreMended(t *testing.T) {
	for arguments, want := range nearMisses {
		if got := MendArguments(arguments, []byte(schema)); got != want {
			t.Errorf("%s became %s, want %s", arguments, got, want)
		}
	}
}

func TestWhatIsRightUnclearOrCutOffIsLeftAlone(t *testing.T) {
	for _, arguments := range leftAlone {
		if got := MendArguments(arguments, []byte(schema)); got != arguments {
			t.Errorf("%s became %s", arguments, got)
		}
	}
}

func TestArgumentsAreMendedUpToALimit(t *testing.T) {
	const start, end = `{"n":"2","text":"`, `"}`
	for size, want := range map[int]bool{maxMendedBytes: true, maxMendedBytes + 1: false} {
		arguments := start + strings.Repeat("a", size-len(start+end)) + end
		if mended := MendArguments(arguments, []byte(schema)) != arguments; mended != want {
			t.Errorf("%d bytes: mended is %v", size, mended)
		}
	}
}

func TestANameLosesOnlyATrainedNamespace(t *testing.T) {
	for name, want := range map[string]string{
		"functions.echo": "echo", "functions.memory.add": "memory.add", "echo<|channel|>commentary": "echo", "memory.add": "memory.add",
	} {
		if got := MendName(name); got != want {
			t.Errorf("%s became %s", name, got)
		}
	}
}

func FuzzMendArguments(f *testing.F) {
	for arguments := range nearMisses {
		f.Add(arguments, schema)
	}
	for _, arguments := range leftAlone {
		f.Add(arguments, `{"properties": {"n": {"type": "integer"}}}`)
	}
	for _, property := range []string{
		`{"type": ["string", "null"], "enum": ["A", "a", null]}`, `{"allOf": [{"type": "number"}, {"minimum": 1}]}`, `{"const": "2"}`,
		`{"anyOf": [{"enum": ["a"]}, {"type": "string"}]}`, `{"type": "array", "prefixItems": [{"type": "string"}], "items": {"type": "integer"}}`,
	} {
		for _, value := range []string{`"A"`, `"2"`, `2`, `null`, `["2", 2]`} {
			f.Add(`{"n": `+value+`}`, `{"properties": {"n": `+property+`}}`)
		}
	}
	f.Add(`{"arguments": {"n": 2}}`, `{"properties": {"n": {}}, "additionalProperties": {"type": "object"}}`)
	f.Add(`{"arguments": {"n": 2}}`, `{"properties": {"n": {}}, "patternProperties": {"^arg": {}}}`)
	f.Fuzz(func(t *testing.T, arguments, schema string) {
		mended := MendArguments(arguments, []byte(schema))
		if again := MendArguments(mended, []byte(schema)); again != mended {
			t.Errorf("%q became %q, and then %q", arguments, mended, again)
		}
		if mended != arguments && (!json.Valid([]byte(mended)) || !gjson.Parse(mended).IsObject() || fits(arguments, schema)) {
			t.Errorf("%q became %q", arguments, mended)
		}
		if whole := strings.TrimSpace(arguments); len(whole) < 300 && json.Valid([]byte(whole)) && whole[0] == '{' {
			for n := range len(whole) {
				if got := MendArguments(whole[:n], []byte(schema)); got != whole[:n] {
					t.Fatalf("%q was cut off, and became %q", whole[:n], got)
				}
			}
		}
	})
}

// fits asks a real validator. A member that the schema does not speak of is no fit, since it may be a wrapper.
func fits(arguments, schema string) bool {
	value, valueErr := jsonschema.UnmarshalJSON(strings.NewReader(arguments))
	document, documentErr := jsonschema.UnmarshalJSON(strings.NewReader(schema))
	root, isObject := document.(map[string]any)
	if valueErr != nil || documentErr != nil || !isObject || repeatsAKey(gjson.Parse(arguments)) || repeatsAKey(gjson.Parse(schema)) {
		return false
	}
	if root["additionalProperties"] == nil {
		root["additionalProperties"] = false
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // A reference opens no file.
	if compiler.AddResource("tool.json", root) != nil {
		return false
	}
	compiled, err := compiler.Compile("tool.json")
	return err == nil && compiled.Validate(value) == nil
}

// repeatsAKey reports JSON that readers take in different ways.
func repeatsAKey(value gjson.Result) bool {
	if value.Type != gjson.JSON {
		return false
	}
	seen := map[string]bool{}
	for key, member := range value.ForEach {
		if value.IsObject() && seen[key.Str] || repeatsAKey(member) {
			return true
		}
		seen[key.Str] = true
	}
	return false
}
