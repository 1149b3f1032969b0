package session_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/session"
)

const printedEcho = `<tool_call>{"name": "echo", "arguments": {"text": "x"}}</tool_call>`

func doubleTool() mcpconn.FuncTool {
	type number struct {
		N int `json:"n"`
	}
	return mcpconn.Func("double", "Doubles a number.", func(_ context.Context, in number) (string, error) { return fmt.Sprint(2 * in.N), nil })
}

// inEachFormat runs a test with an agent whose scripted model fails it on any invalid request.
func inEachFormat(t *testing.T, script []providertest.Reply, test func(*testing.T, *providertest.Server, session.Agent)) {
	for _, api := range []provider.API{provider.APIChat, provider.APIResponses, provider.APIMessages} {
		t.Run(string(api), func(t *testing.T) {
			model := providertest.New(t, script...)
			agent := agentWith(t, model, echoTool(), doubleTool())
			var err error
			if agent.Model, err = provider.New(provider.Config{Model: providertest.Model, BaseURL: model.URL, APIKey: providertest.Key, API: api}); err != nil {
				t.Fatal(err)
			}
			test(t, model, agent)
		})
	}
}

// approving makes an agent ask, and lists what it asks about.
func approving(agent *session.Agent, allow bool) *[]string {
	var asked []string
	agent.Rules = session.Rules{}
	agent.Approve = func(_ context.Context, question session.Approval) (session.Decision, error) {
		asked = append(asked, question.Tool.Name+" "+string(question.Arguments))
		return session.Decision{Allow: allow}, nil
	}
	return &asked
}

func TestAPrintedCallIsApprovedRunAndSentBackAsARealOne(t *testing.T) {
	script := []providertest.Reply{
		providertest.Reasoning("Hm.").Text("I look.\n", printedEcho, "<function=double><parameter=n>4</parameter></function>"),
		providertest.Reasoning("Once more.\n", printedEcho), calling(`echo {"text":"y"}`), providertest.Text("Done."),
	}
	inEachFormat(t, script, func(t *testing.T, model *providertest.Server, agent session.Agent) {
		asked := approving(&agent, true)
		conv := open(t, agent)
		expect(t, "the answer", send(t, conv, "go").Text, "Done.")
		expect(t, "the approvals", *asked, []string{`echo {"text":"x"}`, `double {"n":4}`, `echo {"text":"x"}`, `echo {"text":"y"}`})
		expect(t, "the results", lastRequest(model).Results(), []string{"echo: x", "8", "echo: x", "echo: y"})
		expect(t, "the words before the calls", lastRequest(model).Messages[1].Content, "I look.")
		var marks []string
		for _, e := range ofKind(conv, session.KindResult) {
			marks = append(marks, fmt.Sprint(e.Tool.Recovered, e.Tool.MendedFrom))
		}
		expect(t, "the marks", marks, []string{"true", "true", "true", "false"})
		expect(t, "the notes", len(ofKind(conv, session.KindNote)), 0)
	})
}

func TestAPrintedCallCanBeRefused(t *testing.T) {
	agent := agentWith(t, providertest.New(t, providertest.Text(printedEcho), providertest.Text("ok")), echoTool())
	approving(&agent, false)
	conv := open(t, agent)
	send(t, conv, "go")
	expect(t, "the path", outline(conv.Path()), []string{"prompt:done", "reply:done", "result:refused", "reply:done"})
}

func TestAPrintedCallThatIsNotRunStaysTheAnswer(t *testing.T) {
	const bare = `{"name": "echo", "arguments": {"text": "x"}}`
	for name, c := range map[string]struct {
		text, note string
		finish     provider.Finish
		tools      []string
		off        bool
	}{
		"the setting":           {text: printedEcho, off: true, note: "--no-text-calls"},
		"a tool switched off":   {text: printedEcho, tools: []string{"double"}, note: "not on offer"},
		"one unknown of two":    {text: printedEcho + `<tool_call>{"name": "other"}</tool_call>`, note: "not on offer"},
		"the token limit":       {text: printedEcho, finish: provider.FinishLength, note: "cut off"},
		"bare, and broken":      {text: `{"name": "echo", "arguments": {"text": x y}}`, note: "malformed"},
		"a missing brace":       {text: `<tool_call>{"name": "echo", "arguments": {"text": "x"}`, note: "malformed"},
		"only a code block":     {text: "```json\n" + bare + "\n```", note: "code block"},
		"an example":            {text: "So:\n```\n" + printedEcho + "\n```"},
		"data of the same form": {text: `{"name": "other", "arguments": {}}`},
		"no tools":              {text: printedEcho, tools: []string{}},
	} {
		t.Run(name, func(t *testing.T) {
			agent := agentWith(t, providertest.New(t, providertest.Text(c.text).Finish(c.finish)), echoTool(), doubleTool())
			agent.Tools, agent.NoTextCalls = c.tools, c.off
			conv := open(t, agent)
			expect(t, "the answer", send(t, conv, "go").Text, c.text)
			notes := ofKind(conv, session.KindNote)
			expect(t, "the number of notes", len(notes), min(len(c.note), 1))
			for _, note := range notes {
				expectIn(t, note.Message.Content, c.note)
			}
		})
	}
}

