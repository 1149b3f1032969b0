package stories

import (
	"fmt"
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// fortyCents is what a reply costs at the price that pricedModel sets.
var fortyCents = provider.Usage{Input: 1000, Output: 100}

func pricedModel(t *testing.T, home *storytest.Home, replies ...providertest.Reply) *providertest.Server {
	t.Helper()
	for i := range replies {
		replies[i] = replies[i].Usage(fortyCents)
	}
	model := providertest.New(t, replies...)
	home.Configure("[prices.\"" + model.Client().Name() + "\"]\ninput = 300\noutput = 1000\n")
	return model
}

func TestALimitOfCostEndsTheTurnBeforeTheNextCall(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	home.Write("a", "text")
	call := callOf("readfile", `{"filename":"a"}`)
	model := pricedModel(t, home, call, call, call, call)
	home.Run(askWith(model, "--json", "--max-cost", "1", "go")...).Exits(3).Prints(`"cost": 1.2`).Says("has cost $1.20")
	if n := len(model.Requests()); n != 3 {
		t.Errorf("%d requests were made", n)
	}
}

func TestALimitOfCostSaysWhenItCannotHold(t *testing.T) {
	t.Parallel()
	model := providertest.New(t, providertest.Text("ok"))
	storytest.New(t).Run(askWith(model, "--json", "--max-cost", "1", "go")...).Succeeds().Says("is unknown").Omits(`"cost"`)
}

func TestABadPriceNamesItsLine(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	home.Configure("[prices.m]\ninput = 1\n")
	home.Run("ask", "hi").Exits(2).Says("config.toml:", "needs input and output")
}

func TestTheScreenAddsUpTheCost(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	model := pricedModel(t, home, providertest.Text("first"), providertest.Text("gist"))
	screen := home.Screen(model.Flags()...).Say("hi").See("first", "$0.40").Gone("esc stop")
	screen.Say("/compact").See("$0.80").Say("/cost").See("replies", "summaries", "Total", "Fresh")
}

func TestALimitOfCostBoundsAWholeBatch(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	ok := providertest.Text("ok")
	model := pricedModel(t, home, ok, ok, ok, ok, ok)
	home.Write("in.csv", "q\na\nb\nc\nd\ne\n")
	home.Write("p.yaml", fmt.Sprintf(`- block_type: MCPAgentBlock
  block_config: {block_name: op, mcp_server_url: "%s", model: openai/%s, api_base: "%s", api_key: %s, max_concurrency: 1, input_cols: [q], output_cols: [trace]}
`, mcptest.New(t).URL, model.Client().Name(), model.URL, providertest.Key))
	run := []string{"batch", "p.yaml", "--input", "in.csv", "--output", "out.jsonl"}
	home.Run(append(run, "--max-cost", "1")...).Exits(3).Says("stopped after 3 of 5", "has cost $1.20")
	home.Run(run...).Succeeds().Says("wrote 5 rows")
	if n := len(model.Requests()); n != 5 {
		t.Errorf("%d requests were made for 5 rows", n)
	}
}

func TestAServersSamplingIsChargedToTheChat(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	model := pricedModel(t, home, callOf("sample", `{"prompt":"Write a poem"}`), providertest.Text("Pumps hum."), providertest.Text("done"))
	screen := home.Screen(append(model.Flags(), "--yes", "--mcp", mcptest.Command(t))...).Say("go").Answer("Send this to", "y").See("done", "$1.20")
	screen.Say("/cost").Match(`sampling.* 1 .*\$0\.40`).Press("esc").Gone("Fresh").Quit()
	home.Run("sessions", "list").Prints("$1.20")
}
