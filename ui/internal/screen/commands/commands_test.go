package commands

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/skills"
	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/hooks"
	"github.com/triptych/triptych/ui/internal/screen/turns"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
	"github.com/triptych/triptych/ui/internal/widget/shell/shelltest"
)

// A bench is the commands on a real runner, with a server and no panes.
type bench struct {
	*shelltest.Screen
	set    *Set
	notes  notes
	refill string
	quit   bool
}

// notes stands where the conversation would, and keeps what is noted there.
type notes struct {
	turns.Pane
	text string
}

func (n *notes) Apply(event session.Event) {
	if added, ok := event.(session.Added); ok {
		n.text += added.Entry.Message.Content
	}
}

func (*notes) SetPath([]session.Entry) {}

func newBench(t *testing.T) *bench {
	b := &bench{Screen: shelltest.New(t)}
	hub := mcptest.Hub(t, mcpconn.Options{}, mcptest.New(t).InProcess())
	hub.Wait(t.Context())
	runner := turns.New(b.Shell, turns.Options{Approver: func() turns.Approve { return nil }, Agent: session.Agent{
		Hub: hub, Model: providertest.New(t).Client(), ContextWindow: 8192,
		Instructions: []session.Instruction{{Source: "AGENTS.md", Text: "Answer in Latin."}},
	}})
	runner.Connect(turns.Views{Conversation: &b.notes, Trace: new(notes), AgentChanged: func() {}, ChatChanged: func() {}})
	b.Chat = runner
	b.set = &Set{
		Shell: b.Shell, Runner: runner, Others: func() []shell.Command { return nil },
		Refill: func(text string) { b.refill = text }, Quit: func() { b.quit = true },
		Expenses: func() []session.Expense { return runner.Conversation().Expenses() },
	}
	return b
}

func (b *bench) run(line string) *shelltest.Screen {
	b.set.Run(line)
	return b.Screen
}

// withSkills gives the bench a skill for each name and header.
func (b *bench) withSkills(t *testing.T, headers map[string]string) *bench {
	root := t.TempDir()
	for name, header := range headers {
		if err := os.CopyFS(filepath.Join(root, name), fstest.MapFS{"SKILL.md": {Data: []byte("---\n" + header + "\n---\nBody")}}); err != nil {
			t.Fatal(err)
		}
	}
	b.set.Skills = skills.New("skills", func() skills.Found { found, _ := skills.Scan(root); return found }, func(string) {})
	b.set.Skills.Offer(t.Context(), b.Chat.Agent().Hub, "", nil)
	return b
}

func TestALineIsACommandOnlyIfItLooksLikeOne(t *testing.T) {
	b := newBench(t)
	for _, prompt := range []string{"hello", "/etc/hosts is odd", "/a.txt", "!", "!?", "![chart](a.png)", "exit now"} {
		if b.set.Run(prompt) {
			t.Errorf("%q was taken for a command", prompt)
		}
	}
	for _, line := range []string{"exit", "/quit", " /EXIT "} {
		if b.quit = false; !b.set.Run(line) || !b.quit {
			t.Errorf("%q did not quit", line)
		}
	}
}

func TestAFaultyLineIsExplainedAndGivenBack(t *testing.T) {
	for line, want := range map[string]string{
		"/contxt":          `did you mean "/context"?`,
		"/clear":           `did you mean "/new"?`,
		"/zzzzzz":          "/help lists them",
		`/call echo {"a":`: "not valid JSON",
		"/call echo [1]":   "must be a JSON object",
		"/tools ecko":      `did you mean "echo"?`,
	} {
		b := newBench(t)
		if b.run(line); b.refill != line || !strings.Contains(b.notes.text, want) {
			t.Errorf("%s noted %q and gave back %q", line, b.notes.text, b.refill)
		}
	}
}

func TestToolsAreChosenForTheChatOrTheNextMessage(t *testing.T) {
	b := newBench(t)
	b.run("/tools echo, dp-*").See("2 of", "this chat")
	b.run("/tools next none").See("0 of", "the next message")
	if chat, next := b.Chat.Agent().Tools, b.set.Runner.NextTools; !slices.Equal(chat, []string{"echo", "dp-*"}) || next == nil || len(next) > 0 {
		t.Errorf("the chat has %q, and the next message %q", chat, next)
	}
	if b.run("/tools all"); b.Chat.Agent().Tools != nil {
		t.Errorf("the chat has %q", b.Chat.Agent().Tools)
	}
	if got := b.set.completeTool("SET"); !slices.Equal(got, []string{"dp-set"}) {
		t.Errorf("the completions are %q", got)
	}
}

func TestACommandAboutTheChatWaitsForItToLoad(t *testing.T) {
	b, loaded := newBench(t), make(chan struct{})
	b.set.Runner.Open(func(_ context.Context, agent session.Agent, _ func([]session.Entry)) (*session.Conversation, error) {
		<-loaded
		prompt := session.Entry{ID: "p", Kind: session.KindPrompt, Status: session.StatusDone, Message: provider.Message{Role: provider.RoleUser, Content: "The stored prompt"}}
		return agent.Open(session.ConversationOptions{Entries: []session.Entry{prompt}, Leaf: "p"})
	}, func(err error) { t.Error(err) })
	b.run("/edit")
	close(loaded)
	b.See("Edit the prompt", "The stored prompt").Type(", too").See("The stored prompt, too")
}

