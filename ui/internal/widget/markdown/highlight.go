package markdown

import (
	"cmp"
	"strings"
	"time"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

const (
	// maxLexedLine keeps minified code from the lexers, some of which are quadratic in a line.
	maxLexedLine = 500
	// Past either of these a lexer is stuck.
	tokensPerByte = 8
	lexPatience   = 2 * time.Second
)

// maxHighlighted is how much of a source Highlight paints: about ten screens, in tens of milliseconds.
const maxHighlighted = 16 << 10

// Highlight returns the lines of source, cleaned and with tabs expanded, and painted if path names
// a language. Lines past the first 16 KiB stay plain, so give it what is to be shown, and keep the result.
func (r *Renderer) Highlight(path, source string) []string {
	source = termtext.Clean(source)
	language := r.languageOf(path)
	if len(source) <= maxHighlighted {
		return r.highlight(language, source)
	}
	end := strings.LastIndexByte(source[:maxHighlighted], '\n')
	if end < 0 {
		return r.highlight("", source)
	}
	return append(r.highlight(language, source[:end]), r.highlight("", source[end+1:])...)
}

// languageOf remembers its answers, since chroma tries every file pattern.
func (r *Renderer) languageOf(path string) string {
	name := path[strings.LastIndexAny(path, `/\`)+1:]
	language, known := r.languages[name]
	if !known {
		if lexer := cmp.Or(lexers.Match(name), lexers.Match(strings.ToLower(name))); lexer != nil {
			language = strings.ToLower(lexer.Config().Name)
			r.lexers[language] = lexer
		}
		r.languages[name] = language
	}
	return language
}

// highlight paints whole lines of code. Each line of the result stands by itself.
func (r *Renderer) highlight(language, source string) []string {
	lines := strings.Split(source, "\n")
	for i, line := range lines {
		lines[i] = look.ExpandTabs(line)
		if language == "json" || language == "jsonl" {
			lines[i] = r.look.JSON(lines[i])
		} else if len(line) > maxLexedLine {
			language = ""
		}
	}
	lexer := r.lexer(language)
	if lexer == nil || source == "" {
		return lines
	}
	if painted, ok := r.lex(lexer, strings.Join(lines, "\n")+"\n"); ok {
		return strings.Split(painted, "\n")[:len(lines)]
	}
	return lines
}

// lex paints source, unless the lexer fails: some panic, spin or drop text on what they don't expect.
func (r *Renderer) lex(lexer chroma.Lexer, source string) (painted string, ok bool) {
	defer func() { _ = recover() }()
	next, err := lexer.Tokenise(nil, source)
	if err != nil {
		return "", false
	}
	var (
		b          strings.Builder
		style      look.Style // of source[start:end], which is yet to be written
		start, end int
	)
	flush := func() {
		for part := range strings.Lines(source[start:end]) {
			text := strings.TrimSuffix(part, "\n")
			b.WriteString(style.Paint(text))
			b.WriteString(part[len(text):])
		}
		start = end
	}
	giveUp := time.Now().Add(lexPatience)
	for token, count := next(), 0; token != chroma.EOF; token, count = next(), count+1 {
		if !strings.HasPrefix(source[end:], token.Value) || count > tokensPerByte*len(source) || time.Now().After(giveUp) {
			return "", false
		}
		if s := r.styleOf(token.Type); s != style && token.Value != "" {
			flush()
			style = s
		}
		end += len(token.Value)
	}
	flush()
	return b.String(), end == len(source)
}

// lexer remembers misses too, since chroma tries every file pattern for an unknown name.
func (r *Renderer) lexer(language string) chroma.Lexer {
	if r.dim {
		return nil
	}
	switch language {
	case "", "text", "txt", "plain", "plaintext", "output", "json", "jsonl":
		return nil
	}
	lexer, known := r.lexers[language]
	if !known {
		lexer = lexers.Get(language)
		r.lexers[language] = lexer
	}
	return lexer
}

func (r *Renderer) styleOf(t chroma.TokenType) look.Style {
	code := &r.look.Code
	switch t {
	case chroma.KeywordType, chroma.NameClass, chroma.NameException, chroma.NameDecorator, chroma.NameAttribute:
		return code.Type
	case chroma.NameFunction, chroma.NameFunctionMagic, chroma.NameBuiltin, chroma.NameTag, chroma.GenericSubheading, chroma.GenericPrompt:
		return code.Function
	case chroma.NameConstant, chroma.KeywordConstant:
		return code.Number
	case chroma.NameVariable:
		return code.Operator
	case chroma.CommentPreproc, chroma.OperatorWord:
		return code.Keyword
	case chroma.GenericInserted:
		return r.look.Added
	case chroma.GenericDeleted:
		return r.look.Removed
	case chroma.GenericHeading, chroma.GenericStrong:
		return r.look.Bold
	}
	switch {
	case t.InCategory(chroma.Keyword):
		return code.Keyword
	case t.InCategory(chroma.Comment):
		return code.Comment
	case t.InCategory(chroma.Operator):
		return code.Operator
	case t.InSubCategory(chroma.LiteralNumber):
		return code.Number
	case t.InCategory(chroma.Literal):
		return code.String
	}
	return r.look.Text
}
