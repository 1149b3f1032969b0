package servers

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/widget/shell"
	"github.com/triptych/triptych/ui/internal/widget/shell/shelltest"
)

// A bench is a pane on a hub, with as much of a chat as the pane uses.
type bench struct {
	*shelltest.Screen
	shell.Chat
	pane     *Pane
	agent    session.Agent
	attached []shell.Attachment
}

func newBench(tb testing.TB, options Options, servers ...mcpconn.Server) *bench {
	hub := mcptest.Hub(tb, mcpconn.Options{}, servers...)
	b := &bench{Screen: shelltest.New(tb), agent: session.Agent{Hub: hub}}
	b.Shell.Chat = b
	b.pane = New(b.Shell, hub, options)
	b.pane.SetFocus(true)
	b.Pane = b.pane
	b.Until("all is listed", func() bool {
		return len(b.pane.servers) == len(servers) && !slices.ContainsFunc(b.pane.servers, func(s *server) bool { return s.Listing })
	})
	return b
}

func (b *bench) Agent() session.Agent         { return b.agent }
func (b *bench) SetAgent(agent session.Agent) { b.agent = agent }
func (b *bench) Attach(a shell.Attachment)    { b.attached = append(b.attached, a) }

func (b *bench) CallTool(tool mcpconn.Tool, arguments json.RawMessage, done func(session.Entry)) {
	b.Go(func(ctx context.Context) func() {
		conversation, _ := b.agent.Open(session.ConversationOptions{})
		entry, _ := conversation.Call(ctx, tool.FullName(), arguments, nil)
		return func() { done(entry) }
	})
}

// goTo selects the best match of query.
func (b *bench) goTo(query string) *shelltest.Screen {
	return b.Press("/").Type(query).Press("enter", "esc")
}

func (b *bench) lastAttached() shell.Attachment {
	b.Until("something is attached", func() bool { return len(b.attached) > 0 })
	return b.attached[len(b.attached)-1]
}

func TestSearchNarrowsTheTreeAndKeepsTheSelection(t *testing.T) {
	b := newBench(t, Options{}, mcptest.New(t).Server())
	b.See("test", "10 tools", "Repeats a message.", "2 resources", "greet")
	shelltest.Fits(t, b.pane)
	b.Press("/").Type("DP_SET").See("dp-set").Lacks("echo")
	shelltest.Fits(t, b.pane)
	b.Press("esc").See("echo", "›  ✓ dp-set").Press("left", "left").Lacks("echo")
	b.Press("/").Type("nothing-like-it").See("Nothing matches")
}

func TestSwitchingAToolChangesOnlyThatTool(t *testing.T) {
	b := newBench(t, Options{}, mcptest.New(t).Server())
	offered := func() (names []string) {
		for _, tool := range b.agent.Hub.Tools() {
			if b.agent.Offers(tool) {
				names = append(names, tool.Name)
			}
		}
		return names
	}
	b.agent.Tools = []string{"nap"}
	b.goTo("echo").See("○ echo")
	before := b.pane.offered.tokens["test"]
	b.Press("space").See("✓ echo")
	if got := offered(); !slices.Equal(got, []string{"echo", "nap"}) || b.pane.offered.tokens["test"] <= before {
		t.Fatalf("offered %v at %d tokens, %d before", got, b.pane.offered.tokens["test"], before)
	}
	if b.Press("space").See("○ echo"); !slices.Equal(offered(), []string{"nap"}) {
		t.Fatal(offered())
	}
}

func TestACallIsMadeRememberedAndSentToTheChat(t *testing.T) {
	server := mcptest.New(t)
	options := Options{
		ArgumentsFile: filepath.Join(t.TempDir(), "arguments.json"),
		Secret:        func(arguments json.RawMessage) bool { return strings.Contains(string(arguments), "hunter2") },
	}
	b := newBench(t, options, server.Server())
	b.goTo("dp-set").Press("enter").See("value  number, required", "tokens in each request")
	shelltest.Fits(t, b.Top())
	b.Press("enter").Type("P2").Press("enter").Type("4").Press("enter").See(`ran dp-set with {"point":"P2","value":4}`)
	b.Press("e", "tab").Type("2").Press("enter").See(`ran dp-set with {"point":"P2","value":42}`).Press("a")
	if got := b.lastAttached().Text; !strings.Contains(got, "test/dp-set") || !strings.Contains(got, "ran dp-set") {
		t.Fatal(got)
	}
	b.goTo("echo").Press("c").Type("hunter2").Press("enter").See("ran echo")

	later := newBench(t, options, server.Server())
	later.goTo("dp-set").Press("c").See("P2", "42").Press("esc")
	later.goTo("echo").Press("c").See("message*").Lacks("hunter2")
}

