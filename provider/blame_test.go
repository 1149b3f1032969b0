package provider_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/lesson"
	"github.com/triptych/triptych/provider/providertest"
)

func coded(status int, code, param, message string) providertest.Reply {
	return providertest.Raw(status, `{"error":{"code":`+quoted(code)+`,"param":`+quoted(param)+`,"message":`+quoted(message)+`}}`)
}

// refusing answers "ok" to each request in which objection finds no fault.
func refusing(objection func(body gjson.Result) string) providertest.Reply {
	return providertest.Func(func(r providertest.Request) providertest.Reply {
		if message := objection(gjson.ParseBytes(r.Body)); message != "" {
			return refusal(400, message)
		}
		return providertest.Text("ok")
	})
}

func TestTheEffortIsNotBlamedForAnotherParameter(t *testing.T) {
	cases(t, map[string]providertest.Reply{
		"named as the param":   coded(400, "", "top_k", "That is not available with reasoning models."),
		"the user's, in words": refusal(400, "While thinking, the model takes no tool_choice"),
		"ours, in words":       refusal(400, "max_tokens is too small for a reasoning model"),
	}, func(t *testing.T, reply providertest.Reply) {
		client, server := at(t, "", "", reply, providertest.Text("ok"))
		req := hello()
		req.MaxTokens, req.Params = 5, map[string]json.RawMessage{"tool_choice": []byte(`"required"`)}
		r := try(t.Context(), client, req)
		equal(t, "may be an overflow", errors.Is(failure(t, r.err), lesson.ErrMaybeOverflow), false)
		equal(t, "requests and notices", []int{len(server.Requests()), len(r.notices)}, []int{1, 0})
	})
}

func TestOnlyTheGuessThatCuredIsKeptAndSaid(t *testing.T) {
	t.Parallel()
	n := 0
	server := providertest.New(t, refusing(func(body gjson.Result) string {
		if n++; body.Get("reasoning").Exists() {
			return fmt.Sprintf("This model's schema has no place for reasoning (request ab%dc)", n)
		}
		return ""
	}))
	config := provider.Config{BaseURL: server.URL, Lessons: new(notebook)}
	req := hello()
	req.Tools[0].Parameters = json.RawMessage(`{"type":"object","properties":{"m":{"pattern":"^a$"}}}`)
	notices := chat(t, newClient(t, config), req).notices
	equal(t, "notices", len(notices), 1)
	contains(t, notices[0], "reasoning effort")
	chat(t, newClient(t, config), req)
	equal(t, "requests", len(server.Requests()), 4)
	equal(t, "a later run", sent(server, 3, "[reasoning,tools.0.function.parameters.properties.m]"), `[{"pattern":"^a$"}]`)
}

type fixedLessons []string

func (f fixedLessons) Recall(string) []string  { return f }
func (fixedLessons) Remember(string, []string) {}

func TestGuessesThatTheFirstReleaseKeptAreNotRead(t *testing.T) {
	t.Parallel()
	server := providertest.New(t)
	req := hello()
	req.Tools[0].Parameters = json.RawMessage(`{"type":"object","properties":{"m":{"pattern":"^a$"}}}`)
	chat(t, newClient(t, provider.Config{BaseURL: server.URL, Lessons: fixedLessons{"plain-schemas", "no-effort=medium", "no-field=stream_options"}}), req)
	equal(t, "request", sent(server, 0, "[stream_options,reasoning.effort,tools.0.function.parameters.properties.m.pattern]"), `["medium","^a$"]`)
}

func TestARefusedLevelBecomesTheNearest(t *testing.T) {
	type row struct {
		provider, asked string
		takes           []string
		message, want   string
	}
	two := []string{"none", "high"}
	cases(t, map[string]row{
		"up":                 {"mistral", "low", two, "reasoning_effort must be 'none' or 'high'", "high"},
		"down to none":       {"mistral", "minimal", two, "reasoning_effort must be 'none' or 'high'", "none"},
		"a tie":              {"anthropic", "xhigh", []string{"high", "max"}, "No effort level 'xhigh' here. Levels: high, low, max.", "high"},
		"no list":            {"groq", "max", []string{"high"}, "reasoning_effort cannot be max", "high"},
		"always thinking":    {"openrouter", "none", []string{"low"}, "Reasoning is mandatory here.", "low"},
		"never turned off":   {"groq", "medium", nil, "`reasoning_effort` must be `none` or `default`", ""},
		"the nearest is too": {"groq", "xhigh", nil, "reasoning_effort xhigh or its like is not for this model", ""},
	}, func(t *testing.T, r row) {
		const path = "[reasoning_effort,reasoning.effort,output_config.effort].0"
		client, server := at(t, r.provider, "", refusing(func(body gjson.Result) string {
			if level := body.Get(path).Str; level != "" && !slices.Contains(r.takes, level) {
				return r.message
			}
			return ""
		}))
		last := func() string { return gjson.Parse(sent(server, len(server.Requests())-1, path)).Str }
		req := hello()
		req.Effort = r.asked
		equal(t, "notices", len(chat(t, client, req).notices), 1)
		equal(t, "level", last(), r.want)
		for _, req.Effort = range r.takes {
			chat(t, client, req)
			equal(t, "another level", last(), req.Effort)
		}
	})
}

