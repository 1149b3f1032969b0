package markdown

import "strings"

// A lexer cannot resume, so code is cut into blocks where it can start afresh:
// after any line that leaves no comment or string open, or, in a language whose
// colours depend on nesting, at the next line that has no indentation.
const (
	fewestNestedLines = 16
	mostCodeLines     = 80
)

// A fence is the code block that the splitter is in.
type fence struct {
	mark     string // the run of backticks or tildes; "" for indented code
	indent   int
	language string
	blanks   int    // lines of indented code that count only if more follows
	lines    int    // in the last block; 0 if it takes no more
	closer   string // of the comment or string that is open
}

func parseFence(line string) (f fence, ok bool) {
	text := strings.TrimLeft(line, " \t")
	if !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
		return f, false
	}
	info := strings.TrimLeft(text, text[:1])
	if text[0] == '`' && strings.Contains(info, "`") {
		return f, false
	}
	return fence{mark: text[:len(text)-len(info)], indent: indentation(line), language: strings.TrimSpace(info)}, true
}

func (d *Document) startCode(f fence) {
	d.add(block{kind: codeStart, language: f.language})
	if words := strings.FieldsFunc(f.language, func(r rune) bool { return strings.ContainsRune(" \t{},:", r) }); len(words) > 0 {
		f.language = strings.ToLower(strings.TrimPrefix(words[0], "."))
	}
	d.state.fence, d.state.leaf = f, code
}

// continueCode reports whether line belongs to the open code block, as its closing fence does.
func (d *Document) continueCode(line string, matched int, end ending) bool {
	s, f := &d.state, &d.state.fence
	text := strings.TrimSpace(line)
	onlyMarks := f.mark != "" && text != "" && strings.Trim(text, f.mark[:1]) == "" && indentation(line) < f.indent+4
	switch {
	case s.quoteFrom(matched) >= 0, f.mark == "" && text != "" && indentation(line) < f.indent:
		s.leaf = none
		return false
	case f.mark == "" && text == "":
		f.blanks++
		s.blank = true
	case onlyMarks && len(text) >= len(f.mark):
		s.leaf = none
	case onlyMarks && end == unfinished: // most likely the closing fence, on its way
	default:
		for ; f.blanks > 0; f.blanks-- {
			d.addCode("", endOfLine)
		}
		d.addCode(dedent(line, f.indent), end)
	}
	return true
}

func (d *Document) addCode(line string, end ending) {
	f, last := &d.state.fence, &d.blocks[len(d.blocks)-1]
	syntax := syntaxOf(f.language)
	together := f.closer != "" || syntax.nested && (f.lines < fewestNestedLines || indentation(line) > 0 || len(line) < 3)
	if together && f.lines > 0 && f.lines < mostCodeLines && len(last.text) < maxBlock {
		last.text, last.unfinished = last.text+"\n"+line, end == unfinished
		f.lines++
	} else {
		d.add(block{kind: code, text: line, language: f.language, unfinished: end == unfinished})
		f.lines = 1
	}
	f.closer = syntax.leftOpen(line, f.closer)
}

// A syntax is the little that the splitter must know of a language.
type syntax struct {
	nested  bool
	comment string // starts one that runs to the line's end
	spans   string // pairs of marks that open and close what may span lines, parted by spaces
}

func syntaxOf(language string) syntax {
	const cComment, tripleQuote = "/* */", ` """ """`
	switch language {
	case "", "text", "txt", "plain", "plaintext", "output", "log", "csv", "json", "jsonl", "diff", "patch", "ini":
		return syntax{}
	case "go", "golang", "js", "javascript", "mjs", "ts", "typescript":
		return syntax{comment: "//", spans: cComment + " ` `"}
	case "c", "h", "cpp", "c++", "rust", "rs", "zig", "proto", "protobuf":
		return syntax{comment: "//", spans: cComment}
	case "java", "kotlin", "kt", "swift", "scala", "cs", "csharp", "c#", "dart":
		return syntax{comment: "//", spans: cComment + tripleQuote}
	case "python", "py", "python3", "toml":
		return syntax{comment: "#", spans: "''' '''" + tripleQuote}
	case "sql":
		return syntax{comment: "--", spans: cComment}
	}
	return syntax{nested: true}
}

// leftOpen returns the mark that would close what is open after line, given that before it.
func (s syntax) leftOpen(line, closer string) string {
	for s.spans != "" && line != "" {
		if closer != "" {
			_, after, closed := strings.Cut(line, closer)
			if !closed {
				break
			}
			line, closer = after, ""
			continue
		}
		i := strings.IndexAny(line, "/#-`'\"")
		if i < 0 || strings.HasPrefix(line[i:], s.comment) {
			break
		}
		line, closer = s.skip(line[i:])
	}
	return closer
}

// skip passes the opening mark, the one-line string or else the byte that line starts with.
func (s syntax) skip(line string) (rest, closer string) {
	for spans := s.spans; spans != ""; {
		var opener string
		opener, spans, _ = strings.Cut(spans, " ")
		closer, spans, _ = strings.Cut(spans, " ")
		if after, ok := strings.CutPrefix(line, opener); ok {
			return after, closer
		}
	}
	for i := 1; i < len(line) && (line[0] == '"' || line[0] == '\''); i++ {
		switch line[i] {
		case '\\':
			i++
		case line[0]:
			return line[i+1:], ""
		}
	}
	return line[1:], ""
}
