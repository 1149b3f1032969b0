package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/provider/local"
	"github.com/triptych/triptych/provider/profiles"
	"github.com/triptych/triptych/session/lenient"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/app/traffic"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

const (
	listTimeout = 15 * time.Second
	smallWindow = 8192
)

func (d *doctor) checkModel(ctx context.Context) {
	model, err := d.Model()
	if err == nil && model == nil {
		err = errors.New("no model is set; run `triptych` to pick one, or give --model PROVIDER/NAME")
	}
	if err != nil {
		d.fail("%v", err)
		return
	}
	inner, textCalls := traffic.Unwrap(model), !d.Agent.NoTextCalls
	var info provider.ModelInfo
	if describer, ok := inner.(provider.Describer); ok {
		info, _ = describer.Describe(ctx) // It recognises the server. checkEndpoint tells of any failure.
	}
	switch inner := inner.(type) {
	case *provider.Client:
		if !d.checkEndpoint(ctx, inner) {
			return
		}
		textCalls = textCalls && slices.Contains([]string{"llama.cpp", "ollama"}, inner.Endpoint().Provider)
	case *local.Model:
		d.ok("%s", model.Name())
	default:
		d.checkAgent(ctx, model)
		return
	}
	d.checkAbilities(info, textCalls)
	if d.Call {
		d.checkCall(ctx, model)
	}
}

// checkLessons lists what endpoints have refused, and forgets it if asked to.
func (d *doctor) checkLessons() {
	lessons, err := d.Catalog.Lessons()
	if len(lessons) == 0 && err == nil && !d.Forget {
		return
	}
	d.section("Lessons")
	for _, each := range lessons {
		d.note("%s: %s, until %s", each.Model, each.Change, each.Until.Local().Format(time.DateOnly))
	}
	if d.Forget && len(lessons) > 0 {
		err = d.Catalog.ForgetLessons()
	}
	switch {
	case err != nil:
		d.fail("%v", err)
	case d.Forget:
		d.ok("forgot %s", look.Plural(len(lessons), "lesson"))
	default:
		d.note("these workarounds were learned from refused requests; `triptych doctor --forget` forgets them")
	}
}

// checkAgent tries a hosted agent, which has no list of models and takes no tools of ours.
func (d *doctor) checkAgent(ctx context.Context, agent provider.Provider) {
	if !d.Call {
		d.note("%s was not contacted; --call sends it one message", agent.Name())
		return
	}
	began := time.Now()
	hello := provider.Request{Messages: []provider.Message{{Role: provider.RoleUser, Content: "Hello"}}, Params: d.Agent.Params}
	if _, err := agent.Chat(ctx, hello, nil); err != nil {
		d.fail("the call failed: %v", err)
		return
	}
	d.ok("%s answered, in %s", agent.Name(), look.Duration(time.Since(began)))
}

// checkEndpoint reports whether a call has a chance.
func (d *doctor) checkEndpoint(ctx context.Context, client *provider.Client) bool {
	at, key := client.Endpoint(), "no key"
	if at.KeyVar != "" {
		key = "the key in " + at.KeyVar
	} else if at.HasKey {
		key = "a key"
	}
	if server, _ := profiles.Lookup(at.Provider); server.Local {
		at.URL += " (" + server.Title + ")"
	}
	d.ok("%s at %s, in the %s format, with %s", client.Name(), at.URL, at.API, key)
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	models, err := client.Models(ctx)
	names := modelNames(models)
	switch {
	case errors.Is(err, provider.ErrNotFound): // some gateways serve chats and no list
		d.note("the endpoint lists no models: %v\n--call tests whether it answers anyway.", err)
	case err != nil:
		d.fail("%v", err)
		return false
	case slices.Contains(names, client.Name()), slices.Contains(names, client.Name()+":latest"):
		d.ok("the endpoint answers, and lists the model")
	case at.Provider == "azure": // it lists models, and we name a deployment
		d.ok("the endpoint answers")
	case at.Provider == "ollama":
		d.fail("Ollama does not have %s; fetch it with `ollama pull %[1]s`, or use %s", client.Name(), someOf(names))
		return false
	default: // an alias, or a server that answers to any name
		d.note("the endpoint answers, but lists only %s%s\n--call tests whether it accepts this name.", someOf(names), suggest.Hint(client.Name(), names))
	}
	return true
}

