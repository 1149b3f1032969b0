package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/internal/hosted"
	"github.com/triptych/triptych/provider/langgraph"
)

func init() {
	frameworks["langgraph"] = func() Framework {
		return Framework{
			KeyVar:       "LANGGRAPH_API_KEY",
			URLForm:      "http://127.0.0.1:2024",
			Options:      []string{"assistant_id", "run_config", "config", "context", "metadata"},
			Connect:      connectLangGraph,
			Read:         readLangGraph,
			Conversation: retellLangGraph,
		}
	}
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
		HTTPClient: config.HTTPClient, Secrets: config.Secrets,
	})
	if err != nil {
		return Agent{}, err
	}
	return Agent{client, func(ctx context.Context, sessionID string, messages []json.RawMessage) (json.RawMessage, error) {
		reply, err := client.Run(ctx, sessionID, messages)
		return json.RawMessage(reply), err
	}}, nil
}

// readLangGraph finds no session id: a graph's state holds none.
func readLangGraph(raw json.RawMessage) Fields {
	reply := langgraph.Reply(raw)
	return Fields{Text: present(reply.Text()), ToolTrace: reply.ToolTrace(), Usage: reply.Usage()}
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
