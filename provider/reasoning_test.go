package provider_test

import (
	"testing"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
)

func TestEffortIsSpelledAsEachProviderWants(t *testing.T) {
	type row struct {
		provider     string
		api          provider.API
		effort, want string
	}
	cases(t, map[string]row{
		"unknown":           {"", "", "medium", `{"reasoning":{"effort":"medium"}}`},
		"unknown, none":     {"", "", "none", `{"reasoning":{"effort":"none"}}`},
		"unknown, off":      {"", "", "off", `{}`},
		"azure, chat":       {"azure", provider.APIChat, "high", `{"reasoning_effort":"high"}`},
		"azure":             {"azure", "", "high", `{"reasoning":{"effort":"high","summary":"auto"}}`},
		"azure, none":       {"azure", "", "none", `{"reasoning":{"effort":"none"}}`},
		"openrouter":        {"openrouter", "", "low", `{"reasoning":{"effort":"low"}}`},
		"deepseek":          {"deepseek", "", "max", `{"reasoning_effort":"max"}`},
		"deepseek, none":    {"deepseek", "", "none", `{"thinking":{"type":"disabled"}}`},
		"groq":              {"groq", "", "low", `{"reasoning_effort":"low"}`},
		"mistral":           {"mistral", "", "high", `{"reasoning_effort":"high"}`},
		"gemini":            {"gemini", "", "low", `{"reasoning_effort":"low"}`},
		"together, none":    {"together", "", "none", `{"reasoning":{"enabled":false}}`},
		"together":          {"together", "", "low", `{"reasoning_effort":"low"}`},
		"anthropic":         {"anthropic", "", "minimal", `{"thinking":{"type":"adaptive","display":"summarized"},"output_config":{"effort":"low"}}`},
		"anthropic, none":   {"anthropic", "", "none", `{"thinking":{"type":"disabled"}}`},
		"anthropic, chat":   {"anthropic", provider.APIChat, "low", `{"thinking":{"type":"enabled","budget_tokens":2048}}`},
		"ollama, none":      {"ollama", "", "none", `{"reasoning_effort":"none"}`},
		"llama.cpp":         {"llama.cpp", "", "low", `{"reasoning_effort":"low","chat_template_kwargs":{"reasoning_effort":"low"}}`},
		"vllm, none":        {"vllm", "", "none", `{"chat_template_kwargs":{"enable_thinking":false}}`},
		"another LM Studio": {"LM-Studio", "", "low", `{"reasoning_effort":"low"}`},
	}, func(t *testing.T, r row) {
		client, server := at(t, r.provider, r.api)
		req := hello()
		req.Effort = r.effort
		chat(t, client, req)
		equal(t, "fields", sent(server, 0, "{reasoning,reasoning_effort,thinking,output_config,chat_template_kwargs}"), r.want)
	})
}

