package form

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/triptych/triptych/ui/internal/widget/shell/shelltest"
)

type filling struct {
	*shelltest.Screen
	form *Form
	sent string
}

func open(t testing.TB, spec Spec) *filling {
	f := &filling{Screen: shelltest.New(t)}
	spec.Submit = func(value json.RawMessage) { f.sent = string(value) }
	f.form = Open(f.Shell, spec)
	return f
}

// play types a script in which <name> is a key.
func (f *filling) play(script string) *filling {
	for script != "" {
		text, rest, _ := strings.Cut(script, "<")
		f.Type(text)
		var key string
		if key, script, _ = strings.Cut(rest, ">"); key != "" {
			f.Press(key)
		}
	}
	return f
}

// one is the schema of an object with the one member x.
func one(member string, required bool) string {
	if required {
		return `{"properties":{"x":` + member + `},"required":["x"]}`
	}
	return `{"properties":{"x":` + member + `}}`
}

const (
	shapes = `{"properties":{"shape":{"oneOf":[{"$ref":"#/$defs/circle"},{"$ref":"#/$defs/box"}]}},"required":["shape"],"$defs":{
		"circle":{"type":"object","properties":{"kind":{"const":"circle"},"r":{"type":"number"}},"required":["kind","r"]},
		"box":{"type":"object","properties":{"kind":{"const":"box"},"side":{"type":"integer"}},"required":["kind","side"]}}}`
	recursive = `{"type":"object","properties":{"name":{"type":"string"},"next":{"$ref":"#"}}}`
)

