package provider_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
)

func textPart(text string) string { return `{"type":"text","text":` + quoted(text) + `}` }

// message is a whole reply in the Messages format.
func message(stop string, blocks ...string) string {
	return `{"type":"message","content":[` + strings.Join(blocks, ",") + `],"stop_reason":"` + stop + `","usage":{"input_tokens":10,"output_tokens":2}}`
}

func response(items ...string) providertest.Reply {
	return events(`{"type":"response.completed","response":{"output":[` + strings.Join(items, ",") + `]}}`)
}

func TestSourcesInEachFormat(t *testing.T) {
	type row struct {
		api   provider.API
		reply providertest.Reply
		want  []provider.Source
	}
	page, file := provider.Source{Title: "Pumps", URL: "https://a.test/p"}, provider.Source{Title: "manual.pdf"}
	const cited = `{"url":"https://a.test/p","title":"Pumps"}`
	const lists = `{"citations":["https://a.test/p","https://b.test"],"search_results":[` + cited + `],"choices":[]}`
	cases(t, map[string]row{
		"annotations":          {provider.APIChat, events(delta(`"content":"a","annotations":[{"url_citation":`+cited+`},{"url_citation":`+cited+`}]`), ending("stop")), []provider.Source{page}},
		"lists in every chunk": {provider.APIChat, events(lists, lists, ending("stop")), []provider.Source{page, {URL: "https://b.test"}}},
		"control sequences": {provider.APIChat, events(`{"search_results":[{"title":"a\u001b[2J\nb","url":"https://a.test/\u001b\u0007"}]}`, ending("stop")),
			[]provider.Source{{Title: "a [2J b", URL: "https://a.test/"}}},
		"responses": {provider.APIResponses, response(`{"type":"message","content":[{"text":"a","annotations":[` + cited + `,{"file_id":"f1","filename":"manual.pdf"}]}]}`), []provider.Source{page, file}},
		"messages": {provider.APIMessages, events(`{"type":"content_block_start","index":0,"content_block":{"type":"text","citations":[`+cited+`]}}`,
			`{"type":"content_block_delta","index":0,"delta":{"citation":{"document_index":0,"cited_text":"Oil it."}}}`, `{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`),
			[]provider.Source{page, {Title: "document 1", Quote: "Oil it."}}},
	}, func(t *testing.T, r row) {
		client, _ := at(t, "", r.api, r.reply)
		equal(t, "sources", chat(t, client, hello()).Sources, r.want)
	})
}

const (
	search = `{"type":"server_tool_use","id":"s1","name":"web_search","input":{"query":"pumps"}}`
	found  = `{"type":"web_search_tool_result","tool_use_id":"s1","content":[{"encrypted_content":"SEALED","title":"Pumps"}]}`
)

func TestAnEndpointsOwnToolsAreReported(t *testing.T) {
	type row struct {
		api   provider.API
		reply providertest.Reply
		want  []provider.RemoteCall
	}
	const query = `{"query":"pumps"}`
	cases(t, map[string]row{
		"chat": {provider.APIChat, events(delta(`"executed_tools":[{"index":0,"type":"python","arguments":"{}"}]`), delta(`"executed_tools":[{"index":0,"type":"python","output":"2"}]`), ending("stop")),
			[]provider.RemoteCall{{ID: "executed-0", Name: "python", Arguments: "{}"}, {ID: "executed-0", Name: "python", Result: "2", Done: true}}},
		"responses": {provider.APIResponses, response(`{"type":"web_search_call","id":"w","action":`+query+`}`, `{"type":"code_interpreter_call","id":"c","status":"failed","code":"1/0","outputs":["no"]}`),
			[]provider.RemoteCall{{ID: "w", Name: "web_search", Arguments: query, Done: true}, {ID: "c", Name: "code_interpreter", Arguments: `{"code":"1/0"}`, Result: `["no"]`, Done: true, Failed: true}}},
		"messages": {provider.APIMessages, providertest.Raw(200, message("end_turn", search, found, textPart("a"))),
			[]provider.RemoteCall{{ID: "s1", Name: "web_search", Arguments: query}, {ID: "s1", Result: `[{"encrypted_content":"…","title":"Pumps"}]`, Done: true}}},
	}, func(t *testing.T, r row) {
		client, _ := at(t, "", r.api, r.reply)
		var calls []provider.RemoteCall
		reply, err := client.Chat(t.Context(), hello(), func(event provider.Event) {
			if call, ok := event.(provider.RemoteCall); ok {
				equal(t, "provided", call.ByProvider, true)
				call.ByProvider = false
				calls = append(calls, call)
			}
		})
		equal(t, "error", err, nil)
		equal(t, "remote calls", calls, r.want)
		equal(t, "our calls", reply.Message.ToolCalls, nil)
	})
}

