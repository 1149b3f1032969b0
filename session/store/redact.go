package store

import (
	"encoding/json"
	"slices"

	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/session"
)

// Redacted returns a copy of the chat with the secrets blanked out, as a store
// would save it. Use it before exporting a [Snapshot].
func (c Chat) Redacted(secrets *redact.Secrets) Chat {
	c.Entries = slices.Clone(c.Entries)
	for i, entry := range c.Entries {
		// A title that was cut in the middle of a secret is made again.
		if entry.Kind == session.KindPrompt && c.Title == titleFrom(entry.Message.Content) {
			c.Title = titleFrom(secrets.String(entry.Message.Content))
		}
		c.Entries[i] = redacted(entry, secrets)
	}
	c.Title, c.Attachments = secrets.String(c.Title), slices.Clone(c.Attachments)
	for i, attachment := range c.Attachments {
		c.Attachments[i] = attachment.redacted(secrets)
	}
	return c
}

// redacted covers what a user, a model or a tool may have said. The HTTP
// exchange was redacted before it was packed.
func redacted(entry session.Entry, secrets *redact.Secrets) session.Entry {
	if secrets == nil {
		return entry
	}
	blank := func(texts ...*string) {
		for _, text := range texts {
			*text = secrets.String(*text)
		}
	}
	message := &entry.Message
	blank(&message.Content, &message.Reasoning, &entry.Error)
	message.ToolCalls = slices.Clone(message.ToolCalls)
	for i := range message.ToolCalls {
		blank(&message.ToolCalls[i].Arguments)
	}
	if entry.Model != nil {
		call := new(*entry.Model)
		entry.Model, call.Sources = call, slices.Clone(call.Sources)
		blank(&call.Refusal)
		for i := range call.Sources {
			blank(&call.Sources[i].Title, &call.Sources[i].URL, &call.Sources[i].Quote)
		}
		// Signed data that was altered would be refused, so it goes whole.
		if call.Replay != nil && secrets.String(string(call.Replay.Data)) != string(call.Replay.Data) {
			call.Replay = nil
		}
	}
	if entry.Tool == nil {
		return entry
	}
	tool := new(*entry.Tool)
	entry.Tool = tool
	tool.Frames, tool.Warnings = slices.Clone(tool.Frames), slices.Clone(tool.Warnings)
	blank(&tool.Name, &tool.Arguments, &tool.MendedFrom, &tool.HookedFrom, &tool.Location)
	for i := range tool.Frames {
		blank(&tool.Frames[i].Data)
	}
	for i := range tool.Warnings {
		blank(&tool.Warnings[i])
	}
	if len(tool.Result) > 0 {
		tool.Result = secrets.Bytes(tool.Result)
		if !json.Valid(tool.Result) { // the secret was a number
			tool.Result, _ = json.Marshal(string(tool.Result))
		}
	}
	return entry
}
