package session_test

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/session"
)

func TestAnswerNowKeepsTheThoughtAndAValidHistory(t *testing.T) {
	script := []providertest.Reply{
		calling(`echo {"text":"a"}`), providertest.Reasoning("The valve may be").Hang(), calling(`echo {"text":"b"}`), providertest.Text("It is stuck."),
	}
	inEachFormat(t, script, func(t *testing.T, model *providertest.Server, agent session.Agent) {
		agent.Effort = "high"
		conv := open(t, agent)
		expect(t, "AnswerNow with no turn", conv.AnswerNow(), false)

		result, err := conv.Send(t.Context(), session.Prompt{Text: "Why?"}, func(event session.Event) {
			switch event.(type) {
			case session.ReasoningDelta:
				expect(t, "AnswerNow during a thought", conv.AnswerNow(), true)
			case session.TextDelta:
				expect(t, "AnswerNow during the answer", conv.AnswerNow(), false)
			}
		})
		if err != nil || result.Text != "It is stuck." {
			t.Fatalf("the turn gave %q, %v", result.Text, err)
		}
		expect(t, "the path", outline(conv.Path()),
			[]string{"prompt:done", "reply:done", "result:done", "reply:stopped", "reply:done", "result:done", "reply:done"})
		cut := conv.Path()[3]
		expect(t, "the thought", cut.Message.Reasoning, "The valve may be")
		expect(t, "its mark", cut.Model.CutShort, true)

		send(t, conv, "And now?")
		requests := model.Requests()
		expectIn(t, session.Messages(requests[2].Messages).String(), "assistant: The valve may be…\nuser: Stop thinking")
		var hard []bool
		for _, request := range requests {
			hard = append(hard, gjson.GetBytes(request.Body, `@dig:effort|0`).Str == "high")
		}
		expect(t, "the requests that think hard", hard, []bool{true, true, false, false, true})
	})
}

func TestASummaryKeepsTheTemperatureHasACapAndDoesNotThink(t *testing.T) {
	for effort, want := range map[string]string{"high": "none", "off": ""} {
		model := providertest.New(t)
		agent := agentWith(t, model)
		agent.Temperature, agent.Effort, agent.ContextWindow = new(0.25), effort, 4000
		conv := open(t, agent)
		send(t, conv, "Hello")
		if err := conv.Compact(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
		body := gjson.ParseBytes(lastRequest(model).Body)
		expect(t, "the temperature", body.Get("temperature").Num, 0.25)
		expect(t, "the cap", body.Get("max_tokens").Int(), 4000/6)
		expect(t, "the effort", body.Get("reasoning.effort").Str, want)
	}
}
