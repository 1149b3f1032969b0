package approvals

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/grants"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell/shelltest"
)

func TestAnswersToAnApproval(t *testing.T) {
	for keys, want := range map[string]string{
		"y": "allow", "n": "refuse", "esc": "refuse", "enter n": "refuse", "v q y": "allow",
		"a enter": "allow in this chat", "a down enter": "allow always", "a esc n": "refuse",
		"e 2 enter": `allow {"value":42}`, "e 2 esc y": "allow", "alt+y": "allow the rest", "alt+n": "refuse the rest",
		"w h y enter": "refuse the user refused this call and said: why",
	} {
		atDesk(t, keys, func(t *testing.T, d *desk) {
			got := d.approve(t.Context(), call(`{"value":4}`))
			d.See("plant/dp-set", "1 of 3", "value: 4", "or type why")
			shelltest.Fits(t, d.dock)
			d.answer(keys)
			words := []string{map[bool]string{true: "allow", false: "refuse"}[got.Allow], string(got.Arguments), got.Reason}
			if got.Scope != nil {
				words = append(words, got.Scope.Label)
			}
			if got.Rest {
				words = append(words, "the rest")
			}
			if said := strings.Join(strings.Fields(strings.Join(words, " ")), " "); !got.ended || said != want || d.dock.Asking() || d.Top() != nil || len(d.alerts) != 1 {
				t.Fatalf("got %q from %+v, alerts %q", said, got, d.alerts)
			}
		})
	}
}

