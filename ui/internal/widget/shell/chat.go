package shell

import (
	"encoding/json"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
)

// A Command is a slash command.
type Command struct {
	Name     string // without the slash
	Usage    string // of the arguments, such as "TOOL [JSON]"
	Help     string
	Run      func(args string)
	Complete func(args string) []string // may be nil
}

// An Attachment goes to the model with the next message.
type Attachment struct {
	Label, Text string
	Images      []provider.Image
	// Spoken text is the user's own words, as a prompt is, rather than a document that goes with them.
	Spoken bool
}

// Chat is what views may ask of the open chat. The root model implements it.
type Chat interface {
	Conversation() *session.Conversation
	// Busy reports whether a turn is running.
	Busy() bool
	Agent() session.Agent
	SetAgent(session.Agent)
	// CallTool makes a call by hand, which shows in both panes. done may be nil.
	CallTool(tool mcpconn.Tool, arguments json.RawMessage, done func(session.Entry))
	// Attach puts a chip in the input.
	Attach(Attachment)
	Edit(entryID string)
	Retry(entryID string)
	WhatIf(entryID, result string)
	SwitchBranch(entryID string, step int)
	// Reveal makes the other pane follow a selection in from.
	Reveal(entryID string, from View)
	// Inspect opens an entry's story in the trace.
	Inspect(entryID string)
	// OpenChat opens a stored chat, or a new one for "".
	OpenChat(id string)
}
