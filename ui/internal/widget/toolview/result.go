package toolview

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/base/lazyregexp"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/markdown"
)

// A table has at most this much. Anything larger reads better as JSON.
const (
	maxColumns   = 10
	maxTableRows = 200
	maxCellBytes = 120
)

// ResultText is all that a call returned, or else why it returned nothing. For a
// huge result it takes long.
func ResultText(e *session.Entry) string {
	if e.Tool != nil && !e.Edited {
		if result, err := mcpconn.ParseResult(e.Tool.Result); err == nil {
			return result.Text()
		}
	}
	if e.Error != "" && (e.Tool != nil || e.Message.Content == "") {
		return e.Error
	}
	return e.Message.Content
}

// QuickText is ResultText if that is quick, and else the part that the entry's message holds.
func QuickText(e *session.Entry) string {
	if len(e.Tool.Result) > maxSummarized && e.Message.Content != "" {
		return e.Message.Content
	}
	return ResultText(e)
}

// Command returns the shell command that a call ran, or "". Its output means little without it.
func Command(e *session.Entry) string {
	if declared, _ := manifest.Find(e.Tool.Name); declared.Shell && e.Tool.Server == manifest.NativeServer {
		return gjson.Get(e.Tool.Arguments, declared.Subject).Str
	}
	return ""
}

// A command is the result of running a program.
type command struct {
	exit           int64
	stdout, stderr string
}

func commandIn(result gjson.Result) (c command, found bool) {
	for _, m := range membersOf(result) {
		switch {
		case m.value.Type == gjson.Number && m.is("exitcode", "exitstatus", "returncode"):
			c.exit, found = m.value.Int(), true
		case m.isText() && m.is("stdout", "output"):
			c.stdout += m.value.Str
		case m.isText() && m.is("stderr"):
			c.stderr = m.value.Str
		}
	}
	return c, found
}

// parse returns a result's JSON object or list, or else a value that does not exist.
func parse(text string) gjson.Result {
	if len(text) > maxSummarized {
		return gjson.Result{}
	}
	if value := gjson.Parse(text); value.Type == gjson.JSON && gjson.Valid(text) {
		return value
	}
	// Python's servers send each item of a list as a text of its own.
	var items []string
	for rest := strings.TrimSpace(text); rest != ""; {
		item := rest
		if end := strings.Index(rest, "}\n{"); end >= 0 {
			item = rest[:end+1]
		}
		if item[0] != '{' || !gjson.Valid(item) {
			return gjson.Result{}
		}
		items, rest = append(items, item), strings.TrimSpace(rest[len(item):])
	}
	if len(items) < 2 {
		return gjson.Result{}
	}
	return gjson.Parse("[" + strings.Join(items, ",") + "]")
}

// listIn finds the list that a result is, or that is the largest thing in it.
func listIn(result gjson.Result) (list member, found bool) {
	if result.IsArray() {
		return member{value: result}, true
	}
	for _, m := range membersOf(result) {
		if m.value.IsArray() && !m.is("columns") && (!found || len(m.value.Raw) > len(list.value.Raw)) {
			list, found = m, true
		}
	}
	return list, found && (len(list.value.Raw)*3 > len(result.Raw) || list.is("rows", "results", "items"))
}

// tableOf returns a heading and rows, or nil unless the list's items are alike and plain.
func tableOf(list, columns gjson.Result) [][]string {
	items := list.Array()
	if len(items) == 0 || len(items) > maxTableRows || len(items) == 1 && !columns.IsArray() {
		return nil
	}
	var heading []string
	for _, column := range columns.Array() {
		heading = append(heading, termtext.OneLine(column.String(), maxCellBytes))
	}
	table, filled := [][]string{nil}, 0
	for _, item := range items {
		if item.Type != gjson.JSON || item.IsArray() != columns.IsArray() {
			return nil
		}
		row := make([]string, maxColumns)
		for at, m := range membersOf(item) {
			if name := termtext.OneLine(m.name, maxCellBytes); item.IsObject() {
				if at = slices.Index(heading, name); at < 0 {
					at, heading = len(heading), append(heading, name)
				}
			}
			cell := cmp.Or(m.value.Str, m.value.Raw)
			if at >= min(len(heading), maxColumns) || len(cell) > maxCellBytes {
				return nil
			}
			row[at], filled = termtext.OneLine(cell, maxCellBytes), filled+1
		}
		table = append(table, row)
	}
	if len(heading) == 0 || len(heading) > maxColumns || filled*2 <= len(heading)*len(items) {
		return nil
	}
	for i := range table[1:] {
		table[i+1] = table[i+1][:len(heading)]
	}
	table[0] = heading
	return table
}

