package mcpconn

import (
	"encoding/json"
	"time"
)

// State is how a server is doing.
type State string

// The states of a server.
const (
	StateConnecting State = "connecting" // with Err set, it was lost and is being mended
	StateReady      State = "ready"
	StateFailed     State = "failed"
	StateOff        State = "off"
	StateNeedsLogin State = "needs login"
)

// Status is a snapshot of a server. Its slices and maps are shared and never change. While a server is
// disconnected, its lists are those last seen.
type Status struct {
	Name      string
	State     State
	Err       error // its first line sums it up; the last lines of stderr may follow
	Transport Transport
	Endpoint  string // redacted
	Builtin   bool
	Location  string
	// Watch is [Server.Watch], and Pinned is [Server.Protocol].
	Watch  []string
	Pinned string

	// What the server said of itself.
	Implementation, Version, Protocol, Instructions string
	Capabilities                                    json.RawMessage

	Tools     []Tool // malformed ones too
	Resources []Resource
	Templates []Template
	Prompts   []Prompt
	// Listing is set while resources or prompts are still arriving.
	Listing bool
	// Warnings are faults that the connection survived, such as a list that failed.
	Warnings []string
	// Failed holds, by subject, the warnings that a later success takes back. A list's subject is its method, such
	// as "prompts/list".
	Failed map[string]string
	// Change is the last change of Tools.
	Change ToolChange
	// Subscribed holds, for each subscribed resource, when it last changed; zero if it has not.
	Subscribed map[string]time.Time
}

// ToolChange names the tools that differ from the list before.
type ToolChange struct {
	Time                    time.Time
	Added, Removed, Changed []string
}

// Tool is a tool of a server.
type Tool struct {
	Server, Name string
	// Alias is the name that a model sees: unique in its Hub, and valid for every provider.
	Alias              string
	Title, Description string
	InputSchema        json.RawMessage
	OutputSchema       json.RawMessage
	// Raw is the definition as the server sent it.
	Raw json.RawMessage
	// Problem says why the definition is malformed. Such a tool is not offered.
	Problem string
	// AppOnly marks a tool that is meant for its server's own web page. It can be called, but is not for a model.
	AppOnly bool
	// Warnings name what a model or provider may trip over.
	Warnings []string

	// These are its server's. Fingerprint changes when the command line or URL does.
	Builtin               bool
	Fingerprint, Location string
}

// FullName is "server/tool", as rules and people name it.
func (t Tool) FullName() string { return t.Server + "/" + t.Name }

// Resource is something that a server offers to read.
type Resource struct {
	Server, URI, Name, Title, Description, MIME string
	Raw                                         json.RawMessage
}

// Template is a family of resources, whose URIs follow an RFC 6570 template.
type Template struct {
	Server, URITemplate, Name, Title, Description, MIME string
	Raw                                                 json.RawMessage
}

// Prompt is a message template that a server offers.
type Prompt struct {
	Server, Name, Title, Description string
	Arguments                        []PromptArgument
	Raw                              json.RawMessage
}

// PromptArgument is a blank in a [Prompt].
type PromptArgument struct {
	Name, Description string
	Required          bool
}

// PromptMessage is one part of a message in a prompt or a [Sampling].
type PromptMessage struct {
	Role    string
	Content Content
}
