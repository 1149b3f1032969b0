package markdown

import (
	"slices"
	"strings"
)

type kind uint8

const (
	none kind = iota
	plainLine
	jsonLine
	paragraph
	heading
	rule
	codeStart // an opening fence
	code      // one line, or a few that a lexer must see together
	tableHead // the header, and in a second line the delimiter row
	tableRow
)

// A block is the unit of drawing.
type block struct {
	kind       kind
	gap        bool // a blank row comes before it
	joined     bool // it goes on with the line of the block before it
	unfinished bool // its last line is still arriving
	level      uint8
	start      int // in the source
	head       int // a table row's tableHead
	text       string
	language   string
	within     []container
	drawn      *drawn
}

// A container is a quotation or a list item.
type container struct {
	quote  bool
	marker string // an item's bullet or number
	indent int    // of an item's content, in the source
	shown  bool   // an earlier block has drawn the marker
}

// maxDepth bounds nesting; deeper markers are text.
const maxDepth = 12

// state is what the splitter remembers from line to line.
type state struct {
	open    []container
	leaf    kind // of the block that the next line may continue
	blank   bool // a blank line has come since the last block
	midLine bool
	fence   fence
}

// splitLine follows CommonMark's blocks, but forgives the loose indentation that models write.
func (d *Document) splitLine(line string, end ending) {
	s := &d.state
	rest, matched := s.enter(line)
	if s.leaf == code && d.continueCode(rest, matched, end) {
		return
	}
	if strings.TrimSpace(rest) == "" {
		if quote := s.quoteFrom(matched); quote >= 0 {
			s.open = s.open[:quote]
		}
		s.leaf, s.blank = none, true
		return
	}
	if s.leaf == paragraph && matched == len(s.open) && d.promote(strings.TrimSpace(rest)) {
		return
	}
	rest, opened := openContainers(rest, matched, s.leaf == paragraph && len(s.open) == 0)
	text := strings.TrimSpace(rest)
	opening, isFence := parseFence(rest)
	level, title := parseHeading(text)
	isProse := !isFence && level == 0 && !isRule(text)
	if isProse && len(opened) == 0 && s.leaf == paragraph && (matched == len(s.open) || text[0] != '|') {
		d.continueParagraph(rest)
		return
	}
	if matched < len(s.open) || len(opened) > 0 {
		s.open, s.leaf = append(s.open[:matched], opened...), none
	}
	switch {
	case isFence:
		d.startCode(opening)
	case indentation(rest) >= 4 && len(s.open) == 0 && s.leaf == none:
		d.startCode(fence{indent: 4})
		d.addCode(dedent(rest, 4), end)
	case level > 0:
		d.add(block{kind: heading, level: level, text: title})
	case !isProse:
		d.add(block{kind: rule})
	case s.leaf == tableRow && strings.Contains(text, "|"):
		last := len(d.blocks) - 1
		if d.blocks[last].kind == tableRow {
			last = d.blocks[last].head
		}
		d.add(block{kind: tableRow, text: text, head: last})
	default:
		d.add(block{kind: paragraph, text: strings.TrimLeft(rest, " \t")})
	}
}

// add appends a block within the open containers, and decides on the gap before it.
func (d *Document) add(b block) {
	s := &d.state
	b.start = d.taken
	if n := len(d.blocks); n > 0 {
		last := &d.blocks[n-1]
		continues := b.kind == code || s.leaf == b.kind && (b.kind == tableRow || b.kind == paragraph)
		topLevel := len(s.open) == 0 && (b.kind != paragraph || last.kind != paragraph || len(last.within) > 0)
		b.gap = b.kind != code && s.blank || !continues && topLevel
		if slices.Equal(last.within, s.open) {
			b.within = last.within
		}
	}
	if b.within == nil && len(s.open) > 0 {
		b.within = slices.Clone(s.open)
	}
	for i := range s.open {
		s.open[i].shown = true
	}
	s.leaf, s.blank = b.kind, false
	d.blocks = append(d.blocks, b)
}

func (d *Document) continueParagraph(line string) {
	// A line with a bar starts a block, since the next line may make it a table's header.
	// So does each line of reasoning, which comes too fast for a paragraph to be styled again and again.
	if last := &d.blocks[len(d.blocks)-1]; d.format != Reasoning && len(last.text)+len(line) < maxBlock/2 && !strings.Contains(line, "|") {
		last.text += "\n" + strings.TrimLeft(line, " \t")
		return
	}
	d.add(block{kind: paragraph, text: strings.TrimLeft(line, " \t")})
}

