package dialog

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// A Pager is text that wraps and scrolls, for a view to place. A frame costs the
// same whatever the text's size. Its zero value is ready to use.
type Pager struct {
	Follow bool // stay at the end as the text grows, until the user scrolls up

	text   string
	format Format
	styled map[int]string // ready lines by their offset in text, after SetLines

	top, bottom   int // the offsets that the last frame started and ended at
	width, height int
	leftEnd       bool // the user has scrolled away from the end

	query  string
	folded string // text in lower case, made at the first find
	match  int    // the current match's offset

	rows  []row
	frame []string // the last one, or nil after a change
	drawn int      // the look's version in frame
}

// SetText cleans and shows text, keeping the place.
func (p *Pager) SetText(text string, format Format) { p.show(format.prepare(text)) }

func (p *Pager) show(text string, format Format) {
	p.text, p.format, p.styled, p.folded, p.frame = text, format, nil, "", nil
}

// SetLines shows lines that are already clean, painted, and wrapped to the width that Lines will get.
func (p *Pager) SetLines(lines []string, width int) {
	var text strings.Builder
	styled := make(map[int]string, len(lines))
	for i, line := range lines {
		if i > 0 {
			text.WriteByte('\n')
		}
		line = look.Fit(line, width)
		styled[text.Len()] = line
		text.WriteString(strings.TrimRight(ansi.Strip(line), " "))
	}
	p.show(text.String(), Text)
	p.styled = styled
}

// Height returns how many lines the text takes at width, counting no further than limit.
func (p *Pager) Height(width, limit int) int { return len(rowsFrom(p.text, 0, limit, width)) }

// Move makes one of the vertical moves of keys.List, and reports whether action was one.
func (p *Pager) Move(action keys.Action) bool {
	rows, moves := scrollRows(action, p.height)
	switch rows {
	case -allRows:
		p.moveTo(0)
	case allRows:
		p.moveTo(len(p.text))
	default:
		p.Scroll(rows)
	}
	return moves
}

// Scroll moves down by n lines, or up for a negative n.
func (p *Pager) Scroll(n int) {
	if n != 0 {
		p.moveTo(rowBy(p.text, rowAt(p.text, p.top, p.width), n, p.width).start)
	}
}

// Mouse follows the wheel.
func (p *Pager) Mouse(m shell.Mouse) { p.Scroll(m.Wheel()) }

func (p *Pager) moveTo(offset int) {
	last := p.lastTop()
	p.top, p.leftEnd, p.frame = min(offset, last), offset < last, nil
}

// lastTop returns the offset from which the text's end is on the last line.
func (p *Pager) lastTop() int {
	return rowBy(p.text, rowAt(p.text, len(p.text), p.width), min(1-p.height, 0), p.width).start
}

// Place says how far the last frame reached, such as "40%", or "" if it showed everything.
func (p *Pager) Place() string {
	switch {
	case p.bottom < len(p.text):
		return strconv.Itoa(p.bottom*100/len(p.text)) + "%"
	case p.top > 0:
		return "end"
	default:
		return ""
	}
}

// Lines draws the text.
func (p *Pager) Lines(l *look.Look, width, height int) []string {
	if p.frame != nil && width == p.width && height == p.height && p.drawn == l.Version {
		return slices.Clone(p.frame)
	}
	if width <= 0 || height <= 0 {
		return look.Block(nil, width, height)
	}
	p.width, p.height, p.drawn = width, height, l.Version
	if p.Follow && !p.leftEnd {
		p.top = len(p.text)
	}
	rows := rowsFrom(p.text, rowAt(p.text, p.top, width).start, height, width)
	if len(rows) < height && rows[0].start > 0 {
		rows = rowsFrom(p.text, p.lastTop(), height, width)
	}
	p.top, p.bottom = rows[0].start, rows[len(rows)-1].end
	p.rows = rows
	lines := make([]string, len(rows), height)
	for i, r := range rows {
		line, ready := p.styled[r.start]
		if !ready {
			line = p.format.paint(l, printable(p.text[r.start:r.end]), p.text, r.start)
		}
		lines[i] = p.markMatches(l, line, r)
	}
	p.frame = look.Block(lines, width, height)
	return slices.Clone(p.frame)
}

