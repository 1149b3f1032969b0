package tooldiff

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn"
)

// describe compares two forms of one member of a tool. A breaking change starts with "!".
func describe(t *testing.T, member, was, now string) string {
	tool := func(schema string) []byte { return fmt.Appendf(nil, `{"name":"t",%q:%s}`, member, schema) }
	var saved Definition
	if err := json.Unmarshal(tool(was), &saved); err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, c := range Compare([]Definition{saved}, []mcpconn.Tool{{Name: "t", Raw: tool(now)}}) {
		lines = append(lines, strings.TrimSpace(map[bool]string{true: "!"}[c.Breaking]+c.Path+" "+c.What))
	}
	return strings.Join(lines, "; ")
}

func TestWhatBreaksACaller(t *testing.T) {
	const fine = "its inputSchema changed"
	for _, c := range []struct{ was, now, want string }{
		{`{"type":"string","title":"A"}`, `{ "title": "A", "type": "string" }`, ""},
		{`{"type":"string"}`, `{"type":"string","description":"A pump."}`, fine},
		{`{"type":"integer"}`, `{"type":"number"}`, fine},
		{`{"type":"number"}`, `{"type":"integer"}`, "!arguments.a may no longer be number"},
		{`{"type":"string"}`, `{"anyOf":[{"type":"null"},{"type":"string"}]}`, fine},
		{`{"type":["string","null"]}`, `{"type":"string"}`, "!arguments.a may no longer be null"},
		{`{"enum":["x"]}`, `{"enum":["y","x"]}`, fine},
		{`{"enum":["x","y"]}`, `{"const":"x"}`, `!arguments.a may no longer be "y"`},
		{`{"type":"string"}`, `{"type":"string","enum":["x"]}`, `!arguments.a may no longer be other than "x"`},
		{`{"maximum":5}`, `{"maximum":9}`, fine},
		{`{"maximum":9}`, `{"maximum":5,"minLength":1}`, "!arguments.a may no longer be above 5; !arguments.a may no longer be shorter than 1 characters"},
		{`{"pattern":"a"}`, `{}`, fine},
		{`{}`, `{"pattern":"a"}`, "!arguments.a its pattern changed"},
		{`{"items":{"type":"string"}}`, `{"items":{"type":"boolean"}}`, "!arguments.a[] may no longer be string"},
		{`{}`, `{"properties":{"b":{}}}`, "arguments.a.b was added"},
		{`{}`, `{"properties":{"b":{}},"required":["b"]}`, "!arguments.a.b is now required"},
		{`{"properties":{"b":{}}}`, `{}`, "!arguments.a.b was removed"},
		{`{}`, `{"additionalProperties":false}`, "!arguments.a no longer takes other members"},
		{`{"type":"string"}`, `{"$ref":"#/$defs/text"}`, fine},
		{`{"type":"boolean"}`, `{"allOf":[{"$ref":"#/$defs/text"}]}`, "!arguments.a may no longer be boolean"},
		{`{"$ref":"#"}`, `{"$ref":"#","title":"itself"}`, fine},
	} {
		const around = `{"$defs":{"text":{"type":"string"}},"properties":{"a":%s}}`
		if got := describe(t, "inputSchema", fmt.Sprintf(around, c.was), fmt.Sprintf(around, c.now)); got != c.want {
			t.Errorf("%s to %s: %q, want %q", c.was, c.now, got, c.want)
		}
	}
}

func TestAResultBreaksTheOtherWayRound(t *testing.T) {
	for _, c := range []struct{ was, now, want string }{
		{`{"properties":{"a":{"type":"number"}}}`, `{"properties":{"a":{"type":"integer"},"b":{}},"required":["b"]}`, "result.b was added"},
		{`{"properties":{"a":{"type":"string"}}}`, `{"properties":{"a":{"type":["string","null"]}}}`, "!result.a may now be null"},
		{`{"properties":{"a":{}},"required":["a"]}`, `{"properties":{"a":{}}}`, "!result.a is now optional"},
		{`{"properties":{"a":{}}}`, `{}`, "!result.a was removed"},
	} {
		if got := describe(t, "outputSchema", c.was, c.now); got != c.want {
			t.Errorf("%s to %s: %q, want %q", c.was, c.now, got, c.want)
		}
	}
}

func TestReferencesThatMultiplyEnd(t *testing.T) {
	nested := func(leaf string) string {
		defs := `"d40":{"type":"` + leaf + `"}`
		for n := range 40 {
			defs += fmt.Sprintf(`,"d%d":{"properties":{"l":{"$ref":"#/$defs/d%d"},"r":{"$ref":"#/$defs/d%[2]d"}}}`, n, n+1)
		}
		return `{"$ref":"#/$defs/d0","$defs":{` + defs + `}}`
	}
	if got := strings.Count(describe(t, "inputSchema", nested("string"), nested("number")), "!"); got != maxChanges {
		t.Errorf("%d changes", got)
	}
}
