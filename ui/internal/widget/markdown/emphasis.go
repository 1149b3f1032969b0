package markdown

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// emphasis amends one of goldmark's parsers of *, _ or ~ where CommonMark misreads what
// models write: it takes marks out of names and paths, and leaves them in CJK text.
type emphasis struct{ parser.InlineParser }

// Parse implements parser.InlineParser.
func (e emphasis) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	line, segment := block.PeekLine()
	if n := dunderLen(line); n > 0 {
		block.Advance(n)
		return ast.NewTextSegment(segment.WithStop(segment.Start + n))
	}
	node := e.InlineParser.Parse(parent, block, pc)
	mark, ok := node.(*parser.Delimiter)
	if !ok {
		return node
	}
	rest := line[mark.OriginalLength:]
	after, size := utf8.DecodeRune(rest)
	if size == 0 {
		after = ' '
	}
	switch {
	case mark.Char == '_': // _private/_name_.py
		extension := after == '.' && len(rest) > 1 && inName(rest[1])
		mark.CanOpen = mark.CanOpen && before != '/' && before != '\\' && before != '.'
		mark.CanClose = mark.CanClose && after != '/' && after != '(' && !extension
	case isCJK(before) || isCJK(after): // No space comes between its words and punctuation.
		mark.CanOpen, mark.CanClose = !unicode.IsSpace(after), !unicode.IsSpace(before)
	case after == '/' && (before == '/' || bytes.HasPrefix(rest, []byte("/*"))), // src/**/a and **/*.go
		after == '.' && len(rest) > 1 && inName(rest[1]) && mark.OriginalLength == 1, // *.go
		unicode.IsDigit(before) && unicode.IsDigit(after):                            // 2*3*4
		mark.CanOpen, mark.CanClose = false, false
	}
	return mark
}

// dunderLen is the length of the name such as __init__ that line starts with, or 0.
func dunderLen(line []byte) int {
	n := 0
	for n < len(line) && inName(line[n]) {
		n++
	}
	if name := line[:n]; !bytes.HasPrefix(name, []byte("__")) || !bytes.HasSuffix(name, []byte("__")) || len(bytes.Trim(name, "_")) == 0 {
		return 0
	}
	return n
}

func inName(c byte) bool { return c == '_' || isLetter(c) || isDigit(c) }

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isCJK(r rune) bool {
	// The two ranges hold CJK punctuation with the kana, and the full-width forms.
	return '\u3000' <= r && r <= '\u30ff' || '\uff00' <= r && r <= '\uffef' || unicode.In(r, unicode.Han, unicode.Hangul)
}
