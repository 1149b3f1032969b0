package provider_test

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/pipetest"
	"github.com/triptych/triptych/provider/providertest"
)

func TestOddFragmentsMakeTwoCalls(t *testing.T) {
	function := func(name, arguments string) string {
		return `"function":{"name":` + quoted(name) + `,"arguments":` + quoted(arguments) + `}`
	}
	a, b := function("echo", `{"m":"a"}`), function("echo", `{"m":"b"}`)
	start, endA, endB := function("echo", `{"m":`), function("", `"a"}`), function("", `"b"}`)
	cases(t, map[string][]string{
		"no index":                  {`"id":"a",` + start, endA, `"id":"b",` + b},
		"no index and no id":        {a, b},
		"always index 0":            {`"index":0,"id":"a",` + a, `"index":0,"id":"b",` + start, `"index":0,` + endB},
		"index 0 and no id":         {`"index":0,` + a, `"index":0,` + b},
		"negative and sparse":       {`"index":-2,"id":"a",` + start, `"index":7,"id":"b",` + start, `"index":-2,` + endA, `"index":7,` + endB},
		"no id":                     {`"index":0,` + a, `"index":1,` + b},
		"one id for both":           {`"index":0,"id":"a",` + a, `"index":1,"id":"a",` + b},
		"id and name repeated":      {`"index":0,"id":"a",` + start, `"index":0,"id":"a",` + function("echo", `"a"}`), `"index":1,"id":"b",` + b},
		"a new id in each":          {`"index":0,"id":"a",` + start, `"index":0,"id":"x",` + endA, `"index":1,"id":"b",` + b},
		"a name in pieces":          {`"index":0,"id":"a",` + function("ec", ""), `"index":0,` + function("ho", `{"m":"a"}`), `"index":1,"id":"b",` + b},
		"arguments as an object":    {`"index":0,"id":"a","function":{"name":"echo","arguments":{"m":"a"}}`, `"index":1,"id":"b",` + b},
		"a placeholder comes first": {`"index":0,"id":"a",` + function("echo", "{}"), `"index":0,` + function("", `{"m":"a"}`), `"index":1,"id":"b",` + b},
		"the whole call once more":  {`"index":0,"id":"a",` + a, `"index":0,"id":"a",` + a, `"index":1,"id":"b",` + b},
		"nulls":                     {`"index":0,"id":"a",` + start, `"index":0,"id":null,"type":null,"function":{"name":null,"arguments":"\"a\"}"}`, `"index":1,"id":"b",` + b},
	}, func(t *testing.T, fragments []string) {
		var chunks []string
		for i, members := range fragments {
			chunks = append(chunks, `{"id":"chunk`+strings.Repeat("x", i)+`",`+fragment(members)[1:])
		}
		client, _ := at(t, "", "", events(append(chunks, ending("stop"))...), providertest.Text("ok"))
		r := chat(t, client, hello())
		var got []string
		for _, call := range r.Message.ToolCalls {
			got = append(got, call.Name+call.Arguments)
		}
		equal(t, "calls", got, []string{`echo{"m":"a"}`, `echo{"m":"b"}`})
		equal(t, "finish", r.Finish, provider.FinishToolCalls)
		chat(t, client, answered(hello(), r.Reply)) // the server checks the ids
	})
}

func TestAMadeUpIDHasNineCharacters(t *testing.T) {
	t.Parallel()
	client, _ := at(t, "", "", events(fragment(`"function":{"name":"echo","arguments":""}`), "[DONE]"))
	call := chat(t, client, hello()).Message.ToolCalls[0]
	if len(call.ID) != 9 || call.Arguments != "{}" {
		t.Errorf("the call is %+v", call)
	}
}

func TestOddFraming(t *testing.T) {
	o, k, stop := delta(`"content":"o"`), delta(`"content":"k"`), ending("stop")
	cases(t, map[string]string{
		"comments and empty data": ": ping\n\ndata:\n\nevent: ping\n\ndata: ping\n\n" + stream(o, k, stop),
		"CRLF":                    strings.ReplaceAll(stream(o, k, stop), "\n", "\r\n"),
		"a byte order mark":       "\xef\xbb\xbf" + stream(o, k, stop),
		"single newlines":         strings.ReplaceAll(stream(o, k, stop), "\n\n", "\n"),
		"no last blank line":      strings.TrimSpace(stream(o, k, stop)),
		"DONE and no reason":      stream(o, k, "[DONE]"),
		"a null error":            stream(`{"error":null,`+o[1:], k, stop),
		"filter notes first":      stream(`{"id":"","choices":[],"prompt_filter_results":[]}`, o, k, stop),
		"a second answer":         stream(o, `{"choices":[{"index":1,"delta":{"content":"x"}}]}`, k, stop),
		"a 2 MB line":             stream(`{"pad":"`+strings.Repeat("x", 2<<20)+`",`+o[1:], k, stop),
		"no stream at all":        "{\n \"choices\": [\n {\"message\": {\"content\": \"ok\"}}\n ]\n}",
	}, func(t *testing.T, body string) {
		client, _ := at(t, "", "", providertest.Raw(http.StatusOK, body))
		equal(t, "answer", chat(t, client, hello()).Message.Content, "ok")
	})
}

