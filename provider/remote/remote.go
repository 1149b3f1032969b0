// Package remote is the table of agent frameworks, for the chat and for
// pipelines alike. A framework joins it with one file here, and its name in frameworks. It is no API.
package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/provider/redact"
)

// A Framework is a kind of server that hosts agents.
type Framework struct {
	Name    string
	KeyVar  string   // where a chat looks for the key
	URLForm string   // what its address looks like
	Options []string // the connector_kwargs that it takes

	// Connect checks config. It makes no request.
	Connect func(Config) (Agent, error)

	// Read picks apart a raw reply, which is a JSON object.
	Read func(reply json.RawMessage) Fields

	// Conversation retells a raw reply as messages, or returns nil for another framework's.
	Conversation func(reply gjson.Result) []provider.Message
}

// Config says how to reach an agent.
type Config struct {
	URL, APIKey string
	Model       string // what --model names, if the framework has a use for it
	Options     map[string]json.RawMessage
	HTTPClient  *http.Client
	Secrets     *redact.Secrets

	// For a chat, as in [provider.Config], but an IdleTimeout of 0 is the framework's own default.
	MaxRetries  int
	IdleTimeout time.Duration
}

// An Agent is one hosted agent.
type Agent struct {
	provider.Provider

	// Run makes one attempt, and returns the server's reply as it came.
	Run func(ctx context.Context, sessionID string, messages []json.RawMessage) (json.RawMessage, error)
}

// Fields are the parts of a raw reply. Those that it lacks are nil.
type Fields struct {
	Text, SessionID *string
	ToolTrace       json.RawMessage
	Usage           provider.Usage
}

var frameworks = []Framework{langflowFramework, langGraphFramework}

// All lists the frameworks.
func All() []Framework { return frameworks }

// Names lists the frameworks' names.
func Names() (names []string) {
	for _, framework := range frameworks {
		names = append(names, framework.Name)
	}
	return names
}

// Find returns a framework by its name, in any case.
func Find(name string) (Framework, error) {
	if at := slices.Index(Names(), strings.ToLower(name)); at >= 0 {
		return frameworks[at], nil
	}
	return Framework{}, fmt.Errorf("%q is not a known framework (they are %s)%s", name, strings.Join(Names(), ", "), suggest.Hint(name, Names()))
}

// Conversation retells any framework's raw reply as messages, or returns nil.
func Conversation(reply json.RawMessage) []provider.Message {
	for _, framework := range frameworks {
		if messages := framework.Conversation(gjson.ParseBytes(reply)); messages != nil {
			return messages
		}
	}
	return nil
}

func present(text string, ok bool) *string {
	if !ok {
		return nil
	}
	return &text
}