// Separator is shell.Unwrapper's, for line y of the last frame.
func (p *Pager) Separator(y int) string {
	if y < 1 || y >= len(p.rows) || p.rows[y-1].end != p.rows[y].start || p.rows[y].start > len(p.text) {
		return "\n"
	}
	above := p.text[p.rows[y-1].start:p.rows[y].start]
	return above[len(strings.TrimRight(above, " ")):]
}

// find goes to the first match of query, in any case, from the top of the frame on.
func (p *Pager) find(query string) {
	p.query, p.match, p.frame = fold(query), p.top-1, nil
	p.nextMatch(1)
}

// nextMatch goes to the next match, or the previous one for a negative step, and wraps around.
func (p *Pager) nextMatch(step int) {
	if p.query == "" {
		return
	}
	text := p.searched()
	from := min(max(p.match+1, 0), len(text))
	var found int
	if step < 0 {
		if found = strings.LastIndex(text[:min(max(p.match+len(p.query)-1, 0), len(text))], p.query); found < 0 {
			found = strings.LastIndex(text, p.query)
		}
	} else if found = strings.Index(text[from:], p.query); found >= 0 {
		found += from
	} else {
		found = strings.Index(text, p.query)
	}
	p.match, p.frame = found, nil
	if found >= 0 && (found < p.top || found+len(p.query) > p.bottom) {
		p.moveTo(rowBy(p.text, rowAt(p.text, found, p.width), -p.height/3, p.width).start)
	}
}

// matchPlace says which match is the current one. It reads the whole text.
func (p *Pager) matchPlace() string {
	text := p.searched()
	if p.query == "" {
		return ""
	}
	if p.match < 0 || p.match > len(text) {
		return "no match"
	}
	before := strings.Count(text[:p.match], p.query)
	return strconv.Itoa(before+1) + " of " + strconv.Itoa(before+strings.Count(text[p.match:], p.query))
}

func (p *Pager) searched() string {
	if p.folded == "" && p.query != "" {
		p.folded = fold(p.text)
	}
	return p.folded
}

// fold returns text in lower case with every byte offset kept.
func fold(text string) string {
	folded := []byte(text)
	for i := 0; i < len(folded); i++ {
		if b := folded[i]; 'A' <= b && b <= 'Z' {
			folded[i] = b + 'a' - 'A'
		} else if b >= utf8.RuneSelf {
			r, size := utf8.DecodeRune(folded[i:])
			if lower := unicode.ToLower(r); utf8.RuneLen(lower) == size {
				utf8.EncodeRune(folded[i:], lower)
			}
			i += size - 1
		}
	}
	return string(folded)
}

// markMatches repaints a row that holds a match, or part of one.
func (p *Pager) markMatches(l *look.Look, line string, r row) string {
	if p.query == "" {
		return line
	}
	text := p.searched()[:min(r.end+len(p.query)-1, len(p.text))]
	var marked strings.Builder
	done := r.start
	for from := max(r.start-len(p.query)+1, 0); from < r.end; from += len(p.query) {
		i := strings.Index(text[from:], p.query)
		if i < 0 {
			break
		}
		from += i
		style := l.Match
		if from == p.match {
			style = l.Selected
		}
		start, end := max(from, done), min(from+len(p.query), r.end)
		marked.WriteString(l.Text.Paint(printable(p.text[done:start])) + style.Paint(printable(p.text[start:end])))
		done = end
	}
	if done == r.start {
		return line
	}
	return marked.String() + l.Text.Paint(printable(p.text[done:r.end]))
}
