package provider

import (
	"cmp"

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
	lessons   lessons

	// Set while the request is encoded.
	ownNames   map[string]string // tools' names by the names that were sent
	optional   []string          // fields that we added and can do without
	sentImages []Image
	sentEffort bool
	sentEcho   bool
	sentReplay bool
}

func (c *Client) plan(known lessons) *plan {
	p := &plan{
		Dialect:   c.profile.Dialect,
		format:    formatOf(cmp.Or(API(known.value(lessonAPI)), c.api)),
		apiChosen: c.apiChosen,
		provider:  c.profile.Name,
		model:     c.model,
		lessons:   known,
	}
	p.origin = string(p.format.api) + " " + c.modelKey()
	p.CompletionTokens = p.CompletionTokens != known.has(lessonOtherLimit)
	p.StrictTurns = p.StrictTurns || known.has(lessonStrictTurns)
	p.SignedCalls = p.SignedCalls || known.has(lessonSignedCalls)
	if known.has(lessonNoEcho) {
		p.Echo = profiles.EchoNever
	} else if known.has(lessonAlwaysEcho) {
		p.Echo = profiles.EchoAlways
	}
	if known.has(lessonPlainSchemas) {
		p.Schemas = schema.Plain
	}
	return p
}

// useOptional reports whether an optional field is still welcome, and notes its use.
func (p *plan) useOptional(field string) bool {
	if p.lessons.has(lessonField + field) {
		return false
	}
	p.optional = append(p.optional, field)
	return true
}
