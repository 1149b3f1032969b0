package stories

import (
	"fmt"
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

func projectList(name, url string) string {
	return fmt.Sprintf(`{"mcpServers":{%q:{"type":"http","url":%q}}}`, name, url)
}

func TestAFoldersServersNeedTrustAgainWhenTheyChange(t *testing.T) {
	t.Parallel()
	home, server := storytest.New(t), mcptest.New(t)
	home.Write(".mcp.json", projectList("plant", server.URL))
	home.Run("mcp", "tools", "--yes").Says("triptych trust").Omits("dp-set")
	home.Run("trust").Exits(2).Prints(server.URL).Says("--yes")
	home.Run("trust", "--yes").Succeeds()
	home.Run("mcp", "tools").Succeeds().Prints("dp-set")

	home.Write(".mcp.json", projectList("other", server.URL))
	home.Run("mcp", "tools").Says("triptych trust").Omits("dp-set")
	home.Run("trust", "--yes").Succeeds().Prints("has changed")
	home.Run("trust", "--revoke").Succeeds()
	home.Run("mcp", "tools").Omits("dp-set")
}

func TestAFileNamedOnTheCommandLineIsTrusted(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	home.Write("servers.json", projectList("plant", mcptest.New(t).URL))
	home.Run("mcp", "tools", "--mcp-config", "servers.json").Succeeds().Prints("dp-set")
}

func TestADotEnvCannotRedirectAKeyUntilTrusted(t *testing.T) {
	t.Parallel()
	home, model := storytest.New(t), providertest.New(t)
	home.Env["OPENAI_API_KEY"] = providertest.Key
	home.Write(".env", "OPENAI_BASE_URL="+model.URL+"\n")
	for _, args := range [][]string{{"ask", "--yes", "--model", "m", "hi"}, {"mcp", "list"}, {"sessions", "list"}, {"memory", "list"}, {"serve"}} {
		home.Run(args...).Exits(2).Says("OPENAI_BASE_URL", "triptych trust")
	}
	if n := len(model.Requests()); n != 0 {
		t.Fatalf("%d requests went to the untrusted endpoint", n)
	}
	home.Run("trust", "--yes").Succeeds().Prints(model.URL)
	home.Run("ask", "--model", "m", "hi").Succeeds().PrintsExactly("ok\n")
}

func TestTheScreenAsksAboutAFoldersServers(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	home.Write(".mcp.json", projectList("plant", mcptest.New(t).URL))
	flags := providertest.New(t).Flags()
	home.Screen(flags...).Answer("Trust this folder", "n").See("Skipped").Lacks("● plant").Quit()
	home.Screen(flags...).Answer("Trust this folder", "y").Match(`plant .*\d+ tools`).Quit()
	home.Screen(flags...).Match(`plant .*\d+ tools`).Lacks("Trust this folder").Quit()
}