func modelNames(models []provider.ModelInfo) (names []string) {
	for _, model := range models {
		names = append(names, model.ID)
	}
	return names
}

func someOf(names []string) string {
	const shown = 8
	if len(names) > shown {
		return strings.Join(names[:shown], ", ") + " and " + look.Plural(len(names)-shown, "other")
	}
	return cmp.Or(strings.Join(names, ", "), "no models")
}

// checkAbilities is told by textCalls whether a chat works round a server that cannot parse calls.
func (d *doctor) checkAbilities(info provider.ModelInfo, textCalls bool) {
	switch window := cmp.Or(d.Settings.ContextWindow, info.Window); {
	case window == 0:
		d.note("the endpoint does not report its context window; give --context-window, or nothing is compacted until it overflows")
	case info.Window > 0 && window > info.Window:
		d.note("%s is %d, but the endpoint's window is %d tokens; lower it", d.Settings.Source("context_window"), window, info.Window)
	case window < smallWindow:
		d.note("the window is only %d tokens, which tools fill quickly; raise it at the server (llama-server -c, OLLAMA_CONTEXT_LENGTH)", window)
	default:
		d.ok("the window is %d tokens", window)
	}
	switch {
	case info.Tools == provider.Supported:
		d.ok("the model takes tools")
	case info.Tools == provider.Unsupported && textCalls:
		d.note("the server cannot parse this model's tool calls, so tools are described in the prompt and calls are read from the text;\n" +
			"a chat template that has tool calls is more reliable")
	case info.Tools == provider.Unsupported:
		d.fail("the model cannot call tools here; pick another, or start its server with a chat template that has tools")
	case !d.Call:
		d.note("the endpoint does not report whether the model supports tools; --call tests that")
	}
	if info.Vision == provider.Supported {
		d.ok("the model sees images")
	}
}

func (d *doctor) checkCall(ctx context.Context, model provider.Provider) {
	const tool = "get_time"
	agent := d.Agent
	began := time.Now()
	reply, err := model.Chat(ctx, provider.Request{
		Messages: []provider.Message{{Role: provider.RoleUser, Content: "What time is it in Oslo? Use the tool."}},
		Tools: []provider.Tool{{
			Name: tool, Description: "Tell the time in a city",
			Parameters: json.RawMessage(`{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`),
		}},
		Effort: agent.Effort, Temperature: agent.Temperature, MaxTokens: agent.MaxTokens, Params: agent.Params,
		ThinkingBudget: agent.ThinkingBudget, TextTools: !agent.NoTextCalls,
	}, func(event provider.Event) {
		if notice, ok := event.(provider.Notice); ok {
			d.note("%s", notice.Text)
		}
	})
	switch {
	case err != nil:
		d.fail("the call failed: %v", err)
	case len(reply.Message.ToolCalls) == 0 && !agent.NoTextCalls && printsCall(reply.Message.Content, tool):
		d.note("the model wrote its call as text, in %s; a chat runs such a call: %s", look.Duration(time.Since(began)), termtext.OneLine(reply.Message.Content, 120))
	case len(reply.Message.ToolCalls) == 0:
		d.fail("the model answered %q instead of calling the tool; try a larger model, or switch on its server's tool parser", termtext.OneLine(reply.Message.Content, 120))
	default:
		d.ok("the model called a tool, in %s", look.Duration(time.Since(began)))
	}
}

// printsCall reads a reply as a chat would.
func printsCall(reply, tool string) bool {
	_, calls := lenient.FindCalls(reply)
	return len(calls) > 0 && lenient.MendName(calls[0].Name) == tool
}

func (d *doctor) checkEmbedder(ctx context.Context) {
	model, err := d.Embedder()
	switch {
	case err != nil:
		d.fail("%v", err)
	case model == nil:
	case !d.Call:
		d.note("the embedding model is %s; --call tries it", model.Name())
	default:
		if vectors, err := model.Embed(ctx, []string{"hello"}); err != nil {
			d.fail("the embedding model %s: %v", model.Name(), err)
		} else {
			d.ok("the embedding model %s gives vectors of %d dimensions", model.Name(), len(vectors[0]))
		}
	}
}
