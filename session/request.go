package session

import (
	"slices"
	"strings"
	"time"

	"github.com/triptych/triptych/provider"
)

// A view is the part of a path that a model still sees.
type view struct {
	summary *Entry   // of all that is older, or nil
	entries []*Entry // prompts, replies and results
}

func viewOf(path []*Entry) view {
	var v view
	start := 0
	for i, e := range slices.Backward(path) {
		if e.Kind != KindSummary || e.Status != StatusDone {
			continue
		}
		v.summary, start = e, i
		for at := i - 1; at >= 0 && e.KeepFrom != ""; at-- {
			if path[at].ID == e.KeepFrom {
				start = at
				break
			}
		}
		break
	}
	v.entries = modelEntries(path[start:])
	if len(v.entries) > 0 && !startsTurn(v.entries[0]) {
		v.entries = append(turnPrompts(path[:start]), v.entries...)
	}
	return v
}

func (v view) summaryText() string {
	if v.summary == nil {
		return ""
	}
	return v.summary.Message.Content
}

func startsTurn(e *Entry) bool { return e.Kind == KindPrompt && !e.Steered }

// turnPrompts returns the prompt that began the entries' last turn and those that joined it.
// A cut inside a turn keeps them, since they say what the turn is to do.
func turnPrompts(entries []*Entry) (prompts []*Entry) {
	for _, e := range slices.Backward(entries) {
		if e.Kind == KindPrompt && e.Status != StatusRefused {
			prompts = append(prompts, e)
		}
		if startsTurn(e) {
			break
		}
	}
	slices.Reverse(prompts)
	return prompts
}

func modelEntries(path []*Entry) []*Entry {
	entries := make([]*Entry, 0, len(path))
	for _, e := range path {
		saidNothing := strings.TrimSpace(e.Message.Content) == "" && len(e.Message.ToolCalls) == 0
		if e.Kind == KindPrompt && e.Status != StatusRefused || e.Kind == KindResult || e.Kind == KindReply && !saidNothing {
			entries = append(entries, e)
		}
	}
	return entries
}

// leadingResults returns the results that the entries start with.
func leadingResults(entries []*Entry) []*Entry {
	if end := slices.IndexFunc(entries, func(e *Entry) bool { return e.Kind != KindResult }); end >= 0 {
		return entries[:end]
	}
	return entries
}

// messagesOf is the one place where history becomes messages. Whatever an interrupt
// left behind, each call is followed by exactly one result, and each result has its call.
func messagesOf(entries []*Entry) Messages {
	messages := make(Messages, 0, len(entries)+1)
	for i, e := range entries {
		switch e.Kind {
		case KindPrompt:
			messages = append(messages, provider.Message{Role: provider.RoleUser, Content: e.Message.Content, Images: e.Message.Images})
		case KindReply:
			reply := e.Message
			reply.Role, reply.Replay = provider.RoleAssistant, e.Model.Replay
			messages = append(messages, reply)
			results := leadingResults(entries[i+1:])
			for n, call := range reply.ToolCalls {
				messages = append(messages, resultMessage(call.ID, results, n))
			}
		default:
		}
	}
	return messages
}

// resultMessage finds the result of a reply's nth call.
func resultMessage(callID string, results []*Entry, n int) provider.Message {
	answers := func(e *Entry) bool { return e.Message.ToolCallID == callID }
	if n >= len(results) || !answers(results[n]) {
		n = slices.IndexFunc(results, answers)
	}
	if n < 0 || results[n].Status.Active() {
		return provider.Message{Role: provider.RoleTool, ToolCallID: callID, Content: failureJSON("not run: the turn was interrupted")}
	}
	return provider.Message{Role: provider.RoleTool, ToolCallID: callID, Content: results[n].Message.Content, Images: results[n].Message.Images}
}

const (
	summaryHeading = "[Summary of the earlier conversation]\n"
	summaryEnding  = "\n[End of the summary]"
	noReply        = "[no reply]"
)

// forModel returns the view as a request's messages, without the system message.
func (v view) forModel() Messages {
	said := messagesOf(v.entries)
	messages := make(Messages, 0, len(said)+2)
	for i, m := range said {
		// Many chat templates refuse a prompt that follows anything but a reply.
		if m.Role == provider.RoleUser && i > 0 && said[i-1].Role != provider.RoleAssistant {
			messages.AddAssistant(noReply)
		}
		messages = append(messages, m)
	}
	if v.summaryText() == "" {
		return messages
	}
	summary := summaryHeading + v.summaryText() + summaryEnding
	if len(messages) == 0 || messages[0].Role != provider.RoleUser {
		return slices.Insert(messages, 0, provider.Message{Role: provider.RoleUser, Content: summary})
	}
	messages[0].Content = summary + "\n\n" + messages[0].Content
	return messages
}

func withSystem(agent Agent, path []*Entry, messages Messages) Messages {
	// The day's first prompt gives the time, which keeps the request's start stable for prompt caches.
	text, stamp := agent.SystemPrompt, time.Now()
	year, month, day := stamp.Date()
	midnight := time.Date(year, month, day, 0, 0, 0, 0, time.Local)
	for _, e := range path {
		switch {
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
