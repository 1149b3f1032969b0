//go:build unix

package stories

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/mcpconn/oauthtest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// oneTab is a terminal that shows one pane at a time.
var oneTab = storytest.Terminal{Width: 80, Height: 24}

// openForm starts the screen on the server "plant", and opens a tool's form from the Servers pane.
func openForm(home *storytest.Home, endpoint, tool string) *storytest.Screen {
	screen := home.ScreenIn(oneTab, "--mcp", "plant="+endpoint).See("No model").Press("shift+tab").Match(`plant .*\d+ tools`)
	return screen.Type("/"+tool).Press("enter", "c").See("Call plant/" + tool)
}

func TestAServersQuestionGivesTheFocusBackToThePane(t *testing.T) {
	t.Parallel()
	screen := openForm(storytest.New(t), mcptest.New(t).URL, "elicit").Press("enter")
	screen.Answer("n decline", "enter").See("name*").Lacks("Close the dialog", "a question is waiting")
	screen.Say("Ada").See("plant/elicit · done", `accept {"name":"Ada"}`).Press("esc").See("[Servers]", "c call")
}

func TestProgressShowsBesideTheToolThatIsRunning(t *testing.T) {
	t.Parallel()
	screen := openForm(storytest.New(t), mcptest.New(t).URL, "nap").Type("20").Press("tab").Type("100").Press("enter")
	screen.Match(`plant +nap \d+% napping`).Match(`(?m)^│ ›? +\S nap +\d+% napping`).Press("esc", "esc").Gone("napping")
}

func TestAResultIsSavedAsACheckWhereItShows(t *testing.T) {
	t.Parallel()
	home, server := storytest.New(t), mcptest.New(t)
	openForm(home, server.URL, "echo").Say("hello").See("plant/echo · done").Press("x").See("as a check").Press("ctrl+s").See("Saved.")
	home.Run("mcp", "check", "checks.yaml", "--mcp", "plant="+server.URL).Succeeds().Prints("1 passed")
}

func TestAServerIsWatchedAndPinnedFromTheScreen(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	home.Write("my src/server.sh", "exec "+mcptest.Command(t))
	screen := home.Screen("--mcp", "plant=sh 'my src/server.sh'").Match(`plant .*\d+ tools`)
	screen.Say("/watch").See("Watch for plant").Press("ctrl+u").Say("nowhere").See("no file or folder nowhere")
	screen.Press("ctrl+u").Say("my src").See("watched", "plant is ready")

	home.Write("my src/server.sh", "echo 'Error: a typo' >&2; exit 1")
	screen.See("plant failed", "○ echo")
	home.Write("my src/server.sh", "exec "+mcptest.Command(t))
	screen.See("✓ echo")

	screen.Say("/protocol").See("automatic").Type("2025-06-18").Press("enter").Gone("automatic")
	screen.Say("/server").See("plant · ready", "2025-06-18, pinned", "'my src'").Press("tab").Match(`\[triptych\] restarting: `).See("Error: a typo")
}

func TestAToolThatChangesInARestartIsAnnounced(t *testing.T) {
	t.Parallel()
	server := mcptest.New(t)
	screen := storytest.New(t).Screen("--protocol", "2025-06-18", "--mcp", "plant="+server.URL).Match(`plant .*\d+ tools`)
	screen.Press("shift+tab", "space").See("plant is off", "○ plant")
	server.AddTool("fresh", "It is new.", "", func(context.Context, json.RawMessage) (string, error) { return "", nil })
	screen.Press("space").See("plant is ready: added fresh")
}

func issuerWithoutPKCE(t *testing.T) (url string) {
	return oauthtest.New(t, mcptest.New(t).URL, oauthtest.Options{Metadata: map[string]any{"code_challenge_methods_supported": nil}}).URL + "/mcp"
}

func TestAFailedSignInShowsItsStepsAndIsTriedLeniently(t *testing.T) {
	t.Parallel()
	screen := storytest.New(t).ScreenIn(storytest.Terminal{Width: 90, Height: 30}, "--mcp", "plant="+issuerWithoutPKCE(t)).See("plant needs a sign-in")
	screen.Say("/login").See("the sign-in to plant failed", "PKCE", "--lenient", "oauth-protected-resource: 200 OK")
	screen.Say("/server").See("plant · needs login", "PKCE", "oauth-protected-resource: 200 OK", "Press L").Press("esc").Gone("Press L")
	screen.Say("/login --lenient").See("Sign in to plant", "code_challenge=", "n decline")
}

func TestAStoredLenientSignInStillHolds(t *testing.T) {
	t.Parallel()
	home, server := storytest.New(t), issuerWithoutPKCE(t)
	home.Run("mcp", "login", "--no-browser", server).Exits(1).Says("--lenient")

	stored, err := os.ReadFile("testdata/format1/tokens/lenient")
	if err != nil {
		t.Fatal(err)
	}
	digest := sha256.Sum256([]byte(server))
	home.Write(filepath.Join(home.DataDir, "tokens", "lenient"), strings.ReplaceAll(string(stored), "${SERVER_DIGEST}", fmt.Sprintf("%x", digest[:16])))
	login := home.Spawn("mcp", "login", "--no-browser", server)
	page, err := http.Get(login.Await(`(http://\S+/id/authorize\S+)\s`)[1]) //nolint:noctx // It is the user's browser.
	if err != nil {
		t.Fatal(err)
	}
	defer page.Body.Close()
	login.Wait().Succeeds()
	home.Run("mcp", "call", "echo", "--mcp", server).Succeeds().Prints("ran echo")
}

func TestEscapeIsNamedForWhatItDoesInTheMenuOfScopes(t *testing.T) {
	t.Parallel()
	model := providertest.New(t, callOf("echo", `{"message":"x"}`))
	screen := workbench(storytest.New(t), model, mcptest.New(t)).Say("go").See("esc say no and stop")
	screen.Answer("a always", "a").See("this tool always").Lacks("say no and stop").Press("esc").See("y once", "esc say no and stop")
}

func TestACallThatFailsPrintsWhatItsServerWroteToStderr(t *testing.T) {
	t.Parallel()
	home := storytest.New(t)
	// The pause lets stderr be read before the answer, which comes on another pipe.
	home.Write("server.sh", `echo starting >&2; while read -r line; do
		case $line in *tools/call*) echo ZeroDivisionError >&2; sleep 0.5;; esac; printf '%s\n' "$line"; done | `+mcptest.Command(t))
	home.Run("mcp", "call", "fail", "--mcp", "sh server.sh").Exits(1).PrintsExactly("valve is stuck\n").Says("[stderr] ZeroDivisionError").Omits("starting")
	home.Run("mcp", "call", "echo", "--mcp", "sh server.sh").Succeeds().Omits("ZeroDivisionError")
}
