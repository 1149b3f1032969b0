// Package markdown draws text that may still be arriving, at a cost that follows
// what is on screen and not the size of the text.
//
// A [Document] splits its source, a line at a time, into blocks of bounded size.
// A [Renderer] draws one block when asked, and keeps the rows until the block,
// the width or the theme changes. Glamour styles all prose; wrapping, lists,
// tables and fences are laid out here. How the source was chunked never shows.
//
// It is no API.
package markdown

import (
	"slices"
	"sort"
	"strings"

	"github.com/triptych/triptych/provider/base/runes"
	"github.com/triptych/triptych/ui/internal/app/termtext"
)

// maxBlock bounds the source of one block, give or take a line, and so the work
// of a frame. A longer line is cut, at a sentence's end if there is one.
const maxBlock = 4 << 10

// A Format says how a document's source is read.
type Format int

// The formats.
const (
	Markdown  Format = iota
	Plain            // wrapped between words
	JSON             // likewise, and coloured
	Reasoning        // Markdown that is all dim, with no code highlighted
)

// A Document is source text that only grows.
type Document struct {
	format   Format
	source   string
	grown    strings.Builder // holds source once there has been a second piece
	taken    int             // source[:taken] is in blocks for good
	revision int

	blocks []block
	state  state
	// The unfinished last line is split like any other, and then taken back.
	trial *checkpoint
}

type checkpoint struct {
	state  state
	blocks int
	last   block
}

// New returns an empty document.
func New(format Format) *Document { return &Document{format: format} }

// Parse returns a document of a whole text.
func Parse(format Format, text string) *Document {
	d := New(format)
	d.Append(text)
	d.Close()
	return d
}

// Source returns the text so far, exactly as it was given.
func (d *Document) Source() string { return d.source }

// Append adds text, which may end anywhere, even inside a character.
func (d *Document) Append(text string) {
	if d.source == "" {
		d.source = text
		return
	}
	if d.grown.Len() == 0 {
		d.grown.WriteString(d.source)
	}
	d.grown.WriteString(text)
	d.source = d.grown.String()
}

// Close says that the last line is whole. Nothing may be appended afterwards.
func (d *Document) Close() {
	d.takeLines()
	if rest := d.source[d.taken:]; rest != "" {
		d.take(rest, endOfLine)
		d.taken = len(d.source)
	}
}

// Len returns the number of blocks. Call it after Append and before drawing.
func (d *Document) Len() int {
	if d.taken == len(d.source) || d.trial != nil && d.revision == len(d.source) {
		return len(d.blocks)
	}
	d.takeLines()
	if rest := d.source[d.taken:]; rest != "" {
		d.trial = &checkpoint{state: d.state, blocks: len(d.blocks)}
		d.trial.state.open = slices.Clone(d.state.open)
		if n := len(d.blocks); n > 0 {
			d.trial.last = d.blocks[n-1]
		}
		d.take(rest, unfinished)
	}
	return len(d.blocks)
}

// Trimmed is Len without the blank lines at the end of plain text.
func (d *Document) Trimmed() int {
	n := d.Len()
	for n > 0 && d.blocks[n-1].kind == plainLine && strings.TrimSpace(d.blocks[n-1].text) == "" {
		n--
	}
	return n
}

// Locate returns the block that holds a byte of the source, and where that block starts.
func (d *Document) Locate(offset int) (index, start int) {
	index = sort.Search(d.Len(), func(i int) bool { return d.blocks[i].start > offset }) - 1
	if index < 0 {
		return 0, 0
	}
	return index, d.blocks[index].start
}

// An ending is how a piece of source stops.
type ending int

const (
	endOfLine  ending = iota
	cutShort          // the line is too long, and goes on in the next piece
	unfinished        // more may come
)

func (d *Document) takeLines() {
	d.undoTrial()
	d.revision = len(d.source)
	for {
		rest := d.source[d.taken:]
		if i := strings.IndexByte(rest[:min(len(rest), maxBlock+1)], '\n'); i >= 0 {
			d.take(rest[:i], endOfLine)
			d.taken += i + 1
		} else if len(rest) > maxBlock {
			i = cutPoint(rest)
			d.take(rest[:i], cutShort)
			d.taken += i
		} else {
			return
		}
	}
}

func (d *Document) undoTrial() {
	if d.trial == nil {
		return
	}
	d.state, d.blocks = d.trial.state, d.blocks[:d.trial.blocks]
	if n := len(d.blocks); n > 0 {
		drawn := d.blocks[n-1].drawn // checks for itself whether it is stale
		d.blocks[n-1] = d.trial.last
		d.blocks[n-1].drawn = drawn
	}
	d.trial = nil
}

func (d *Document) take(raw string, end ending) {
	line := strings.ReplaceAll(termtext.Clean(strings.TrimSuffix(raw, "\r")), "\n", " ")
	switch {
	case d.format == Plain:
		d.blocks = append(d.blocks, block{kind: plainLine, start: d.taken, text: line, joined: d.state.midLine})
	case d.format == JSON:
		d.blocks = append(d.blocks, block{kind: jsonLine, start: d.taken, text: line, joined: d.state.midLine})
	case d.state.midLine:
		d.continueLine(line, end)
	default:
		d.splitLine(line, end)
	}
	d.state.midLine = end == cutShort
}

// cutPoint picks where to cut a line of more than maxBlock bytes, from those bytes alone.
func cutPoint(line string) int {
	for _, mark := range []string{". ", "。", " ", ","} {
		if i := strings.LastIndex(line[maxBlock/2:maxBlock], mark); i >= 0 {
			return maxBlock/2 + i + len(mark)
		}
	}
	return runes.Start(line, maxBlock)
}

// Code is the content of one code block.
type Code struct{ Language, Text string }

// CodeBlocks returns the document's code blocks, without fences or the indentation of lists.
func (d *Document) CodeBlocks() []Code {
	var all []Code
	for i, n := 0, d.Len(); i < n; i++ {
		if d.blocks[i].kind != codeStart {
			continue
		}
		var text strings.Builder
		for j := i + 1; j < n && d.blocks[j].kind == code; j++ {
			if j > i+1 && !d.blocks[j].joined {
				text.WriteByte('\n')
			}
			text.WriteString(d.blocks[j].text)
		}
		all = append(all, Code{d.blocks[i].language, text.String()})
	}
	return all
}
