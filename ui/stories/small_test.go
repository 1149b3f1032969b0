package stories

import (
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

const printedCall = `<tool_call>{"name": "dp-set", "arguments": {"point": "P2", "value": "80"}}</tool_call>`

func TestAskRunsAPrintedCallUnlessToldNotTo(t *testing.T) {
	t.Parallel()
	server, home := mcptest.New(t), storytest.New(t)
	model := providertest.New(t, providertest.Text("Opening it.\n", printedCall), providertest.Text("It is open."), providertest.Text(printedCall))
	home.Run(askWith(model, "--yes", "--mcp", server.URL, "open it")...).Succeeds().
		PrintsExactly("It is open.\n").Says("assistant > Opening it.", `[tool] dp-set {"point":"P2","value":80}`).Omits("tool_call")
	home.Run(askWith(model, "--yes", "--mcp", server.URL, "--no-text-calls", "open it")...).Succeeds().
		PrintsExactly(printedCall + "\n").Says("--no-text-calls is set").Omits("[tool]")
}

func TestTheScreenAsksBeforeAPrintedCallRuns(t *testing.T) {
	t.Parallel()
	model := providertest.New(t, providertest.Text("Opening it.\n", printedCall), relayResult())
	screen := storytest.New(t).Screen(append(model.Flags(), "--mcp", mcptest.New(t).URL)...).Say("open it")
	screen.See("Opening it.").Match(`value"?: +80`).Lacks("tool_call").Answer("y once", "y").See("Result: ran dp-set").Quit()
}
