package provider_test

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
)

func TestAWaitIsFoundOutsideTheHeader(t *testing.T) {
	type row struct {
		reply providertest.Reply
		want  time.Duration
	}
	cases(t, map[string]row{
		"in details":      {providertest.Raw(429, `[{"error":{"message":"Busy","details":[{"violations":[{"quotaId":"RequestsPerMinute"}]},{"retryDelay":"37s"}]}}]`), 37 * time.Second},
		"in words":        {refusal(429, "Quota exceeded.\nPlease retry in 27.5s."), 27500 * time.Millisecond},
		"in seconds":      {refusal(429, "Please retry after 60 seconds."), time.Minute},
		"in a stream":     {events(`{"error":{"code":"rate_limit_exceeded","message":"Please try again in 1m2s. Visit"}}`), 62 * time.Second},
		"passed on":       {providertest.Raw(429, `{"error":{"message":"Provider error","metadata":{"raw":"{\"error\":{\"message\":\"try again in 20ms\"}}"}}}`), 20 * time.Millisecond},
		"the header wins": {refusal(429, "Please retry in 27s.").Header("Retry-After", "3"), 3 * time.Second},
	}, func(t *testing.T, r row) {
		client := newClient(t, provider.Config{BaseURL: providertest.New(t, r.reply.Header("Retry-After-Ms", "")).URL, MaxRetries: -1})
		e := failure(t, try(t.Context(), client, hello()).err)
		equal(t, "kind", e.Kind, provider.ErrRateLimit)
		equal(t, "wait", e.RetryAfter, r.want)
	})
}

func TestTheEndpointMaySayWhetherToRetry(t *testing.T) {
	t.Parallel()
	client, _ := at(t, "", "", providertest.Fail(500, "no").Header("X-Should-Retry", "false"), providertest.Text("ok"))
	equal(t, "kind", failure(t, try(t.Context(), client, hello()).err).Kind, provider.ErrServer)
	client, _ = at(t, "", "", providertest.Fail(400, "no").Header("X-Should-Retry", "true"), providertest.Text("ok"))
	equal(t, "retries", len(chat(t, client, hello()).retries), 1)
}

func TestAReplyThatWasGivenUpRunsNoToolAndIsAskedForAgain(t *testing.T) {
	type row struct {
		api   provider.API
		first providertest.Reply
	}
	givenUp := func(reason string) row { return row{provider.APIChat, events(fragment(echoCall), ending(reason))} }
	cases(t, map[string]row{
		"gemini":                    givenUp("function_call_filter: MALFORMED_FUNCTION_CALL"),
		"deepseek":                  givenUp("insufficient_system_resource"),
		"vllm":                      givenUp("abort"),
		"groq":                      {provider.APIChat, events(fragment(echoCall), `{"choices":[],"x_groq":{"error":"over capacity"}}`, "[DONE]")},
		"groq, naming a schema":     {provider.APIChat, providertest.Raw(400, `{"error":{"code":"tool_use_failed","message":"parameters did not match schema"}}`)},
		"ollama, quoting the model": {provider.APIChat, providertest.Fail(500, `error parsing tool call: raw='use the responses api; prompt is too long'`)},
		"anthropic": {provider.APIMessages, events(
			`{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"a","name":"echo"}}`,
			`{"type":"message_delta","delta":{"stop_reason":"schema_enforcement_failed"}}`, `{"type":"message_stop"}`)},
	}, func(t *testing.T, r row) {
		client, _ := at(t, "", r.api, r.first, providertest.Text("ok"))
		got := chat(t, client, hello())
		equal(t, "message", got.Message, provider.Message{Role: provider.RoleAssistant, Content: "ok"})
		equal(t, "retries and lessons", []int{len(got.retries), len(got.notices)}, []int{1, 0})
	})
}

func TestAFilterThatNamesItsCause(t *testing.T) {
	t.Parallel()
	client, _ := at(t, "gemini", "", events(ending("content_filter: PROHIBITED_CONTENT")))
	equal(t, "finish", chat(t, client, hello()).Finish, provider.FinishFiltered)
}

func TestThinkingIsCountedAsOutput(t *testing.T) {
	type row struct {
		api   provider.API
		event string
	}
	counted := func(members string) row {
		return row{provider.APIChat, `{"choices":[{"finish_reason":"stop"}],"usage":{"prompt_tokens":10,"total_tokens":60,` + members + `}}`}
	}
	cases(t, map[string]row{
		"openai": counted(`"completion_tokens":50,"completion_tokens_details":{"reasoning_tokens":45}`),
		"xai":    counted(`"completion_tokens":5,"completion_tokens_details":{"reasoning_tokens":45}`),
		"gemini": counted(`"completion_tokens":5`),
		"anthropic": {provider.APIMessages, `{"type":"message_delta","delta":{"stop_reason":"end_turn"},` +
			`"usage":{"input_tokens":10,"output_tokens":50,"output_tokens_details":{"thinking_tokens":45}}}`},
	}, func(t *testing.T, r row) {
		client, _ := at(t, "", r.api, events(r.event))
		equal(t, "usage", chat(t, client, hello()).Usage, provider.Usage{Input: 10, Output: 50, Reasoning: 45})
	})
}

