//go:build unix

package stories

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/mcpconn/oauthtest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// A trait is something that a command does, and so a guarantee that it must be seen to keep.
// A command without the trait is checked for not doing it.
type trait int

const (
	shows      trait = 1 << iota // it prints text from a model, server or file
	exact                        // and does so unchanged to a pipe
	starts                       // it starts the listed servers
	asks                         // it asks before it acts, unless --yes
	remote                       // with --backend it runs there
	noSettings                   // it reads neither config.toml nor .env
)

// A command is one of triptych's, with a use of it that works in a world.
type command struct {
	name   string
	traits trait
	args   []string
	// until is what a command that stays has said once it is under way.
	until string
}

func (c command) has(t trait) bool { return c.traits&t != 0 }

func (c command) line(flags ...string) []string {
	return slices.Concat(strings.Fields(c.name)[1:], c.args, flags)
}

// commands has every command, in an order in which each finds what it needs.
func (w *world) commands() []command {
	use := func(name string, traits trait, args ...string) command {
		return command{name: strings.TrimSpace("triptych " + name), traits: traits, args: args}
	}
	staying := func(until string, c command) command { c.until = until; return c }
	web := "--mcp=web=" + w.issuer
	return []command{
		staying("The end.", use("", shows|starts)),
		use("ask", shows|exact|starts, "go"),
		use("batch", shows, "p.yaml", "--input", "rows.csv", "--output", "out.csv"),
		use("eval", shows|starts, "evals.yaml"),
		use("doctor", shows|starts, "--call"),
		staying("serving http", use("serve", 0, "--listen", ":0")),
		use("trust", asks),

		use("mcp list", starts),
		use("mcp tools", shows|starts),
		use("mcp call", shows|exact|starts, "odd"),
		use("mcp resources", shows|starts),
		use("mcp read", shows|exact|starts, "test://odd"),
		use("mcp prompts", shows|starts),
		use("mcp prompt", shows|exact|starts, "odd"),
		use("mcp check", shows|starts, "checks.yaml"),
		use("mcp diff", shows|starts, "tools.json"),
		staying("/authorize", use("mcp login", 0, "web", "--no-browser", web)),
		use("mcp logout", 0, "web", web),
		use("mcp import", shows|asks),
		use("mcp add", 0, "added", w.server),
		use("mcp remove", 0, "added"),

		use("sessions import", shows, "chat.json"),
		use("sessions list", shows),
		use("sessions show", shows|exact, w.chat),
		use("sessions search", shows, "after"),
		use("sessions export", shows|exact, w.chat),
		use("sessions rename", 0, w.chat, w.text),
		use("sessions rm", asks, w.chat),

		use("knowledge add", shows|remote, "kb", "docs"),
		use("knowledge list", shows|remote, "kb"),
		use("knowledge rm", asks|remote, "kb"),
		use("data add", shows|remote, "d", "rows.csv"),
		use("data list", shows|remote),
		use("data rm", asks|remote, "d"),
		use("memory list", shows|remote),
		use("memory rm", asks|remote, "--all"),

		use("completion bash", noSettings),
		use("completion fish", noSettings),
		use("completion powershell", noSettings),
		use("completion zsh", noSettings),
	}
}

func TestEveryCommandIsHeldToTheGuarantees(t *testing.T) {
	t.Parallel()
	surface, err := os.ReadFile("../cli/testdata/surface.txt")
	if err != nil {
		t.Fatal(err)
	}
	var want, got []string
	for line := range strings.Lines(string(surface)) {
		name := strings.TrimSpace(line)
		isGroup := name != "triptych" && strings.Count(string(surface), "\n"+name+" ") > strings.Count(string(surface), "\n"+name+" --")
		if !strings.Contains(name, " --") && !isGroup {
			want = append(want, name)
		}
	}
	for _, c := range new(world).commands() {
		got = append(got, c.name)
	}
	slices.Sort(want)
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("world.commands has\n%q\nbut the commands are\n%q", got, want)
	}
}

// A world is a home in which every command has something to work on, and where
// the model, the server and the files all say the same text.
type world struct {
	*storytest.Home
	model                      *providertest.Server
	text, chat, server, issuer string
}

// startedFile gets the environment of the listed stdio server when that starts.
const startedFile = "started.env"