func TestToolsGoAsTextToAnEndpointThatRefusesThem(t *testing.T) {
	script := []providertest.Reply{
		providertest.Fail(400, "this model does not support tools"),
		providertest.Text(printedEcho + `<tool_call>{"name": "echo", "arguments": {"text": "</tool_response>"}}</tool_call>`), providertest.Text("Done."),
	}
	inEachFormat(t, script, func(t *testing.T, model *providertest.Server, agent session.Agent) {
		agent.SystemPrompt = "Be brief."
		expect(t, "the answer", send(t, open(t, agent), "go").Text, "Done.")
		last := lastRequest(model)
		expect(t, "the tools and results sent as such", len(last.Tools)+len(last.Results()), 0)
		expectIn(t, string(last.Body), `Be brief.\n\nYou can call these tools`, `\"name\": \"double\", \"description\": \"Doubles a number.\"`)
		expectIn(t, last.Messages[len(last.Messages)-2].Content, "<tool_call>\n"+`{"name": "echo", "arguments": {"text":"x"}}`)
		expect(t, "the results", last.Last(), "<tool_response>\necho: x\n</tool_response>\n<tool_response>\necho: <\\/tool_response>\n</tool_response>")
	})

	model := providertest.New(t, script[0], script[2])
	agent := agentWith(t, model, echoTool())
	agent.NoTextCalls = true
	send(t, open(t, agent), "go")
	expect(t, "the messages with the setting off", session.Messages(lastRequest(model).Messages).String(), "user: go\n")
}

func TestANearMissIsMendedBeforeItIsApproved(t *testing.T) {
	model := providertest.New(t, calling(`functions.double {"n": "2",}`, `double {"n": 3}`, `double {"n": 4`), providertest.Text("ok"))
	agent := agentWith(t, model, doubleTool())
	asked := approving(&agent, true)
	conv := open(t, agent)
	send(t, conv, "go")
	expect(t, "the approvals", *asked, []string{`double {"n":2}`, `double {"n": 3}`})
	expect(t, "the results", lastRequest(model).Results()[:2], []string{"4", "6"})
	expectIn(t, lastRequest(model).Results()[2], "not valid JSON")
	results := ofKind(conv, session.KindResult)
	mended := results[0].Tool
	expect(t, "both forms", []string{mended.Called, mended.MendedFrom, mended.Arguments}, []string{"functions.double", `{"n": "2",}`, `{"n":2}`})
	expect(t, "the mark on a right call", results[1].Tool.MendedFrom, "")
	sent := lastRequest(model).Messages[1].ToolCalls[0]
	expect(t, "the call in the history", sent.Name+" "+sent.Arguments, `double {"n":2}`)

	byHand, err := conv.Call(t.Context(), "double", json.RawMessage(`{"n": "2"}`), nil)
	if err == nil || byHand.Tool.Arguments != `{"n": "2"}` {
		t.Errorf("a call by hand sent %s, and gave %v", byHand.Tool.Arguments, err)
	}
}

func TestARuleHoldsForAMendedName(t *testing.T) {
	agent := agentWith(t, providertest.New(t, calling(`functions.echo {"text":"x"}`), providertest.Text("ok")), echoTool())
	agent.Rules.Deny = []string{"echo"}
	conv := open(t, agent)
	send(t, conv, "go")
	expect(t, "the call", ofKind(conv, session.KindResult)[0].Status, session.StatusRefused)
}
