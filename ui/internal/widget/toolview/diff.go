package toolview

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/base/lazyregexp"
	"github.com/triptych/triptych/ui/internal/app/textdiff"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// contextLines is few, so that a small change in a long edit fits a small screen.
const contextLines = 2

// A change is a text and what replaces it, or else a unified diff.
type change struct {
	before, after string
	patch         string
	options       []member // whatever else an edit in a list says
}

// ended gives both texts a last line break, unless that is all that differs.
func (c change) ended() (before, after string) {
	if strings.TrimSuffix(c.before, "\n") == strings.TrimSuffix(c.after, "\n") {
		return c.before, c.after
	}
	end := func(text string) string {
		if text == "" || strings.HasSuffix(text, "\n") {
			return text
		}
		return text + "\n"
	}
	return end(c.before), end(c.after)
}

func (c change) count() (added, removed int) {
	for kind := range diffLines(c.patch) {
		switch kind {
		case addedLine:
			added++
		case removedLine:
			removed++
		default:
		}
	}
	before, after := c.ended()
	for _, edit := range textdiff.Edits(before, after) {
		added, removed = added+countLines(edit.New), removed+countLines(before[edit.Start:edit.End])
	}
	return added, removed
}

var hunkStart = lazyregexp.New(`(?m)^@@ -\d+(,\d+)? \+\d+(,\d+)? @@`)

// isDiff reports whether a text is a unified diff, perhaps after a few lines about it.
func isDiff(text string) bool {
	const preamble = 2 << 10
	start := text[:min(len(text), preamble)]
	return strings.Contains(start, "@@ -") && hunkStart().MatchString(start)
}

// diffLines yields each line of a unified diff with its kind, and without its sign.
func diffLines(patch string) iter.Seq2[kind, string] {
	return func(yield func(kind, string) bool) {
		const shortRule = 8
		inHunk := false
		for rest := patch; rest != ""; {
			var line string
			line, rest, _ = strings.Cut(rest, "\n")
			kind, text := plainLines, line
			switch {
			case strings.HasPrefix(line, "@@"):
				kind, inHunk = noteLine, true
			case strings.HasPrefix(line, "--- ") && strings.HasPrefix(rest, "+++ "), strings.HasPrefix(line, "diff "):
				kind, inHunk = noteLine, false
			case !inHunk && len(line) > shortRule && strings.Trim(line, "=") == "":
				kind, text = noteLine, line[:shortRule] // It would wrap, and is only a rule under a heading.
			case !inHunk && (strings.HasPrefix(line, "+++ ") || strings.HasPrefix(strings.ToLower(line), "index")):
				kind = noteLine
			case !inHunk || line == "":
			case line[0] == '+':
				kind, text = addedLine, line[1:]
			case line[0] == '-':
				kind, text = removedLine, line[1:]
			case line[0] == ' ':
				kind, text = contextLine, line[1:]
			}
			if !yield(kind, text) {
				return
			}
		}
	}
}

// RepeatsEdit reports whether a result is the diff of the edit that the arguments ask for.
func RepeatsEdit(result, arguments string) bool {
	return isDiff(result) && len(arguments) <= maxSummarized && len(shapeOf(gjson.Parse(arguments)).changes()) > 0
}

func (t *Text) addChange(c change) {
	defer t.pairLines(len(t.blocks))
	if c.patch != "" {
		for kind, line := range diffLines(c.patch) {
			t.add(block{kind: kind}, line)
		}
		return
	}
	before, after := c.ended()
	if before == after {
		t.add(block{kind: noteLine}, "nothing changes")
		t.addEach(contextLine, before)
		return
	}
	done := 0
	for _, edit := range textdiff.Edits(before, after) {
		t.addUnchanged(before[done:edit.Start], done > 0, true)
		t.addEach(removedLine, before[edit.Start:edit.End])
		t.addEach(addedLine, edit.New)
		if expandTabs(before[edit.Start:edit.End]) == expandTabs(edit.New) {
			t.add(block{kind: noteLine}, "  these differ only in tabs and spaces")
		}
		done = edit.End
	}
	t.addUnchanged(before[done:], true, false)
	if c.before != "" && c.after != "" && strings.HasSuffix(c.before, "\n") != strings.HasSuffix(c.after, "\n") {
		t.add(block{kind: noteLine}, "only one of the two texts ends in a line break")
	}
}

func (t *Text) addEach(of kind, text string) {
	for line := range strings.Lines(text) {
		t.add(block{kind: of}, strings.TrimSuffix(line, "\n"))
	}
}

// addUnchanged shows the lines that are next to a change above or below, and counts the others.
func (t *Text) addUnchanged(text string, changeAbove, changeBelow bool) {
	lines := slices.Collect(strings.Lines(text))
	first, last := 0, len(lines)
	if changeAbove {
		first = contextLines
	}
	if changeBelow {
		last -= contextLines
	}
	if last-first < 2 {
		t.addEach(contextLine, text)
		return
	}
	t.addEach(contextLine, strings.Join(lines[:first], ""))
	t.add(block{kind: noteLine}, "  … "+look.Plural(last-first, "unchanged line"))
	t.addEach(contextLine, strings.Join(lines[last:], ""))
}

// pairLines tells each removed line of the added one that took its place, from a block on.
func (t *Text) pairLines(from int) {
	run := func(at int, of kind) (end int) {
		for end = at; end < len(t.blocks) && t.blocks[end].kind == of; end++ {
		}
		return end
	}
	for at := from; at < len(t.blocks); {
		middle := run(at, removedLine)
		end := run(middle, addedLine)
		for i := range min(middle-at, end-middle) {
			removed, added := &t.blocks[at+i], &t.blocks[middle+i]
			removed.other, added.other = added.text, removed.text
		}
		at = max(end, at+1)
	}
}

// paintChange paints a line of a diff, and more strongly the words that its other line lacks.
func paintChange(l *look.Look, b *block) string {
	base, marked := l.Added, l.AddedWord
	own, other := words(b.text), words(b.other)
	var spans [][2]int
	if b.kind == removedLine {
		base, marked = l.Removed, l.RemovedWord
		for _, d := range lcs.DiffLines(own, other) {
			spans = append(spans, [2]int{d.Start, d.End})
		}
	} else {
		for _, d := range lcs.DiffLines(other, own) {
			spans = append(spans, [2]int{d.ReplStart, d.ReplEnd})
		}
	}
	var line strings.Builder
	done, changed := 0, 0
	for _, span := range spans {
		word := strings.Join(own[span[0]:span[1]], "")
		line.WriteString(base.Paint(strings.Join(own[done:span[0]], "")) + marked.Paint(word))
		done, changed = span[1], changed+len(word)
	}
	// Marks on nearly all of a line would only say that it is another line.
	if b.other == "" || len(own) > 4 && changed*4 > len(strings.TrimSpace(b.text))*3 && strings.TrimSpace(b.text) != strings.TrimSpace(b.other) {
		return base.Paint(b.text)
	}
	return line.String() + base.Paint(strings.Join(own[done:], ""))
}

// words splits a line into words and runs of spaces; each other character stands alone.
func words(line string) (all []string) {
	class := func(r rune) int {
		switch {
		case r == ' ':
			return 1
		case (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_') && !unicode.Is(unicode.Han, r):
			return 2
		}
		return 0
	}
	start, last := 0, 0
	for i, r := range line {
		if unicode.IsMark(r) {
			continue
		}
		if next := class(r); i > 0 && (next == 0 || next != last) {
			all, start = append(all, line[start:i]), i
		}
		last = class(r)
	}
	return append(all, line[start:])
}