func TestToolsAndImagesAreRefusedUnderAnyStatus(t *testing.T) {
	type row struct {
		reply providertest.Reply
		path  string
	}
	const image = "messages.0.content.1"
	cases(t, map[string]row{
		"tools, 400":    {coded(400, "", "function calling", "'function calling' is not supported by this model"), "tools"},
		"tools, 403":    {refusal(403, "Tool use is not enabled for your plan"), "tools"},
		"tools, 404":    {refusal(404, "No endpoints found that support tool use."), "tools"},
		"tools, 422":    {refusal(422, "body.tools: Extra inputs are not permitted"), "tools"},
		"tools, 501":    {refusal(501, "This model doesn't support function calling."), "tools"},
		"tools, a code": {coded(400, "tools_not_supported", "", "Sorry."), "tools"},
		"images, 403":   {coded(403, "", "model", "Your plan has no multimodal models"), image},
		"images, 415":   {coded(415, "image_input_refused", "", "Sorry."), image},
	}, func(t *testing.T, r row) {
		client, server := at(t, "", "", r.reply, providertest.Text("ok"))
		req := hello()
		req.Messages[0].Images = []provider.Image{{MIME: "image/png", Data: []byte("png")}}
		equal(t, "notices", len(chat(t, client, req).notices), 1)
		equal(t, "present", []bool{sent(server, 0, r.path) != "", sent(server, 1, r.path) != ""}, []bool{true, false})
	})
}

func TestAnUnknownModelPointsToTheFlag(t *testing.T) {
	cases(t, map[string]providertest.Reply{
		"by code":        coded(400, "model_decommissioned", "", "Gone."),
		"not found":      refusal(400, "Model not found: m9"),
		"with a name":    refusal(400, "model 'm9' does not exist"),
		"with a list":    refusal(422, "The supported model names are a and b."),
		"in the stream":  events(`{"error":{"message":"Unknown model: m9"}}`),
		"under a denial": coded(400, "invalid_model", "", "No."),
	}, func(t *testing.T, reply providertest.Reply) {
		client, _ := at(t, "", "", reply)
		e := failure(t, try(t.Context(), client, hello()).err)
		equal(t, "kind", e.Kind, provider.ErrNotFound)
		contains(t, e.Hint, "--model")
	})
}

func TestOverflowGoesByKind(t *testing.T) {
	type row struct {
		reply    providertest.Reply
		overflow bool
	}
	cases(t, map[string]row{
		"a bare 413":        {providertest.Raw(413, "<html><h1>413</h1></html>"), true},
		"a type":            {providertest.Raw(400, `{"error":{"type":"ContextWindowExceededError","message":"No."}}`), true},
		"terse":             {refusal(400, "Prompt too long"), true},
		"as a 500":          {refusal(500, "the input is too long for the requested model"), true},
		"a token limit":     {refusal(400, "Your request exceeded model token limit: 8192"), true},
		"a count":           {refusal(422, "Input token count of 9000 exceeds the limit of 8000"), true},
		"one huge message":  {coded(400, "string_above_max_length", "messages[3].content", "Invalid 'messages[3].content': string too long."), true},
		"the reply's limit": {refusal(400, "max_tokens is too large: this request exceeds the limit of 4096"), false},
		"an image":          {refusal(400, "messages.0.content.1: image is too large"), false},
		"a description":     {coded(400, "", "tools[0].function.description", "The request's string is too long"), false},
		"a call's id":       {coded(400, "", "messages[1].tool_calls[0].id", "Invalid 'messages[1]': string too long"), false},
	}, func(t *testing.T, r row) {
		client, _ := at(t, "", "", r.reply)
		equal(t, "is an overflow", errors.Is(try(t.Context(), client, hello()).err, provider.ErrOverflow), r.overflow)
	})
}

