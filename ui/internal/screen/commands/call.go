package commands

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
)

const maxDetailBytes = 200

func (c *Set) catalog() []mcpconn.Tool { return c.Runner.Agent().Hub.Tools() }

func (c *Set) call(args string) {
	name, arguments := firstWord(args)
	if name == "" {
		c.pickTool()
		return
	}
	if arguments == "" {
		if tool, err := c.Runner.Agent().Hub.Resolve(name); err == nil && gjson.GetBytes(tool.InputSchema, "required.0").Exists() {
			c.OpenTool(tool)
			return
		}
		arguments = "{}"
	}
	refuse := func(err error) { c.refuse("/call "+args, err) }
	if err := checkObject(arguments); err != nil {
		refuse(fmt.Errorf(`%w. Write them like {"name":"value"}, or leave them out for a form`, err))
		return
	}
	c.Runner.Call(name, json.RawMessage(arguments), nil, refuse)
}

func checkObject(text string) error {
	var raw json.RawMessage
	if err := json.Unmarshal([]byte(text), &raw); err != nil {
		return fmt.Errorf("the arguments are not valid JSON: %w", err)
	}
	if raw[0] != '{' {
		return errors.New("the arguments must be a JSON object")
	}
	return nil
}

func (c *Set) pickTool() {
	tools := map[string]mcpconn.Tool{}
	var items []dialog.Item
	for _, tool := range c.catalog() {
		tools[tool.Alias] = tool
		items = append(items, dialog.Item{ID: tool.Alias, Label: tool.FullName(), Detail: termtext.OneLine(tool.Description, maxDetailBytes)})
	}
	dialog.OpenPicker(c.Shell, dialog.PickerSpec{
		Title: "Call a tool", Items: items, Empty: "No server offers a tool yet. Add one in the Servers pane.",
		Choose: func(item dialog.Item) { c.OpenTool(tools[item.ID]) },
	})
}

func (c *Set) completeTool(args string) []string {
	if strings.ContainsAny(args, " \n") {
		return nil
	}
	var names []string
	for _, tool := range c.catalog() {
		// Its own name is the one that people know, unless that is taken or has a space.
		if found, err := c.Runner.Agent().Hub.Resolve(tool.Name); tool.Alias != tool.Name && (err != nil || found.Alias != tool.Alias || strings.Contains(tool.Name, " ")) {
			names = append(names, tool.Alias)
		} else {
			names = append(names, tool.Name)
		}
	}
	return containing(args, names)
}

// containing returns the names that have part in them, in any case: first those that start with it.
func containing(part string, names []string) []string {
	var starts, others []string
	for _, name := range names {
		if at := strings.Index(strings.ToLower(name), strings.ToLower(part)); at == 0 {
			starts = append(starts, name)
		} else if at > 0 {
			others = append(others, name)
		}
	}
	return append(starts, others...)
}
