package session

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
)

// Kind says what an [Entry] records.
type Kind string

// The kinds of entry. A model sees the first five and none of the others.
const (
	KindSystem  Kind = "system"  // an imported system message, which replaces the agent's
	KindPrompt  Kind = "prompt"  // the user's message
	KindReply   Kind = "reply"   // one model call
	KindResult  Kind = "result"  // one tool call that the reply before it asked for
	KindSummary Kind = "summary" // stands in for older entries; has no text when they were only left out
	KindManual  Kind = "manual"  // a tool call made by hand
	KindRemote  Kind = "remote"  // a tool call that a remote agent or the endpoint made by itself
	KindNote    Kind = "note"    // a line for the user, in Message.Content
	KindHook    Kind = "hook"    // one run under [Moment.Trace]: its input is Tool.Arguments, its output Message.Content
)

// IsCall reports whether an entry of this kind has a [ToolCall].
func (k Kind) IsCall() bool {
	return k == KindResult || k == KindManual || k == KindRemote || k == KindHook
}

// Status is how far an entry's work has come.
type Status string

// The statuses. An entry that a killed process left unfinished reopens as
// StatusUnknown if it is a tool call that had started, else as StatusStopped.
const (
	StatusWaiting Status = "waiting" // for approval, for its turn, or in step mode
	StatusRunning Status = "running"
	StatusDone    Status = "done"
	StatusFailed  Status = "failed"
	StatusRefused Status = "refused"
	StatusStopped Status = "stopped"
	StatusUnknown Status = "unknown"
)

// Active reports whether the work has yet to end.
func (s Status) Active() bool { return s == StatusWaiting || s == StatusRunning }

// An Entry is one node of a conversation's history tree. It is a snapshot:
// treat it and all that it points to as read-only. Its JSON form is stable.
type Entry struct {
	ID     string `json:"id"`
	Parent string `json:"parent,omitempty"` // empty for a root
	Kind   Kind   `json:"kind"`
	Status Status `json:"status"`

	// From Created to Started the entry waited; Started is zero if it never ran.
	Created time.Time `json:"created,omitzero"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`

	// Message is what was said. For a tool call it is what the model received.
	Message provider.Message `json:"message,omitzero"`
	// Error is why the entry failed or was refused.
	Error string `json:"error,omitempty"`
	// Edited marks a prompt or result that the user rewrote, on a branch of its own.
	Edited bool `json:"edited,omitempty"`
	// Steered marks a prompt that joined a running turn rather than starting one.
	Steered bool `json:"steered,omitempty"`
	// KeepFrom is, on a summary, the first entry that the model still sees whole.
	KeepFrom string `json:"keep_from,omitempty"`
	// WholeSize is set only on an entry that lacks some of its parts; see [Entry.Light].
	WholeSize *Size `json:"whole_size,omitempty"`

	Model *ModelCall `json:"model,omitempty"` // on a reply, and on a summary that a model wrote
	Tool  *ToolCall  `json:"tool,omitempty"`  // on a result, a manual call and a remote call
}

// ModelCall is the trace of one request to a model.
type ModelCall struct {
	Name       string          `json:"name"`
	FirstToken time.Time       `json:"first_token,omitzero"`
	FirstText  time.Time       `json:"first_text,omitzero"` // when reasoning gave way to the answer or a tool call
	Finish     provider.Finish `json:"finish,omitempty"`
	Usage      provider.Usage  `json:"usage,omitzero"`
	// Estimated says that the endpoint reported no usage, so Usage is our count.
	Estimated bool `json:"estimated,omitempty"`
	// CutShort says that [Conversation.AnswerNow] ended the reply while it was thinking.
	CutShort bool `json:"cut_short,omitempty"`
	// Purpose and Calls are those of a [Conversation.Charge].
	Purpose string `json:"purpose,omitempty"`
	Calls   int    `json:"calls,omitempty"`
	// Counted is our own count of the request, which Usage.Input corrects.
	Counted int              `json:"counted,omitempty"`
	Retries int              `json:"retries,omitempty"`
	Replay  *provider.Replay `json:"replay,omitempty"`
	Wire    *Wire            `json:"wire,omitempty"`

	// These are as in [provider.Reply].
	Sources []provider.Source `json:"sources,omitempty"`
	Refusal string            `json:"refusal,omitempty"`
	Speed   provider.Speed    `json:"speed,omitzero"`
}

