package provider

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/triptych/triptych/provider/internal/jsonobj"
)

// textToolsPrompt asks for the Hermes form of a call, on which most open models were trained.
const textToolsPrompt = `You can call these tools:
<tools>
%s</tools>

To call one, end your reply with its name and arguments in this form:
<tool_call>
{"name": <tool-name>, "arguments": <json-object>}
</tool_call>
Its result comes back in <tool_response> tags. Answer the user once you have what you need.`

// withoutTools returns req for an endpoint that cannot carry tools. If req
// allows it, the tools and their history go into the messages' text.
func withoutTools(req Request) Request {
	tools := req.Tools
	if req.Tools = nil; !req.TextTools {
		return req
	}
	req.Messages = callsAsText(req.Messages)
	if len(tools) == 0 {
		return req
	}
	var list strings.Builder
	for _, tool := range tools {
		fmt.Fprintf(&list, `{"name": %s, "description": %s, "parameters": %s}`+"\n",
			jsonobj.Quote(tool.Name), jsonobj.Quote(tool.Description), objectOrEmpty(string(tool.Parameters)))
	}
	if len(req.Messages) == 0 || req.Messages[0].Role != RoleSystem {
		req.Messages = slices.Insert(req.Messages, 0, Message{Role: RoleSystem})
	}
	req.Messages[0].Content = strings.TrimSpace(req.Messages[0].Content + "\n\n" + fmt.Sprintf(textToolsPrompt, list.String()))
	return req
}

// callsAsText writes each call into its reply, and one reply's results into one message of the user's.
func callsAsText(messages []Message) []Message {
	out := make([]Message, 0, len(messages)+1)
	for i, m := range messages {
		for _, call := range m.ToolCalls {
			m.Content = strings.TrimSpace(m.Content + "\n<tool_call>\n" +
				`{"name": ` + jsonobj.Quote(call.Name) + `, "arguments": ` + objectOrEmpty(call.Arguments) + "}\n</tool_call>")
			m.ToolCalls, m.Replay = nil, nil
		}
		if m.Role != RoleTool {
			out = append(out, m)
			continue
		}
		// A result must not close its own tag and go on in the user's voice.
		text := "<tool_response>\n" + strings.ReplaceAll(m.Content, "</tool_response", `<\/tool_response`) + "\n</tool_response>"
		if i > 0 && messages[i-1].Role == RoleTool {
			last := &out[len(out)-1]
			last.Content, last.Images = last.Content+"\n"+text, slices.Concat(last.Images, m.Images)
		} else {
			out = append(out, Message{Role: RoleUser, Content: text, Images: m.Images})
		}
	}
	return out
}

func objectOrEmpty(text string) string {
	if !json.Valid([]byte(text)) || !gjson.Parse(text).IsObject() {
		return "{}"
	}
	return string(pretty.Ugly([]byte(text)))
}