func TestAnUnexplainedRefusalMayBeAnOverflowOnlyAboveWhatHasWorked(t *testing.T) {
	t.Parallel()
	client, _ := at(t, "", "", providertest.Text("ok"), refusal(400, "Error 7031"))
	ofSize := func(n int) provider.Request {
		return provider.Request{Messages: []provider.Message{user(strings.Repeat("a", n))}}
	}
	chat(t, client, ofSize(1000))
	for size, want := range map[int]bool{900: false, 1100: true} {
		e := failure(t, try(t.Context(), client, ofSize(size)).err)
		equal(t, fmt.Sprint("at ", size), []bool{errors.Is(e, lesson.ErrMaybeOverflow), e.Kind == provider.ErrRefused}, []bool{want, true})
	}
}

func TestOddPropertyNamesGoOutPlainAndComeBackAsTheyWere(t *testing.T) {
	const own = `{"page[size]":2,"rows":[{"$top":1}],"top":3}`
	eachFormat(t, func(t *testing.T, api provider.API) {
		plain := regexp.MustCompile(`^[\w.-]{1,64}$`)
		var made string
		client, server := at(t, "", api, providertest.Func(func(r providertest.Request) providertest.Reply {
			offered := gjson.ParseBytes(r.Tools[0].Parameters)
			size, top := offered.Get("required.0").Str, offered.Get("properties.rows.items.properties.@keys.0").Str
			if !plain.MatchString(size) || !plain.MatchString(top) || offered.Get("properties.@keys.0").Str != size {
				return refusal(400, "tools.0.input_schema.properties: a key is not of the allowed form")
			}
			made = fmt.Sprintf(`{%q:2,"rows":[{%q:1}],"top":3}`, size, top)
			return providertest.Calls(providertest.Call{Name: "echo", Arguments: made})
		}))
		req := hello()
		req.Tools[0].Parameters = json.RawMessage(`{"type":"object","required":["page[size]"],"properties":{"page[size]":{"pattern":"^1"},"top":{},
			"rows":{"type":"array","items":{"type":"object","properties":{"$top":{}}}}}}`)
		r := chat(t, client, req)
		equal(t, "the tool's arguments", r.Message.ToolCalls[0].Arguments, own)
		chat(t, client, answered(req, r.Reply))
		equal(t, "the model's history", server.Requests()[2].Messages[1].ToolCalls[0].Arguments, made)
		contains(t, string(server.Requests()[2].Tools[0].Parameters), `"pattern"`)
	})
}

func TestAToolThatCannotBeMendedIsLeftOut(t *testing.T) {
	cases(t, map[string]func(at int, name string) string{
		"by place": func(at int, _ string) string { return fmt.Sprintf("tools.%d.custom.input_schema: is invalid", at) },
		"by Gemini's": func(at int, _ string) string {
			return fmt.Sprintf("tools[0].function_declarations[%d].parameters: bad", at)
		},
		"by name":         func(_ int, name string) string { return "Invalid schema for function '" + name + "'" },
		"by a search too": func(int, string) string { return "JSON schema conversion failed" },
	}, func(t *testing.T, message func(int, string) string) {
		client, server := at(t, "", "", refusing(func(body gjson.Result) string {
			for at, tool := range body.Get("tools").Array() {
				if strings.Contains(tool.Raw, "unheard-of") {
					return message(at, tool.Get("function.name").Str)
				}
			}
			return ""
		}))
		req := hello()
		req.Tools = nil
		for _, name := range []string{"a", "odd1", "odd2", "b", "c"} {
			kind := map[bool]string{true: "unheard-of", false: "string"}[len(name) > 1]
			req.Tools = append(req.Tools, provider.Tool{Name: name, Parameters: json.RawMessage(`{"type":"object","properties":{"m":{"type":"` + kind + `","pattern":"^a$"}}}`)})
		}
		notices := chat(t, client, req).notices
		equal(t, "notices", len(notices), 2)
		contains(t, strings.Join(notices, "\n"), "odd1 is left out", "odd2 is left out")
		last := server.Requests()[len(server.Requests())-1]
		equal(t, "tools", last.ToolNames(), []string{"a", "b", "c"})
		contains(t, string(last.Tools[0].Parameters), `"pattern"`)
	})
}