func TestContextShowsAnInstructionUntilItIsSwitchedOff(t *testing.T) {
	b := newBench(t)
	b.run("/context").See("of 8k tokens", "from AGENTS.md", "dp-set")
	shelltest.Fits(t, b.Top())
	b.Press("esc")
	b.run("/instructions").See("Answer in Latin.").Press("enter").See("are off").Lacks("on, ~").Press("esc")
	b.run("/context").See("of 8k tokens").Lacks("  from AGENTS.md")
}

func TestContextCountsTheSkillsAsATurnWouldSendThem(t *testing.T) {
	headers := map[string]string{}
	for n := range 40 {
		headers[fmt.Sprint("chore-", n)] = "description: " + strings.Repeat("A routine chore. ", 40)
	}
	b := newBench(t).withSkills(t, headers)
	b.run("/context").See("skills, 1 tool")
	if total := b.Chat.Conversation().Budget(t.Context()).Total; total > 2000 {
		t.Errorf("the request has %d tokens", total)
	}
}

func TestCostNeverShowsAnUnknownAsZero(t *testing.T) {
	b := newBench(t)
	b.run("/cost").See("no model call yet")
	priced := provider.Usage{Input: 1000, Cached: 600, CacheWrite: 100, Output: 7, Cost: provider.Cost{Dollars: 0.25, Known: true}, CostEstimated: true}
	text := look.Strip(strings.Join(drawExpenses(b.Look, []session.Expense{
		{Model: "big", Purpose: "replies", Calls: 2, Usage: priced},
		{Model: "small\x1b[2J", Purpose: "sampling", Calls: 1, Usage: provider.Usage{Input: 5}},
	}, 200), "\n"))
	text = strings.Join(strings.Fields(strings.ReplaceAll(text, "│", "")), " ")
	for _, want := range []string{"big replies 2 300 600 100 7 ~$0.25", "sampling 1 5 0 0 0 unknown", "Total 3 305 600 100 7 ~$0.25+", `[prices."small"]`} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in %s", want, text)
		}
	}
}

func TestCostKeepsAModelsNameWholeIn80Columns(t *testing.T) {
	for model, usage := range map[string]provider.Usage{
		"claude-sonnet-5":          {Input: 120_000, Cached: 90_000, CacheWrite: 20_000, Output: 7000},
		"big-thinker-70b-instruct": {Input: 120_000, Cached: 90_000, Output: 7000},
	} {
		text := look.Strip(strings.Join(drawExpenses(shelltest.New(t).Look, []session.Expense{{Model: model, Purpose: "summaries", Calls: 2, Usage: usage}}, 76), "\n"))
		if !strings.Contains(text, "\n"+model+" ") || strings.Contains(text, "Cache write") != (usage.CacheWrite > 0) {
			t.Errorf("got\n%s", text)
		}
	}
}

func TestSkillsListsEachSkillAndProblem(t *testing.T) {
	b := newBench(t).withSkills(t, map[string]string{
		"priming": "description: For a dry pump\nargument-hint: [pump]", "help": "description: Has a command's name",
		"quiet": "description: d\nuser-invocable: false", "broken": "name: broken",
	})
	b.run("/skills").See("For a dry pump", "model only", "problem")
	shelltest.Fits(t, b.Top())
	if b.Press("enter"); b.refill != "/skills help " {
		t.Errorf("the input has %q", b.refill)
	}
	if b.run("/skills").See("For a dry pump").Press("down").See("/priming [pump]").Press("enter"); b.refill != "/priming " {
		t.Errorf("the input has %q", b.refill)
	}
	b.run("/skills quiet").Until("it is refused", func() bool { return strings.Contains(b.notes.text, "no skill") })
	if all := b.set.All(); len(all) != len(b.set.own())+1 || all[len(all)-1].Name != "priming" {
		t.Errorf("the commands end with %+v", all[len(all)-1])
	}
}

func TestThePaletteFindsEachFeatureByItsUsualName(t *testing.T) {
	for word, command := range map[string]string{"cost": "/cost", "AGENTS.md": "/instructions", "skills": "/skills", "window": "/context", "clear": "/new", "usage": "/cost"} {
		b := newBench(t)
		b.set.Palette()
		b.Type(word).See(b.Look.Glyph.Pointer + " " + command)
	}
}

func TestHooksShowsWhatRunsButNoKey(t *testing.T) {
	s, secrets := shelltest.New(t), new(redact.Secrets)
	secrets.Add(providertest.Key)
	Hooks(s.Shell, nil, "/settings/hooks.json", secrets).Run("")
	s.See("No hook is in use", "/settings/hooks.json").Press("esc")

	file := &hooks.File{Path: "h.json", Skipped: []string{"the event Setup"}}
	file.Hooks = []hooks.Hook{{Event: "PreToolUse", Matcher: "Bash", Command: "guard \x1b[2J " + providertest.Key}}
	Hooks(s.Shell, file, "", secrets).Run("")
	s.See("PreToolUse on Bash", "guard", "Setup").Lacks(providertest.Key)
	shelltest.Fits(t, s.Top())
}