func TestReasoningIsReadInEverySpelling(t *testing.T) {
	text := func(pieces ...string) (chunks []string) {
		for _, piece := range pieces {
			chunks = append(chunks, delta(`"content":`+quoted(piece)))
		}
		return chunks
	}
	answer := delta(`"content":"ok"`)
	cases(t, map[string][]string{
		"reasoning_content":    {delta(`"reasoning_content":"H","content":null`), delta(`"reasoning_content":"m"`), answer},
		"reasoning":            {delta(`"reasoning":"Hm"`), answer},
		"both at once":         {delta(`"reasoning":"Hm","reasoning_content":"Hm"`), answer},
		"mirrored in details":  {delta(`"reasoning":"Hm","reasoning_details":[{"type":"reasoning.text","text":"Hm"}]`), answer},
		"only in details":      {delta(`"reasoning_details":[{"type":"reasoning.summary","summary":"Hm"}]`), answer},
		"with thinking_blocks": {delta(`"reasoning_content":"Hm","thinking_blocks":[{"type":"thinking","thinking":"Hm"}]`), answer},
		"thinking parts":       {delta(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm"}]}]`), delta(`"content":[{"type":"text","text":"ok"}]`)},
		"marked as thought":    {delta(`"content":"<thought>Hm","extra_content":{"google":{"thought":true}}`), delta(`"content":"</thought>ok"`)},
		"split tags":           text("\n<th", "ink>\nH", "m</th", "ink>\n\nok"),
		"only a closing tag":   text("Hm\n</think>", "\n\nok"),
	}, func(t *testing.T, chunks []string) {
		client, _ := at(t, "", "", events(append(chunks, ending("stop"))...))
		r := chat(t, client, hello())
		equal(t, "reasoning and answer", []string{r.Message.Reasoning, r.Message.Content}, []string{"Hm", "ok"})
	})
}

func TestATagInsideAnAnswerIsText(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"Write <think>so</think>.", "Close it with `</think>`.", "The </think> tag ends it.", "<b>bold</b>", "<"} {
		client, _ := at(t, "", "", providertest.Text(text))
		equal(t, "message", chat(t, client, hello()).Message, provider.Message{Role: provider.RoleAssistant, Content: text})
	}
}

const echoCall = `"index":0,"id":"abcdefghi","function":{"name":"echo","arguments":"{}"}`

func TestReasoningGoesBackAsEachProviderWants(t *testing.T) {
	type row struct {
		provider string
		deltas   []string
		want     string
	}
	cases(t, map[string]row{
		"under the name it came with": {"", []string{`"reasoning":"Hm"`}, `{"reasoning":"Hm"}`},
		"llama.cpp":                   {"llama.cpp", []string{`"reasoning_content":"Hm"`}, `{"reasoning_content":"Hm"}`},
		"ollama":                      {"ollama", []string{`"reasoning":"Hm"`}, `{"reasoning":"Hm"}`},
		"deepseek":                    {"deepseek", []string{`"reasoning_content":"Hm"`}, `{"reasoning_content":"Hm"}`},
		"deepseek with none":          {"deepseek", []string{``}, `{"reasoning_content":""}`},
		"never to groq":               {"groq", []string{`"reasoning":"Hm"`}, `{}`},
		"never to mistral":            {"mistral", []string{`"reasoning_content":"Hm"`}, `{}`},
		"not from tags":               {"", []string{`"content":"<think>Hm</think>"`}, `{}`},
		"details merged by type and index": {"openrouter", []string{
			`"reasoning_details":[{"type":"reasoning.text","index":0,"text":"H"}]`,
			`"reasoning_details":[{"type":"reasoning.text","index":0,"text":"m","signature":"S"}]`,
			`"reasoning_details":[{"type":"reasoning.encrypted","index":0,"data":"D"}]`,
		}, `{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"Hm","signature":"S"},{"type":"reasoning.encrypted","index":0,"data":"D"}]}`},
		"thinking_blocks": {"", []string{
			`"thinking_blocks":[{"type":"thinking","thinking":"Hm"}]`, `"thinking_blocks":[{"type":"thinking","thinking":"","signature":"S"}]`,
		}, `{"thinking_blocks":[{"type":"thinking","thinking":"Hm","signature":"S"}]}`},
	}, func(t *testing.T, r row) {
		var chunks []string
		for _, members := range r.deltas {
			chunks = append(chunks, delta(members))
		}
		client, server := at(t, r.provider, "", events(append(chunks, fragment(echoCall), ending("tool_calls"))...), providertest.Text("ok"))
		chat(t, client, answered(hello(), chat(t, client, hello()).Reply))
		equal(t, "fields", sent(server, 1, "messages.1.{reasoning,reasoning_content,reasoning_details,thinking_blocks}"), r.want)
	})
}

func TestASignatureGoesOnlyToTheModelThatMadeIt(t *testing.T) {
	t.Parallel()
	const signed = `{"google":{"thought_signature":"S"}}`
	client, server := at(t, "gemini", "",
		events(fragment(`"id":"a","function":{"name":"echo","arguments":"{}"}`), fragment(`"extra_content":`+signed), ending("stop")),
		providertest.Text("ok"))
	next := answered(hello(), chat(t, client, hello()).Reply)
	chat(t, client, next)
	chat(t, newClient(t, provider.Config{Provider: "gemini", Model: "other", BaseURL: server.URL}), next)
	chat(t, newClient(t, provider.Config{Model: "other", BaseURL: server.URL}), next)

	const path = "messages.1.tool_calls.0.extra_content"
	equal(t, "the same model", sent(server, 1, path), signed)
	equal(t, "another Gemini", sent(server, 2, path), `{"google":{"thought_signature":"skip_thought_signature_validator"}}`)
	equal(t, "another provider", sent(server, 3, path), "")
}

func TestSignedReasoningStaysWithItsModelAndEndpoint(t *testing.T) {
	eachFormat(t, func(t *testing.T, api provider.API) {
		client, server := at(t, "", api, providertest.Reasoning("Hm").Calls(providertest.Call{Name: "echo"}), providertest.Text("ok"))
		next := answered(hello(), chat(t, client, hello()).Reply)
		chat(t, client, next)
		chat(t, newClient(t, provider.Config{Model: "other", BaseURL: server.URL, API: api}), next)
		elsewhere, second := at(t, "", api)
		chat(t, elsewhere, next)
		equal(t, "reasoning", []string{
			server.Requests()[1].Messages[1].Reasoning, server.Requests()[2].Messages[1].Reasoning, second.Requests()[0].Messages[1].Reasoning,
		}, []string{"Hm", "", ""})
	})
}

func TestResponsesReplaysFinishedItemsInOrder(t *testing.T) {
	t.Parallel()
	const (
		reasoning = `{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Hm"}],"encrypted_content":"WHOLE"}`
		message   = `{"type":"message","id":"msg_1","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"Looking."}]}`
		call      = `{"type":"function_call","id":"fc_1","call_id":"call_1","name":"echo","arguments":"{}"}`
		orphan    = `{"type":"reasoning","id":"rs_2","summary":[],"encrypted_content":"LAST"}`
	)
	done := func(item string) string { return `{"type":"response.output_item.done","item":` + item + `}` }
	site := newSite(t, map[string]string{"/v1/responses": stream(
		`{"type":"response.output_item.added","item":{"type":"reasoning","id":"rs_1","encrypted_content":"WHO"}}`,
		done(reasoning), done(message), done(call), done(orphan), `{"type":"response.completed","response":{}}`)})
	client := newClient(t, provider.Config{BaseURL: site.URL + "/v1", API: provider.APIResponses})
	first := chat(t, client, hello())
	equal(t, "what is shown", []string{first.reasoning, first.text}, []string{"Hm", "Looking."})
	chat(t, client, answered(hello(), first.Reply))

	body, _ := site.last()
	equal(t, "items", body.Get("[input.1,input.2,input.3,input.4.type]").Raw, "["+reasoning+","+message+","+call+`,"function_call_output"]`)
	equal(t, "options", body.Get("[store,include,tools.0.strict]").Raw, `[false,["reasoning.encrypted_content"],false]`)
}

func TestMessagesKeepsThinkingBlocksAndMarksTheCache(t *testing.T) {
	t.Parallel()
	site := newSite(t, map[string]string{"/v1/messages": `{"type":"message","stop_reason":"tool_use",` +
		`"usage":{"input_tokens":5,"cache_read_input_tokens":70,"cache_creation_input_tokens":25,"output_tokens":9},"content":[` +
		`{"type":"thinking","thinking":"","signature":"S"},{"type":"redacted_thinking","data":"D"},{"type":"tool_use","id":"t1","name":"echo","input":{"m":"x"}}]}`})
	client := newClient(t, provider.Config{Provider: "anthropic", BaseURL: site.URL, APIKey: providertest.Key})
	req := hello()
	req.Messages = append([]provider.Message{{Role: provider.RoleSystem, Content: "Be brief."}}, req.Messages...)
	first := chat(t, client, req)
	equal(t, "usage", first.Usage, provider.Usage{Input: 100, Output: 9, Cached: 70, CacheWrite: 25})
	chat(t, client, answered(req, first.Reply))

	body, header := site.last()
	equal(t, "blocks", body.Get("messages.1.content").Raw,
		`[{"type":"thinking","thinking":"","signature":"S"},{"type":"redacted_thinking","data":"D"},{"type":"tool_use","id":"t1","name":"echo","input":{"m":"x"}}]`)
	equal(t, "cache marks", body.Get("[system.0.cache_control.type,messages.2.content.0.cache_control.type]").Raw, `["ephemeral","ephemeral"]`)
	equal(t, "key headers", []string{header.Get("X-Api-Key"), header.Get("Authorization")}, []string{providertest.Key, ""})
}
