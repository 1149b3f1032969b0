// Package tooldiff compares saved tool definitions with live ones, and says which
// changes break a caller that was written against the saved ones. It is no API.
package tooldiff

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider/base/textfile"
	"github.com/triptych/triptych/session/eval/match"
)

const maxFileBytes = 64 << 20

// A Change is one difference in one tool.
type Change struct {
	Tool     string `json:"tool"`
	Breaking bool   `json:"breaking"`
	// Path leads to a value, such as "arguments.where.site". It is empty for the tool itself.
	Path string `json:"path,omitempty"`
	What string `json:"change"`
}

// A Definition is a tool's members, each left as JSON.
type Definition map[string]json.RawMessage

func (d Definition) name() string { return gjson.ParseBytes(d["name"]).Str }

// Read reads what `mcp tools --json` printed, or the result of a tools/list.
func Read(path string) ([]Definition, error) {
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	const advice = "make one with `triptych mcp tools --json`"
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		return nil, fmt.Errorf("%s:%d: %w; %s", path, 1+strings.Count(text[:syntax.Offset], "\n"), syntax, advice)
	}
	list := gjson.Parse(text)
	if list.IsObject() {
		list = list.Get("tools")
	}
	var saved []Definition
	for _, item := range list.Array() {
		var d Definition
		if json.Unmarshal([]byte(item.Raw), &d) == nil && d.name() != "" { // Nobody calls a tool that has no name.
			saved = append(saved, d)
		}
	}
	if !list.IsArray() || len(saved) == 0 && list.Get("#").Int() > 0 {
		return nil, fmt.Errorf("%s is not an array of MCP tool definitions; %s", path, advice)
	}
	return saved, nil
}

// Compare lists the changes in the saved tools' order, and then the new tools.
// Tools of one name on several servers are paired in order.
func Compare(saved []Definition, live []mcpconn.Tool) []Change {
	unpaired := map[string][]mcpconn.Tool{}
	for _, t := range live {
		unpaired[t.Name] = append(unpaired[t.Name], t)
	}
	changes := []Change{}
	for _, was := range saved {
		name, found := was.name(), []Change{{Breaking: true, What: "was removed"}}
		if tools := unpaired[name]; len(tools) > 0 {
			found, unpaired[name] = compareTool(was, tools[0]), tools[1:]
		}
		for _, change := range found {
			change.Tool = name
			changes = append(changes, change)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unpaired)) {
		if tools := unpaired[name]; name != "" && len(tools) > 0 && !tools[0].Builtin {
			changes = append(changes, Change{Tool: name, What: "was added"})
		}
	}
	return changes
}

func compareTool(was Definition, live mcpconn.Tool) (changes []Change) {
	var now Definition
	_ = json.Unmarshal(live.Raw, &now) // It has a name, so it is an object.
	members := maps.Clone(was)
	maps.Copy(members, now)
	for _, member := range slices.Sorted(maps.Keys(members)) {
		var found []Change
		switch {
		case match.Same(cmp.Or(string(was[member]), "null"), cmp.Or(string(now[member]), "null")):
			continue
		case member == "inputSchema" && live.Problem != "":
			found = []Change{{Breaking: true, What: "is malformed: " + live.Problem}}
		case member == "inputSchema":
			found = compareSchemas("arguments", was[member], now[member], false)
		case member == "outputSchema" && now[member] == nil:
			found = []Change{{Breaking: true, Path: "result", What: "no longer has a schema"}}
		case member == "outputSchema" && was[member] != nil:
			found = compareSchemas("result", was[member], now[member], true)
		case member == "execution" && gjson.GetBytes(now[member], "taskSupport").Str == "required":
			found = []Change{{Breaking: true, What: "now runs only as a task"}}
		}
		if found == nil {
			found = []Change{{What: "its " + member + " changed"}}
		}
		changes = append(changes, found...)
	}
	return changes
}
