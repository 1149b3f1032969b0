//go:build interop

package stories

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

const llamaQuestion = "What is the flow of point P2.FLOW?"

// plantFlags offer all of the example server's tools, and leave the choice to the model.
func plantFlags(t *testing.T) []string {
	t.Helper()
	return []string{
		"--mcp", "plant=" + storytest.Build(t, "docs/examples/plant"), "--tools", "plant/*",
		"--system-prompt", "You are a helpful assistant.", "--temperature", "0", "--max-tokens", "80",
	}
}

// waitWhile gives a model on a busy CPU more time than a story's own waits do.
func waitWhile(busy func() bool) {
	for began := time.Now(); busy() && time.Since(began) < 45*time.Minute; {
		time.Sleep(100 * time.Millisecond)
	}
}

func realToolTurn(t *testing.T, home *storytest.Home, model ...string) {
	t.Helper()
	var turn struct {
		Messages []provider.Message
		Usage    provider.Usage
	}
	ask := home.Spawn(slices.Concat([]string{"ask", "--json", "--yes", llamaQuestion}, plantFlags(t), model)...)
	waitWhile(ask.Running)
	ask.Wait().Succeeds().Omits("refused").JSON(&turn)
	if n := len(turn.Messages); n < 4 || turn.Usage.Input == 0 {
		t.Fatalf("the turn is %+v", turn)
	}
	last := turn.Messages[len(turn.Messages)-3:]
	call, result, answer := last[0].ToolCalls, last[1].Content, last[2].Content
	if len(call) != 1 || call[0].Name != "dp-get" || !strings.Contains(result, "P2.FLOW") || strings.Contains(result, `"success":false`) || answer == "" {
		t.Fatalf("the turn is %+v", turn)
	}
	t.Logf("%s -> %s -> %s", call[0].Arguments, result, answer)
}

func TestRealLlamaInEachFormat(t *testing.T) {
	for _, api := range []string{"chat", "responses", "messages"} {
		t.Run(api, func(t *testing.T) {
			home := storytest.New(t)
			home.Env["LLAMA_API_KEY"] = peerVariable(t, "LLAMA_KEY")
			realToolTurn(t, home, "--model-provider", "llama.cpp", "--api-base", peerVariable(t, "LLAMA_URL"), "--model", "m", "--api", api)
		})
	}
}

func TestRealLlamaTakesOneHistoryInEachFormat(t *testing.T) {
	home := storytest.New(t)
	home.Env["LLAMA_API_KEY"] = peerVariable(t, "LLAMA_KEY")
	flags := []string{"ask", "Hello", "--model-provider", "llama.cpp", "--api-base", peerVariable(t, "LLAMA_URL"), "--model", "m", "--tools", "none", "--max-tokens", "8"}
	for _, more := range [][]string{{"--api", "chat"}, {"--api", "responses", "--continue"}, {"--api", "messages", "--continue"}} {
		ask := home.Spawn(slices.Concat(flags, more)...)
		waitWhile(ask.Running)
		ask.Wait().Succeeds().Omits("refused")
	}
}

func TestRealLlamaThroughLocal(t *testing.T) {
	home := storytest.New(t)
	home.Configure("llama_server = " + strconv.Quote(peerVariable(t, "LLAMA_SERVER")))
	home.Env["LLAMA_ARG_THREADS"] = "1"
	realToolTurn(t, home, "--model", "local/"+peerVariable(t, "LLAMA_MODEL"), "--context-window", "2048")
	home.Run("ask", "--model", "local/"+home.Write("bad.gguf", "no model"), "hi").Exits(1).Says("llama-server stopped", "magic")
}

func TestRealLlamaFromTheFirstRun(t *testing.T) {
	home, address := storytest.New(t), peerVariable(t, "LLAMA_URL")
	screen := home.Screen(plantFlags(t)...).See("No model is set").Say("/model " + address + "/v1").See("It is tested").Press("enter")
	screen.See("wants a key").Say(peerVariable(t, "LLAMA_KEY")).See("granite-4.0-350m.gguf").Press("enter").See("The model is now")
	screen.Say(llamaQuestion)
	waitWhile(func() bool { return !strings.Contains(screen.Text(), "y once") })
	screen.Answer("y once", "y")
	waitWhile(func() bool { return strings.Count(screen.Text(), "✓ model") < 2 })
	screen.Match(`(?s)✓ model.*✓ plant/dp-get.*✓ model`).See("/2k").Quit()
	home.Run("doctor").Succeeds().Prints("2048 tokens", "takes tools")
}

func TestRealLlamaErrors(t *testing.T) {
	for _, api := range []provider.API{provider.APIChat, provider.APIResponses, provider.APIMessages} {
		config := provider.Config{Provider: "llama.cpp", Model: "m", BaseURL: peerVariable(t, "LLAMA_URL"), APIKey: peerVariable(t, "LLAMA_KEY"), API: api}
		ask := func(text string, tools ...provider.Tool) error {
			client, err := provider.New(config)
			if err == nil {
				_, err = client.Chat(t.Context(), provider.Request{Messages: []provider.Message{{Role: provider.RoleUser, Content: text}}, Tools: tools, MaxTokens: 1}, func(e provider.Event) {
					if notice, ok := e.(provider.Notice); ok && strings.Contains(notice.Text, "refused") {
						t.Errorf("%s: %s", api, notice.Text)
					}
				})
			}
			return err
		}
		if e, ok := errors.AsType[*provider.Error](ask(strings.Repeat("word ", 3000))); !ok || e.Kind != provider.ErrOverflow || e.Window != 2048 {
			t.Errorf("%s: an overflow gave %#v", api, e)
		}
		awkward := `{"properties":{"a":{"type":"string","pattern":"x+","maxLength":5000},"b":{"$ref":"#/gone"}}}`
		if err := ask("hi", provider.Tool{Name: "a.b", Parameters: json.RawMessage(awkward)}); err != nil {
			t.Errorf("%s: an awkward schema gave %v", api, err)
		}
		if config.APIKey = "wrong"; !errors.Is(ask("hi"), provider.ErrAuth) {
			t.Errorf("%s: a wrong key was not reported as such", api)
		}
	}
}
