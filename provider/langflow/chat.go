package langflow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/base/sse"
	"github.com/triptych/triptych/provider/internal/flowreply"
	"github.com/triptych/triptych/provider/internal/hosted"
)

// Chat streams the flow's answer to the last user's message, in the session
// that req.ConversationID names. The flow's own tool calls arrive as
// [provider.RemoteCall] events. Ending ctx ends the run on the server too.
func (c *Client) Chat(ctx context.Context, req provider.Request, observe func(provider.Event)) (provider.Reply, error) {
	r := run{Transcript: hosted.NewTranscript(observe), id: uuid.NewString()[:8]}
	last, err := hosted.Prompt(req.Messages)
	if err != nil {
		return r.Reply(err)
	}
	prompt := req.Messages[last]
	if len(prompt.Images) > 0 {
		r.Observe(provider.Notice{Text: "a Langflow flow is sent only text, so the images were left out"})
	}

	streaming := *c.endpoint.URL
	streaming.RawQuery = strings.TrimPrefix(streaming.RawQuery+"&stream=true", "&")
	at := c.recall(req)
	if at.Branch != req.Branch {
		at.Branch = req.Branch
		r.Observe(provider.Notice{Text: "Langflow cannot take messages back, so the flow still remembers those that this one replaces"})
	}
	body := c.body(prompt.Content, at.Session, req.Params)
	err = c.chat.Stream(ctx, &streaming, body, r.Observe, r.handle)
	switch {
	case err != nil || r.ended:
	case r.failure != "":
		err = hosted.Failed(r.failure)
	case r.started:
		err = &provider.Error{Kind: provider.ErrCut, Message: "the stream ended before the flow did"}
	default:
		err = c.endpoint.Unexpected(nil)
	}
	reply, err := r.Reply(err)
	data, _ := jsontext.Marshal(at) // strings always marshal
	reply.Message.Replay = &provider.Replay{Origin: c.origin(req), Data: data}
	return reply, err
}

// place is where a chat stands on the server. It is stored with each reply.
type place struct {
	Session string `json:"session_id"`
	Branch  string `json:"branch,omitempty"`
}

func (c *Client) origin(req provider.Request) string {
	return "langflow " + c.endpoint.Origin() + " " + req.ConversationID
}

// recall returns the place of the last reply. A branch that has none has nothing
// to lose, and gets a session of its own.
func (c *Client) recall(req provider.Request) (at place) {
	for _, message := range slices.Backward(req.Messages) {
		if replay := message.Replay; replay != nil && replay.Origin == c.origin(req) && json.Unmarshal(replay.Data, &at) == nil {
			return at
		}
	}
	return place{cmp.Or(hosted.BranchKey(req), uuid.NewString()), req.Branch}
}

// run follows the events of one run.
type run struct {
	*hosted.Transcript
	id             string // makes the ids of its calls unique in the chat
	speaking       string // the id of the message whose tokens are coming
	failure        string // a component's; the flow may yet get past it
	started, ended bool
}

func (r *run) handle(event sse.Event) error {
	whole := gjson.ParseBytes(event.Data)
	name, data := whole.Get("event").Str, whole.Get("data")
	if name == "" && whole.Get("outputs").Exists() { // a gateway that does not stream
		return r.end(flowreply.Reply(event.Data))
	}
	r.started = r.started || name != ""
	switch name {
	case "token":
		if id := data.Get("id").Str; id != r.speaking {
			r.speaking = id
			r.EndStep()
		}
		r.Say(data.Get("chunk").Str)
	case "add_message":
		r.noteCalls(data)
	case "error":
		if cause := data.Get("error"); cause.Type == gjson.String {
			return hosted.Failed(hosted.Cause(cause.Str))
		}
		r.failure = cmp.Or(flowreply.Field(data, "text").Str, data.Raw)
	case "end":
		return r.end(flowreply.Reply(data.Get("result").Raw))
	}
	return nil
}

func (r *run) end(reply flowreply.Reply) error {
	r.noteCalls(reply.Message())
	text, ok := reply.Text()
	if !ok && r.failure != "" {
		return hosted.Failed(r.failure)
	} else if !ok {
		r.Observe(provider.Notice{Text: "the flow's result holds no chat message; does it end in a Chat Output?"})
	}
	r.Conclude(text)
	r.Usage, r.ended = reply.Usage(), true
	return io.EOF
}

// noteCalls reports the tool calls in a message, which is sent whole at each
// change and copied by the components after it. Calls have no id there, so one
// is made from the call and its place among the others.
func (r *run) noteCalls(message gjson.Result) {
	number := 0
	for _, step := range flowreply.Steps(message) {
		if step.Get("type").Str != "tool_use" {
			continue
		}
		number++
		arguments := pretty.Ugly([]byte(cmp.Or(step.Get("tool_input").Raw, step.Get("input").Raw)))
		call := provider.RemoteCall{Name: step.Get("name").Str, Arguments: string(arguments)}
		call.ID = fmt.Sprintf("%s-%d-%x", r.id, number, crc32.ChecksumIEEE(append(arguments, call.Name...)))
		output, failure := step.Get("output"), step.Get("error")
		switch {
		case failure.Type != gjson.Null:
			call.Done, call.Failed, call.Result = true, true, failure.String()
		case hosted.Role(output) == provider.RoleTool:
			call.Done, call.Failed, call.Result = true, output.Get("status").Str == "error", hosted.Result(output.Get("content"))
		case output.Type != gjson.Null || strings.HasPrefix(step.Get("header.title").Str, "Executed"):
			call.Done, call.Result = true, output.String()
		}
		r.Call(call)
	}
}
