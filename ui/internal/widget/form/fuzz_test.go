package form

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/triptych/triptych/ui/internal/widget/shell"
	"github.com/triptych/triptych/ui/internal/widget/shell/shelltest"
)

// FuzzForm holds that any schema, value and keys draw a sound frame, that an
// untouched value keeps its members, and that what is sent is a JSON object.
func FuzzForm(f *testing.F) {
	f.Add(shapes, `{"shape":{"kind":"circle","r":1}}`, []byte{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12})
	f.Add(recursive, `{"next":{"next":{"name":5}}}`, []byte{0, 2, 0, 0, 2, 5})
	f.Add(`{"properties":{"a":{"$ref":"#"},"b":{"$ref":"#"},"c":{"$ref":"#"}},"required":["a","b","c"]}`, ``, []byte{6, 6})
	f.Add(`{"anyOf":[{"$ref":"#"},{"$ref":"#"}],"allOf":[{"$ref":"#"},{"$ref":"#"}]}`, `{}`, []byte{2, 3, 5})
	f.Add(one(`{"type":["array","string"],"items":{"enum":["\u001b]0;x\u0007",null]},"description":"\u202e中"}`, true), `{"x":[null]}`, []byte{0, 0, 2, 5, 9})
	f.Fuzz(checkForm)
}

// FuzzMadeUpSchemas does the same on schemas that are put together from real
// keywords, since few changes to a schema's bytes leave it valid JSON.
func FuzzMadeUpSchemas(f *testing.F) {
	for seed := range uint64(150) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		script := make([]byte, 30)
		for i := range script {
			script[i] = byte(random.Uint32())
		}
		schema, value := madeUp(random, `{"properties":{"a":S,"b":S},"required":["a"],"$defs":{"d":S}}`, 4), madeUp(random, `{"a":V,"b":V}`, 3)
		t.Log(schema, value)
		checkForm(t, schema, value, script)
	})
}

// madeUp replaces each S in pattern with a schema and each V with a value.
func madeUp(random *rand.Rand, pattern string, depth int) string {
	choices := map[rune][]string{
		'S': strings.Fields(`true {} {"type":"string","default":V} {"type":"integer","minimum":V} {"type":["number","null","array"]} {"type":"boolean"}
			{"enum":[V,V]} {"enum":V} {"const":V} {"type":V} {"$ref":"#"} {"$ref":"#/$defs/d"} {"$ref":V} {"type":"array","items":S,"default":V}
			{"type":"array","prefixItems":[S,S]} {"anyOf":[S,S]} {"oneOf":[S,{"type":"null"}]} {"oneOf":V} {"allOf":[S,S],"default":V}
			{"properties":{"a":S,"c":S},"required":["a","c"]} {"properties":V,"required":V} {"type":"object","anyOf":[S,S]}`),
		'V': strings.Fields(`null true 1 -2.5e3 "" "a" "中\n\u001b[1m" [] {} [V,V] {"a":V} {"a":V,"c":V}`),
	}
	var out strings.Builder
	for _, r := range pattern {
		switch options := choices[r]; {
		case options == nil:
			out.WriteRune(r)
		case depth == 0:
			out.WriteString(options[0])
		default:
			out.WriteString(madeUp(random, options[random.IntN(len(options))], depth-1))
		}
	}
	return out.String()
}

func checkForm(t *testing.T, schema, value string, script []byte) {
	presses := []string{"tab", "up", "space", "left", "enter", "ctrl+x", "ctrl+r", "ctrl+o", "esc", "1", "a", "backspace", "ctrl+s"}
	if !json.Valid([]byte(schema)) { // A schema reaches a form as part of a valid message.
		return
	}
	Describe(json.RawMessage(schema))
	filled := open(t, Spec{Schema: json.RawMessage(schema), Value: json.RawMessage(value)})
	var before, after map[string]any
	if json.Unmarshal([]byte(value), &before) == nil && !filled.form.raw && !hasRepeatedKey(value) {
		if err := json.Unmarshal(filled.form.draft(), &after); err != nil || !holds(after, before) {
			t.Fatalf("%s became %s, %v", value, filled.form.draft(), err)
		}
	}
	for _, b := range script[:min(len(script), 40)] {
		if b >= 192 {
			filled.form.Mouse(shell.Mouse{Kind: shell.Press, X: int(b%4) * 11, Y: int(b-192) / 4})
		} else {
			filled.Press(presses[int(b)%len(presses)])
		}
		filled.Text()
	}
	shelltest.Fits(t, filled.form)
	if _, err := parseObject(filled.sent); filled.sent != "" && err != nil {
		t.Fatalf("sent %s: %v", filled.sent, err)
	}
}

// holds reports whether got has all of want. It may have more: the defaults of required members.
func holds(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		members, ok := got.(map[string]any)
		for name, member := range want {
			found, has := members[name]
			ok = ok && has && holds(found, member)
		}
		return ok
	case []any:
		items, ok := got.([]any)
		ok = ok && len(items) == len(want)
		for i := range want {
			ok = ok && holds(items[i], want[i])
		}
		return ok
	default:
		return reflect.DeepEqual(got, want)
	}
}

// hasRepeatedKey reports whether decoding loses a member, as readers differ on which.
func hasRepeatedKey(value string) bool {
	var decoded any
	_ = json.Unmarshal([]byte(value), &decoded)
	again, _ := json.Marshal(decoded)
	return strings.Count(string(again), `":`) != strings.Count(strings.Join(strings.Fields(value), ""), `":`)
}
