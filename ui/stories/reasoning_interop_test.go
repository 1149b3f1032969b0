//go:build interop

package stories

import (
	"slices"
	"strings"
	"testing"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// realReasoningTurn offers one tool, since each token of the prompt is slow to read.
func realReasoningTurn(t *testing.T, home *storytest.Home, model ...string) {
	t.Helper()
	ask := home.Spawn(slices.Concat([]string{
		"ask", "--json", "--yes", llamaQuestion, "--mcp", "plant=" + storytest.Build(t, "docs/examples/plant"), "--tools", "dp-get",
		"--system-prompt", "Think briefly. Answer in one short sentence.", "--temperature", "0", "--max-tokens", "600", "--idle-timeout", "1800",
	}, model)...)
	waitWhile(ask.Running)
	var turn struct{ Messages session.Messages }
	result := ask.Wait().Succeeds().JSON(&turn)
	t.Logf("%s\n%s", result.Stderr, turn.Messages)
	if len(turn.Messages) != 5 {
		t.Fatal("the turn is not a prompt, a call, its result and an answer")
	}
	asking, value, answer := turn.Messages[2], turn.Messages[3].Content, turn.Messages[4].Content
	if asking.Reasoning == "" || asking.ToolCalls[0].Name != "dp-get" || !strings.Contains(value, "14.4") || !strings.Contains(answer, "14.4") {
		t.Error("the model did not think, read P2.FLOW and give its value")
	}
}

func TestRealReasoningOnLlama(t *testing.T) {
	home := storytest.New(t)
	home.Env["LLAMA_API_KEY"] = peerVariable(t, "LLAMA_KEY")
	realReasoningTurn(t, home, "--model-provider", "llama.cpp", "--api-base", peerVariable(t, "LLAMA_URL"), "--model", "m")
}

func TestRealReasoningOnOllama(t *testing.T) {
	realReasoningTurn(t, storytest.New(t), "--model-provider", "ollama", "--api-base", peerVariable(t, "OLLAMA_URL")+"/v1", "--model", "smollm3")
}

func TestRealReasoningOnOllamaIsCutShort(t *testing.T) {
	model, err := provider.New(provider.Config{Provider: "ollama", BaseURL: peerVariable(t, "OLLAMA_URL") + "/v1", Model: "smollm3"})
	if err != nil {
		t.Fatal(err)
	}
	agent := session.Agent{Model: model, SystemPrompt: "Answer in one short sentence.", Effort: "high", Temperature: new(0.0), MaxTokens: 60}
	conv, err := agent.Open(session.ConversationOptions{})
	if err != nil {
		t.Fatal(err)
	}
	thoughts := 0
	result, err := conv.Send(t.Context(), session.Prompt{Text: "What is the capital of Norway?"}, func(event session.Event) {
		if _, thinking := event.(session.ReasoningDelta); thinking {
			if thoughts++; thoughts == 8 {
				conv.AnswerNow()
			}
		}
	})
	replies := slices.DeleteFunc(conv.Path(), func(e session.Entry) bool { return e.Kind != session.KindReply })
	if err != nil || len(replies) != 2 || !replies[0].Model.CutShort || replies[1].Message.Reasoning != "" || !strings.Contains(result.Text, "Oslo") {
		t.Fatalf("the turn gave %v, and %+v", err, replies)
	}
	t.Logf("%q -> %q", replies[0].Message.Reasoning, result.Text)
}
