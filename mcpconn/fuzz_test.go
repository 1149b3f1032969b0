package mcpconn

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn/builtin/manifest"
)

func FuzzDefinitionsAndResults(f *testing.F) {
	f.Add(`{"content":[{"type":"image","data":"data:;base64,_-"},7],"structuredContent":{"a":1}}`, `{"properties":{"a":{"$ref":"#"}}}`)
	f.Add(`{"name":"1 é","inputSchema":{"required":[1]},"structuredContent":1}`, `{"$ref":"#"}`)
	f.Add(`{"structuredContent":{}}`, `{"$defs":{"a":{"allOf":[{"$ref":"#/$defs/a"}]}},"$ref":"#/$defs/a"}`)
	f.Add(`{"structuredContent":1e999999999}`, `{"maximum":1}`)
	f.Fuzz(func(t *testing.T, document, schema string) {
		if tool := parseTool(gjson.Parse(document)); tool.Problem == "" && (tool.Name == "" || tool.InputSchema[0] != '{') {
			t.Errorf("%+v passes as sound", tool)
		}
		if result, err := ParseResult([]byte(document)); err == nil {
			if new(outputSchemas).check(Tool{OutputSchema: []byte(schema)}, result); result.Text() == "" {
				t.Error("a model would get an empty result")
			}
		}
	})
}

func FuzzAliases(f *testing.F) {
	f.Add("a/echo b/echo a/b__echo a/x.y a/x_y 1/-" + strings.Repeat("z", 70) + " a/tool_search")
	f.Fuzz(func(t *testing.T, names string) {
		var tools []*Tool
		given := map[string]bool{}
		for word := range strings.FieldsSeq(names) {
			if server, name, _ := strings.Cut(word, "/"); server != "" && name != "" && !given[word] {
				given[word], tools = true, append(tools, &Tool{Server: server, Name: name})
			}
		}
		assignAliases(tools)
		taken := map[string]bool{manifest.ToolSearch.Name: true}
		for _, tool := range tools {
			if taken[tool.Alias] || !isValidName(tool.Alias) {
				t.Errorf("%s/%s is called %q", tool.Server, tool.Name, tool.Alias)
			}
			taken[tool.Alias] = true
		}
	})
}
