package toolview

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/base/lazyregexp"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// describeResult fills in the outcome of a call that has returned.
func (s *Summary) describeResult(e *session.Entry) {
	text := QuickText(e)
	result := parse(text)
	if c, found := commandIn(result); found {
		s.Outcome, s.Failed = c.outcome(), c.exit != 0
		return
	}
	list, isList := listIn(result)
	content, wrapsText := contentIn(result)
	switch {
	case len(e.Message.Images) > 0:
		s.Outcome = look.Plural(len(e.Message.Images), "image")
	case len(text) > maxSummarized || len(e.Tool.Result) > maxSummarized:
		s.Outcome = look.Bytes(max(len(text), len(e.Tool.Result)))
	case result.Get("success").Type == gjson.False || result.Get("ok").Type == gjson.False:
		s.Outcome, s.Failed = phrase(cmp.Or(result.Get("error.message").Str, result.Get("error").Str, result.Get("message").Str, briefObject(result, nil))), true
	case s.subjectIsPath && countLines(text) > 1 && !isDiff(text) && strings.HasSuffix(s.Subject, ".json"):
		s.describeText(text)
	case isList:
		s.Outcome = listOutcome(list)
	case wrapsText:
		s.describeText(content.value.Str)
	case result.Exists():
		asked := gjson.Parse(e.Tool.Arguments[:min(len(e.Tool.Arguments), maxSummarized)])
		repeatsArgument := func(m member) bool { return m.isText() && asked.Get(gjson.Escape(m.name)).Str == m.value.Str }
		nested := "nothing"
		if strings.ContainsAny(result.Raw[1:], "{[") {
			nested = termtext.OneLine(text, lineBytes)
		}
		s.Outcome = cmp.Or(briefObject(result, repeatsArgument), briefObject(result, nil), nested)
	default:
		s.describeText(text)
	}
}

func (s *Summary) describeText(text string) {
	lines := countLines(strings.TrimSpace(text))
	switch {
	case isDiff(text) && s.added+s.removed > 0: // It only repeats the edit.
	case isDiff(text):
		s.added, s.removed = change{patch: text}.count()
	case lines <= 1:
		s.Outcome = phrase(text)
	case s.subjectIsPath && s.Subject != ".":
		s.Outcome = look.Plural(lines, "line")
	default:
		s.Outcome = look.Plural(lines, "line") + ": " + phrase(text)
	}
}

var failureWord = lazyregexp.New(`(?i)\b(fail(ed|ure)?|fatal|panic)\b|error\b`)

func (c command) outcome() string {
	output := strings.TrimSpace(termtext.Clean(c.stdout + "\n" + c.stderr))
	lines, last := countLines(output), output[strings.LastIndexByte(output, '\n')+1:]
	switch {
	case c.exit == 0 && lines == 0:
		return "no output"
	case c.exit == 0 && lines == 1:
		return phrase(output)
	case c.exit == 0:
		return look.Plural(lines, "line") + ": " + phrase(last) // A program's last line is most often its verdict.
	}
	const searched = 32 << 10 // The end of a long output says the most, and searching is slow.
	var failed []string
	for line := range strings.Lines(output[max(len(output)-searched, 0):]) {
		if failureWord().MatchString(line) {
			failed = append(failed, line)
		}
	}
	outcome := fmt.Sprint("exit ", c.exit)
	if len(failed) > 1 {
		outcome += ", " + look.Plural(len(failed), "failed line")
	}
	if len(failed) > 0 {
		last = failed[0]
	}
	return strings.TrimSuffix(outcome+": "+phrase(last), ": ")
}

// listOutcome counts a list's items, and names the first few by their first texts.
func listOutcome(list member) string {
	items := list.value.Array()
	noun := "item"
	if len(items) > 0 && items[0].Type == gjson.JSON {
		noun = "row"
	}
	outcome := look.Plural(len(items), noun)
	if name := termtext.OneLine(list.name, lineBytes); strings.HasSuffix(name, "s") && len(items) != 1 {
		outcome = fmt.Sprint(len(items), " ", name)
	}
	const named, longestName = 8, 60
	var names []string
	for _, item := range items[:min(len(items), named)] {
		for _, value := range item.ForEach {
			if value.Type == gjson.String && len(value.Str) <= longestName || item.Type != gjson.JSON {
				names = append(names, firstLine(value.String()))
				break
			}
		}
	}
	return strings.TrimSuffix(outcome+": "+phrase(strings.Join(names, ", ")), ": ")
}