func TestAnImageIsSavedAsItsBytes(t *testing.T) {
	t.Chdir(t.TempDir())
	b := newBench(t, Options{}, mcptest.New(t).Server())
	b.goTo("image").Press("c", "enter").See("image/png").Press("s").See("image.png").Press("enter").See("Saved")
	if data, err := os.ReadFile("image.png"); !strings.HasPrefix(string(data), "\x89PNG") {
		t.Fatalf("%q, %v", data, err)
	}
	if b.Press("a"); len(b.lastAttached().Images) != 1 {
		t.Fatal("the image should go to the chat as one")
	}
}

func TestResourcesTemplatesAndPrompts(t *testing.T) {
	b := newBench(t, Options{}, mcptest.New(t).Server())
	b.goTo("points").Press("enter").Type("P2/a b").Press("enter").See("contents of test://points/P2%2Fa%20b").Press("esc")
	b.goTo("greet").Press("enter").Type("Al").See("Suggested: Alan").Press("ctrl+n", "enter").See("Say hello to Alan.").Press("esc")

	b.pane.Mentions("manu")[0].Pick()
	if got := b.lastAttached(); got.Label != "test://manual" || got.Text != "contents of test://manual" {
		t.Fatalf("%+v", got)
	}
	b.attached = nil
	commands := b.pane.Commands()
	commands[slices.IndexFunc(commands, func(c shell.Command) bool { return c.Name == "greet" })].Run("Ada Lovelace")
	if got := b.lastAttached().Text; got != "Say hello to Ada Lovelace." {
		t.Fatal(got)
	}
}

func TestASubscribedResourceIsReadAgainWhenItChanges(t *testing.T) {
	server := mcptest.New(t)
	server.AddTool("touch", "", "", func(ctx context.Context, _ json.RawMessage) (string, error) {
		return "done", server.MCP.SendNotificationToClient(ctx, "notifications/resources/updated", map[string]any{"uri": "test://manual"})
	})
	b := newBench(t, Options{}, server.Server())
	b.goTo("test://manual").Press("enter").See("contents of test://manual").Press("u").See("· subscribed")
	server.MCP.AddResource(mcp.NewResource("test://manual", "manual"), func(context.Context, mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: "test://manual", Text: "second edition"}}, nil
	})
	if _, err := b.agent.Hub.Call(t.Context(), mcpconn.Call{Server: "test", Tool: "touch"}); err != nil {
		t.Fatal(err)
	}
	b.See("second edition", "· changed")
}

func TestChangedToolsAndTheirWarningsShow(t *testing.T) {
	server := mcptest.New(t)
	b := newBench(t, Options{}, server.InProcess())
	b.Until("the new tool shows", func() bool {
		server.AddTool("odd name", "", "", nil)
		return strings.Contains(b.Text(), "test: added odd name")
	})
	b.See("new ! ")
	b.goTo("odd name").Press("enter").See("no description")
	server.AddTool("odd name", "Now it has one.", "", nil)
	b.See("Changes", "Now it has one.").Lacks("no description").Press("tab").See(`+  "description": "Now it has one."`)
}

func TestAFailedServerSaysWhy(t *testing.T) {
	b := newBench(t, Options{}, mcpconn.Server{Name: "broken", Problem: errors.New("exited with code 1\nKeyError: \x1b[31mTOKEN")})
	b.See("1 failed", "✗ broken  exited with code 1", "KeyError: TOKEN").Press("enter").See("broken · failed", "KeyError: TOKEN")
	shelltest.Fits(t, b.Top())
}

func TestATracebackKeepsItsIndentation(t *testing.T) {
	failure := errors.New("exited 1: NameError\n  Traceback:\n    File \"s.py\"\n      oops()\n  NameError")
	newBench(t, Options{}, mcpconn.Server{Name: "py", Command: "python3", Problem: failure}).
		See("    Traceback:", "      File \"s.py\"", "        oops()").Lacks("      NameError")
}

