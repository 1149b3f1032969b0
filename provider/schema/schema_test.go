package schema

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestWarningsNameThePlace(t *testing.T) {
	got := strings.Join(Warnings([]byte(`{"type":"object","oneOf":[],"properties":{"a":{"type":"array"},"b":{"pattern":"x"}}}`)), "\n")
	for _, want := range []string{"the top level uses oneOf", `a is an array without "items"`, "b has a pattern not anchored"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
	if got := Warnings([]byte(`{"type":"object","properties":{"a":{"type":"string"}}}`)); got != nil {
		t.Errorf("a sound schema has warnings: %q", got)
	}
}

// FuzzMend holds that whatever a server calls a schema becomes one that every provider takes.
func FuzzMend(f *testing.F) {
	f.Add(`{"$ref":"#/$defs/a","$defs":{"a":{"allOf":[{"$ref":"#"},{"properties":{"x":{"type":["array"],"items":[]}}}]}}}`, uint8(0))
	f.Add(`{"type":"object","oneOf":[{"required":["a"]},true],"properties":{"a":{"pattern":"\\d","maxItems":1e9}}}`, uint8(2))
	f.Add(`{"type":"string","type":"object","properties":{},"properties":7}`, uint8(3))
	f.Fuzz(func(t *testing.T, raw string, dialect uint8) {
		mended := Mend(json.RawMessage(raw), Dialect(dialect%4))
		var top map[string]json.RawMessage
		if err := json.Unmarshal(mended, &top); err != nil {
			t.Fatalf("%v: %s", err, mended)
		}
		if string(top["type"]) != `"object"` || !strings.HasPrefix(string(top["properties"]), "{") {
			t.Fatalf("no object with properties: %s", mended)
		}
		for _, keyword := range []string{"$ref", "oneOf", "anyOf", "allOf", "enum", "not"} {
			if top[keyword] != nil {
				t.Fatalf("%s is left: %s", keyword, mended)
			}
		}
	})
}
