package eval

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/session"
)

// A recording is a chat whose requests are then sampled.
type recording struct {
	*testing.T
	model  *providertest.Server
	server *mcptest.Server
	agent  session.Agent
	chat   *session.Conversation
}

func newRecording(t *testing.T, api provider.API) *recording {
	r := &recording{T: t, server: mcptest.New(t)}
	r.model = providertest.New(t, providertest.Func(func(request providertest.Request) providertest.Reply {
		if last := request.Last(); strings.HasPrefix(last, "call ") {
			return providertest.Reasoning("Let me see.").Calls(providertest.Call{Name: last[len("call "):], Arguments: `{"query":"valve"}`})
		}
		return providertest.Text("Done.")
	}))
	r.define("get", "Reads a <point>.", `{"type":"object","$defs":{"q":{"type":"string","maxLength":5000}},"properties":{"query":{"$ref":"#/$defs/q"},"a":{"type":"number"}}}`, "82")
	r.agent = session.Agent{
		Model: r.model.ClientFor(api), SystemPrompt: "Be brief.", Date: true, Effort: "medium", Rules: session.Rules{AllowAll: true},
		Instructions: []session.Instruction{{Source: "AGENTS.md", Text: "Use metres."}},
	}
	return r
}

func (r *recording) define(name, description, schema, result string) {
	r.server.AddTool(name, description, schema, func(context.Context, json.RawMessage) (string, error) { return result, nil })
}

func (r *recording) connect() { r.agent.Hub = mcptest.Hub(r, mcpconn.Options{}, r.server.InProcess()) }

func (r *recording) say(prompts ...string) {
	if r.chat == nil {
		r.connect()
		r.chat, _ = r.agent.Open(session.ConversationOptions{})
	}
	for _, prompt := range prompts {
		if _, err := r.chat.Chat(r.Context(), prompt); err != nil {
			r.Fatal(err)
		}
	}
}

// sample sends the request of the path's entry again, and returns both bodies.
func (r *recording) sample(at int, v Variant) (recorded, sent string) {
	path := r.chat.Path()
	exchange, err := r.chat.Exchange(path[at].ID)
	if err != nil {
		r.Fatal(err)
	}
	before, calls := len(r.model.Requests()), len(r.server.Calls())
	c := Case{History: path[:at], FirstReply: true, Setup: ReadSetup(exchange.Request, r.agent)}
	if _, err := c.try(r.Context(), r.agent, v); err != nil || len(r.model.Requests()) != before+1 || len(r.server.Calls()) != calls {
		r.Fatalf("a sample made %d requests and %d calls: %v", len(r.model.Requests())-before, len(r.server.Calls())-calls, err)
	}
	return string(exchange.Request), string(r.model.Requests()[before].Body)
}

func (r *recording) has(kind session.Kind) bool {
	return slices.ContainsFunc(r.chat.Path(), func(e session.Entry) bool { return e.Kind == kind })
}

