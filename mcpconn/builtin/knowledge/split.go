package knowledge

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/mcpconn/builtin/internal/htmltext"
	"github.com/triptych/triptych/provider/base/runes"
)

// A Format says how to find a document's parts.
type Format string

// The formats of a document's content.
const (
	Markdown Format = "markdown"
	HTML     Format = "html"
	Text     Format = "text"  // source code too
	Pages    Format = "pages" // text with a form feed after each page
)

const (
	// Paragraphs are joined until a passage has enoughBytes, and cut to fit
	// maxPassageBytes, which the smallest embedding models can still read.
	enoughBytes     = 400
	maxPassageBytes = 1200
	maxHeadingBytes = 200
	maxPassages     = 200_000 // of one document, which could be nothing but headings
)

func formatOf(name string) Format {
	switch strings.ToLower(path.Ext(name)) {
	case ".md", ".markdown", ".mdx", "":
		return Markdown
	case ".html", ".htm", ".xhtml":
		return HTML
	case ".pdf":
		return Pages
	}
	return Text
}

// split cuts a document into passages at its headings and paragraphs.
func split(content string, format Format) ([]Passage, error) {
	content = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "", "\ufeff", "", "\u00a0", " ").Replace(strings.ToValidUTF8(content, "\ufffd"))
	content = norm.NFC.String(content)
	var s splitter
	switch format {
	case Markdown, Text:
		s.read(content, format == Markdown)
	case HTML:
		text, err := htmltext.Convert(content, nil)
		if err != nil {
			return nil, errkind.Invalid.Errorf("%w", err)
		}
		s.read(text, true)
	case Pages:
		for page := range strings.SplitSeq(content, "\f") {
			s.page++
			s.read(page, false)
		}
	default:
		return nil, errkind.Invalid.Errorf("format %.40q is not markdown, html, text or pages", format)
	}
	if len(s.passages) > maxPassages {
		return nil, errkind.TooLarge.Errorf("it has more than 200,000 passages; split it")
	}
	if format == HTML || format == Pages { // Our lines are not the file's.
		for i := range s.passages {
			s.passages[i].Line, s.passages[i].EndLine = 0, 0
		}
	}
	return s.passages, nil
}

type splitter struct {
	passages []Passage
	page     int
	headings [6]string
	bare     int // the level of the last heading, while no text has come under it

	text        []byte // of the passage being built
	first, last int    // its lines
}

func (s *splitter) read(text string, markdown bool) {
	lines := strings.Split(text, "\n")
	fence := ""
	if markdown && lines[0] == "---" {
		fence = "---" // Front matter has no headings either.
		lines[0] = ""
	}
	for i := 0; i < len(lines) && len(s.passages) <= maxPassages; i++ {
		line := strings.TrimRight(lines[i], " \t")
		switch trimmed := strings.TrimLeft(line, " "); {
		case !markdown:
		case fence != "":
			if strings.HasPrefix(trimmed, fence) && strings.Trim(trimmed, fence[:1]) == "" {
				fence = ""
			}
		case strings.HasPrefix(trimmed, "```") && strings.Count(strings.TrimLeft(trimmed, "`"), "`") == 0, strings.HasPrefix(trimmed, "~~~"):
			fence = trimmed[:len(trimmed)-len(strings.TrimLeft(trimmed, trimmed[:1]))]
		default:
			if level, title, length := headingAt(lines, i); level > 0 {
				s.startSection(level, title, i+1)
				i += length - 1
				continue
			}
		}
		s.addLine(line, i+1)
	}
	s.endSection(0)
}

// headingAt recognises "## Title", and a title with a line of = or - under it.
func headingAt(lines []string, i int) (level int, title string, length int) {
	line := strings.TrimRight(lines[i], " \t")
	rest := strings.TrimLeft(line, "#")
	if level = len(line) - len(rest); level >= 1 && level <= 6 && strings.HasPrefix(rest, " ") && len(line) <= maxHeadingBytes {
		return level, strings.TrimSpace(rest), 1
	}
	if line == "" || len(line) > maxHeadingBytes || i+1 == len(lines) || i > 0 && strings.TrimSpace(lines[i-1]) != "" {
		return 0, "", 0
	}
	if under := strings.TrimSpace(lines[i+1]); len(under) >= 3 && (under[0] == '=' || under[0] == '-') && strings.Trim(under, under[:1]) == "" {
		return strings.IndexByte("=-", under[0]) + 1, strings.TrimSpace(line), 2
	}
	return 0, "", 0
}

func (s *splitter) startSection(level int, title string, line int) {
	s.endSection(level)
	clear(s.headings[level-1:])
	s.headings[level-1], s.bare, s.first, s.last = title, level, line, line
}

// endSection keeps a heading that nothing under it will carry.
func (s *splitter) endSection(nextLevel int) {
	if s.bare > 0 && nextLevel <= s.bare {
		s.text = append(s.text, s.headings[s.bare-1]...)
	}
	s.bare = 0
	s.flush()
}

func (s *splitter) addLine(line string, number int) {
	if line == "" {
		if len(s.text) >= enoughBytes {
			s.flush()
		} else if len(s.text) > 0 && number == s.last+1 {
			s.text = append(s.text, '\n')
		}
		return
	}
	for s.bare = 0; line != ""; {
		piece := firstPiece(line)
		line = strings.TrimLeft(line[len(piece):], " ")
		if len(s.text)+len(piece) > maxPassageBytes {
			s.flush()
		}
		if len(s.text) == 0 {
			s.first = number
		}
		s.text, s.last = append(append(s.text, piece...), '\n'), number
	}
}

// firstPiece cuts a long line after a sentence, else a word, else a character.
func firstPiece(line string) string {
	if len(line) <= maxPassageBytes {
		return line
	}
	for _, mark := range []string{". ", "。", " "} {
		if at := strings.LastIndex(line[:maxPassageBytes], mark); at > maxPassageBytes/2 {
			return line[:at+len(mark)]
		}
	}
	return runes.Head(line, maxPassageBytes)
}

func (s *splitter) flush() {
	if content := strings.TrimRight(string(s.text), " \n"); strings.TrimSpace(content) != "" {
		heading := strings.Join(slices.DeleteFunc(slices.Clone(s.headings[:]), func(h string) bool { return h == "" }), " > ")
		s.passages = append(s.passages, Passage{Heading: heading, Page: s.page, Line: s.first, EndLine: s.last, Content: content})
	}
	s.text = s.text[:0]
}
