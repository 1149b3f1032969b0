package roster

import (
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/triptych/triptych/mcpconn/mcptest"
)

func TestAListedToolIsNeverCalledInPlaceOfAFailedServer(t *testing.T) {
	r := setup{flags: []string{"--mcp", "mine=./absent"}, saved: at("live", mcptest.New(t), "")}.run(t)
	_, err := r.FindTool(r.Await(t.Context(), r.hub(), false), "echo")
	refused(t, err, "mine failed, and nothing was called in its place; to call the listed server, write live/echo")

	r.servers = NamedIn("live/echo", r.servers)
	tool, err := r.FindTool(r.Await(t.Context(), r.hub(), false), "live/echo")
	check(t, err)
	equal(t, "the tool", tool.FullName(), "live/echo")

	r = setup{saved: at("live", mcptest.New(t), `,"disabled":true`)}.run(t)
	_, err = r.FindTool(r.Await(t.Context(), r.hub(), false), "echo")
	refused(t, err, "start it with --servers live")
}

func TestAResourceOrPromptIsFoundOnTheOneServerThatHasIt(t *testing.T) {
	a, b := mcptest.New(t), mcptest.New(t)
	a.MCP.AddResourceTemplate(mcp.NewResourceTemplate("logs://{day}", "log"), nil)
	b.MCP.AddResource(mcp.NewResource("logs://today", "today"), nil)
	b.MCP.AddPrompt(mcp.NewPrompt("review"), nil)
	r := setup{saved: at("a", a, "") + "," + at("b", b, "")}.run(t)
	c := r.Await(t.Context(), r.hub(), true)
	for target, want := range map[string]string{
		"logs://today": "b logs://today", "logs://monday": "a logs://monday", "a/logs://today": "a logs://today",
		"test://manual": "a and b may each have it; name one, as in a/test://manual",
	} {
		if server, uri, err := c.FindResource(target); err != nil {
			refused(t, err, want)
		} else {
			equal(t, target, server+" "+uri, want)
		}
	}
	for name, want := range map[string]string{
		"review": "b", "a/greet": "a", "greet": "use one of a/greet, b/greet", "reveiw": `did you mean "review"`,
	} {
		if prompt, err := c.FindPrompt(name); err != nil && len(want) > 1 {
			refused(t, err, want)
		} else {
			equal(t, name, prompt.Server, want)
		}
	}
}
