package stories

import (
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

func TestCheckPrintsDiffsAndFails(t *testing.T) {
	t.Parallel()
	home, tools := storytest.New(t), mcptest.New(t)
	home.Write("good.yaml", `checks:
  - {name: echoes, server: plant, tool: echo, arguments: {message: hi}, expect: {contains: hi}}
  - {tool: fail, expect: {success: false, contains: stuck}}
`)
	home.Write("bad.yaml", `checks:
  - name: is cooler
    tool: structured
    expect:
      equals: {celsius: 20}
  - tool: dp_set
  - tool: echo
    arguments: {message: still runs}
`)
	home.Run("mcp", "check", "good.yaml", "--mcp", tools.URL).Succeeds().Prints("ok    echoes", "2 passed, 0 failed")
	home.Run("mcp", "check", "good.yaml", "bad.yaml", "--mcp", tools.URL).Exits(1).
		Prints("FAIL  is cooler (bad.yaml:2)", `-  "celsius": 20`, `+  "celsius": 21.5`, `did you mean "dp-set"`, "3 passed, 2 failed")

	var outcomes []struct{ Passed bool }
	home.Run("mcp", "check", "bad.yaml", "--json", "--mcp", tools.URL).Exits(1).JSON(&outcomes)
	if len(outcomes) != 3 || outcomes[0].Passed || !outcomes[2].Passed {
		t.Errorf("the outcomes are %+v", outcomes)
	}
}

func TestCheckCallsNothingThatItWasNotMeantTo(t *testing.T) {
	t.Parallel()
	home, tools := storytest.New(t), mcptest.New(t)
	home.Run("mcp", "add", "production", tools.URL).Succeeds()
	home.Write("checks.yaml", "- {server: staging, tool: dp-set, arguments: {point: P, value: 1}}")
	home.Run("mcp", "check", "checks.yaml").Exits(1).Prints(`no server is called "staging"`)

	home.Write("typo.yaml", "- tool: echo\n- tool: echo\n  expcet: {}\n")
	home.Run("mcp", "check", "typo.yaml").Exits(2).Says("typo.yaml", "typo.yaml:3", `"expect"`)
	home.Run("mcp", "check", "absent.yaml").Exits(2).Says("absent.yaml")
	if calls := tools.Calls(); len(calls) != 0 {
		t.Errorf("the server got %v", calls)
	}
}