func TestAPausedReplyIsTakenUpAgain(t *testing.T) {
	t.Parallel()
	answers := make(chan string, 4)
	answers <- message("pause_turn", textPart("Looking. "), search)
	answers <- message("end_turn", found, textPart("Found."))
	answers <- message("end_turn", textPart("ok"))
	answers <- message("end_turn", textPart("ok"))
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			_, _ = io.WriteString(w, <-answers)
		}
	})
	client, req := newClient(t, provider.Config{Provider: "anthropic", BaseURL: address}), hello()
	req.Params = map[string]json.RawMessage{"tools": []byte(`[{"type":"web_search_1","name":"web_search"}]`)}
	r := chat(t, client, req)
	equal(t, "reply", []string{r.text, r.Message.Content, string(r.Finish)}, []string{"Looking. Found.", "Looking. Found.", "stop"})
	equal(t, "usage", r.Usage, provider.Usage{Input: 20, Output: 4})
	equal(t, "handed back", gjson.GetBytes(r.sent[1].Body, "messages.@reverse.0").Raw, `{"role":"assistant","content":[`+textPart("Looking. ")+`,`+search+`]}`)

	req.Messages = append(req.Messages, r.Message, user("more"))
	equal(t, "in later requests", gjson.GetBytes(chat(t, client, req).sent[0].Body, "messages.1.content.#.type").Raw, `["text","server_tool_use","web_search_tool_result","text"]`)
	req.Params = nil
	equal(t, "without the tool", gjson.GetBytes(chat(t, client, req).sent[0].Body, "messages.1.content.#.type").Raw, `["text","text"]`)
}

func TestAReplyThatPausesForEverIsCutOff(t *testing.T) {
	t.Parallel()
	site := newSite(t, map[string]string{"/v1/messages": message("pause_turn", textPart("."))})
	r := chat(t, newClient(t, provider.Config{Provider: "anthropic", BaseURL: site.URL}), hello())
	equal(t, "finish", r.Finish, provider.FinishLength)
	equal(t, "requests", len(r.sent), 11)
}

func TestARefusalIsExplained(t *testing.T) {
	type row struct {
		api           provider.API
		reply         providertest.Reply
		text, refusal string
	}
	cases(t, map[string]row{
		"chat":      {provider.APIChat, events(delta(`"refusal":"I won"`), delta(`"refusal":"'t."`), ending("stop")), "I won't.", "I won't."},
		"a filter":  {provider.APIChat, events(`{"choices":[{"finish_reason":"content_filter","content_filter_results":{"hate":{"filtered":false},"violence":{"filtered":true}}}]}`), "", "filtered for violence"},
		"responses": {provider.APIResponses, response(`{"type":"message","content":[{"type":"refusal","refusal":"No."}]}`), "No.", "No."},
		"messages":  {provider.APIMessages, events(`{"type":"message_delta","delta":{"stop_reason":"refusal","stop_details":{"category":"cyber","explanation":"Against the policy."}}}`), "", "Against the policy."},
	}, func(t *testing.T, r row) {
		client, _ := at(t, "", r.api, r.reply)
		reply := chat(t, client, hello())
		equal(t, "reply", []string{string(reply.Finish), reply.Message.Content, reply.Refusal}, []string{"content_filter", r.text, r.refusal})
	})
}

func TestAnAnswerThatGeminiMarksAsThoughtOverIsNoReasoning(t *testing.T) {
	t.Parallel()
	client, _ := at(t, "gemini", "", events(delta(`"content":"Noon.","extra_content":{"google":{"thought":true,"thought_signature":"S"}}`),
		`{"choices":[{"finish_reason":"stop"}],"usage":{"prompt_tokens":3,"completion_tokens":9,"reasoning_tokens":7}}`))
	r := chat(t, client, hello())
	equal(t, "reply", []string{r.text, r.reasoning}, []string{"Noon.", ""})
	equal(t, "usage", r.Usage, provider.Usage{Input: 3, Output: 9, Reasoning: 7})
}
