package provider

import (
	"net/http"
	"time"
)

// An Event is something that happened while a reply was made. It is one of
// [TextDelta], [ReasoningDelta], [CallDelta], [PromptProgress], [Silence], [Retry],
// [Notice], [Sent], [Received] and [RemoteCall]. Later versions may add more.
type Event interface{ providerEvent() }

// TextDelta is the next piece of the answer.
type TextDelta struct{ Text string }

// ReasoningDelta is the next piece of the model's thinking.
type ReasoningDelta struct{ Text string }

// CallDelta is the next piece of a tool call. It is a preview: the calls that
// count are those of the [Reply].
type CallDelta struct {
	Index     int    // tells a reply's calls apart, from 0
	Name      string // the tool's whole name, as far as it is known
	Arguments string // follows the call's earlier pieces
}

// PromptProgress says how many tokens of the request the model has read.
type PromptProgress struct{ Done, Total int }

// Silence says that the endpoint has sent nothing for a long time. Any later event ends it.
type Silence struct{ Since time.Time }

// Retry says that an attempt failed and another starts after Wait. The text
// and reasoning streamed so far are void.
type Retry struct {
	Attempt int // 1 for the first retry
	Wait    time.Duration
	Err     error
}

// Notice is something the user should know that does not stop the reply, such
// as an option that the endpoint refused.
type Notice struct{ Text string }

// Sent is one HTTP attempt, with secrets hidden. The receiver may keep it.
type Sent struct {
	Method string
	URL    string
	Header http.Header
	Body   []byte
}

// Received is the next piece of the response to the last [Sent], with secrets
// hidden. Data is valid only during the call.
type Received struct {
	Status int
	Data   []byte
}

// RemoteCall is a tool call that a remote agent or the endpoint made by itself.
type RemoteCall struct {
	ID, Name, Arguments, Result string
	Done, Failed                bool
	// ByProvider marks a tool of the model's provider, such as its web search, as against an agent's.
	ByProvider bool
}

func (TextDelta) providerEvent()      {}
func (ReasoningDelta) providerEvent() {}
func (CallDelta) providerEvent()      {}
func (PromptProgress) providerEvent() {}
func (Silence) providerEvent()        {}
func (Retry) providerEvent()          {}
func (Notice) providerEvent()         {}
func (Sent) providerEvent()           {}
func (Received) providerEvent()       {}
func (RemoteCall) providerEvent()     {}
