package session

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/redact"
)

// The errors that callers may branch on, beside those of provider and mcpconn.
var (
	ErrNoModel       = errors.New("no model is set")
	ErrBusy          = errors.New("a turn is already running")
	ErrNoEntry       = errors.New("no such entry")
	ErrNothingToDo   = errors.New("there is nothing to do yet")
	ErrMaxIterations = errors.New("the turn reached its limit of model calls")
	// ErrStopped is for [Agent.Approve] or an [Interceptor] to return when the user ends the turn there.
	ErrStopped = errors.New("the turn was stopped")
)

// Compaction is what happens to older turns when the window fills.
type Compaction string

// The ways to compact. The zero value summarises.
const (
	CompactSummary Compaction = "summary" // the model summarises them
	CompactWindow  Compaction = "window"  // they are left out
	CompactOff     Compaction = "off"     // an overflow is an error
)

const (
	defaultMaxIterations = 10
	defaultServerWait    = 30 * time.Second
)

// An Agent is a model with tools and rules. It holds no state, so copy and change it freely.
type Agent struct {
	// Model may be nil while tools are only called by hand.
	Model provider.Provider
	// Hub has the tools, and may be nil. The caller closes it.
	Hub *mcpconn.Hub

	// SystemPrompt, if empty, sends no system message.
	SystemPrompt string
	// Date adds the date and time of the day's first prompt to the system message.
	Date bool
	// Instructions are added to the system message. ServerInstructions also adds each server's own instructions,
	// while any of its tools is on offer. MutedSources names the sources that are left out.
	Instructions       []Instruction
	ServerInstructions bool
	MutedSources       []string

	// These five go into each [provider.Request].
	Effort         string
	ThinkingBudget int
	Temperature    *float64
	MaxTokens      int
	Params         map[string]json.RawMessage

	// MaxIterations bounds a turn's model calls; 0 means 10.
	MaxIterations int
	// MaxCost, in US dollars, ends a turn with [ErrMaxCost] before the next model call; 0 is no limit.
	MaxCost float64
	// Sequential runs a reply's calls one at a time rather than together.
	Sequential bool
	// NoTextCalls turns off two fallbacks: running a call that the model prints as text, and describing the tools
	// in the prompt when the endpoint does not support them.
	NoTextCalls bool
	// ServerWait is how long a turn waits for servers to connect; 0 means 30 seconds.
	ServerWait time.Duration

	// Tools are globs on "tool" or "server/tool" that pick what is offered.
	// Nil offers all, and an empty list none.
	Tools []string
	// Hidden are tools that are never offered, each as "server/tool".
	Hidden []string

	// ContextWindow is in tokens. The smaller of it and the endpoint's own figure holds.
	ContextWindow int
	Compaction    Compaction

	Rules Rules
	// Approve decides the calls that need approval and that no rule covers, one
	// at a time. If it is nil they are refused.
	Approve func(context.Context, Approval) (Decision, error)
	// Interceptors take part in each model call and tool call.
	Interceptors []Interceptor
	// Pause is short for a last interceptor with only [Interceptor.BeforeStart].
	Pause func(context.Context, Entry) error

	// Secrets are hidden in tools' results and in errors, from the model too.
	Secrets *redact.Secrets
}

// A Recorder keeps a conversation somewhere. Its methods are called one at a time.
type Recorder interface {
	// Record adds an entry, which becomes the leaf, or replaces the one with its ID. Once Record returns, the
	// entry must survive the process being killed.
	Record(Entry) error
	// MoveLeaf notes that the path now ends at another entry.
	MoveLeaf(id string) error
}

// ConversationOptions say where a conversation starts. The zero value is a new one in memory.
type ConversationOptions struct {
	ID      string  // made up if empty
	Entries []Entry // an earlier history, each parent before its children
	Leaf    string  // where the path ends; by default the last entry
	// User chooses whose memory the conversation uses, so that one agent can serve many users. A tool's function
	// reads it with [mcpconn.UserOf].
	User string
	// Recorder is given each prompt before it is sent, each tool call before it
	// runs, and a streaming reply about once a second. If it fails there is one
	// [Warning], and what it missed is offered again with the next change.
	Recorder Recorder
	// Archive replaces a Recorder, and is given the same entries. The conversation then holds in memory only what
	// the model's window needs, and Entries may be shortened as by [Entry.Light].
	Archive Archive
}

// Open starts or resumes a conversation. It fails only if opts.Entries are no tree.
func (a Agent) Open(opts ConversationOptions) (*Conversation, error) {
	history, err := newTree(opts.Entries, opts.Leaf)
	if err != nil {
		return nil, err
	}
	if opts.ID == "" {
		opts.ID = newID()
	}
	return &Conversation{id: opts.ID, user: opts.User, agent: a, tree: history, journal: journal{recorder: opts.Recorder, archive: opts.Archive}}, nil
}

func (a Agent) catalog() []mcpconn.Tool {
	if a.Hub == nil {
		return nil
	}
	return a.Hub.Tools()
}
