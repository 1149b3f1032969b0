package stories

import (
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

func TestAServerUsesTheModelOnlyIfTheUserAgrees(t *testing.T) {
	t.Parallel()
	model, home := providertest.New(t, providertest.Text("Pumps hum.")), storytest.New(t)
	call := append([]string{"mcp", "call", "--mcp", mcptest.Command(t), "--yes", "sample", `{"prompt":"Write a poem"}`}, model.Flags()...)

	home.Run(call...).Exits(1).Says("nobody to ask")
	home.Screen(call...).See("user: Write a poem", "Allow it?").Say("n").See("declined").Exits(1)
	if asked := len(model.Requests()); asked != 0 {
		t.Fatalf("the model got %d requests that nobody agreed to", asked)
	}
	home.Screen(call...).See("Allow it?").Say("y").See("Pumps hum.").Exits(0)
}
