package stories

import (
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

func TestAskNotesIdleRulesBeforeAnyCall(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t, callOf("echo", `{"message":"x"}`), relayResult())
	home.Configure(`deny = ["Echo", "github/delete*"]`)
	want := []string{
		`deny "Echo" in config.toml matches no tool; did you mean "echo"?`,
		`--deny dp_set matches no tool; did you mean "dp-set"?`,
		`--deny plnat/* matches no tool; did you mean "plant/*"?`,
		"--deny format_the_disk matches no tool so far; not connected: gone",
		"--allow memory.add matches no tool: it is off without --memory",
	}
	result := home.Run(askWith(model, "--mcp", "plant="+mcptest.New(t).URL, "--mcp", "gone=./absent",
		"--deny", "dp_set,bash,plnat/*,gone/x,format_the_disk", "--allow", "echo,memory.add,tool_search", "hi")...).Succeeds()
	before, _, called := strings.Cut(result.Stderr, "[tool]")
	for _, notice := range want {
		if !called || !strings.Contains(before, notice) {
			t.Errorf("%s is not before the call in\n%s", notice, result.Stderr)
		}
	}
	if n := strings.Count(result.Stderr, "matches no tool"); n != len(want) {
		t.Errorf("%d notices in\n%s", n, result.Stderr)
	}
}

func TestTheScreenNotesAnIdleRuleBeforeAnyPrompt(t *testing.T) {
	t.Parallel()
	storytest.New(t).Screen("--mcp", mcptest.New(t).URL, "--deny", "dp_set", "--tools", "echo,zzzzzzz").
		See(`--deny dp_set matches no tool; did you mean "dp-set"?`, "--tools zzzzzzz matches no tool").Quit()
}

func TestBatchHeedsDenyAndSaysWhichRulesItCannot(t *testing.T) {
	t.Parallel()
	home := batchHome(t, providertest.New(t, callOf("dp-set", `{"point":"P2.VALVE","value":1}`), relayResult()), 1)
	home.Run(batchArgs("--dry-run")...).Succeeds().Omits("no effect")
	home.Configure(`deny = ["dp-*", "github/delete*"]`)
	home.Run(batchArgs("--allow", "echo")...).Succeeds().
		Says("config.toml:2: deny github/delete* has no effect on batch", "--allow has no effect").Omits("dp-* has no effect")
	if rows := home.Read("out.jsonl"); !strings.Contains(rows, "rules forbid this tool") || strings.Contains(rows, "ran dp-set") {
		t.Errorf("the denied tool was not refused: %s", rows)
	}
}
