package provider_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
)

func TestARefusalIsCuredSaidAndRemembered(t *testing.T) {
	type row struct {
		provider string
		api      provider.API
		refusal  providertest.Reply
		path     string // in the request
		want     string // there, once cured
	}
	blaming := func(param, message string) providertest.Reply {
		return providertest.Raw(400, `{"error":{"param":`+quoted(param)+`,"message":`+quoted(message)+`}}`)
	}
	forbidden := func(field string) providertest.Reply {
		return providertest.Raw(422, `{"detail":[{"loc":["body",`+quoted(field)+`],"msg":"Extra inputs are not permitted"}]}`)
	}
	cases(t, map[string]row{
		"reasoning is unknown":   {"", "", blaming("reasoning", "Unknown parameter."), "reasoning", ""},
		"the model cannot think": {"ollama", "", refusal(400, `"llama3" does not support thinking`), "reasoning_effort", ""},
		"one level is refused":   {"mistral", "", refusal(400, "Input should be 'none' or 'high', not 'medium'"), "reasoning_effort", `"high"`},
		"no summaries":           {"azure", "", blaming("reasoning.summary", "Your organization must be verified."), "reasoning", `{"effort":"medium"}`},
		"no effort in responses": {"azure", "", blaming("reasoning.effort", "Unsupported parameter with this model."), "reasoning", ""},
		"no encrypted content":   {"azure", "", blaming("include", "Encrypted content is not supported with this model."), "include", ""},
		"no store":               {"", provider.APIResponses, forbidden("store"), "store", ""},
		"no stream options":      {"", "", forbidden("stream_options"), "stream_options", ""},
		"the limit's other name": {"", "", refusal(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens'."), "[max_tokens,max_completion_tokens]", "[4000]"},
		"the limit's older name": {"azure", provider.APIChat, forbidden("max_completion_tokens"), "max_tokens", "4000"},
		"tools need responses":   {"", "", blaming("reasoning_effort", "Function tools are not supported in /v1/chat/completions. Please use /v1/responses instead."), "input.0.content", `"hi"`},
		"no responses route":     {"azure", "", refusal(404, "Resource not found"), "messages.0.content", `"hi"`},
		"no adaptive thinking":   {"anthropic", "", refusal(400, "adaptive thinking is not supported on this model"), "thinking", `{"type":"enabled","budget_tokens":3000}`},
		"a schema is refused":    {"", "", refusal(400, "JSON schema conversion failed"), "tools.0.function.parameters.properties.m", `{"type":"string","description":"(pattern a+)"}`},
	}, func(t *testing.T, r row) {
		server := providertest.New(t, r.refusal, providertest.Text("ok"))
		config := provider.Config{Provider: r.provider, BaseURL: server.URL, API: r.api, Lessons: new(notebook)}
		req := hello()
		req.MaxTokens, req.Tools[0].Parameters = 4000, json.RawMessage(`{"type":"object","properties":{"m":{"type":"string","pattern":"a+"}}}`)
		equal(t, "notices", len(chat(t, newClient(t, config), req).notices), 1)
		equal(t, "notices of a later client", len(chat(t, newClient(t, config), req).notices), 0)
		if first := sent(server, 0, "@this"); first == sent(server, 1, "@this") {
			t.Errorf("the same request was sent again: %s", first)
		}
		equal(t, "the cure", []string{sent(server, 1, r.path), sent(server, 2, r.path)}, []string{r.want, r.want})
	})
}

func TestARefusedHistoryIsReworded(t *testing.T) {
	type row struct{ first, message, path, want string }
	cases(t, map[string]row{
		"an echo is refused": {`"reasoning_content":"Hm"`, "property 'reasoning_content' is unsupported", "messages.1.reasoning_content", ""},
		"an echo is needed":  {``, "The `reasoning_content` in the thinking mode must be passed back", "messages.1.reasoning_content", `""`},
		"a stale signature":  {`"reasoning_details":[{"type":"reasoning.encrypted","data":"D"}]`, "Invalid signature", "messages.1.reasoning_details", ""},
		"calls must be signed": {``, "Function call is missing a thought_signature", "messages.1.tool_calls.0.extra_content.google.thought_signature",
			`"skip_thought_signature_validator"`},
		"turns must alternate": {``, "Unexpected role 'user' after role 'tool'", "messages.#.role", `["user","assistant","tool","assistant","user"]`},
	}, func(t *testing.T, r row) {
		client, server := at(t, "", "", events(delta(r.first), fragment(echoCall), ending("tool_calls")), refusal(400, r.message), providertest.Text("ok"))
		next := answered(hello(), chat(t, client, hello()).Reply)
		next.Messages = append(next.Messages, user("and now?"))
		chat(t, client, next)
		equal(t, "the cure", sent(server, 2, r.path), r.want)
	})
}

func TestWhatTheUserWouldMissIsSaidInEachRun(t *testing.T) {
	type row struct{ message, path string }
	cases(t, map[string]row{
		"tools":       {"gemma does not support tools", "tools"},
		"temperature": {"Unsupported value: 'temperature' does not support 0.5", "temperature"},
		"images":      {"image input is not supported", "messages.0.content.1"},
	}, func(t *testing.T, r row) {
		server := providertest.New(t, refusal(400, r.message), providertest.Text("ok"))
		config := provider.Config{BaseURL: server.URL, Lessons: new(notebook)}
		req := hello()
		req.Temperature, req.Messages[0].Images = new(0.5), []provider.Image{{MIME: "image/png", Data: []byte("png")}}
		equal(t, "notices", len(chat(t, newClient(t, config), req).notices), 1)
		chat(t, newClient(t, config), req)
		equal(t, "present", []bool{sent(server, 0, r.path) != "", sent(server, 1, r.path) != "", sent(server, 2, r.path) != ""}, []bool{true, false, true})
	})
}

func TestALessonThatCuredNothingIsForgotten(t *testing.T) {
	t.Parallel()
	bad := refusal(http.StatusBadRequest, "I think this is wrong")
	client, server := at(t, "", "", bad, bad, providertest.Text("ok"))
	contains(t, try(t.Context(), client, hello()).err.Error(), "400", "this is wrong")
	chat(t, client, hello())
	equal(t, "effort", sent(server, 2, "reasoning"), `{"effort":"medium"}`)
}

func TestAModelsOutputLimitIsLearned(t *testing.T) {
	t.Parallel()
	client, server := at(t, "anthropic", "", refusal(400, "max_tokens: 32000 > 8192, which is the maximum allowed"), providertest.Text("ok"))
	chat(t, client, hello())
	equal(t, "limit", sent(server, 1, "max_tokens"), "8192")
}

func TestFormatsThatPointAtEachOtherEndInAnError(t *testing.T) {
	t.Parallel()
	client, server := at(t, "", "", providertest.Func(func(r providertest.Request) providertest.Reply {
		if r.API == provider.APIChat {
			return refusal(400, "use /v1/responses")
		}
		return refusal(400, "use /v1/chat/completions")
	}))
	if err := try(t.Context(), client, hello()).err; err == nil || len(server.Requests()) > 3 {
		t.Errorf("got %v after %d requests", err, len(server.Requests()))
	}
}
