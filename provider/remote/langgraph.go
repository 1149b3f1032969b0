package remote

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/internal/hosted"
	"github.com/triptych/triptych/provider/langgraph"
)

var langGraphFramework = Framework{
	Name:         "langgraph",
	KeyVar:       "LANGGRAPH_API_KEY",
	URLForm:      "http://127.0.0.1:2024",
	Options:      []string{"assistant_id", "run_config", "config", "context", "metadata"},
	Connect:      connectLangGraph,
	Read:         readLangGraph,
	Conversation: retellLangGraph,
}

func connectLangGraph(config Config) (Agent, error) {
	assistant, params := config.Model, map[string]json.RawMessage{}
	for name, value := range config.Options {
		switch name {
		case "assistant_id":
			if json.Unmarshal(value, &assistant) != nil || assistant == "" {
				return Agent{}, errors.New("assistant_id must be the name of a graph or the id of an assistant")
			}
		case "run_config": // sdg_hub's name for it
			params["config"] = value
		default:
			params[name] = value
		}
	}
	client, err := langgraph.New(langgraph.Config{
		URL: config.URL, Assistant: assistant, APIKey: config.APIKey, Params: params,
		HTTPClient: config.HTTPClient, Secrets: config.Secrets, MaxRetries: config.MaxRetries, IdleTimeout: config.IdleTimeout,
	})
	if err != nil {
		return Agent{}, err
	}
	return Agent{client, client.Run}, nil
}

// readLangGraph finds no session id: a graph's state holds none.
func readLangGraph(raw json.RawMessage) Fields {
	state := graphState(raw)
	return Fields{Text: present(state.text()), ToolTrace: state.toolTrace(), Usage: state.usage()}
}

func retellLangGraph(state gjson.Result) []provider.Message {
	if !state.Get("messages.0.type").Exists() {
		return nil
	}
	var messages []provider.Message
	for _, each := range state.Get("messages").Array() {
		message := provider.Message{Role: hosted.Role(each), Content: hosted.Text(each.Get("content")), ToolCallID: each.Get("tool_call_id").Str}
		for _, call := range each.Get("tool_calls").Array() {
			message.ToolCalls = append(message.ToolCalls, provider.ToolCall{
				ID: call.Get("id").Str, Name: call.Get("name").Str, Arguments: cmp.Or(call.Get("args").Raw, "{}"),
			})
		}
		messages = append(messages, message)
	}
	return messages
}

// A graphState is a graph's final state, as JSON.
type graphState []byte

func (s graphState) messages() []gjson.Result { return gjson.GetBytes(s, "messages").Array() }

// text returns the assistant's last message, and whether there is one.
func (s graphState) text() (string, bool) {
	for _, message := range slices.Backward(s.messages()) {
		if hosted.Role(message) == provider.RoleAssistant {
			return hosted.Text(message.Get("content")), true
		}
	}
	return "", false
}

// toolTrace returns the tool calls and their results as a JSON array, or nil if
// there are none. An item has the type "tool_use", with "tool_calls", or
// "tool_result", with "name", "content" and "tool_call_id".
func (s graphState) toolTrace() json.RawMessage {
	var trace []json.RawMessage
	for _, message := range s.messages() {
		switch role := hosted.Role(message); {
		case role == provider.RoleAssistant && message.Get("tool_calls.0").Exists():
			trace = append(trace, fmt.Appendf(nil, `{"type":"tool_use","tool_calls":%s}`, message.Get("tool_calls").Raw))
		case role == provider.RoleTool:
			item := fmt.Appendf(nil, `{"type":"tool_result","name":%s,"content":%s`,
				cmp.Or(message.Get("name").Raw, `""`), cmp.Or(message.Get("content").Raw, `""`))
			if id := message.Get("tool_call_id"); id.Str != "" {
				item = fmt.Appendf(item, `,"tool_call_id":%s`, id.Raw)
			}
			trace = append(trace, append(item, '}'))
		}
	}
	return hosted.Array(trace)
}

// usage returns the tokens that the state's messages say were spent.
func (s graphState) usage() provider.Usage {
	var usage provider.Usage
	for _, message := range s.messages() {
		usage = usage.Add(hosted.Usage(message.Get("usage_metadata")))
	}
	return usage
}
