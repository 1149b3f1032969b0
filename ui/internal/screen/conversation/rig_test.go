package conversation

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/themes"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// A rig is a pane with a user at it. It notes what the pane asks of the chat.
type rig struct {
	shell.Chat
	pane          *Pane
	t             testing.TB
	width, height int
	conv          *session.Conversation
	asked         []string
}

func (r *rig) Conversation() *session.Conversation { return r.conv }
func (r *rig) Reveal(id string, _ shell.View)      { r.asked = append(r.asked, "reveal "+id) }
func (r *rig) Inspect(id string)                   { r.asked = append(r.asked, "inspect "+id) }
func (r *rig) Edit(id string)                      { r.asked = append(r.asked, "edit "+id) }
func (r *rig) Retry(id string)                     { r.asked = append(r.asked, "retry "+id) }
func (r *rig) Attach(a shell.Attachment)           { r.asked = append(r.asked, "attach "+a.Text) }
func (r *rig) SwitchBranch(id string, step int) {
	r.asked = append(r.asked, fmt.Sprint("branch ", id, " ", step))
}

func newRig(t testing.TB, path ...session.Entry) *rig {
	s := shell.New(t.Context(), look.New(themes.Default(true), look.Options{}), keys.Default())
	r := &rig{t: t, pane: New(s, Options{}), width: 50, height: 12}
	s.Chat = r
	r.pane.SetPath(path)
	r.frame()
	return r
}

func (r *rig) frame() string {
	r.pane.s.Settle()
	var b strings.Builder
	for _, line := range r.pane.Lines(r.width, r.height) {
		b.WriteString(strings.TrimRight(look.Strip(line), " ") + "\n")
	}
	return strings.TrimRight(b.String(), "\n")
}

func (r *rig) apply(events ...session.Event) *rig {
	for _, event := range events {
		r.pane.Apply(event)
		r.frame()
	}
	return r
}

func (r *rig) press(names ...string) *rig {
	r.pane.SetFocus(true)
	for _, name := range names {
		r.pane.Key(keys.Press(name))
		r.frame()
	}
	return r
}

func (r *rig) mouse(kind shell.MouseKind, x, y int) *rig {
	r.pane.Mouse(shell.Mouse{Kind: kind, X: x, Y: y})
	r.frame()
	return r
}

func (r *rig) shows(texts ...string) *rig {
	r.t.Helper()
	for _, want := range texts {
		if got := r.frame(); !strings.Contains(got, want) {
			r.t.Fatalf("no %q in\n%s", want, got)
		}
	}
	return r
}

func (r *rig) lacks(text string) *rig {
	r.t.Helper()
	if got := r.frame(); strings.Contains(got, text) {
		r.t.Fatalf("%q is in\n%s", text, got)
	}
	return r
}

func (r *rig) lastAsked(want string) *rig {
	r.t.Helper()
	if len(r.asked) == 0 || r.asked[len(r.asked)-1] != want {
		r.t.Fatalf("the pane asked for %q, want %q last", r.asked, want)
	}
	return r
}

func entry(id string, kind session.Kind, text string) session.Entry {
	return session.Entry{ID: id, Kind: kind, Status: session.StatusDone, Message: provider.Message{Content: text}}
}

func prompt(id, text string) session.Entry { return entry(id, session.KindPrompt, text) }

func reply(id, text string) session.Entry {
	e := entry(id, session.KindReply, text)
	e.Model = &session.ModelCall{Name: "small"}
	return e
}

func running(id string) session.Added {
	e := reply(id, "")
	e.Status = session.StatusRunning
	return session.Added{Entry: e}
}

func calling(id, text string) session.Entry {
	e := reply(id, text)
	e.Message.ToolCalls = []provider.ToolCall{{Name: "add"}}
	return e
}

func call(id string, kind session.Kind, result string) session.Entry {
	e := entry(id, kind, result)
	text, _ := json.Marshal(result)
	e.Tool = &session.ToolCall{Name: "add", Arguments: `{"a":1}`, Result: []byte(`{"content":[{"type":"text","text":` + string(text) + `}]}`)}
	return e
}

func numbered(lines int) (text string) {
	for i := range lines {
		text += fmt.Sprintf("- line %d.\n", i+1)
	}
	return text
}
