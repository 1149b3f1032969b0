package markdown

import (
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"

	"github.com/triptych/triptych/ui/internal/look"
)

// maxLexedLine keeps minified code from the lexers, some of which are quadratic in a line.
const maxLexedLine = 500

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
	if lexer == nil {
		return lines
	}
	source = strings.Join(lines, "\n") + "\n"
	tokens, err := lexer.Tokenise(nil, source)
	if err != nil {
		return lines
	}
	var b strings.Builder
	for token := tokens(); token != chroma.EOF; token = tokens() {
		style := r.styleOf(token.Type)
		for part := range strings.Lines(token.Value) {
			text := strings.TrimSuffix(part, "\n")
			b.WriteString(style.Paint(text))
			b.WriteString(part[len(text):])
		}
	}
	if look.Strip(b.String()) != source { // some lexers drop text that they don't expect
		return lines
	}
	return strings.Split(b.String(), "\n")[:len(lines)]
}

// lexer remembers misses too, since chroma tries every file pattern for an unknown name.
func (r *Renderer) lexer(language string) chroma.Lexer {
	switch language {
	case "", "text", "txt", "plain", "plaintext", "output", "json", "jsonl":
		return nil
	}
	lexer, known := r.lexers[language]
	if !known {
		if lexer = lexers.Get(language); lexer != nil {
			lexer = chroma.Coalesce(lexer)
		}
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
	return ""
}
