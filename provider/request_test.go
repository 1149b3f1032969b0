package provider_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
)

func calling(calls ...provider.ToolCall) provider.Message {
	return provider.Message{Role: provider.RoleAssistant, ToolCalls: calls}
}

func TestTheSmallestRequestAndItsOptions(t *testing.T) {
	t.Parallel()
	client, server := at(t, "", "")
	req := provider.Request{Messages: []provider.Message{user("<hi>")}}
	chat(t, client, req)
	req.Temperature, req.MaxTokens, req.Effort = new(0.0), 7, "high"
	req.Params = map[string]json.RawMessage{"seed": []byte("1"), "stream_options": []byte("null"), "reasoning": []byte(`{"max_tokens": 9}`), "tool_choice": []byte(`"required"`)}
	chat(t, client, req)
	const messages = `"messages":[{"content":"<hi>","role":"user"}]}`
	equal(t, "bare", sent(server, 0, "@this"), `{"model":"test-model","stream":true,"stream_options":{"include_usage":true},`+messages)
	equal(t, "full", sent(server, 1, "@this"), `{"model":"test-model","stream":true,"max_tokens":7,"temperature":0,"reasoning":{"max_tokens":9},"seed":1,`+messages)
}

func TestAwkwardNamesComeBackAsTheyWere(t *testing.T) {
	eachFormat(t, func(t *testing.T, api provider.API) {
		names := []string{"memory.add", "memory_add", "memory/add", "2fa", "größe", strings.Repeat("x", 100), strings.Repeat("x", 101)}
		req := hello()
		req.Tools = nil
		for _, name := range names {
			req.Tools = append(req.Tools, provider.Tool{Name: name})
		}
		client, server := at(t, "gemini", api, providertest.Func(func(r providertest.Request) providertest.Reply {
			var calls []providertest.Call
			for _, name := range r.ToolNames() {
				calls = append(calls, providertest.Call{Name: name})
			}
			return providertest.Calls(calls...)
		}))
		r := chat(t, client, req)
		var called []string
		for _, call := range r.Message.ToolCalls {
			called = append(called, call.Name)
		}
		equal(t, "names", called, names)
		for _, name := range server.Requests()[0].ToolNames() {
			if !regexp.MustCompile(`^[a-zA-Z]`).MatchString(name) {
				t.Errorf("%q does not start with a letter", name)
			}
		}
		chat(t, client, answered(req, r.Reply))
	})
}

func TestSchemasAreMended(t *testing.T) {
	type row struct{ provider, schema, want string }
	with := func(property string) string { return `{"type":"object","properties":{"p":` + property + `}}` }
	cases(t, map[string]row{
		"none":               {"", ``, `{"type":"object","properties":{}}`},
		"no properties":      {"", `{"type":"object"}`, `{"type":"object","properties":{}}`},
		"a choice on top":    {"", `{"anyOf":[{"properties":{"a":{},"k":{}},"required":["a","k"]},{"properties":{"k":{}},"required":["k"]}]}`, `{"properties":{"a":{},"k":{}},"required":["k"],"type":"object"}`},
		"a loop on top":      {"", `{"$ref":"#"}`, `{"properties":{},"type":"object"}`},
		"enum and not":       {"", `{"type":"object","properties":{},"enum":[{}],"not":{}}`, `{"type":"object","properties":{}}`},
		"an array, no items": {"", with(`{"type":"array"}`), with(`{"type":"array","items":{}}`)},
		"an open object":     {"", with(`{"type":"object"}`), with(`{"type":"object","properties":{},"additionalProperties":true}`)},
		"a dangling ref":     {"", with(`{"$ref":"#/$defs/gone"}`), with(`{}`)},
		"a good ref":         {"", with(`{"$ref":"#/properties"}`), with(`{"$ref":"#/properties"}`)},
		"a pattern stays":    {"", with(`{"pattern":"\\d"}`), with(`{"pattern":"\\d"}`)},
		"large maxItems":     {"gemini", with(`{"type":"array","items":{},"maxItems":900}`), with(`{"type":"array","items":{},"description":"(maxItems 900)"}`)},
		"an enum of numbers": {"gemini", with(`{"type":"integer","enum":[1,2]}`), with(`{"type":"integer","description":"(enum [1,2])"}`)},
		"an enum of words":   {"gemini", with(`{"enum":["a"]}`), with(`{"enum":["a"]}`)},
		"an empty enum":      {"", with(`{"type":"string","enum":[]}`), with(`{"type":"string"}`)},
		"no anchors":         {"llama.cpp", with(`{"pattern":"a+"}`), with(`{"description":"(pattern a+)"}`)},
		"a class and a size": {"llama.cpp", with(`{"pattern":"^\\d$","maxLength":5000}`), with(`{"description":"(pattern ^\\d$, maxLength 5000)"}`)},
		"a simple pattern":   {"llama.cpp", with(`{"pattern":"^a+$"}`), with(`{"pattern":"^a+$"}`)},
	}, func(t *testing.T, r row) {
		client, server := at(t, r.provider, "")
		chat(t, client, provider.Request{Messages: []provider.Message{user("hi")}, Tools: []provider.Tool{{Name: "f", Parameters: json.RawMessage(r.schema)}}})
		equal(t, "schema", sent(server, 0, "tools.0.function.parameters"), r.want)
	})
}

