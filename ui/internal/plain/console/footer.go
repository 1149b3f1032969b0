package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
)

// A Footer gathers what stands under a turn's answer: how the last reply
// ended, what the provider's own tools did for it, and its sources.
type Footer struct {
	Finish  provider.Finish   `json:"finish_reason,omitempty"`
	Refusal string            `json:"refusal,omitempty"`
	Sources []provider.Source `json:"sources,omitempty"`

	provided []*session.ToolCall
}

// Before returns an observer that fills the footer, and hands every other event on to next.
func (f *Footer) Before(next func(session.Event)) func(session.Event) {
	return func(event session.Event) {
		switch event := event.(type) {
		case session.Added:
			if tool := event.Entry.Tool; event.Entry.Kind == session.KindRemote && tool.Location == session.LocationProvider {
				f.provided = append(f.provided, tool)
				return
			}
		case session.Updated:
			if event.Entry.Kind == session.KindReply {
				f.add(event.Entry.Model)
			}
		}
		next(event)
	}
}

func (f *Footer) add(reply *session.ModelCall) {
	f.Finish, f.Refusal = reply.Finish, reply.Refusal
	for _, source := range reply.Sources {
		if !slices.Contains(f.Sources, source) {
			f.Sources = append(f.Sources, source)
		}
	}
}

// PrintFooter writes a footer's calls and sources to stderr.
func (c *Console) PrintFooter(f *Footer) {
	for _, call := range f.provided {
		fmt.Fprintln(c.Err, "[provider]", describeCall(call))
	}
	for i, source := range f.Sources {
		fmt.Fprintf(c.Err, "[source %d] %s\n", i+1, strings.TrimSpace(source.Title+" "+source.URL))
	}
}
