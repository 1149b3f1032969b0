package provider

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/triptych/triptych/provider/base/lazyregexp"
	"github.com/triptych/triptych/provider/lesson"
	"github.com/triptych/triptych/provider/schema"
)

// prepareTools returns the tools as the endpoint takes them, and notes the way back.
func (p *plan) prepareTools(tools []Tool) (sent []Tool) {
	for _, tool := range tools {
		if p.lessons.Has(lesson.BadTool + tool.Name) {
			continue
		}
		parameters := tool.Parameters
		if p.SafeNames {
			var renamed schema.Renaming
			if parameters, renamed = schema.Rename(parameters); renamed != nil {
				p.renamed[tool.Name] = renamed
			}
		}
		p.sentTools = append(p.sentTools, tool)
		sent = append(sent, Tool{p.toolName(tool.Name), tool.Description, schema.Mend(parameters, p.Schemas)})
	}
	return sent
}

// ownCall returns a call under the names that its tool's author chose.
func (p *plan) ownCall(call ToolCall) ToolCall {
	if own, changed := p.ownNames[call.Name]; changed {
		call.Name = own
	}
	call.Arguments = p.renamed[call.Name].Restore(call.Arguments)
	return call
}

// blamesSchema reports whether a refusal is about the schema of some tool.
func (p *plan) blamesSchema(r refusal) bool {
	return len(p.sentTools) > 0 && r.isCurable() && r.isInvalidRequest() && r.mayConcern("tools", "functions") &&
		containsAny(r.text+r.code, "schema", "pattern", "grammar", "too many states", ".parameters", "function_parameters", "properties", "property key", "property name")
}

// schemaCures mends the tools in steps, and at last leaves out the one that the refusal names.
func (p *plan) schemaCures(r refusal) (cures []cure) {
	if !p.blamesSchema(r) {
		return nil
	}
	if !p.SafeNames && slices.ContainsFunc(p.sentTools, func(tool Tool) bool {
		_, renamed := schema.Rename(tool.Parameters)
		return renamed != nil
	}) {
		cures = append(cures, cure{lesson: lesson.SafeNames, notice: "the endpoint refused a tool's property names, so the model sees plain ones; the tool still gets its own (" + r.Message + ")"})
	}
	cures = append(cures, r.reword(lesson.PlainSchemas)...)
	if at := p.namedTool(r.text); at >= 0 {
		cures = append(cures, leaveOut(p.sentTools[at], r.Error))
	}
	return cures
}

func leaveOut(tool Tool, e *Error) cure {
	return cure{lesson.BadTool + tool.Name, "the tool " + tool.Name + " is left out, since the endpoint refuses its schema even when simplified (" + e.Message + ")", true}
}

// Gemini counts declarations within one tool, and the others count tools.
var toolIndex = lazyregexp.New(`(?:tools\[\d+\]\.function_?declarations|tools|functions)[.[](\d+)`)

// namedTool returns the index of the sent tool that an error names, by name or by place, or -1.
func (p *plan) namedTool(text string) int {
	named := slices.IndexFunc(p.sentTools, func(tool Tool) bool {
		name := strings.ToLower(p.toolName(tool.Name))
		return containsAny(text, "function '"+name+"'", "function `"+name+"`", `function "`+name+`"`, "tool '"+name+"'", "tool `"+name+"`", `tool "`+name+`"`)
	})
	if match := toolIndex().FindStringSubmatch(text); named < 0 && match != nil {
		if at, err := strconv.Atoi(match[1]); err == nil && at < len(p.sentTools) {
			return at
		}
	}
	return named
}

// findRefusedTool halves the tools until one is left that the endpoint refuses alone. It is for a refusal that
// names none. Each probe asks for the smallest possible reply.
func (c *Client) findRefusedTool(ctx context.Context, lessons lesson.Set, tools []Tool, observe func(Event)) (_ Tool, found bool) {
	refused := func(tools []Tool) bool {
		probe := Request{Messages: []Message{{Role: RoleUser, Content: "Hi"}}, Tools: tools, MaxTokens: 1}
		_, err := c.attempt(ctx, c.plan(lessons), probe, func(event Event) {
			switch event.(type) {
			case Sent, Received:
				observe(event)
			}
		}, func() {})
		failure, ok := errors.AsType[*Error](err)
		return ok && failure.isInvalidRequest()
	}
	if refused(nil) || !refused(tools) {
		return Tool{}, false
	}
	for len(tools) > 1 {
		if half := len(tools) / 2; refused(tools[:half]) {
			tools = tools[:half]
		} else {
			tools = tools[half:]
		}
	}
	return tools[0], refused(tools)
}
