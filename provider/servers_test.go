package provider_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
)

const chatRoute = "/v1/chat/completions"

func okUsing(tokens string) string {
	return stream(delta(`"content":"ok"`), `{"choices":[],"usage":{"prompt_tokens":`+tokens+`}}`, "[DONE]")
}

func llamaSite(t *testing.T, props, answer string) *site {
	t.Helper()
	return newSite(t, map[string]string{"/v1/models": `{"data":[{"id":"x.gguf","owned_by":"llamacpp"}]}`, "/props": props, chatRoute: answer})
}

func ollamaSite(t *testing.T, show, answer string) *site {
	t.Helper()
	return newSite(t, map[string]string{
		"/v1/models": `{"data":[{"id":"test-model:latest","owned_by":"someone"}]}`, "/api/ps": `{"models":[]}`, "/api/show": show, chatRoute: answer,
	})
}

func TestALocalServerIsSpokenToAsWhatItIs(t *testing.T) {
	type row struct {
		site         func(*testing.T, string, string) *site
		takenFor     string
		about        string
		effort, want string
	}
	const thinks = `{"capabilities":["tools","thinking"]}`
	cases(t, map[string]row{
		"llama.cpp":                   {llamaSite, "", "{}", "none", `{"chat_template_kwargs":{"enable_thinking":false},"return_progress":true}`},
		"llama.cpp on Ollama's port":  {llamaSite, "ollama", "{}", "none", `{"chat_template_kwargs":{"enable_thinking":false},"return_progress":true}`},
		"llama.cpp with a budget":     {llamaSite, "", "{}", "off", `{"return_progress":true,"thinking_budget_tokens":64}`},
		"Ollama":                      {ollamaSite, "", thinks, "none", `{"reasoning_effort":"none"}`},
		"Ollama on llama.cpp's port":  {ollamaSite, "llama.cpp", thinks, "none", `{"reasoning_effort":"none"}`},
		"Ollama, a model that cannot": {ollamaSite, "", `{"capabilities":["tools"]}`, "high", `{}`},
	}, func(t *testing.T, r row) {
		site := r.site(t, r.about, okUsing("9"))
		req := hello()
		req.Effort, req.ThinkingBudget = r.effort, 64
		sent := chat(t, newClient(t, provider.Config{Provider: r.takenFor, BaseURL: site.URL + "/v1"}), req).sent
		equal(t, "requests", len(sent), 1)
		equal(t, "fields", gjson.GetBytes(sent[0].Body, "{reasoning,reasoning_effort,chat_template_kwargs,return_progress,thinking_budget_tokens}").Raw, r.want)
	})
}

func TestAServerThatCannotParseCallsGetsToolsAsText(t *testing.T) {
	t.Parallel()
	for _, site := range []*site{
		llamaSite(t, `{"chat_template_caps":{"supports_tools":true,"supports_tool_calls":false}}`, okUsing("9")),
		ollamaSite(t, `{"capabilities":["completion"]}`, okUsing("9")),
	} {
		client, req := newClient(t, provider.Config{BaseURL: site.URL + "/v1"}), hello()
		info, _ := client.Describe(t.Context())
		equal(t, "tools", info.Tools, provider.Unsupported)
		req.TextTools = true
		r := chat(t, client, req)
		contains(t, strings.Join(r.notices, ""), "described in the prompt")
		equal(t, "tools sent", gjson.GetBytes(r.sent[0].Body, "tools").Raw, "")
		contains(t, gjson.GetBytes(r.sent[0].Body, "messages.0.content").Str, echoTool.Description)
		equal(t, "later notices", chat(t, client, req).notices, nil)
	}
}

func TestProgressAndTheServersOwnSpeed(t *testing.T) {
	t.Parallel()
	site := llamaSite(t, "{}", stream(`{"choices":[],"prompt_progress":{"total":900,"cache":100,"processed":300}}`, delta(`"content":"ok"`),
		`{"choices":[],"timings":{"prompt_per_second":12.5,"predicted_per_second":0.46}}`, "[DONE]"))
	var progress []provider.PromptProgress
	reply, err := newClient(t, provider.Config{BaseURL: site.URL + "/v1"}).Chat(t.Context(), hello(), func(event provider.Event) {
		if event, ok := event.(provider.PromptProgress); ok {
			progress = append(progress, event)
		}
	})
	equal(t, "error", err, nil)
	equal(t, "progress", progress, []provider.PromptProgress{{Done: 300, Total: 900}})
	equal(t, "speed", reply.Speed, provider.Speed{Input: 12.5, Output: 0.46})
}

func TestOllamasWindowIsKnownBeforeLoadingAndACutIsSaid(t *testing.T) {
	t.Parallel()
	site := ollamaSite(t, `{"parameters":"stop \"x\"\nnum_ctx      2048","model_info":{"granite.context_length":32768}}`, okUsing("2048"))
	client := newClient(t, provider.Config{BaseURL: site.URL + "/v1"})
	info, _ := client.Describe(t.Context())
	equal(t, "window", info.Window, 2048)
	dense := provider.Request{Messages: []provider.Message{user(strings.Repeat("7,", 1400))}}
	contains(t, strings.Join(chat(t, client, dense).notices, ""), "cut the prompt", "2048")
}

