package remote

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/internal/flowreply"
	"github.com/triptych/triptych/provider/internal/hosted"
	"github.com/triptych/triptych/provider/langflow"
)

var langflowFramework = Framework{
	Name:         "langflow",
	KeyVar:       "LANGFLOW_API_KEY",
	URLForm:      "http://127.0.0.1:7860/api/v1/run/FLOW",
	Options:      []string{"tweaks", "input_type", "output_type", "output_component", "user_id"},
	Connect:      connectLangflow,
	Read:         readLangflow,
	Conversation: retellLangflow,
}

func connectLangflow(config Config) (Agent, error) {
	client, err := langflow.New(langflow.Config{
		URL: config.URL, APIKey: config.APIKey, Params: config.Options,
		HTTPClient: config.HTTPClient, Secrets: config.Secrets, MaxRetries: config.MaxRetries, IdleTimeout: config.IdleTimeout,
	})
	if err != nil {
		return Agent{}, err
	}
	return Agent{client, client.Run}, nil
}

func readLangflow(raw json.RawMessage) Fields {
	reply := flowreply.Reply(raw)
	return Fields{Text: present(reply.Text()), SessionID: present(reply.SessionID()), ToolTrace: reply.ToolTrace(), Usage: reply.Usage()}
}

func retellLangflow(raw gjson.Result) []provider.Message {
	reply := flowreply.Reply(raw.Raw)
	answer, ok := reply.Text()
	if !ok {
		return nil
	}
	var messages []provider.Message
	if question := raw.Get("outputs.0.inputs.input_value").Str; question != "" {
		messages = append(messages, provider.Message{Role: provider.RoleUser, Content: question})
	}
	for i, step := range gjson.GetBytes(reply.ToolTrace(), `#(type=="tool_use")#`).Array() {
		call := provider.ToolCall{ID: fmt.Sprint("call_", i), Name: step.Get("name").Str, Arguments: cmp.Or(step.Get("tool_input").Raw, "{}")}
		output := step.Get("output")
		if hosted.Role(output) == provider.RoleTool {
			output = output.Get("content")
		}
		messages = append(messages,
			provider.Message{Role: provider.RoleAssistant, ToolCalls: []provider.ToolCall{call}},
			provider.Message{Role: provider.RoleTool, ToolCallID: call.ID, Content: cmp.Or(step.Get("error").String(), hosted.Result(output))})
	}
	return append(messages, provider.Message{Role: provider.RoleAssistant, Content: answer})
}
