package langgraph

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/internal/hosted"
)

// cancelLimit is how long a stopped chat waits to tell the server so.
const cancelLimit = time.Second

// place is where a chat stands on the server. It is stored with each reply.
type place struct {
	Thread string `json:"thread_id"`
	Paused bool   `json:"paused,omitempty"` // the graph waits for an answer
}

// Chat streams the graph's answer to the last user's message, on the thread
// that belongs to req.ConversationID and req.Branch. A thread that is new to them
// is sent the earlier messages too.
//
// The graph's own tool calls arrive as [provider.RemoteCall] events. When it
// pauses to ask something, the question is the reply and the next message
// resumes it. Ending ctx ends the run on the server too.
func (c *Client) Chat(ctx context.Context, req provider.Request, observe func(provider.Event)) (provider.Reply, error) {
	r := newRun(observe)
	last, err := hosted.Prompt(req.Messages)
	if err != nil {
		return r.Reply(err)
	}
	req.Messages = req.Messages[:last+1]
	at := c.recall(req)
	if at.Thread != "" {
		err = c.stream(ctx, r, at, req.Messages[last:], req.Params)
	}
	// A development server forgets its threads.
	if at.Thread == "" || errors.Is(err, provider.ErrNotFound) {
		at, err = c.start(ctx, r, req)
	}
	reply, err := r.Reply(err)
	if at.Thread != "" {
		data, _ := jsontext.Marshal(place{at.Thread, r.paused}) // strings and booleans always marshal
		reply.Message.Replay = &provider.Replay{Origin: c.origin(req), Data: data}
	}
	return reply, err
}

// origin includes the line, so that a copy or a branch of a chat gets its own thread.
func (c *Client) origin(req provider.Request) string {
	return "langgraph " + c.endpoint.Origin() + " " + hosted.BranchKey(req)
}

// recall returns where the chat stood, if that is known without asking the server.
func (c *Client) recall(req provider.Request) place {
	var at place
	for i, message := range slices.Backward(req.Messages) {
		if replay := message.Replay; replay != nil && replay.Origin == c.origin(req) && json.Unmarshal(replay.Data, &at) == nil {
			at.Paused = at.Paused && i == len(req.Messages)-2 // or a message since has resumed it
			return at
		}
	}
	if id, ok := c.threads.Load(hosted.BranchKey(req)); ok {
		at.Thread, _ = id.(string)
	}
	return at
}

// start opens the conversation's thread and runs on it.
func (c *Client) start(ctx context.Context, r *run, req provider.Request) (place, error) {
	conversation := cmp.Or(req.ConversationID, uuid.NewString())
	thread, err := openThread(ctx, c.chat, newThread{
		ID:       uuid.NewSHA1(uuid.NameSpaceURL, []byte("triptych:"+cmp.Or(hosted.BranchKey(req), conversation))).String(),
		IfExists: "do_nothing", Metadata: label{conversation},
	}, r.Observe)
	if err != nil {
		return place{}, err
	}
	if req.ConversationID != "" {
		c.threads.Store(hosted.BranchKey(req), thread.id)
	}
	messages := req.Messages[len(req.Messages)-1:]
	if all := spoken(req.Messages); thread.empty && len(all) > 1 {
		notice := "the server had no thread for this chat, so it was sent the earlier messages too"
		if req.Branch != "" {
			notice = "this branch gets a thread of its own, with the text of the earlier messages but none of the graph's other state"
		}
		r.Observe(provider.Notice{Text: notice})
		messages = all
	}
	at := place{Thread: thread.id}
	return at, c.stream(ctx, r, at, messages, req.Params)
}

// spoken returns what the user and the assistant said, without tools or reasoning.
func spoken(messages []provider.Message) []provider.Message {
	var said []provider.Message
	for _, m := range messages {
		if m.Role == provider.RoleUser || (m.Role == provider.RoleAssistant && m.Content != "") {
			said = append(said, provider.Message{Role: m.Role, Content: m.Content, Images: m.Images})
		}
	}
	return said
}

func (c *Client) stream(ctx context.Context, r *run, at place, messages []provider.Message, params map[string]json.RawMessage) error {
	fields := map[string]any{
		"stream_mode": []string{"messages-tuple", "updates"}, "stream_subgraphs": true,
		"multitask_strategy": "interrupt", // a run that a crash left behind must not block the chat
	}
	if at.Paused {
		fields["command"] = map[string]any{"resume": answer(messages[len(messages)-1].Content)}
	} else {
		fields["input"] = input[provider.Message]{messages}
	}
	runs := c.endpoint.URL.JoinPath("threads", at.Thread, "runs")
	err := c.chat.Stream(ctx, runs.JoinPath("stream"), c.body(fields, params), r.Observe, r.handle)
	if (ctx.Err() != nil || errors.Is(err, provider.ErrCut)) && r.id != "" {
		// Hanging up cancels the run, unless a proxy holds the connection open.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelLimit)
		defer cancel()
		_, _ = c.endpoint.Post(ctx, runs.JoinPath(r.id, "cancel"), struct{}{}, nil)
	}
	if err == nil && !r.started {
		return c.endpoint.Unexpected(nil)
	}
	if err == nil {
		r.finish()
	}
	return err
}

// answer is what resumes a paused graph: the user's text, or the JSON it spells
// if that is an object, a list or a boolean.
func answer(text string) any {
	trimmed := strings.TrimSpace(text)
	if json.Valid([]byte(trimmed)) && strings.ContainsRune("{[tf", rune(trimmed[0])) {
		return json.RawMessage(trimmed)
	}
	return text
}