func TestASampleIsTheRecordedRequest(t *testing.T) {
	for name, record := range map[string]func(*recording){
		"nothing has changed": func(r *recording) { r.say("call get") },
		"every setting has changed": func(r *recording) {
			r.agent.Temperature, r.agent.MaxTokens, r.agent.Tools = new(0.25), 4000, []string{"get"}
			r.say("call get")
			r.agent = session.Agent{Model: r.agent.Model, Hub: r.agent.Hub, SystemPrompt: "Be long.", Effort: "high", Hidden: []string{"test/get"}}
		},
		"settings were added": func(r *recording) {
			r.agent.SystemPrompt, r.agent.Date, r.agent.Instructions, r.agent.Effort, r.agent.Tools = "", false, nil, "off", []string{}
			r.say("hello")
			r.agent = session.Agent{Model: r.agent.Model, Hub: r.agent.Hub, SystemPrompt: "New.", Effort: "low", Temperature: new(1.0), MaxTokens: 99}
		},
		"thinking was off": func(r *recording) {
			r.agent.Effort = "none"
			r.say("hello")
			r.agent.Effort = "high"
		},
		"parameters replace settings": func(r *recording) {
			r.agent.Params = map[string]json.RawMessage{"temperature": []byte("0.5"), "seed": []byte("7"), "max_tokens": []byte("5000")}
			r.say("hello")
		},
		"the tools have changed": func(r *recording) {
			r.say("call get")
			r.define("get", "Reads.", `{"type":"object","properties":{"other":{"type":"string"}}}`, "83")
			r.define("added", "Is new.", `{"type":"object"}`, "")
			r.connect()
		},
		"the chat was compacted by hand": func(r *recording) {
			r.say("call get")
			if err := r.chat.Compact(r.Context(), nil); err != nil {
				r.Fatal(err)
			}
			r.say("call get")
		},
		"the window filled": func(r *recording) {
			r.agent.ContextWindow, r.agent.Tools = 3000, []string{"get"}
			r.define("get", "Reads.", `{"type":"object"}`, strings.Repeat("a long result ", 2000))
			if r.say(slices.Repeat([]string{"call get", strings.Repeat("many words ", 200)}, 3)...); !r.has(session.KindSummary) {
				r.Fatal("nothing was compacted")
			}
		},
		"tools were searched for": func(r *recording) {
			for i := range 140 {
				r.define(fmt.Sprint("valve", i), "Opens a valve.", `{"type":"object"}`, "")
			}
			r.say("call tool_search", "hello")
			if tools := r.model.Requests()[1].Tools; tools[len(tools)-1].Name != "tool_search" || tools[len(tools)-2].Description != "Opens a valve." {
				r.Fatalf("the model was offered %v", tools)
			}
			r.agent.Tools = []string{"get"}
		},
	} {
		for _, api := range []provider.API{provider.APIChat, provider.APIResponses, provider.APIMessages} {
			t.Run(name+"/"+string(api), func(t *testing.T) {
				r := newRecording(t, api)
				record(r)
				for at, e := range r.chat.Path() {
					if e.Kind != session.KindReply {
						continue
					}
					if recorded, sent := r.sample(at, Variant{}); sent != recorded {
						t.Errorf("entry %d differs in %v:\n%.1500s\n%.1500s", at, Differences(recorded, sent), recorded, sent)
					}
				}
			})
		}
	}
}

func TestAVariantChangesOneThingInTheRecordedRequest(t *testing.T) {
	r := newRecording(t, provider.APIChat)
	r.agent.Temperature = new(0.25)
	r.say("hello")
	r.define("get", "Has changed since.", `{"type":"object"}`, "")
	r.connect()
	r.agent.Effort, r.agent.Instructions, r.agent.Date = "low", nil, false
	for _, c := range []struct {
		v        Variant
		from, to string
	}{
		{Variant{SystemPrompt: new("Be long.")}, "Be brief.", "Be long."},
		{Variant{Tools: Edits{"get": {Description: new("Reads.")}}}, "Reads a <point>.", "Reads."},
		{Variant{Effort: "high"}, `"medium"`, `"high"`},
		{Variant{Temperature: new(1.5)}, "0.25", "1.5"},
	} {
		recorded, sent := r.sample(1, c.v)
		recorded = strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(recorded)
		sent = strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(sent)
		if want := strings.Replace(recorded, c.from, c.to, 1); sent != want || sent == recorded {
			t.Errorf("with %s the request is\n%s\nwant\n%s", c.to, sent, want)
		}
	}
	if _, sent := r.sample(1, Variant{Offer: []string{"get"}}); strings.Contains(sent, "echo") || !strings.Contains(sent, "Reads a ") {
		t.Errorf("with one tool on offer the request is %s", sent)
	}
}

func TestAMendedSchemaIsNoChange(t *testing.T) {
	r := newRecording(t, provider.APIChat)
	r.say("hello")
	setup := ReadSetup(r.model.Requests()[0].Body, r.agent)
	if setup.Outdated(r.agent.Hub.Tools()) {
		t.Error("unchanged tools count as changed")
	}
	r.define("get", "Reads a <point>.", `{"type":"object"}`, "")
	if r.connect(); !setup.Outdated(r.agent.Hub.Tools()) || !setup.Outdated(nil) {
		t.Error("a changed schema, or a tool that has gone, is not noticed")
	}
}

func TestDifferencesNameFields(t *testing.T) {
	for other, want := range map[string]string{`{"a":1,"b":2}`: "", `{"b":2,"a":1}`: "the order of its fields", `{"a":2,"c":2}`: "a b c"} {
		if got := strings.Join(Differences(`{"a":1,"b":2}`, other), " "); got != want {
			t.Errorf("%s: got %q, want %q", other, got, want)
		}
	}
}