func TestTheLastUsageCountsEvenAfterTheFinish(t *testing.T) {
	t.Parallel()
	client, server := at(t, "", "", events(
		`{"usage":{"prompt_tokens":10,"completion_tokens":1},`+delta(`"content":"ok"`)[1:], ending("length"),
		`{"choices":[],"usage":{"prompt_tokens":10,"completion_tokens":4,"prompt_cache_hit_tokens":8,"completion_tokens_details":{"reasoning_tokens":2}}}`))
	r := chat(t, client, hello())
	equal(t, "usage", r.Usage, provider.Usage{Input: 10, Output: 4, Cached: 8, Reasoning: 2})
	equal(t, "finish", r.Finish, provider.FinishLength)
	equal(t, "asked for", sent(server, 0, "stream_options"), `{"include_usage":true}`)
}

func TestACallWrittenAsTextIsNoCall(t *testing.T) {
	t.Parallel()
	const text = `<tool_call>{"name":"echo","arguments":{}}</tool_call>`
	client, _ := at(t, "", "", providertest.Text(text))
	equal(t, "message", chat(t, client, hello()).Message, provider.Message{Role: provider.RoleAssistant, Content: text})
}

func TestAnErrorInMidStreamKeepsTheText(t *testing.T) {
	type row struct {
		api  provider.API
		rest string
	}
	start := map[provider.API]string{
		provider.APIChat:      stream(delta(`"content":"par"`), fragment(echoCall)),
		provider.APIResponses: stream(`{"type":"response.output_text.delta","delta":"par"}`),
		provider.APIMessages:  stream(`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"par"}}`),
	}
	cases(t, map[string]row{
		"an error member":    {provider.APIChat, stream(`{"error":{"code":502,"message":"boom"},` + ending("error")[1:])},
		"inside the choice":  {provider.APIChat, stream(`{"choices":[{"finish_reason":"error","error":{"message":"boom"}}]}`)},
		"a named event":      {provider.APIChat, "event: error\ndata: {\"message\":\"boom\"}\n\n"},
		"a named plain text": {provider.APIChat, "event: error\ndata: boom\n\n"},
		"a failed response":  {provider.APIResponses, stream(`{"type":"response.failed","response":{"error":{"code":"server_error","message":"boom"}}}`)},
		"a flat event":       {provider.APIResponses, stream(`{"type":"error","code":"x","message":"boom"}`)},
		"overloaded":         {provider.APIMessages, stream(`{"type":"error","error":{"type":"overloaded_error","message":"boom"}}`)},
	}, func(t *testing.T, r row) {
		client, server := at(t, "", r.api, providertest.Raw(http.StatusOK, start[r.api]+r.rest))
		got := try(t.Context(), client, hello())
		equal(t, "cause", failure(t, got.err).Message, "boom")
		equal(t, "reply", got.Message, provider.Message{Role: provider.RoleAssistant, Content: "par"})
		equal(t, "requests", len(server.Requests()), 1)
	})
}

func TestASilentStreamIsGivenUp(t *testing.T) {
	eachFormat(t, func(t *testing.T, api provider.API) {
		server := providertest.New(t, providertest.Reply{}.Hang())
		client := newClient(t, provider.Config{BaseURL: server.URL, API: api, IdleTimeout: 50 * time.Millisecond})
		e := failure(t, try(t.Context(), client, hello()).err)
		equal(t, "kind", e.Kind, provider.ErrCut)
		contains(t, e.Error(), "sent nothing for 50ms", "--idle-timeout")
	})
}

func TestAServerThatNeverClosesDoesNotHoldUpItsReply(t *testing.T) {
	t.Parallel()
	over := make(chan struct{})
	defer close(over)
	client := newClient(t, provider.Config{BaseURL: serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(stream(delta(`"content":"ok"`), ending("stop"))))
		_ = http.NewResponseController(w).Flush()
		<-over
	})})
	equal(t, "answer", chat(t, client, hello()).Message.Content, "ok")
}

func TestCommentsAreASignOfLife(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const idle = time.Minute
		slow := pipetest.Client(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodPost {
				http.NotFound(w, r)
				return
			}
			for range 5 {
				_, _ = w.Write([]byte(": working\n\n"))
				_ = http.NewResponseController(w).Flush()
				time.Sleep(idle - time.Second)
			}
			_, _ = w.Write([]byte(stream(delta(`"content":"ok"`), "[DONE]")))
		}))
		client := newClient(t, provider.Config{IdleTimeout: idle, BaseURL: pipetest.URL, HTTPClient: slow})
		equal(t, "answer", chat(t, client, hello()).Message.Content, "ok")
	})
}
