package form

import (
	"context"
	"time"
)

// typingPause is how long the keyboard must rest before the server is asked.
const typingPause = 120 * time.Millisecond

// suggestions are the server's completions for what is typed in one field.
type suggestions struct {
	field  *field
	typed  string
	values []string
	taken  int // how many times the user has taken one
	stop   context.CancelFunc
}

func (s *suggestions) drop() {
	if s.stop != nil {
		s.stop()
	}
	*s = suggestions{}
}

func (s *suggestions) takeNext(current *field) {
	if s.field == current && len(s.values) > 0 {
		s.typed = s.values[s.taken%len(s.values)]
		s.taken++
		current.input.SetText(s.typed)
		current.recheck()
	}
}

// suggest asks for completions, if the selected field or its text has changed.
func (f *Form) suggest() {
	if f.spec.Complete == nil || f.answered || f.raw || len(f.rows) == 0 {
		return
	}
	current := f.rows[f.at].field
	typed := current.input.Text()
	if f.suggestions.field == current && f.suggestions.typed == typed {
		return
	}
	f.suggestions.drop()
	if current.kind != kindString {
		return
	}
	given := map[string]string{}
	for _, other := range f.tree.root.children {
		if text := other.input.Text(); other != current && text != "" {
			given[other.name] = text
		}
	}
	ctx, stop := context.WithCancel(f.s.Context())
	f.suggestions = suggestions{field: current, typed: typed, stop: stop}
	name := current.name
	f.s.Go(func(context.Context) func() {
		select {
		case <-time.After(typingPause):
		case <-ctx.Done():
			return nil
		}
		values, err := f.spec.Complete(ctx, name, typed, given)
		return func() {
			if err == nil && ctx.Err() == nil { // A failure shows in the wire view; the field works without.
				f.suggestions.values = values
			}
		}
	})
}
