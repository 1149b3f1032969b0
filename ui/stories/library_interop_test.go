//go:build interop

package stories

import (
	"debug/buildinfo"
	"strings"
	"testing"

	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

func TestAnOutsideModuleRunsAnAgent(t *testing.T) {
	program := peerVariable(t, "AGENT_PROGRAM")
	built, err := buildinfo.ReadFile(program)
	if err != nil || built.Main.Path != "example.com/agent" || strings.Contains(built.String(), "charm.land") || strings.Contains(built.String(), "charmbracelet") {
		t.Fatalf("%v: the program is\n%v", err, built)
	}

	model := providertest.New(t, providertest.Func(func(r providertest.Request) providertest.Reply {
		if results := r.Results(); len(results) > 0 {
			return providertest.Text(strings.Join(results, "\n"))
		}
		return providertest.Calls(
			providertest.Call{Name: "dp-get", Arguments: `{"point":"P2.FLOW"}`},
			providertest.Call{Name: "litres_per_second", Arguments: `{"cubic_metres_per_hour":14.4}`},
			providertest.Call{Name: "memory_add", Arguments: `{"content":"Looks after pump 2."}`})
	}))
	home := storytest.New(t)
	home.Env["TRIPTYCH_API_KEY"] = "key-of-the-backend-0123456789"
	backend := home.Spawn("serve", "--listen", "127.0.0.1:0").Await(`serving (\S+) `)[1]
	home.Env["TRIPTYCH_BASE_URL"] = backend
	home.Write(".env", "OPENAI_API_KEY="+providertest.Key)
	home.Env["OPENAI_BASE_URL"] = model.URL

	agent := home.Command(program, "-mcp", storytest.Build(t, "docs/examples/plant"), "-user", "ada", "What is the flow?")
	home.Start(agent).Wait().Succeeds().Prints(`"value":14.4`, "\n4\n")
	home.Run("memory", "list", "--user", "ada").Succeeds().Prints("Looks after pump 2.")
	home.Run("memory", "list", "--user", "alan").Succeeds().Omits("Looks after")
}