func TestBrokenArgumentsGoBackAsAnEmptyObject(t *testing.T) {
	eachFormat(t, func(t *testing.T, api provider.API) {
		client, server := at(t, "", api)
		for i, arguments := range []string{"", `{"m":"x`, "[1]", "null", `{}{}`} {
			req := hello()
			req.Messages = append(req.Messages, calling(provider.ToolCall{ID: "a", Name: "echo", Arguments: arguments}), result("a", "no"))
			chat(t, client, req)
			equal(t, "arguments", server.Requests()[i].Messages[1].ToolCalls[0].Arguments, "{}")
		}
	})
}

func TestCallIDsSuitTheProvider(t *testing.T) {
	signed := "call_1__thought__" + strings.Repeat("Ab+/", 40)
	cases(t, map[string][2]string{
		"a gateway's are unchanged": {"", "^" + regexp.QuoteMeta(signed) + "$"},
		"mistral":                   {"mistral", `^[a-zA-Z0-9]{9}$`},
		"azure":                     {"azure", `^\w{1,40}$`},
	}, func(t *testing.T, r [2]string) {
		client, server := at(t, r[0], provider.APIChat)
		req := hello()
		req.Messages = append(req.Messages, calling(provider.ToolCall{ID: signed, Name: "echo", Arguments: "{}"}), result(signed, "done"))
		chat(t, client, req)
		if id := server.Requests()[0].Messages[2].ToolCallID; !regexp.MustCompile(r[1]).MatchString(id) {
			t.Errorf("the id is %q", id)
		}
	})
}

func TestMistralGetsTurnsThatAlternateAndNoStreamOptions(t *testing.T) {
	t.Parallel()
	client, server := at(t, "mistral", "")
	req := hello()
	req.Messages = append(req.Messages, user("again"), calling(provider.ToolCall{ID: "a", Name: "echo"}), user("stop that"))
	chat(t, client, req)
	equal(t, "request", sent(server, 0, "[stream_options,messages.#.role]"), `[["user","assistant","tool","assistant","user"]]`)
}

func TestAToolsImageReachesAModelThatCanSee(t *testing.T) {
	eachFormat(t, func(t *testing.T, api provider.API) {
		picture := provider.Image{MIME: "image/png", Data: []byte("png")}
		shot := result("a", "")
		shot.Images = []provider.Image{picture, {MIME: "image/tiff", Data: []byte("tiff")}}
		req := hello()
		req.Messages = append(req.Messages, calling(provider.ToolCall{ID: "a", Name: "echo"}, provider.ToolCall{ID: "b", Name: "echo"}), shot, result("b", "x"))
		for vision, want := range map[provider.Support][]provider.Image{provider.SupportUnknown: {picture}, provider.Unsupported: nil} {
			client, server := at(t, "", api)
			server.SetModels(provider.ModelInfo{ID: providertest.Model, Vision: vision})
			chat(t, client, req)
			var seen []provider.Image
			for _, m := range server.Requests()[0].Messages {
				seen = append(seen, m.Images...)
			}
			equal(t, "images", seen, want)
			contains(t, server.Requests()[0].Results()[0], "image/tiff, 4 bytes, not shown")
		}
	})
}

func TestARequestKeepsItsBytesAndItsSchemasOrder(t *testing.T) {
	eachFormat(t, func(t *testing.T, api provider.API) {
		const schema = `{"type":"object","required":["z"],"properties":{"z":{"type":"string"},"a":{"type":"integer"}}}`
		client, server := at(t, "", api)
		req := hello()
		req.Tools[0].Parameters = json.RawMessage(schema)
		req.Params = map[string]json.RawMessage{"seed": []byte("1"), "top_p": []byte("1"), "user": []byte(`"u"`)}
		for n := range 5 {
			chat(t, client, req)
			equal(t, "body", sent(server, n, "@this"), sent(server, 0, "@this"))
		}
		contains(t, sent(server, 0, "tools"), schema)
	})
}