// continueLine takes the next piece of a line that was too long.
func (d *Document) continueLine(piece string, end ending) {
	if d.state.leaf == code {
		d.add(block{kind: code, text: piece, joined: true, unfinished: end == unfinished})
		d.state.fence.lines = 0
		return
	}
	d.state.leaf = paragraph
	d.add(block{kind: paragraph, text: piece, joined: true})
}

// promote turns the paragraph above into a heading or a table's header, if line says so.
func (d *Document) promote(line string) bool {
	last := &d.blocks[len(d.blocks)-1]
	switch {
	case last.joined || strings.Contains(last.text, "\n"):
		return false
	case len(line) >= 3 && strings.Trim(line, "=") == "":
		last.kind, last.level, d.state.leaf = heading, 1, none
	case len(line) >= 3 && strings.Trim(line, "-") == "":
		last.kind, last.level, d.state.leaf = heading, 2, none
	case strings.Contains(last.text, "|") && isDelimiterRow(line) && len(splitCells(line)) == len(splitCells(last.text)):
		last.kind, last.text, d.state.leaf = tableHead, last.text+"\n"+line, tableRow
		last.gap = last.gap || len(d.blocks) > 1 && len(last.within) == 0
	default:
		return false
	}
	return true
}

// enter strips from line the marks of the open containers, and counts those that it is in.
func (s *state) enter(line string) (rest string, matched int) {
	for _, c := range s.open {
		switch text := strings.TrimLeft(line, " \t"); {
		case c.quote && strings.HasPrefix(text, ">"):
			line = strings.TrimPrefix(text[1:], " ")
		case !c.quote && (text == "" || indentation(line) >= max(2, c.indent-1)):
			line = dedent(line, c.indent)
		default:
			return line, matched
		}
		matched++
	}
	return line, matched
}

// quoteFrom returns the index of the first quotation among open[from:], or -1.
func (s *state) quoteFrom(from int) int {
	if i := slices.IndexFunc(s.open[from:], func(c container) bool { return c.quote }); i >= 0 {
		return from + i
	}
	return -1
}

// openContainers strips the marks of quotations and items that start on this line.
func openContainers(line string, depth int, inParagraph bool) (rest string, opened []container) {
	for depth+len(opened) < maxDepth {
		text := strings.TrimLeft(line, " \t")
		if depth+len(opened) == 0 && !inParagraph && indentation(line) >= 4 {
			break
		}
		if strings.HasPrefix(text, ">") {
			line, opened = strings.TrimPrefix(text[1:], " "), append(opened, container{quote: true})
			continue
		}
		marker := listMarker(text)
		// A year or a sum at the start of a wrapped line is no item.
		if marker == "" || isRule(text) || inParagraph && len(marker) > 3 {
			break
		}
		opened = append(opened, container{marker: marker, indent: indentation(line) + len(marker) + 1})
		line = strings.TrimLeft(text[len(marker):], " \t")
	}
	return line, opened
}

func listMarker(text string) string {
	const maxDigits = 9
	end := len(text) - len(strings.TrimLeft(text, "0123456789"))
	marks := "-*+"
	if end > 0 {
		marks = ".)"
	}
	if end > maxDigits || end+1 >= len(text) || !strings.Contains(marks, text[end:end+1]) || text[end+1] != ' ' && text[end+1] != '\t' {
		return ""
	}
	return text[:end+1]
}

func parseHeading(text string) (level uint8, title string) {
	title = strings.TrimLeft(text, "#")
	n := len(text) - len(title)
	if n == 0 || n > 6 || title == "" || title[0] != ' ' && title[0] != '\t' {
		return 0, ""
	}
	if bare := strings.TrimRight(title, "#"); strings.HasSuffix(bare, " ") {
		title = bare
	}
	return uint8(n), strings.TrimSpace(title)
}

func isRule(text string) bool {
	if text == "" || !strings.Contains("-*_", text[:1]) {
		return false
	}
	return strings.Trim(text, text[:1]+" \t") == "" && strings.Count(text, text[:1]) >= 3
}

// indentation is the number of columns before a line's text.
func indentation(line string) (columns int) {
	for _, c := range []byte(line) {
		switch c {
		case ' ':
			columns++
		case '\t':
			columns += 4 - columns%4
		default:
			return columns
		}
	}
	return columns
}

// dedent removes up to so many columns of indentation.
func dedent(line string, columns int) string {
	i := 0
	for i < len(line) && (line[i] == ' ' || line[i] == '\t') && indentation(line[:i]) < columns {
		i++
	}
	return line[i:]
}
