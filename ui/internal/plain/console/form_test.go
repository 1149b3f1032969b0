package console

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestATypedAnswerBecomesItsFieldsValue(t *testing.T) {
	const colours = `{"type":"array","maxItems":2,"items":{"anyOf":[{"const":"red"},{"const":"blue"},{"const":"grey"}]}}`
	for _, c := range []struct{ field, line, value, refusal string }{
		{field: `{"type":"string"}`, line: `say "42"`, value: `"say \"42\""`},
		{field: `{"type":"string"}`, line: "", refusal: "needs an answer"},
		{field: `{"type":"string","maxLength":2}`, line: "泵站", value: `"泵站"`},
		{field: `{"type":"string","minLength":3}`, line: "ab", refusal: `"minLength":3`},
		{field: `{"type":"string","enum":["on","off"]}`, line: "half", refusal: "choose from on, off"},
		{field: `{"type":"boolean"}`, line: "Yes", value: "true"},
		{field: `{"type":"boolean"}`, line: "n", value: "false"},
		{field: `{"type":"boolean"}`, line: "1", refusal: "y or n"},
		{field: `{"type":"integer"}`, line: "9007199254740993", value: "9007199254740993"},
		{field: `{"type":"integer"}`, line: "1.5", refusal: "not a valid integer"},
		{field: `{"type":"number"}`, line: "1,5", refusal: "not a valid number"},
		{field: `{"type":"number","maximum":100}`, line: "1e3", refusal: `"maximum":100`},
		{field: colours, line: "red, blue", value: `["red","blue"]`},
		{field: colours, line: "red, pink", refusal: "choose from red, blue, grey"},
		{field: colours, line: "red,blue,grey", refusal: `"maxItems":2`},
	} {
		value, err := fieldValue(gjson.Parse(c.field), c.line)
		if string(value) != c.value || (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%q for %s gave %s, %v; want %s%s", c.line, c.field, value, err, c.value, c.refusal)
		}
	}
}
