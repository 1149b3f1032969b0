package lenient

import (
	"iter"
	"slices"
	"strings"
)

// A Call is a tool call that a model printed as text.
type Call struct {
	Name      string
	Arguments string // a JSON object
	// Untyped says that the spelling has only text values, so the tool's schema must give their types.
	Untyped bool
}

// maxCalls is as many as a provider takes in one reply.
const maxCalls = 1024

// FindCalls returns the well-formed calls that a reply ends in, and the text
// before them. A call in a code block or a quotation is only being shown.
func FindCalls(reply string) (before string, calls []Call) {
	// A Python call with no tag or bracket counts only if it is the whole reply.
	whole, read := newParser(reply, 0), 0
	if whole.pythonCall() && whole.callsToEnd() {
		return "", whole.calls
	}
	if len(whole.calls) > 0 && whole.calls[0].Name != "" { // What its arguments hold is no call, even if they are cut off.
		read = whole.pos
	}
	for start, p := range attempts(reply, read) {
		if p.callsToEnd() {
			return strings.TrimSpace(reply[:start]), p.calls
		}
	}
	return reply, nil
}

// CallStart returns where a call may be starting in the newest part of a reply, or else
// that part's length. It cannot tell whether a code block is open, so it takes none to be.
func CallStart(partial string) int {
	const longestTag = 32 // A parser that stops this near the end may be inside an unfinished one.
	for start := 0; start < len(partial); start++ {
		if !strings.ContainsRune("<[{`", rune(partial[start])) && !strings.HasPrefix(partial[start:], phiTag) {
			continue
		}
		p := newParser(partial, start)
		if p.callsToEnd() || len(p.rest()) < longestTag {
			return start
		}
		start = max(start, p.pos-1)
	}
	return len(partial)
}

// HasTag reports whether a reply opens a call outside of code, however well that call goes on.
func HasTag(reply string) bool {
	for start := range attempts(reply, 0) {
		if startsWith(reply[start:], openingTags) || strings.HasPrefix(reply[start:], functionTag) {
			return true
		}
	}
	return false
}

// attempts yields a parser for each place past read where a call may start. It skips what the last
// parser read, which keeps the search linear and finds no call inside another's arguments.
func attempts(text string, read int) iter.Seq2[int, *parser] {
	return func(yield func(int, *parser) bool) {
		for start := range starts(text) {
			if start < read {
				continue
			}
			p := newParser(text, start)
			if !yield(start, p) {
				return
			}
			read = p.pos
		}
	}
}

// starts yields each place outside Markdown's code and quotations where a tag may
// start, or where a line opens as a bare call would.
func starts(text string) iter.Seq[int] {
	return func(yield func(int) bool) {
		end, fence := 0, ""
		for line := range strings.Lines(text) {
			end += len(line)
			content := strings.TrimLeft(line, " \t")
			start, indent, mark := end-len(content), line[:len(line)-len(content)], fenceOf(content)
			switch {
			case fence != "":
				if strings.HasPrefix(mark, fence) && strings.TrimSpace(content) == mark {
					fence = ""
				}
			case mark != "":
				if fence = mark; !yield(start) { // Gemma's tag is a fence.
					return
				}
			case len(indent) < 4 && !strings.Contains(indent, "\t") && !strings.HasPrefix(content, ">"):
				inCode := false
				for i, c := range []byte(content) {
					inCode = inCode != (c == '`')
					opens := c == '<' || c == '[' && (i == 0 || strings.HasPrefix(content[i:], "[TOOL_")) || i == 0 && (c == '{' || strings.HasPrefix(content, phiTag))
					if opens && !inCode && !yield(start+i) {
						return
					}
				}
			}
		}
	}
}

// fenceOf returns the fence that a line starts with, if any.
func fenceOf(line string) string {
	for _, c := range [...]string{"`", "~"} {
		if info := strings.TrimLeft(line, c); len(line)-len(info) >= 3 && !strings.Contains(info, "`") {
			return line[:len(line)-len(info)]
		}
	}
	return ""
}

func startsWith(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