func TestDetailsShowStderrAsItComes(t *testing.T) {
	b := newBench(t, Options{}, mcptest.Stdio(t))
	b.Press("i").See("mcptest 1.0", "stdio").Press("tab").See("nothing to stderr")
	if _, err := b.agent.Hub.Call(t.Context(), mcpconn.Call{Server: "test", Tool: "crash"}); err == nil {
		t.Fatal("the call should fail")
	}
	b.See("crashing as asked").Press("tab", "tab").See("A server for tests.")
}

func TestWireFollowsFiltersAndSaves(t *testing.T) {
	t.Chdir(t.TempDir())
	b := newBench(t, Options{}, mcptest.New(t).Server())
	b.Press("w").See("→ tools/list", "← tools/list", "http 200")
	if _, err := b.agent.Hub.Call(t.Context(), mcpconn.Call{Server: "test", Tool: "fail"}); err != nil {
		t.Fatal(err)
	}
	b.See("valve is stuck")
	shelltest.Fits(t, b.Top())
	b.Press("/").Type("call error").Press("enter").See("1 frame\n").Lacks("tools/list").Press("s", "enter").See("Saved")
	var frame mcpconn.Frame
	if data, _ := os.ReadFile("wire.jsonl"); json.Unmarshal(data, &frame) != nil || frame.Kind != mcpconn.FrameReceived {
		t.Fatalf("saved %s", data)
	}
	b.Press("c").See("No frames to show")
}

func TestPromptArguments(t *testing.T) {
	blanks := []mcpconn.PromptArgument{{Name: "city"}, {Name: "state"}}
	for line, want := range map[string]map[string]string{
		`"New York" NY`:    {"city": "New York", "state": "NY"},
		`state=TX Austin`:  {"city": "Austin", "state": "TX"},
		`{"state":"TX"}`:   {"state": "TX"},
		`a=b`:              {"city": "a=b"},
		`it's too much so`: {"city": "it's too much so"},
	} {
		if got, whole := promptArguments(blanks, line); !maps.Equal(got, want) || whole == strings.HasPrefix(line, "it's") {
			t.Errorf("%s: %v, whole %v", line, got, whole)
		}
	}
}

func TestRandomKeysNeverBreakAFrame(t *testing.T) {
	t.Chdir(t.TempDir()) // Some keys save files.
	server := mcptest.New(t)
	server.MCP.DeleteTools("nap", "flood")
	server.AddTool("\x1b]0;中文\a", "wide 👩‍🔬\n\u202eand \x1b[2Jodd", `{"type":"object","properties":{"\u001b[1m":{"enum":["\n"]}}}`,
		func(context.Context, json.RawMessage) (string, error) { return "\x1b]0;title\a\r\n\t中", nil })
	b := newBench(t, Options{}, server.InProcess(), mcpconn.Server{Name: "broken", Problem: errors.New("no\n\x1b[2J")})
	names := strings.Fields("up down down down left right end home enter enter enter esc esc tab space c i w u e a / n ctrl+s ctrl+r")
	random := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		b.Press(names[random.IntN(len(names))])
		if b.Top() == nil {
			b.pane.Mouse(shell.Mouse{Kind: shell.WheelDown})
			shelltest.Fits(t, b.pane)
		} else {
			shelltest.Fits(t, b.Top())
		}
		if random.IntN(10) == 0 {
			b.Settle()
		}
	}
}

func FuzzServerText(f *testing.F) {
	f.Add(`{"id":1,"result":{"_meta":{},"isError":true,"content":[`)
	f.Add(`city="New York" it's`)
	f.Fuzz(func(t *testing.T, text string) {
		frames := annotate([]mcpconn.Frame{{Kind: mcpconn.FrameReceived, ID: "1", Data: text}})
		w := &wire{s: shelltest.New(t).Shell, frames: frames}
		w.list()
		shelltest.Fits(t, w)
		blanks := []mcpconn.PromptArgument{{Name: "city"}, {Name: "x" + text, Description: text}}
		promptArguments(blanks, text)
		if schema := (blankForm{blanks: blanks}).schema(); !json.Valid(schema) {
			t.Fatalf("%s", schema)
		}
	})
}
