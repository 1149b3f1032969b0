package provider

import (
	"cmp"
	"slices"

	"github.com/triptych/triptych/provider/lesson"
	"github.com/triptych/triptych/provider/profiles"
	"github.com/triptych/triptych/provider/schema"
)

// A plan is how one attempt is worded: the provider's dialect, amended by lessons.
type plan struct {
	profiles.Dialect
	format    format
	apiChosen bool // the user picked the format
	provider  string
	model     string
	origin    string // marks a Replay as made here
	lessons   lesson.Set
	resume    []byte // the replay of a reply that the endpoint has paused
	history   *sentHistory

	// Set while the request is encoded.
	ownNames   map[string]string          // tools' names by the names that were sent
	renamed    map[string]schema.Renaming // by a tool's own name
	optional   []string                   // fields that we added and can do without
	effort     string
	digest     string // of all that the reply follows, for a format that binds thinking to it
	size       int    // of the body, in bytes
	sentFields []string
	sentTools  []Tool // as they were given
	sentImages []Image
	sentEffort bool
	sentBudget bool
	sentEcho   bool
	sentReplay bool
}

func (c *Client) plan(learned lesson.Set) *plan {
	server, told := c.server()
	known := slices.Concat(told, learned)
	api, _ := known.Value(lesson.API)
	p := &plan{
		Dialect:   server.Dialect,
		format:    formatOf(cmp.Or(API(api), c.api)),
		apiChosen: c.apiChosen,
		provider:  server.Name,
		model:     c.model,
		lessons:   known,
		history:   &c.history,
		ownNames:  map[string]string{},
		renamed:   map[string]schema.Renaming{},
	}
	p.origin = string(p.format.api) + " " + c.modelKey()
	p.CompletionTokens = p.CompletionTokens != known.Has(lesson.OtherLimit)
	p.StrictTurns = p.StrictTurns || known.Has(lesson.StrictTurns)
	p.SignedCalls = p.SignedCalls || known.Has(lesson.SignedCalls)
	p.SafeNames = p.SafeNames || known.Has(lesson.SafeNames) || known.Has(lesson.PlainSchemas)
	if known.Has(lesson.NoEcho) {
		p.Echo = profiles.EchoNever
	} else if known.Has(lesson.AlwaysEcho) {
		p.Echo = profiles.EchoAlways
	}
	if known.Has(lesson.PlainSchemas) {
		p.Schemas = schema.Plain
	}
	return p
}

// useOptional reports whether an optional field is still welcome, and notes its use.
func (p *plan) useOptional(field string) bool {
	if p.lessons.Has(lesson.NoField + field) {
		return false
	}
	p.optional = append(p.optional, field)
	return true
}