func TestWhatIsTypedIsSent(t *testing.T) {
	for _, c := range []struct{ name, schema, script, want string }{
		{"no fields", `{"type":"object"}`, "", `{}`},
		{"schema order", `{"properties":{"z":{"type":"string"},"a":{"type":"number"}}}`, `say "hi" & go<enter>2.50`, `{"z":"say \"hi\" & go","a":2.50}`},
		{"optional left alone", `{"properties":{"a":{"type":"integer","default":3},"b":{"type":"boolean"},"c":{"type":"array"},"d":{"properties":{"e":{}},"required":["e"]}}}`, "<tab><tab>", `{}`},
		{"typed and deleted", one(`{"type":"string"}`, false), "a<backspace>", `{}`},
		{"required default", one(`{"type":"integer","default":3}`, true), "", `{"x":3}`},
		{"big integer", one(`{"type":"integer"}`, true), "12345678901234567890123", `{"x":12345678901234567890123}`},
		{"loose number", one(`{"type":"number"}`, true), ".5", `{"x":0.5}`},
		{"digits stay a string", one(`{"type":"string"}`, true), "007", `{"x":"007"}`},
		{"false", one(`{"type":"boolean"}`, false), "<space><space>", `{"x":false}`},
		{"back to unset", one(`{"type":"boolean"}`, false), "<space><left>", `{}`},
		{"enum by letter", one(`{"enum":["low","high",3]}`, true), "h", `{"x":"high"}`},
		{"enum backwards", one(`{"enum":["low","high",3]}`, true), "<left>", `{"x":3}`},
		{"enum by search", one(`{"enum":["low","high"]}`, true), "<ctrl+o>igh<enter>", `{"x":"high"}`},
		{"titled enum", one(`{"type":"string","oneOf":[{"const":"r","title":"Red"},{"const":"g","title":"Green"}]}`, true), "G", `{"x":"g"}`},
		{"array", one(`{"type":"array","items":{"type":"integer"}}`, false), "1<tab>2<tab>3<up><ctrl+x>", `{"x":[1,3]}`},
		{"required array", one(`{"type":"array"}`, true), "", `{"x":[]}`},
		{"tuple", one(`{"type":"array","prefixItems":[{"type":"string"},{"type":"integer"}]}`, true), "1<tab>2", `{"x":["1",2]}`},
		{"objects in an array", one(`{"type":"array","items":{"properties":{"k":{"type":"string"}}}}`, true), "<space>v", `{"x":[{"k":"v"}]}`},
		{"typing on a folded object", one(`{"properties":{"k":{"type":"string"}}}`, false), "v", `{"x":{"k":"v"}}`},
		{"members of then and else", `{"if":{"required":["a"]},"then":{"properties":{"a":{"minimum":1},"b":{"type":"string"}},"required":["b"]},"else":{"properties":{"c":{"type":"integer"}}},"properties":{"a":{"type":"integer"}}}`, "1<tab><tab>2", `{"a":1,"c":2}`},
		{"nullable", one(`{"anyOf":[{"type":"integer"},{"type":"null"}]}`, false), "4", `{"x":4}`},
		{"required nullable", one(`{"type":["string","null"]}`, true), "", `{"x":null}`},
		{"list of types", one(`{"type":["string","integer"]}`, true), "<right><tab>4", `{"x":4}`},
		{"union", shapes, "<right><tab><tab>4", `{"shape":{"kind":"box","side":4}}`},
		{"union at the root", `{"anyOf":[` + one(`{"type":"integer"}`, true) + `,{"properties":{"y":{}}}]}`, "<tab>1", `{"x":1}`},
		{"allOf", `{"allOf":[` + one(`{"type":"integer"}`, true) + `,{"properties":{"y":{"type":"string"}}}]}`, "1<tab>2", `{"x":1,"y":"2"}`},
		{"recursive", recursive, "a<tab><space>b", `{"name":"a","next":{"name":"b"}}`},
		{"escaped reference", `{"properties":{"x":{"$ref":"#/definitions/a.b~1c"}},"definitions":{"a.b/c":{"type":"string"}}}`, "1", `{"x":"1"}`},
		{"free object", one(`{"type":"object"}`, true), `{"k": 1}`, `{"x":{"k":1}}`},
		{"anything", one(`true`, true), "word", `{"x":"word"}`},
		{"many lines", one(`{"type":"string"}`, true), "<ctrl+o>a<enter>b<ctrl+s>", `{"x":"a\nb"}`},
		{"raw breaks the schema", one(`{"type":"integer"}`, true), `<ctrl+r>"x":"no"`, `{"x":"no"}`},
		{"raw and back", one(`{"type":"integer"}`, true), `<ctrl+r>"x":1,"extra":[2]<ctrl+r>0`, `{"x":10,"extra":[2]}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := open(t, Spec{Schema: json.RawMessage(c.schema)}).play(c.script)
			shelltest.Fits(t, f.form)
			if f.Press("ctrl+s"); f.sent != c.want {
				t.Fatalf("sent %s, want %s\n%s", f.sent, c.want, f.Text())
			}
		})
	}
}

func TestAnErrorStandsBesideItsField(t *testing.T) {
	for _, c := range []struct{ member, script, want string }{
		{`{"type":"string"}`, "", "required"},
		{`{"type":"integer"}`, "1.5", "must be a whole number"},
		{`{"type":"number"}`, "NaN", "must be a number"},
		{`{"type":"number","maximum":9}`, "10", "must be at most 9"},
		{`{"type":"number","exclusiveMinimum":0}`, "0", "must be above 0"},
		{`{"type":"number","multipleOf":0.1}`, "0.35", "must be a multiple of 0.1"},
		{`{"type":"string","minLength":3}`, "éé", "needs at least 3 characters"},
		{`{"type":"string","pattern":"^P\\d"}`, "Q1", `must match ^P\d`},
		{`{"type":"string","format":"date"}`, "31.1.2030", "write it like 2030-01-31"},
		{`{"type":"array","minItems":1}`, "", "needs at least 1 item"},
		{`{"type":"array","uniqueItems":true}`, "a<tab>a", "item 2 is there twice"},
		{`{"type":"object"}`, "[1]", "must be of type JSON object"},
		{`{"type":"object"}`, "{", "not JSON"},
		{`{"type":"integer"}`, `<ctrl+r>"x":"no"`, "must be a whole number"},
	} {
		f := open(t, Spec{Schema: json.RawMessage(one(c.member, true)), Strict: true}).play(c.script + "<ctrl+s>")
		if lines := strings.Split(f.Text(), "\n"); f.sent != "" || !strings.Contains(lines[1], "x*") || !strings.Contains(lines[2], "✗ "+c.want) {
			t.Errorf("%s with %q sent %q and shows:\n%s", c.member, c.script, f.sent, f.Text())
		}
	}
}

func TestAnErrorGoesOnceItIsMended(t *testing.T) {
	f := open(t, Spec{Schema: json.RawMessage(one(`{"type":"integer"}`, true))}).play("4x<enter>")
	f.See("whole number").Press("backspace").Lacks("whole number").Press("enter")
	if f.sent != `{"x":4}` {
		t.Fatal(f.sent)
	}
}

func TestBrokenRawJSONIsKeptAndItsLineNamed(t *testing.T) {
	var draft json.RawMessage
	f := open(t, Spec{Cancel: func(d json.RawMessage) { draft = d }}).play(`<ctrl+r><enter>"a" 1<ctrl+s>`)
	f.See("line 2: invalid character '1'").Press("esc")
	open(t, Spec{Value: draft}).See(`"a" 1`)
}

func TestAValueComesBackUnchanged(t *testing.T) {
	for _, c := range []struct{ schema, value string }{
		{shapes, `{"shape":{"kind":"box","side":4}}`},
		{one(`{"type":"string"}`, true), `{"x":""}`},
		{one(`{"type":"string"}`, true), `{"x":"a\r\n\u001b[2J\u00e9"}`},
		{one(`{"type":"number"}`, true), `{"x":1.000000000000000000001e2}`},
		{one(`{"type":["string","null"]}`, false), `{"x":null,"unnamed":{"k":[1]}}`},
		{one(`{"type":"array"}`, false), `{"x":[]}`},
		{one(`{"type":"array"}`, false), `{"x":[` + strings.Repeat("1,", maxFields) + `1]}`},
	} {
		f := open(t, Spec{Schema: json.RawMessage(c.schema), Value: json.RawMessage(c.value)})
		shelltest.Fits(t, f.form)
		if f.Press("ctrl+s"); f.sent != c.value {
			t.Errorf("%.80s came back as %.80s", c.value, f.sent)
		}
	}
}

func TestSuggestionsFollowTheTextAndTheOtherFields(t *testing.T) {
	f := open(t, Spec{
		Schema: json.RawMessage(`{"properties":{"team":{"type":"string"},"name":{"type":"string"}}}`),
		Complete: func(_ context.Context, name, typed string, given map[string]string) ([]string, error) {
			return []string{typed + "da", typed + "lan of " + given["team"] + " for " + name}, nil
		},
	}).play("ops<tab>A")
	f.See("Suggested: Ada").Press("ctrl+n", "ctrl+n", "enter")
	if want := `{"team":"ops","name":"Alan of ops for name"}`; f.sent != want {
		t.Fatal(f.sent)
	}
}

func TestDescribeGoesInsideButNotInCircles(t *testing.T) {
	var got []string
	for _, s := range Describe(json.RawMessage(one(`{"type":"array","items":{"properties":{"up":{"$ref":"#/properties/x"},"n":{"type":["string","integer"]}},"required":["n"]}}`, false))) {
		got = append(got, s.Name+": "+s.Facts[0])
	}
	if want := "x: array of object; x[].up: array of object; x[].n: string or integer, required"; strings.Join(got, "; ") != want {
		t.Fatal(got)
	}
}

func TestALongMessageCanBeReadWhole(t *testing.T) {
	f := open(t, Spec{Schema: json.RawMessage(one(`{"type":"string"}`, true)), Note: strings.Repeat("a line\n", 60) + "the small print"})
	f.See("ctrl+t shows all").Lacks("the small print").Press("ctrl+t", "end").See("the small print")
}
