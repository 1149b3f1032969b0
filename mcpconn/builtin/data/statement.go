package data

import (
	"strings"
	"unicode/utf8"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
)

// A statement is one SQL statement, less its final semicolon and comments.
type statement struct {
	text  string
	words []string // its keywords, names and strings, unquoted
}

// parseStatement refuses anything but one query. The authorizer is what keeps
// a query harmless; this finds where it ends and gives the plainer message.
func parseStatement(sql string) (s statement, err error) {
	if strings.ContainsRune(sql, 0) {
		return s, errkind.Invalid.Errorf("the query has a NUL character in it")
	}
	ended := false
	for at := 0; at < len(sql); {
		rest := sql[at:]
		length, word, isToken := nextToken(rest)
		at += length
		switch {
		case !isToken:
		case rest[0] == ';':
			ended = s.text != ""
		case ended:
			return s, errkind.Invalid.Errorf("the query has more than one statement; send one SELECT at a time")
		default:
			if s.text = sql[:at]; word != "" {
				s.words = append(s.words, word)
			}
		}
	}
	if len(s.words) == 0 {
		return s, errkind.Invalid.Errorf("the query is empty; send one SELECT statement")
	}
	switch strings.ToUpper(s.words[0]) {
	case "SELECT", "WITH", "VALUES":
		return s, nil
	}
	return s, errkind.Invalid.Errorf("the data is read-only, so the query must start with SELECT or WITH, not %.20q", s.words[0])
}

// nextToken measures what starts text. Space and comments are no token.
func nextToken(text string) (length int, word string, isToken bool) {
	through := func(from int, end string) int {
		if n := strings.Index(text[from:], end); n >= 0 {
			return from + n + len(end)
		}
		return len(text)
	}
	switch c := text[0]; {
	case c <= ' ':
		return 1, "", false
	case strings.HasPrefix(text, "--"):
		return through(2, "\n"), "", false
	case strings.HasPrefix(text, "/*"):
		return through(2, "*/"), "", false
	case c == '[':
		length = through(1, "]")
	case c == '\'' || c == '"' || c == '`':
		length = through(1, text[:1]) // A doubled quote reads as two strings, which ends in the same place.
	case inName(c):
		for length < len(text) && inName(text[length]) {
			length++
		}
		return length, text[:length], true
	default:
		return 1, "", true
	}
	return length, text[1:max(1, length-1)], true
}

func inName(c byte) bool {
	return c >= utf8.RuneSelf || c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}
