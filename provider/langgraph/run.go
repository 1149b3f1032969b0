package langgraph

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/sse"
	"github.com/triptych/triptych/provider/internal/hosted"
)

// run follows the events of one run. A message can come as tokens, whole from
// its node, and again from each graph that encloses that node.
type run struct {
	*hosted.Transcript
	id       string
	started  bool
	paused   bool
	spoke    bool
	speaking string            // the id of the message whose tokens are coming
	counted  map[string]bool   // the messages whose usage has been added
	open     map[string]string // the id of each tool's last call, for results that name none
	question string            // what a paused graph asks
	state    string            // the last update that held no message
}

func newRun(observe func(provider.Event)) *run {
	return &run{Transcript: hosted.NewTranscript(observe), counted: map[string]bool{}, open: map[string]string{}}
}

func (r *run) handle(event sse.Event) error {
	name, _, _ := strings.Cut(event.Name, "|") // a subgraph's namespace follows
	data := gjson.ParseBytes(event.Data)
	r.started = r.started || name != ""
	switch name {
	case "metadata":
		r.id = data.Get("run_id").Str
	case "error":
		return runFailed(data)
	case "messages":
		r.token(data.Get("0"))
	case "values":
		r.update(data)
	case "updates":
		for node, update := range data.ForEach {
			if node.Str == "__interrupt__" {
				r.pause(update)
				continue
			}
			for _, each := range update.Array() { // a node may return several
				r.update(each)
			}
		}
	}
	return nil
}

// token takes the next piece of a message, or a whole one from a model that does not stream.
func (r *run) token(piece gjson.Result) {
	switch hosted.Role(piece) {
	case provider.RoleTool:
		r.result(piece)
	case provider.RoleAssistant:
		r.Think(reasoning(piece))
		text := hosted.Text(piece.Get("content"))
		if id := piece.Get("id").Str; id != r.speaking && text != "" {
			r.speaking = id
			r.EndStep()
		}
		r.spoke = r.spoke || text != ""
		r.Say(text)
	default:
	}
}

// update takes what a node added to the state.
func (r *run) update(update gjson.Result) {
	messages := update.Get("messages").Array()
	if len(messages) == 0 && update.IsObject() {
		r.state = update.Raw
	}
	// A subgraph hands back the whole conversation, earlier turns included.
	for i, message := range slices.Backward(messages) {
		if hosted.Role(message) == provider.RoleUser {
			messages = messages[i+1:]
			break
		}
	}
	for _, message := range messages {
		switch hosted.Role(message) {
		case provider.RoleTool:
			r.result(message)
		case provider.RoleAssistant:
			r.whole(message)
		default:
		}
	}
}

// whole takes a finished message of the assistant.
func (r *run) whole(message gjson.Result) {
	key := cmp.Or(message.Get("id").Str, message.Raw)
	if r.counted[key] {
		return
	}
	r.counted[key] = true
	r.Usage = r.Usage.Add(hosted.Usage(message.Get("usage_metadata")))
	text := hosted.Text(message.Get("content"))
	r.spoke = r.spoke || text != ""
	r.Conclude(text)
	r.EndStep()
	for _, call := range message.Get("tool_calls").Array() {
		id, name := cmp.Or(call.Get("id").Str, uuid.NewString()), cmp.Or(call.Get("name").Str, call.Get("function.name").Str)
		r.open[name] = id
		r.Call(provider.RemoteCall{ID: id, Name: name, Arguments: cmp.Or(call.Get("args").Raw, call.Get("function.arguments").String())})
	}
}

func (r *run) result(message gjson.Result) {
	name := message.Get("name").Str
	r.Call(provider.RemoteCall{
		ID: cmp.Or(message.Get("tool_call_id").Str, r.open[name], message.Get("id").Str, name), Name: name,
		Result: hosted.Result(message.Get("content")), Done: true, Failed: message.Get("status").Str == "error",
	})
}

func (r *run) pause(interrupts gjson.Result) {
	var questions []string
	for _, interrupt := range interrupts.Array() {
		if value := interrupt.Get("value"); value.Type == gjson.JSON {
			questions = append(questions, fenced(value.Raw))
		} else {
			questions = append(questions, value.String())
		}
	}
	r.paused, r.question = true, strings.Join(questions, "\n\n")
}

// finish says what a run that ended well has left unsaid.
func (r *run) finish() {
	switch {
	case r.paused:
		r.EndStep()
		r.Say(cmp.Or(r.question, "The graph stopped at a breakpoint."))
		r.Observe(provider.Notice{Text: "the graph is paused; your next message resumes it"})
	case !r.spoke && r.state != "":
		r.Observe(provider.Notice{Text: `the graph added nothing to "messages", so its last update is shown`})
		r.Say(fenced(r.state))
	}
}

func fenced(json string) string {
	return "```json\n" + gjson.Get(json, "@pretty").Raw + "```"
}

// reasoning returns the thinking in a message, wherever its model's library puts it.
func reasoning(message gjson.Result) string {
	text := message.Get("additional_kwargs.reasoning_content").Str
	for _, part := range message.Get("content").Array() {
		text += part.Get("thinking").Str + part.Get("reasoning").Str
	}
	return text
}