func newWorld(t *testing.T, text string) *world {
	w := &world{Home: storytest.New(t), text: text}
	encode := func(value any) string { encoded, _ := json.Marshal(value); return string(encoded) }
	w.model = providertest.New(t, providertest.Func(func(r providertest.Request) providertest.Reply {
		switch tools := r.ToolNames(); {
		case len(r.Results()) > 0:
			return providertest.Text(text, " The end.")
		case slices.Contains(tools, "odd") && r.Last() != "refused":
			return providertest.Reasoning(text).Text(text).Calls(providertest.Call{Name: "odd", Arguments: encode(map[string]string{"note": text})})
		}
		return providertest.Fail(400, text)
	}))
	w.server = keyless(t, talkingServer(t, text).URL)
	w.issuer = oauthtest.New(t, w.server, oauthtest.Options{}).URL + "/mcp"
	w.Env["OPENAI_API_KEY"], w.Env["OPENAI_BASE_URL"], w.Env["TRIPTYCH_API_KEY"] = providertest.Key, w.model.URL, teamKey
	w.Env["GORACE"] = "atexit_sleep_ms=0" // The stdio server is this test binary, which would wait a second to exit.
	w.Configure(`model = "test-model"` + "\nallow = [\"odd\"]\n")

	w.Write("server.sh", "env >"+startedFile+"; exec "+mcptest.Command(t))
	w.Write(w.config("mcp.json"), fmt.Sprintf(`{"mcpServers":{"talker":{"url":%q},"child":{"command":"sh","args":["server.sh"]}}}`, w.server))
	w.Write(filepath.Join(w.Root, ".cursor/mcp.json"), `{"mcpServers":{"other":{"command":"true","disabled":true,"args":[`+encode(hostile)+`]}}}`)
	w.Write("tools.json", `[{"name":`+encode(text)+`}]`)
	w.Write("checks.yaml", "- {tool: odd, expect: {contains: something else}}")
	w.Write("evals.yaml", "{runs: 1, cases: [{prompt: go, expect: {calls: {tool: odd, arguments: {note: other}}}}, {prompt: refused}]}")
	w.Write("p.yaml", fmt.Sprintf("- block_type: MCPAgentBlock\n  block_config: {block_name: b, input_cols: [question], output_cols: [trace], "+
		"model: openai/test-model, mcp_server_url: %q}", w.server))
	w.Write("rows.csv", "question,\""+hostile+"\"\nwhy,=1+1\nrefused,\n")
	w.Write("docs/"+hostile+".txt", "text")
	w.Write("docs/"+hostile+".png", "\x00\x00\x00")
	w.Write("chat.json", `[{"role":"user","content":`+encode(text)+`}]`)
	w.chat = importChat(w.Home, text)
	w.Run("mcp", "call", "--memory", "memory.add", `{"content":`+encode(hostile)+"}").Succeeds()
	w.started()
	return w
}

func (w *world) config(name string) string { return filepath.Join(w.ConfigDir, name) }

// started returns the environment of the stdio server, if it has run since the last call.
func (w *world) started() string {
	environ, _ := os.ReadFile(w.Path(startedFile))
	_ = os.Remove(w.Path(startedFile))
	return string(environ)
}

func talkingServer(t *testing.T, text string) *mcptest.Server {
	server := mcptest.New(t)
	server.AddTool("odd", text, "", func(context.Context, json.RawMessage) (string, error) { return text, nil })
	server.MCP.AddResource(mcp.NewResource("test://odd", text, mcp.WithResourceDescription(text)),
		func(context.Context, mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
			return []mcp.ResourceContents{mcp.TextResourceContents{URI: "test://odd", Text: text}}, nil
		})
	server.MCP.AddPrompt(mcp.NewPrompt("odd", mcp.WithPromptDescription(text)), func(context.Context, mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return mcp.NewGetPromptResult(text, []mcp.PromptMessage{mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(text))}), nil
	})
	return server
}

// keyless stands in front of a server that must never be sent one of our keys.
func keyless(t *testing.T, address string) string {
	target, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: target.Scheme, Host: target.Host})
	proxy.ErrorLog = log.New(io.Discard, "", 0) // It would tell of each client that quits.
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if sent := fmt.Sprint(r.URL, r.Header); strings.Contains(sent, providertest.Key) || strings.Contains(sent, teamKey) {
			t.Errorf("an MCP server was sent a key: %s", sent)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(func() { web.CloseClientConnections(); web.Close() })
	return web.URL + target.Path
}

func (c command) isScreen() bool { return c.name == "triptych" }

// wide is a terminal in which no message wraps.
var wide = storytest.Terminal{Width: 220, Height: 40}

// onTerminal runs a command to its end, or until it is under way, and checks that it leaves the terminal as it was.
func (w *world) onTerminal(c command, flags ...string) *storytest.Screen {
	screen := w.ScreenIn(wide, c.line(flags...)...)
	if c.isScreen() {
		screen.Match(`talker .*\d+ tools`).Match(`child .*\d+ tools`).Say("go")
	}
	if c.until != "" {
		screen.See(c.until).Signal(syscall.SIGTERM)
	}
	return screen.Exits(screen.Wait())
}

// piped runs a command with no terminal, to its end or until it is under way.
func (w *world) piped(c command, flags ...string) *storytest.Result {
	run := w.Spawn(c.line(flags...)...)
	if c.until != "" {
		run.Await(c.until)
		run.Signal(syscall.SIGTERM)
	}
	return run.Wait()
}