func TestOllamaIsLoadedToLearnItsWindowBeforeALargeRequest(t *testing.T) {
	t.Parallel()
	var loaded, chats atomic.Int32
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/api/generate":
			loaded.Add(1)
			_, _ = io.WriteString(w, `{"done":true}`)
		case "/api/ps":
			_, _ = io.WriteString(w, `{"models":[`+strings.Repeat(`{"name":"test-model","context_length":4096}`, int(loaded.Load()))+`]}`)
		case chatRoute:
			chats.Add(1)
		}
	})
	req := hello()
	req.Tools[0].Description = strings.Repeat("word ", 5000)
	e := failure(t, try(t.Context(), newClient(t, provider.Config{Provider: "ollama", BaseURL: address}), req).err)
	equal(t, "kind", e.Kind, provider.ErrOverflow)
	equal(t, "window and chats", []int{e.Window, int(chats.Load())}, []int{4096, 0})
}

func TestAThinkingBudgetInEachSpelling(t *testing.T) {
	cases(t, map[string]string{
		"anthropic":  `{"thinking":{"type":"enabled","budget_tokens":2000}}`,
		"openrouter": `{"reasoning":{"max_tokens":2000}}`,
		"gemini":     `{"extra_body":{"google":{"thinking_config":{"thinking_budget":2000}}}}`,
		"vllm":       `{"reasoning_effort":"medium","thinking_token_budget":2000}`,
		"groq":       `{"reasoning_effort":"medium"}`,
	}, func(t *testing.T, want string) {
		name := t.Name()[strings.LastIndex(t.Name(), "/")+1:]
		client, server := at(t, name, "")
		req := hello()
		req.ThinkingBudget = 2000
		equal(t, "said to be ignored", len(chat(t, client, req).notices) == 1, name == "groq")
		equal(t, "fields", sent(server, 0, "{thinking,output_config,reasoning,reasoning_effort,extra_body,thinking_token_budget}"), want)
		equal(t, "later notices", chat(t, client, req).notices, nil)
	})
}

func TestAnthropicsListShapesTheRequest(t *testing.T) {
	const yes, no = `{"supported":true}`, `{"supported":false}`
	cases(t, map[string][2]string{
		"no thinking": {`"max_tokens":4096,"capabilities":{"thinking":` + no + `}`, `[4096]`},
		"a budget":    {`"max_tokens":64000,"capabilities":{"thinking":{"types":{"adaptive":` + no + `,"enabled":` + yes + `}}}`, `[64000,"enabled"]`},
		"some levels": {`"max_tokens":128000,"capabilities":{"effort":{"high":` + yes + `,"xhigh":` + no + `,"max":` + yes + `}}`, `[128000,"adaptive","high"]`},
	}, func(t *testing.T, r [2]string) {
		site := newSite(t, map[string]string{"/v1/models": `{"data":[{"id":"test-model",` + r[0] + `}]}`, "/v1/messages": message("end_turn", textPart("ok"))})
		req := hello()
		req.Effort = "xhigh"
		chat(t, newClient(t, provider.Config{Provider: "anthropic", BaseURL: site.URL}), req)
		body, _ := site.last()
		equal(t, "request", body.Get("[max_tokens,thinking.type,output_config.effort]").Raw, r[1])
	})
}

func TestOpenRoutersAliasesOfClaudeAreCached(t *testing.T) {
	t.Parallel()
	server := providertest.New(t)
	chat(t, newClient(t, provider.Config{Provider: "openrouter", BaseURL: server.URL, Model: "~anthropic/claude-latest"}), hello())
	equal(t, "mark", sent(server, 0, "cache_control.type"), `"ephemeral"`)
}

func TestOnlyThinkingWhoseHistoryHasChangedIsDropped(t *testing.T) {
	t.Parallel()
	thinks := func(thought string) providertest.Reply { return providertest.Reasoning(thought).Text("ok") }
	server := providertest.New(t, thinks("A"), thinks("B"), thinks("C"), thinks("D"), thinks("E"))
	req := hello()
	turn := func(want string) {
		t.Helper()
		reply := chat(t, newClient(t, provider.Config{Provider: "anthropic", BaseURL: server.URL}), req).Message
		equal(t, "thinking", sent(server, len(server.Requests())-1, "messages.#.content.#.thinking|@flatten"), want)
		req.Messages = append(req.Messages, reply, user("more"))
	}
	turn(`[]`)
	turn(`["A"]`)
	req.Messages[2].Content = "an edit after A"
	turn(`["A"]`)
	req.Tools = append(req.Tools, provider.Tool{Name: "another"})
	turn(`[]`)
	turn(`["D"]`)
}

func TestThinkingOfUnknownHistoryGoesOnceItIsRefused(t *testing.T) {
	t.Parallel()
	server := providertest.New(t, providertest.Reasoning("Hm").Text("ok"), refusal(400, "messages.1.content.0: this block is bound to a different conversation"), providertest.Reasoning("Hm").Text("ok"))
	config := provider.Config{Provider: "anthropic", BaseURL: server.URL, Lessons: new(notebook)}
	old := chat(t, newClient(t, config), hello()).Message
	old.Replay.Data = json.RawMessage(gjson.GetBytes(old.Replay.Data, "[0,1]").Raw) // The first release stored no digest.
	req := hello()
	req.Messages = append(req.Messages, old, user("more"))
	req.Messages = append(req.Messages, chat(t, newClient(t, config), req).Message, user("more"))
	chat(t, newClient(t, config), req)
	equal(t, "blocks", sent(server, 3, `messages.#(role=="assistant")#.content.#.type`), `[["text"],["thinking","text"]]`)
}
