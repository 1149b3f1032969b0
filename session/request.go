package session

import (
	"slices"
	"strings"
	"time"

	"github.com/triptych/triptych/provider"
)

// A view is the part of a path that a model still sees.
type view struct {
	summary string  // of all that is older
	entries []Entry // prompts, replies and results
}

func viewOf(path []Entry) view {
	var v view
	start := 0
	for i, e := range slices.Backward(path) {
		if e.Kind != KindSummary || e.Status != StatusDone {
			continue
		}
		v.summary, start = e.Message.Content, i
		if kept := slices.IndexFunc(path[:i], func(k Entry) bool { return k.ID == e.KeepFrom }); kept >= 0 {
			start = kept
		}
		break
	}
	v.entries = modelEntries(path[start:])
	// A cut inside a turn keeps the prompt that the turn is working on.
	if len(v.entries) > 0 && v.entries[0].Kind != KindPrompt {
		for _, e := range slices.Backward(path[:start]) {
			if e.Kind == KindPrompt {
				v.entries = slices.Insert(v.entries, 0, e)
				break
			}
		}
	}
	return v
}

func modelEntries(path []Entry) []Entry {
	entries := make([]Entry, 0, len(path))
	for _, e := range path {
		saidNothing := strings.TrimSpace(e.Message.Content) == "" && len(e.Message.ToolCalls) == 0
		if e.Kind == KindPrompt || e.Kind == KindResult || e.Kind == KindReply && !saidNothing {
			entries = append(entries, e)
		}
	}
	return entries
}

// messagesOf is the one place where history becomes messages. Whatever an
// interrupt left behind, each call is followed by exactly one result, and each
// result has its call. A result longer than resultBytes is clipped, unless that is 0.
func messagesOf(entries []Entry, resultBytes int) (messages Messages, clipped bool) {
	messages = make(Messages, 0, len(entries)+1)
	for i, e := range entries {
		switch e.Kind {
		case KindPrompt:
			messages = append(messages, provider.Message{Role: provider.RoleUser, Content: e.Message.Content, Images: e.Message.Images})
		case KindReply:
			reply := e.Message
			reply.Role, reply.Replay = provider.RoleAssistant, e.Model.Replay
			messages = append(messages, reply)
			results := entries[i+1:]
			if end := slices.IndexFunc(results, func(r Entry) bool { return r.Kind != KindResult }); end >= 0 {
				results = results[:end]
			}
			for n, call := range reply.ToolCalls {
				result, cut := resultMessage(call.ID, results, n, resultBytes)
				messages, clipped = append(messages, result), clipped || cut
			}
		default:
		}
	}
	return messages, clipped
}

// resultMessage finds the result of a reply's nth call.
func resultMessage(callID string, results []Entry, n, resultBytes int) (message provider.Message, clipped bool) {
	answers := func(e Entry) bool { return e.Message.ToolCallID == callID }
	if n >= len(results) || !answers(results[n]) {
		n = slices.IndexFunc(results, answers)
	}
	if n < 0 || results[n].Status.Active() {
		return provider.Message{Role: provider.RoleTool, ToolCallID: callID, Content: failureJSON("not run: the turn was interrupted")}, false
	}
	e := results[n]
	message = provider.Message{Role: provider.RoleTool, ToolCallID: callID, Content: e.Message.Content, Images: e.Message.Images}
	if resultBytes > 0 && e.Status == StatusDone { // the window may have shrunk since
		message.Content, clipped = clipResult(message.Content, resultBytes, e.ID)
	}
	return message, clipped || e.Tool.Clipped
}

// transcript returns all that was said on a path.
func transcript(agent Agent, path []Entry) Messages {
	messages, _ := messagesOf(modelEntries(path), 0)
	return withSystem(agent, path, messages)
}

const (
	summaryHeading = "[Summary of the earlier conversation]\n"
	summaryEnding  = "\n[End of the summary]"
	noReply        = "[no reply]"
)

// forModel returns the view as a request's messages, without the system message.
func (v view) forModel(resultBytes int) (messages Messages, clipped bool) {
	said, clipped := messagesOf(v.entries, resultBytes)
	messages = make(Messages, 0, len(said)+2)
	for i, m := range said {
		// Many chat templates refuse a prompt that follows anything but a reply.
		if m.Role == provider.RoleUser && i > 0 && said[i-1].Role != provider.RoleAssistant {
			messages.AddAssistant(noReply)
		}
		messages = append(messages, m)
	}
	if v.summary == "" {
		return messages, clipped
	}
	summary := summaryHeading + v.summary + summaryEnding
	if len(messages) == 0 || messages[0].Role != provider.RoleUser {
		return slices.Insert(messages, 0, provider.Message{Role: provider.RoleUser, Content: summary}), clipped
	}
	messages[0].Content = summary + "\n\n" + messages[0].Content
	return messages, clipped
}

func withSystem(agent Agent, path []Entry, messages Messages) Messages {
	// The day's first prompt gives the time, which keeps the request's start stable for prompt caches.
	text, stamp := agent.SystemPrompt, time.Now()
	year, month, day := stamp.Date()
	midnight := time.Date(year, month, day, 0, 0, 0, 0, time.Local)
	for i := range path {
		switch e := &path[i]; {
		case e.Kind == KindSystem:
			text = e.Message.Content
		case e.Kind == KindPrompt && e.Created.After(midnight) && e.Created.Before(stamp):
			stamp = e.Created.Local()
		}
	}
	if agent.Date {
		text = withDate(text, stamp)
	}
	if text == "" {
		return messages
	}
	return slices.Insert(messages, 0, provider.Message{Role: provider.RoleSystem, Content: text})
}
