// Package provider talks to language models.
//
// A [Provider] streams one reply to a list of messages. [New] returns one for
// any endpoint that speaks OpenAI's Chat Completions, OpenAI's Responses or
// Anthropic's Messages. Messages are kept in one form whatever the endpoint, so
// a conversation can change models at any point.
package provider

import (
	"context"
	"encoding/json"
)

// A Provider is a model, or anything else that answers a conversation.
type Provider interface {
	// Name returns the model's name, for display.
	Name() string

	// Chat streams one reply. It calls observe, which may be nil, on the
	// caller's goroutine. After an error or a cancellation the Reply holds the
	// text so far. It has tool calls only if it finished with FinishToolCalls.
	Chat(ctx context.Context, req Request, observe func(Event)) (Reply, error)
}

// A Describer is a Provider that can ask its endpoint about the model.
type Describer interface {
	// Describe answers within two seconds and caches what it learns, failures
	// too, so it is cheap to call often.
	Describe(ctx context.Context) (ModelInfo, error)
}

// A Request asks for one reply.
type Request struct {
	Messages []Message
	Tools    []Tool
	// TextTools lets a [Client] whose endpoint cannot carry tools describe them in the system
	// message, and send calls and results as text. The reply's calls then come as text too.
	TextTools bool

	// Effort is how hard the model should think: "none", "minimal", "low",
	// "medium", "high", "xhigh" or "max". With "" or "off" nothing is sent.
	Effort string

	// ThinkingBudget, if above zero, is the most tokens to think for. Where the endpoint takes none, a [Notice] says so.
	ThinkingBudget int

	Temperature *float64 // sent only when set
	MaxTokens   int      // sent only when above zero, or when the format demands one

	// Params are further fields for the request's body. Each replaces the field of that name, and null removes it.
	Params map[string]json.RawMessage

	// ConversationID is the same for every request of one chat. Remote agents
	// key their thread on it.
	ConversationID string
	// Branch is empty until an edit or a retry takes messages back, and then
	// names the new line of the chat's history.
	Branch string
}

// A Reply is the model's answer to a Request.
type Reply struct {
	Message Message
	Finish  Finish // empty after an error
	Usage   Usage  // zero if the endpoint reported none

	Sources []Source // what the answer cites, in order and each once
	Refusal string   // with FinishFiltered, the explanation that the endpoint or the model gave
	Speed   Speed    // zero unless the server measured it
}

// A Source is a page or a document that an answer cites.
type Source struct {
	Title string `json:"title,omitempty"`
	URL   string `json:"url,omitempty"`   // empty for a document
	Quote string `json:"quote,omitempty"` // the passage that was used, if the endpoint told
}

// Speed is a server's own measure of one request, in tokens a second.
type Speed struct {
	Input  float64 `json:"input,omitempty"`  // reading the prompt
	Output float64 `json:"output,omitempty"` // writing the reply
}

// Finish is why a reply ended.
type Finish string

// The reasons for a reply to end.
const (
	FinishStop      Finish = "stop"
	FinishToolCalls Finish = "tool_calls"
	FinishLength    Finish = "length"         // it ran into a token limit
	FinishFiltered  Finish = "content_filter" // the provider withheld the rest, or the model refused
)

// Usage counts the tokens of one or more requests.
type Usage struct {
	Input     int `json:"prompt_tokens"`              // includes Cached
	Output    int `json:"completion_tokens"`          // includes Reasoning
	Cached    int `json:"cached_tokens,omitempty"`    // read from the prompt cache
	Reasoning int `json:"reasoning_tokens,omitempty"` // spent on thinking
	// CacheWrite is the part of Input that was written to the prompt cache.
	CacheWrite int `json:"cache_write_tokens,omitempty"`

	// Cost is what the endpoint reported, or else follows from [Config.Catalog]'s price.
	Cost Cost `json:"cost,omitzero"`
	// CostEstimated says that some of Cost comes from a listed price.
	CostEstimated bool `json:"cost_estimated,omitempty"`
	// CostPartial says that Cost lacks some requests, whose cost is unknown.
	CostPartial bool `json:"cost_partial,omitempty"`
}

// Add returns the sum of u and other.
func (u Usage) Add(other Usage) Usage {
	cost, partial := u.addCost(other)
	return Usage{
		Input: u.Input + other.Input, Output: u.Output + other.Output, Cached: u.Cached + other.Cached, Reasoning: u.Reasoning + other.Reasoning,
		CacheWrite: u.CacheWrite + other.CacheWrite, Cost: cost, CostEstimated: u.CostEstimated || other.CostEstimated, CostPartial: partial,
	}
}

// ModelInfo is what an endpoint tells about a model. Zero means unknown.
type ModelInfo struct {
	ID       string
	Window   int // the context window, in tokens
	MaxTools int // the most tools that one request may offer
	Vision   Support
	Tools    Support
	Price    Price // from [Config.Catalog]
}

// Support says whether a model has an ability.
type Support int

// The answers that an endpoint may give about an ability.
const (
	SupportUnknown Support = iota
	Supported
	Unsupported
)