func TestMistralGetsItsThinkingBackAsParts(t *testing.T) {
	t.Parallel()
	thought := func(text, more string) string {
		return delta(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"` + text + `"}]` + more + `}]`)
	}
	client, server := at(t, "mistral", "",
		events(thought("H", ""), thought("m", `,"signature":"S"`), delta(`"content":"So"`), fragment(echoCall), ending("tool_calls")), providertest.Text("ok"))
	chat(t, client, answered(hello(), chat(t, client, hello()).Reply))
	equal(t, "content", sent(server, 1, "messages.1.content"),
		`[{"type":"thinking","thinking":[{"type":"text","text":"Hm"}],"signature":"S"},{"type":"text","text":"So"}]`)
}

func TestAResponsesRequestKeepsToTheSchema(t *testing.T) {
	t.Parallel()
	client, server := at(t, "azure", "", providertest.Text("ok"))
	picture := provider.Message{Role: provider.RoleUser, Images: []provider.Image{{MIME: "image/png", Data: []byte("png")}}}
	chat(t, client, provider.Request{MaxTokens: 5, Messages: []provider.Message{user("hi"), {Role: provider.RoleAssistant, Content: "So"}, picture}})
	equal(t, "fields", sent(server, 0, "[max_output_tokens,input.1.content,input.2.content.0.detail]"), `[16,"So","auto"]`)
}

func TestOllamaIsSentNoGIF(t *testing.T) {
	t.Parallel()
	client, server := at(t, "ollama", "", providertest.Text("ok"))
	images := []provider.Image{{MIME: "image/gif", Data: []byte("gif")}, {MIME: "image/png", Data: []byte("png")}}
	chat(t, client, provider.Request{Messages: []provider.Message{{Role: provider.RoleUser, Images: images}}})
	got := server.Requests()[0].Messages[0]
	equal(t, "images", got.Images, images[1:])
	contains(t, got.Content, "image/gif", "not shown")
}

func TestAProvidersOtherAddressesAreKnown(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]string{
		"https://api.together.xyz/v1": "together", "https://api.eu.mistral.ai/v1": "mistral", "http://api.eu.mistral.ai/v1": "",
		"https://x.services.ai.azure.com/openai/v1": "azure", "https://x.services.ai.azure.com/anthropic/v1": "",
	} {
		equal(t, address, newClient(t, provider.Config{BaseURL: address, APIKey: "k"}).Endpoint().Provider, want)
	}
}

func TestAVariantHasItsModelsAbilities(t *testing.T) {
	t.Parallel()
	site := newSite(t, map[string]string{"/models": `{"data":[{"id":"a/b","context_length":4096,"input_modalities":["text"]}]}`})
	info, _ := newClient(t, provider.Config{Provider: "openrouter", Model: "a/b:nitro", BaseURL: site.URL}).Describe(t.Context())
	equal(t, "info", info, provider.ModelInfo{ID: "a/b:nitro", Window: 4096, MaxTools: 128, Vision: provider.Unsupported})
}

func TestABatchThatIsRefusedIsSentInParts(t *testing.T) {
	type row struct {
		status  int
		message string
	}
	cases(t, map[string]row{
		"mistral": {400, "Too many tokens overall, split into more batches."},
		"tei":     {422, "batch size 64 > maximum allowed batch size 32"},
		"a proxy": {413, "Too large"},
	}, func(t *testing.T, r row) {
		client := newClient(t, provider.Config{BaseURL: serve(t, func(w http.ResponseWriter, request *http.Request) {
			body, _ := io.ReadAll(request.Body)
			var data []string
			for _, text := range gjson.GetBytes(body, "input").Array() {
				data = append(data, `{"embedding":[`+text.Str+`]}`)
			}
			if len(data) > 10 || strings.Contains(string(body), "never") {
				http.Error(w, `{"message":`+quoted(r.message)+`}`, r.status)
				return
			}
			_, _ = io.WriteString(w, `{"data":[`+strings.Join(data, ",")+`]}`)
		})})
		var texts []string
		var want [][]float32
		for i := range 70 {
			texts, want = append(texts, strconv.Itoa(i)), append(want, []float32{float32(i)})
		}
		vectors, _ := client.Embed(t.Context(), texts)
		equal(t, "vectors", vectors, want)
		_, err := client.Embed(t.Context(), []string{"1", "never"})
		equal(t, "status", failure(t, err).Status, r.status)
	})
}