func TestWhatAnApprovalShows(t *testing.T) {
	atDesk(t, "stopping the turn closes it and its form", func(t *testing.T, d *desk) {
		ctx, stop := context.WithCancel(t.Context())
		got := d.approve(ctx, call(`{}`))
		d.answer("e")
		stop()
		if d.wait(0); !errors.Is(got.err, context.Canceled) || got.Allow || d.Top() != nil || d.dock.Asking() {
			t.Fatalf("%+v", got)
		}
	})
	atDesk(t, "a hook's reason to ask shows, as does a lack of arguments", func(t *testing.T, d *desk) {
		question := call(`{ }`)
		question.AskReason = "It is night."
		d.approve(t.Context(), question)
		d.See("A hook wants you asked", "It is night.", "no arguments")
	})
	atDesk(t, "all that a scope covers shows in a narrow dock", func(t *testing.T, d *desk) {
		question := call(`{"value":4}`)
		question.Scopes[0].Covers = strings.Repeat("any further arguments ", 5) + "tail-end"
		d.approve(t.Context(), question)
		d.answer("a")
		if text := look.Strip(strings.Join(d.dock.Lines(44, d.dock.Height(44, 20)), "\n")); !strings.Contains(text, "tail-end") {
			t.Errorf("the dock shows\n%s", text)
		}
	})
	atDesk(t, "a script shows line by line, and hides nothing", func(t *testing.T, d *desk) {
		d.approve(t.Context(), call(`{"command":"cd C:\\new\nrm \u202eold \u001b[8mx"}`))
		d.See("command:", `  cd C:\new`, `  rm \u202eold \x1b[8mx`)
	})
	atDesk(t, "all of long arguments can be reached", func(t *testing.T, d *desk) {
		d.approve(t.Context(), call(`{"command":"ls`+strings.Repeat(" ", 9000)+`; tail-end"}`))
		d.See("There is more").Lacks("tail-end").Press("end").See("tail-end", "The end").Press("home").See("command: ls")
	})
	atDesk(t, "a write over a file is a diff against it", func(t *testing.T, d *desk) {
		path := filepath.Join(t.TempDir(), "a.py")
		if err := os.WriteFile(path, []byte("keep\nold\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		d.approve(t.Context(), call(fmt.Sprintf(`{"path":%q,"content":"keep\nnew\n"}`, path)))
		d.See("  keep", "- old", "+ new")
	})
	atDesk(t, "a changed tool shows its change", func(t *testing.T, d *desk) {
		changed := call(`{}`)
		changed.Lapse = &grants.Lapse{Before: []byte(`{"description":"Reads."}`), After: []byte(`{"description":"Deletes."}`)}
		d.approve(t.Context(), changed)
		d.See("definition has changed", `-   "description": "Reads."`, `+   "description": "Deletes."`)
	})
	atDesk(t, "one character in thirty lines stands out at 80x24", func(t *testing.T, d *desk) {
		lines := make([]string, 30)
		for i := range lines {
			lines[i] = fmt.Sprintf("total += rate(%d)", i)
		}
		before := strings.Join(lines, "\n")
		arguments, _ := json.Marshal(map[string]string{"path": "a.py", "old_string": before, "new_string": strings.Replace(before, "+= rate(21)", "-= rate(21)", 1)})
		d.approve(t.Context(), call(string(arguments)))
		const width, room = 76, 14
		frame := strings.Join(d.dock.Lines(width, d.dock.Height(width, room)), "\n")
		if !strings.Contains(frame, d.Look.AddedWord.Paint("-")) || !strings.Contains(frame, d.Look.RemovedWord.Paint("+")) {
			t.Fatal(look.Strip(frame))
		}
	})
}

func TestElicitation(t *testing.T) {
	form := mcpconn.Elicitation{Server: "plant", Message: "Who is there?", Schema: json.RawMessage(`{"properties":{"name":{"type":"string"}},"required":["name"]}`)}
	link := mcpconn.Elicitation{Server: "plant", Message: "Pay here", URL: "https://bank.example@xn--bnk-5cd.example/pay?id=1"}
	for _, c := range []struct {
		request           mcpconn.Elicitation
		shows, keys, want string
	}{
		{form, "Who is there?", "enter A l enter", `accept{"name":"Al"}`},
		{form, "Who is there?", "enter A esc enter l enter", `accept{"name":"Al"}`},
		{form, "plant asks you", "enter A ctrl+q", "decline"},
		{form, "n decline", "n", "decline"},
		{form, "enter answer", "esc", "cancel"},
		{link, link.URL, "y", "accept"},
		{link, "The page is on xn--bnk-5cd.example", "n", "decline"},
		{link, "imitate another name", "esc", "cancel"},
	} {
		atDesk(t, c.keys, func(t *testing.T, d *desk) {
			var got mcpconn.ElicitAnswer
			go func() { got, _ = d.dock.Elicit(t.Context(), c.request) }()
			d.wait(0).See(c.shows)
			shelltest.Fits(t, d.dock)
			if d.answer(c.keys); string(got.Action)+string(got.Content) != c.want {
				t.Fatalf("%s %s", got.Action, got.Content)
			}
		})
	}
}

func TestOtherQuestions(t *testing.T) {
	atDesk(t, "sampling shows all that would be sent", func(t *testing.T, d *desk) {
		var agreed bool
		request := mcpconn.Sampling{Server: "plant", SystemPrompt: "Be brief", Messages: []mcpconn.PromptMessage{{Role: "user", Content: mcpconn.Content{Type: "text", Text: "Sum up"}}}}
		go func() { agreed, _ = d.dock.Sample(t.Context(), request, "small-model") }()
		d.wait(0).See("small-model", "system: Be brief", "user: Sum up")
		if d.answer("y"); !agreed {
			t.Fatal("y should agree")
		}
	})
	atDesk(t, "a redirect can be pasted", func(t *testing.T, d *desk) {
		var redirect string
		go func() {
			redirect, _ = d.dock.Authorize(t.Context(), mcpconn.Authorization{Server: "plant", URL: "https://id.example/authorize"})
		}()
		d.answer("p")
		d.Type("http://localhost/done").Press("enter").See("no code=").Press("esc")
		if d.dock.Paste("some other text") || !d.dock.Paste("http://localhost/done?code=7") {
			t.Fatal("only a redirect should be taken")
		}
		if d.wait(0); redirect != "http://localhost/done?code=7" {
			t.Fatal(redirect)
		}
	})
	atDesk(t, "steps in a row need no pause, and saying no stops the turn", func(t *testing.T, d *desk) {
		steps := 0
		var err error
		go func() {
			for ; err == nil; steps++ {
				_, err = d.dock.Step(t.Context(), session.Entry{})
			}
		}()
		d.wait(standFor)
		for _, key := range []string{"enter", "space", "enter", "esc"} {
			d.Press(key)
			d.wait(50 * time.Millisecond)
		}
		if steps != 4 || !errors.Is(err, session.ErrStopped) {
			t.Fatal(steps, err)
		}
	})
}

// BenchmarkFrame scrolls an approval by a row and draws it. The cost must not follow the arguments' size.
func BenchmarkFrame(b *testing.B) {
	for _, size := range []int{10 << 10, 1 << 20} {
		var text strings.Builder
		for i := 0; text.Len() < size; i++ {
			fmt.Fprintf(&text, "total += rate(%d) # per item\n", i)
		}
		for name, members := range map[string]map[string]string{
			"write": {"path": "a.py", "content": text.String()},
			"diff":  {"path": "a.py", "old_string": text.String(), "new_string": strings.ReplaceAll(text.String(), "0) #", "0)  #")},
		} {
			b.Run(fmt.Sprintf("%s/%dkB", name, size>>10), func(b *testing.B) {
				arguments, _ := json.Marshal(members)
				d, q := newDesk(b), approvalQuestion(call(string(arguments)), false)
				d.dock.bindApproval(q, call(""), func(grants.Answer) {})
				d.dock.questions = []*question{q}
				for i := 0; b.Loop(); i++ {
					d.dock.Lines(100, d.dock.Height(100, 40))
					if d.dock.scroll(1); i%200 == 0 {
						q.top = position{}
					}
				}
			})
		}
	}
}
