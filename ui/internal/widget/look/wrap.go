package look

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Wrap breaks clean text into lines of at most width cells, between words where
// it can. It keeps line breaks and indentation, expands tabs, and returns at
// least one line. Styles in the text carry over from line to line.
func Wrap(text string, width int) []string {
	var (
		lines []string
		p     pen
	)
	for line := range strings.SplitSeq(text, "\n") {
		for line = ExpandTabs(line); ; {
			end, next := Break(line, width)
			lines = append(lines, p.draw(line[:end]))
			if line = line[next:]; line == "" {
				break
			}
		}
	}
	return lines
}

// Break finds where a line first wraps: line[:end] is the first row, and the
// second starts at next. A row takes at least one character, even if too wide.
func Break(line string, width int) (end, next int) {
	end = BreakAnywhere(line, width)
	if end == len(line) {
		return end, end
	}
	if line[end] != ' ' {
		space := strings.LastIndexByte(line[:end], ' ')
		// Text in wide characters has few spaces, and may break anywhere.
		if _, cells := Next(line[end:]); cells > 1 || space < 0 || strings.TrimLeft(line[:space], " ") == "" {
			end = wordStart(line, end)
			return end, end
		}
		end = space
	}
	return end, len(line) - len(strings.TrimLeft(line[end:], " "))
}

// BreakAnywhere is the length of a line's first row, with no regard for words.
func BreakAnywhere(line string, width int) int {
	end, used := advance(line, max(width, 1))
	if used == 0 && end < len(line) {
		size, _ := Next(line[end:])
		end += size
	}
	return end
}

// wordStart moves a break back to the start of the word that it would split, unless that word begins the line.
func wordStart(line string, end int) int {
	start, begun := 0, false
	for at := 0; at < len(line); {
		size, cells := Next(line[at:])
		r, _ := utf8.DecodeRuneInString(line[at:])
		inWord := cells == 1 && (r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r))
		switch {
		case cells == 0:
		case at >= end && inWord && start > 0:
			return start
		case at >= end:
			return end
		case !inWord && (begun || r != ' '):
			start = at + size
		}
		at, begun = at+size, begun || cells > 0 && r != ' '
	}
	return end
}

// Chop breaks one line into rows of at most width cells, between words and losing no space: for code.
func Chop(styled string, width int) []string {
	var (
		rows []string
		p    pen
	)
	for {
		end := BreakAnywhere(styled, width)
		if end < len(styled) {
			end = wordStart(styled, end)
		}
		rows = append(rows, p.draw(styled[:end]))
		if styled = styled[end:]; styled == "" {
			return rows
		}
	}
}
