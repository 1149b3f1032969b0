// Package think finds the reasoning that some models write into their answer,
// between tags such as <think> and </think>. It is no API.
package think

import "strings"

const space = " \t\r\n"

var names = [...]string{"think>", "thinking>", "thought>"}

type state int

const (
	atStart      state = iota // only white space so far
	inTagStart                // after the opening tag, before the first word
	inTag                     // inside the reasoning
	beforeAnswer              // after the closing tag, before the first word
	inAnswer
)

// A Splitter parts a streamed reply into reasoning and answer. A tag counts only
// at the very start, and may be split across pieces. The zero value is ready.
type Splitter struct {
	state   state
	closing string
	held    string // may yet turn out to be part of a tag
}

// Write takes the next piece, and returns what is now known to be reasoning and answer.
func (s *Splitter) Write(piece string) (reasoning, answer string) {
	if s.state == inAnswer {
		return "", piece
	}
	text := s.held + piece
	s.held = ""
	if s.state == atStart {
		var decided bool
		if text, decided = s.start(text); !decided {
			return "", ""
		}
	}
	if s.state == inTagStart {
		if text = strings.TrimLeft(text, space); text != "" {
			s.state = inTag
		}
	}
	if s.state == inTag {
		var closed bool
		if reasoning, text, closed = strings.Cut(text, s.closing); !closed {
			cut := len(reasoning) - partialTag(reasoning, s.closing)
			s.held = reasoning[cut:]
			return reasoning[:cut], ""
		}
		s.state = beforeAnswer
	}
	if s.state == beforeAnswer {
		if text = strings.TrimLeft(text, space); text != "" {
			s.state = inAnswer
		}
	}
	return reasoning, text
}

// start looks for a tag at the start of text, and returns what follows it.
func (s *Splitter) start(text string) (rest string, decided bool) {
	trimmed, undecided := strings.TrimLeft(text, space), false
	for _, name := range names {
		if rest, ok := strings.CutPrefix(trimmed, "<"+name); ok {
			s.state, s.closing = inTagStart, "</"+name
			return rest, true
		}
		if rest, ok := strings.CutPrefix(trimmed, "</"+name); ok {
			s.state = beforeAnswer
			return rest, true
		}
		undecided = undecided || strings.HasPrefix("<"+name, trimmed) || strings.HasPrefix("</"+name, trimmed)
	}
	if undecided && len(text)-len(trimmed) < 256 { // endless white space is an answer too
		s.held = text
		return "", false
	}
	s.state = inAnswer
	return text, true
}

// partialTag returns the length of the longest end of text that starts tag.
func partialTag(text, tag string) int {
	for n := min(len(text), len(tag)-1); n > 0; n-- {
		if strings.HasSuffix(text, tag[:n]) {
			return n
		}
	}
	return 0
}

// Flush returns what Write held back, once the reply is over.
func (s *Splitter) Flush() (reasoning, answer string) {
	held := s.held
	s.held = ""
	if s.state == inTag {
		return held, ""
	}
	if strings.TrimLeft(held, space) == "" {
		return "", ""
	}
	return "", held
}

// SplitUnopened parts a whole reply whose template wrote the opening tag into
// the prompt, so that only </think> is in it. Text that merely mentions the tag
// is left alone.
func SplitUnopened(text string) (reasoning, answer string) {
	before, after, found := strings.Cut(text, "</think>")
	inProse := strings.HasSuffix(before, " ") && !strings.HasPrefix(after, "\n")
	if !found || inProse || strings.Contains(before, "<think>") || strings.Count(before, "`")%2 == 1 {
		return "", text
	}
	return strings.Trim(before, space), strings.TrimLeft(after, space)
}