var markdownMark = lazyregexp.New("(?m)^(#{1,4} \\S|```|\\|[ :|-]*-{3}[ :|-]*$|[-*] \\*\\*\\S)")

// isMarkdown wants more than a top heading, which could be a script's comment.
func isMarkdown(text string) bool {
	const sample = 4 << 10
	start := text[:min(len(text), sample)]
	marks := markdownMark().FindAllString(start, -1)
	return slices.ContainsFunc(marks, func(mark string) bool { return !strings.HasPrefix(mark, "# ") })
}

// Result lays out a call's result as what it is: a diff, a command's output, a
// table, a file's source, Markdown, JSON or plain text.
func Result(text, arguments string) *Text {
	t, path := &Text{}, ""
	if len(arguments) <= maxSummarized {
		path = shapeOf(gjson.Parse(arguments)).path
	}
	result := parse(text)
	if !result.Exists() || strings.EqualFold(filepath.Ext(path), ".json") && !result.Get("content").Exists() {
		t.addText(text, path, true)
		return t
	}
	if c, found := commandIn(result); found {
		t.addOthers(result, "stdout", "output", "stderr")
		t.addText(c.stdout, "", false)
		if strings.TrimSpace(c.stderr) != "" {
			t.add(block{kind: errorLines}, strings.TrimRight(c.stderr, "\r\n"))
		}
		return t
	}
	if list, found := listIn(result); found {
		if cells := tableOf(list.value, result.Get("columns")); cells != nil {
			t.addOthers(result, list.key(), "columns")
			t.addTable(cells)
			return t
		}
	}
	if content, found := contentIn(result); found {
		t.addOthers(result, content.key())
		t.addText(content.value.Str, path, false)
		return t
	}
	return Raw(text)
}

// Raw shows a text as it is, and JSON indented.
func Raw(text string) *Text {
	t, b := &Text{}, block{kind: plainLines}
	if len(text) <= maxSummarized && gjson.Parse(text).Type == gjson.JSON {
		if indented, ok := jsontext.Indent(text); ok {
			text, b.kind = indented, jsonLines
		}
	}
	if text = strings.TrimRight(text, " \r\n"); text != "" {
		t.add(b, text)
	}
	return t
}

// contentIn finds the text of several lines that a result wraps, as a file's contents are.
func contentIn(result gjson.Result) (member, bool) {
	for _, m := range membersOf(result) {
		if result.IsObject() && m.isText() && countLines(m.value.Str) > 1 && len(m.value.Raw)*3 > len(result.Raw) {
			return m, true
		}
	}
	return member{}, false
}

// addOthers shows the members of an object that are shown in no other way.
func (t *Text) addOthers(result gjson.Result, shown ...string) {
	for _, m := range membersOf(result) {
		if result.IsObject() && (!m.is(shown...) || m.value.Type != gjson.String && !m.value.IsArray()) {
			t.addMember(m, 0)
		}
	}
}

func (t *Text) addTable(cells [][]string) {
	t.blocks = append(t.blocks, block{kind: tableRows, cells: cells, start: t.source.Len()})
	for _, row := range cells {
		t.source.WriteString(strings.Join(row, "\t") + "\n")
	}
}

// addText shows text by its shape, or by the path that it was read from. Only a text that stands alone can be Markdown.
func (t *Text) addText(text, path string, alone bool) {
	text = strings.TrimRight(text, " \r\n")
	extension := strings.ToLower(filepath.Ext(path))
	switch {
	case text == "":
	case isDiff(text):
		t.addChange(change{patch: withoutFence(text)})
	case alone && (extension == ".md" || extension == "" && isMarkdown(text)):
		t.prose = markdown.Parse(markdown.Markdown, text)
	case path != "" && countLines(text) > 1:
		t.add(block{kind: codeLines, path: path}, text)
	default:
		t.add(block{kind: plainLines}, text)
	}
}

func withoutFence(text string) string {
	first, rest, _ := strings.Cut(text, "\n")
	if fence, fenced := strings.CutSuffix(first, "diff"); fenced && strings.HasPrefix(fence, "```") {
		return strings.TrimSuffix(rest, "\n"+fence)
	}
	return text
}
