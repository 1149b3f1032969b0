package store

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/triptych/triptych/session"
)

// WriteMarkdown writes the chat for people to read: its current branch, with
// reasoning and tool calls, and then each other branch from where it forks.
func (c Chat) WriteMarkdown(w io.Writer) error {
	out := transcript{bufio.NewWriter(w)}
	fmt.Fprintf(out, "# %s\n", cmp.Or(c.Title, "Untitled chat"))
	about := []string{"Chat " + c.ID}
	if !c.Created.IsZero() {
		about = append(about, c.Created.Local().Format("2006-01-02 15:04"))
	}
	out.paragraph(strings.Join(about, ", "))

	written := map[string]session.Entry{}
	for _, entry := range c.Path() {
		out.entry(entry)
		written[entry.ID] = entry
	}
	children := map[string][]session.Entry{}
	for _, entry := range c.Entries {
		if _, done := written[entry.ID]; !done {
			children[entry.Parent] = append(children[entry.Parent], entry)
		}
	}
	branch := 1
	for _, entry := range c.Entries {
		if _, done := written[entry.ID]; done {
			continue
		}
		branch++
		fmt.Fprintf(out, "\n---\n\n# Branch %d, %s\n", branch, forkOf(written[entry.Parent]))
		for {
			out.entry(entry)
			written[entry.ID] = entry
			if len(children[entry.ID]) == 0 {
				break
			}
			entry = children[entry.ID][0]
		}
	}
	return out.Flush()
}

func forkOf(parent session.Entry) string {
	switch {
	case parent.ID == "":
		return "from the start"
	case parent.Tool != nil:
		return "after the call of " + parent.Tool.Name
	case len(parent.Message.ToolCalls) > 0:
		return "after the model asked for " + parent.Message.ToolCalls[0].Name
	}
	return `after "` + titleFrom(parent.Message.Content) + `"`
}

// A transcript's writes cannot fail; its Flush reports the first error.
type transcript struct{ *bufio.Writer }

func (t transcript) entry(entry session.Entry) {
	message := entry.Message
	switch {
	case entry.Kind.IsCall():
		t.call(entry)
		return
	case entry.Kind == session.KindNote:
		t.quote(message.Content)
		return
	default:
		t.paragraph("## " + headingOf(entry))
	}
	if message.Reasoning != "" {
		t.quote("Thinking: " + strings.TrimSpace(message.Reasoning))
	}
	t.paragraph(message.Content)
	if strings.Count("\n"+message.Content, "\n```")%2 == 1 {
		fmt.Fprintln(t, "```") // a reply that was cut off in code would swallow the rest
	}
	for _, image := range message.Images {
		t.paragraph(fmt.Sprintf("*[image, %s, %d bytes]*", image.MIME, len(image.Data)))
	}
	if entry.Error != "" {
		t.quote("Error: " + entry.Error)
	}
}

func (t transcript) call(entry session.Entry) {
	if entry.Tool == nil {
		return
	}
	t.paragraph("### " + headingOf(entry))
	t.fence(entry.Tool.Arguments)
	if entry.Tool.MendedFrom != "" {
		t.paragraph("Mended from:")
		t.fence(entry.Tool.MendedFrom)
	}
	if result := cmp.Or(entry.Message.Content, entry.Error); result != "" {
		t.paragraph("Result:")
		t.fence(result)
	}
}

// headingOf says whose an entry is, and what is unusual about it.
func headingOf(entry session.Entry) string {
	text := map[session.Kind]string{
		session.KindSystem: "System", session.KindPrompt: "You", session.KindSummary: "Summary of the chat so far", session.KindReply: "Assistant",
	}[entry.Kind]
	notes := []string{map[session.Kind]string{session.KindManual: "by hand", session.KindRemote: "remote"}[entry.Kind]}
	switch {
	case entry.Kind == session.KindHook && entry.Tool != nil:
		text = "Hook: " + entry.Tool.Name
	case entry.Tool != nil:
		text = "Tool: " + strings.TrimPrefix(entry.Tool.Server+"/"+entry.Tool.Name, "/")
	case entry.Kind == session.KindReply && entry.Model != nil:
		notes[0] = entry.Model.Name
	}
	if entry.Edited {
		notes = append(notes, "edited")
	}
	if entry.Tool != nil && entry.Tool.Recovered {
		notes = append(notes, "recovered from text")
	}
	if entry.WholeSize != nil {
		notes = append(notes, "not saved whole")
	}
	switch {
	case entry.Status == session.StatusDone:
	case entry.Model != nil && entry.Model.CutShort:
		notes = append(notes, "thinking cut short")
	case entry.Status == session.StatusUnknown, entry.Status == session.StatusRunning && entry.Tool != nil:
		notes = append(notes, "outcome unknown")
	case entry.Status == session.StatusWaiting:
		notes = append(notes, "not run")
	case entry.Status == session.StatusRunning, entry.Status == session.StatusStopped && entry.Tool == nil:
		notes = append(notes, "interrupted, partial")
	default:
		notes = append(notes, string(entry.Status))
	}
	if joined := strings.Trim(strings.Join(notes, ", "), ", "); joined != "" {
		text += " (" + joined + ")"
	}
	return oneLine(text)
}

func (t transcript) paragraph(text string) {
	if text = strings.Trim(text, "\n"); text != "" {
		fmt.Fprintf(t, "\n%s\n", text)
	}
}

func (t transcript) quote(text string) {
	t.paragraph("> " + strings.ReplaceAll(text, "\n", "\n> "))
}

// fence writes text between more backticks than it holds in a row.
func (t transcript) fence(text string) {
	longest, run := 2, 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	marks, language := strings.Repeat("`", longest+1), "text"
	if json.Valid([]byte(text)) {
		language = "json"
	}
	fmt.Fprintf(t, "\n%s%s\n%s\n%s\n", marks, language, strings.TrimSuffix(text, "\n"), marks)
}
