package mcpconn

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
)

// parseTools reads each definition on its own, so that a bad one hides no other.
func (s *session) parseTools(items []gjson.Result) []Tool {
	server := s.conn.server
	fingerprint := server.fingerprint()
	tools, names := make([]Tool, 0, len(items)), make(map[string]bool, len(items))
	for _, item := range items {
		t := parseTool(item)
		if server.IncludeTools != nil && !slices.Contains(server.IncludeTools, t.Name) || slices.Contains(server.ExcludeTools, t.Name) {
			continue
		}
		t.Server, t.Builtin, t.Fingerprint, t.Location = server.Name, server.Builtin, fingerprint, server.Location
		if t.Problem == "" && names[t.Name] {
			t.Problem = "an earlier tool has the same name"
		}
		if mirrored := s.headerTool(t); t.Problem == "" && mirrored != nil {
			if err := mcp.ValidateParamHeaderAnnotations(mirrored); err != nil {
				t.Problem = err.Error()
			}
		}
		if t.Problem == "" {
			names[t.Name] = true
		}
		if server.Builtin {
			t.Warnings = nil
		}
		tools = append(tools, t)
	}
	return tools
}

// headerTool returns the tool in mcp-go's form if some of its arguments also
// travel as HTTP headers.
func (s *session) headerTool(t Tool) *mcp.Tool {
	if s.transport != TransportHTTP || !s.hello.Modern() || !bytes.Contains(t.InputSchema, []byte("x-mcp-header")) {
		return nil
	}
	return &mcp.Tool{Name: t.Name, RawInputSchema: t.InputSchema}
}

func parseTool(item gjson.Result) Tool {
	schema := item.Get("inputSchema")
	t := Tool{
		Name: item.Get("name").Str, Description: item.Get("description").Str,
		Title:       cmp.Or(item.Get("title").Str, item.Get("annotations.title").Str),
		InputSchema: raw(schema), OutputSchema: raw(item.Get("outputSchema")), Raw: json.RawMessage(item.Raw),
	}
	t.Alias = t.Name
	if audience := item.Get("_meta.ui.visibility"); audience.IsArray() {
		t.AppOnly = !slices.ContainsFunc(audience.Array(), func(who gjson.Result) bool { return who.Str == "model" })
	}
	switch {
	case t.Name == "":
		t.Problem = "it has no name"
	case t.InputSchema == nil:
		t.InputSchema = json.RawMessage(`{"type":"object"}`)
		t.Warnings = append(t.Warnings, "no inputSchema, which the protocol requires; the tool is treated as having no arguments")
	default:
		t.Problem = schemaProblem(schema)
	}
	if len(t.Name) > maxAlias {
		t.Warnings = append(t.Warnings, fmt.Sprintf("the name is longer than the %d characters that providers take, so models see an alias", maxAlias))
	} else if t.Name != "" && !isValidName(t.Name) {
		t.Warnings = append(t.Warnings, "providers take only letters, digits, _ and - in a name, and no digit or - first, so models see an alias")
	}
	if strings.TrimSpace(t.Description) == "" {
		t.Warnings = append(t.Warnings, "no description, so a model must guess what it does")
	}
	return t
}

// schemaProblem says why an input schema describes no object of arguments.
func schemaProblem(schema gjson.Result) string {
	if !schema.IsObject() {
		return "inputSchema is not an object"
	}
	if kind := schema.Get("type"); kind.Exists() && !strings.Contains(kind.Raw, `"object"`) {
		return `inputSchema.type is ` + kind.Raw + `, not "object"`
	}
	if properties := schema.Get("properties"); properties.Type != gjson.Null && !properties.IsObject() && properties.Raw != "[]" {
		return "inputSchema.properties is not an object"
	}
	required := schema.Get("required")
	isNoName := func(name gjson.Result) bool { return name.Type != gjson.String }
	if required.Type != gjson.Null && (!required.IsArray() || slices.ContainsFunc(required.Array(), isNoName)) {
		return "inputSchema.required is not a list of names"
	}
	return ""
}

// diffTools returns a change with no Time if the lists hold the same tools.
func diffTools(before, after []Tool) ToolChange {
	var change ToolChange
	definitions := func(tools []Tool) map[string]json.RawMessage {
		byName := make(map[string]json.RawMessage, len(tools))
		for _, t := range tools {
			byName[t.Name] = t.Raw
		}
		return byName
	}
	old, current := definitions(before), definitions(after)
	for _, t := range after {
		if was, ok := old[t.Name]; !ok {
			change.Added = append(change.Added, t.Name)
		} else if !bytes.Equal(was, current[t.Name]) {
			change.Changed = append(change.Changed, t.Name)
		}
	}
	for _, t := range before {
		if current[t.Name] == nil {
			change.Removed = append(change.Removed, t.Name)
		}
	}
	if len(change.Added)+len(change.Changed)+len(change.Removed) > 0 {
		change.Time = time.Now()
	}
	return change
}