// Wire holds a model call's last HTTP exchange, redacted and packed so that a
// history grows in line with its length. [Conversation.Exchange] unpacks it.
type Wire struct {
	Method string      `json:"method"`
	URL    string      `json:"url"`
	Header http.Header `json:"header,omitempty"`
	// The request's body is the first Prefix bytes of entry Base's body, then
	// Middle, then that body's last Suffix bytes.
	Base   string `json:"base,omitempty"`
	Prefix int    `json:"prefix,omitempty"`
	Middle string `json:"middle"`
	Suffix int    `json:"suffix,omitempty"`
	// Kept lists further spans of Base's body to insert into Middle. Each is an offset in Middle, an offset in
	// Base's body after the prefix, and a length.
	Kept     [][3]int `json:"kept,omitempty"`
	Status   int      `json:"status,omitempty"`
	Response []byte   `json:"response,omitempty"` // DEFLATE
}

// LocationProvider is the [ToolCall.Location] of a tool that the model's provider runs itself.
const LocationProvider = "provider"

// ToolCall is the trace of one call of a tool.
type ToolCall struct {
	Server   string `json:"server,omitempty"`   // empty if no tool had the name
	Name     string `json:"name"`               // the server's own name for it
	Called   string `json:"called,omitempty"`   // the name that the model used
	Location string `json:"location,omitempty"` // where it ran, if not here
	// Arguments are as they were sent, or as the model wrote them if they are no JSON.
	Arguments string `json:"arguments"`
	// Recovered says that the model printed the call as text, where its server should have parsed it.
	Recovered bool `json:"recovered,omitempty"`
	// MendedFrom holds the arguments as the model wrote them, if they were mended to fit the tool's schema.
	MendedFrom string `json:"mended_from,omitempty"`
	// HookedFrom holds the arguments as they were before a [Verdict] changed them.
	HookedFrom string `json:"hooked_from,omitempty"`
	// ArgumentsEdited says that the user changed them when approving the call.
	ArgumentsEdited bool `json:"arguments_edited,omitempty"`
	// ApprovedBy names who or what let the call run, or refused it.
	ApprovedBy string `json:"approved_by,omitempty"`
	// DecidedBy is the same for a program to read. Entries of the first release lack it.
	DecidedBy DecisionSource `json:"decided_by,omitempty"`
	// Task is the id of the task that the server made of the call; see [Conversation.ResumeTasks].
	Task string `json:"task,omitempty"`
	// Frames are the call's JSON-RPC messages, progress included, and what its
	// server logged meanwhile; FramesDropped counts those past the limit.
	Frames        []mcpconn.Frame `json:"frames,omitempty"`
	FramesDropped int             `json:"frames_dropped,omitempty"`
	// Result is the server's whole answer; [mcpconn.ParseResult] reads it.
	Result json.RawMessage `json:"result,omitempty"`
	// Warnings are what is wrong with the result, such as a broken output schema.
	Warnings []string `json:"warnings,omitempty"`
	// Clipped says that the model received only the result's head and tail.
	Clipped bool `json:"clipped,omitempty"`
	// Found lists the tools that a tool_search call made available.
	Found []string `json:"found,omitempty"`
}

// Duration is how long the entry has run by now, without its wait.
func (e Entry) Duration(now time.Time) time.Duration {
	if e.Started.IsZero() || e.Ended.IsZero() && !e.Status.Active() {
		return 0
	}
	if !e.Ended.IsZero() {
		now = e.Ended
	}
	return now.Sub(e.Started)
}

// clone returns a copy whose trace can be changed without touching e's.
func (e Entry) clone() Entry {
	if e.Model != nil {
		e.Model = new(*e.Model)
	}
	if e.Tool != nil {
		e.Tool = new(*e.Tool)
	}
	return e
}

// newID is random rather than counted, since two processes may add to one chat.
func newID() string { return strings.ToLower(rand.Text()[:12]) }
