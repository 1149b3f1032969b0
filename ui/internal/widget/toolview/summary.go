// Package toolview shows a tool call: on one line, and whole. It goes by the shape of
// the arguments and the result, never by a server's name. The conversation, the
// trace and the approval all draw with it. It is no API.
package toolview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

const (
	// lineBytes is more than any one part of a row has room for.
	lineBytes = 300
	// maxSummarized is the most that is parsed for one line, since that is done while the screen waits.
	maxSummarized = 1 << 20
)

// A Summary is a call in a few words. All of its text is clean.
type Summary struct {
	// Subject is the argument that matters most, and Details are the others.
	Subject, Details string
	// Outcome is what came back.
	Outcome string
	// Failed is also true of a call that returned a failure, such as a command's exit code.
	Failed bool

	subjectIsPath  bool
	added, removed int // the lines that the call changes
}

// Summarize describes a tool call's entry.
func Summarize(e *session.Entry) Summary {
	s := OfArguments(e.Tool.Arguments)
	switch e.Status {
	case session.StatusDone:
		s.describeResult(e)
	case session.StatusFailed:
		s.Outcome, s.Failed = phrase(e.Error), true
	case session.StatusRefused:
		s.Outcome = phrase(e.Error)
	default:
	}
	// A summary outlives its entry, and must not keep a huge text alive.
	s.Subject, s.Details, s.Outcome = strings.Clone(s.Subject), strings.Clone(s.Details), strings.Clone(s.Outcome)
	return s
}

// Status is how the entry stands, with a failure that its tool reported as a result.
func (s Summary) Status(e *session.Entry) session.Status {
	if s.Failed {
		return session.StatusFailed
	}
	return e.Status
}

// OfArguments describes a call by its arguments alone, which may be cut short.
func OfArguments(arguments string) Summary {
	var s Summary
	object := gjson.Parse(arguments[:min(len(arguments), maxSummarized)])
	if !object.IsObject() {
		s.Details = termtext.OneLine(arguments, lineBytes)
		return s
	}
	shape := shapeOf(object)
	for _, change := range shape.changes() {
		added, removed := change.count()
		s.added, s.removed = s.added+added, s.removed+removed
	}
	members := slices.DeleteFunc(shape.others, func(m member) bool { return m.brief() == "" })
	slices.SortStableFunc(members, func(a, b member) int { return a.rank() - b.rank() })
	var details []string
	for i, m := range members {
		switch {
		case m.holdsPath() && isHere(m.value.Str) && (i > 0 || m.rank() == rankPlace): // The working folder goes without saying.
		case i == 0 && m.rank() < rankSetting:
			s.Subject, s.subjectIsPath = m.brief(), m.isText() && m.holdsPath()
		case m.rank() == rankPlace:
			details = append(details, "in "+m.brief())
		default:
			details = append(details, termtext.OneLine(m.name, lineBytes)+" "+m.brief())
		}
	}
	if shape.content.Exists() {
		details = slices.Insert(details, 0, look.Plural(countLines(shape.content.Str), "line"))
	}
	s.Details = termtext.OneLine(strings.Join(details, ", "), lineBytes)
	return s
}

// Line draws the summary after a painted name, in at most width cells. The details
// give way first, and a path loses its start rather than its end.
func (s Summary) Line(l *look.Look, name string, width int) string {
	var counts, outcome string
	if s.added+s.removed > 0 {
		minus := "−"
		if l.Options().ASCII {
			minus = "-"
		}
		counts = " " + l.Added.Paint(fmt.Sprint("+", s.added)) + " " + l.Removed.Paint(fmt.Sprint(minus, s.removed))
	}
	if style := l.Dim; s.Outcome != "" {
		if s.Failed {
			style = l.Error
		}
		outcome = " " + l.Dim.Paint(l.Glyph.Right) + " " + style.Paint(s.Outcome)
	}
	const leastDetails = 10
	room := width - look.Width(name+counts)
	kept := min(look.Width(outcome), room*2/5) // The outcome is sure of this much.
	line := name
	if s.Subject != "" {
		subject := s.Subject
		if s.subjectIsPath {
			subject = pathEnd(l, subject, room-kept-1)
		}
		line += " " + l.Text.Paint(l.Truncate(subject, room-kept-1))
	}
	line += counts
	kept = min(look.Width(outcome), max(kept, (width-look.Width(line))*2/3))
	if spare := width - look.Width(line) - kept; s.Details != "" && spare >= min(leastDetails, look.Width(s.Details)+3) {
		separator := l.Glyph.Sep
		if s.Subject == "" {
			separator = " "
		}
		line += l.Dim.Paint(l.Truncate(separator+s.Details, spare))
	}
	return l.Truncate(line+outcome, width)
}

// pathEnd drops a path's first folders until it fits in width cells, or only its last name is left.
func pathEnd(l *look.Look, path string, width int) string {
	for rest := path; look.Width(path) > width; {
		var more bool
		if _, rest, more = strings.Cut(rest, "/"); !more {
			return path[strings.LastIndexByte(path, '/')+1:]
		}
		path = l.Glyph.Ellipsis + "/" + rest
	}
	return path
}

// phrase is the start of a text on one line, with its paths shortened.
func phrase(text string) string {
	words := strings.Fields(termtext.OneLine(text, 2*lineBytes))
	for i, word := range words {
		if path := strings.TrimLeft(word, `'"(`); strings.HasPrefix(path, "/") {
			words[i] = word[:len(word)-len(path)] + shortPath(path)
		}
	}
	return strings.Join(words, " ")
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

func countLines(text string) int {
	if text == "" {
		return 0
	}
	return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
}

// Name is the tool's name, clean.
func Name(call *session.ToolCall) string {
	return termtext.OneLine(cmp.Or(call.Name, call.Called), lineBytes)
}
