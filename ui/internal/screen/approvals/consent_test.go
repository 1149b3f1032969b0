package approvals

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/widget/shell"
	"github.com/triptych/triptych/ui/internal/widget/shell/shelltest"
)

// A desk is a screen with an Asker, on the fake clock of a synctest bubble.
type desk struct {
	*shelltest.Screen
	*Asker
	alerts []string
}

func atDesk(t *testing.T, name string, test func(*testing.T, *desk)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			d := &desk{Screen: shelltest.New(t)}
			d.Asker = New(d.Shell, func(text string) { d.alerts = append(d.alerts, text) })
			test(t, d)
		})
	})
}

func (d *desk) wait(span time.Duration) *desk {
	for _, span := range []time.Duration{0, span} {
		time.Sleep(span)
		synctest.Wait()
		d.Settle()
	}
	return d
}

func (d *desk) answer(keys ...string) {
	d.wait(stillFor).Press(keys...)
	d.wait(0)
}

type approval struct {
	session.Decision
	always, ended bool
	err           error
}

func (d *desk) approve(ctx context.Context, arguments string) *approval {
	tool := mcpconn.Tool{Server: "plant", Name: "dp-set", InputSchema: json.RawMessage(`{"properties":{"value":{"type":"number"}}}`)}
	a := &approval{}
	go func() {
		a.Decision, a.always, a.err = d.Approve(ctx, session.Approval{Tool: tool, Arguments: json.RawMessage(arguments)})
		a.ended = true
	}()
	d.wait(0)
	return a
}

func TestApproval(t *testing.T) {
	for _, c := range []struct {
		keys          string
		allow, always bool
		arguments     string
	}{
		{"y", true, false, ""}, {"a", true, true, ""}, {"n", false, false, ""}, {"esc", false, false, ""},
		{"e 2 enter", true, false, `{"value":42}`}, {"e 2 esc y", true, false, ""}, {"enter space n", false, false, ""},
	} {
		atDesk(t, c.keys, func(t *testing.T, d *desk) {
			got := d.approve(t.Context(), `{"value":4}`)
			d.See("plant/dp-set", `"value": 4`)
			shelltest.Fits(t, d.Top())
			d.answer(strings.Fields(c.keys)...)
			if !got.ended || got.Allow != c.allow || got.always != c.always || string(got.Arguments) != c.arguments || d.Top() != nil || len(d.alerts) != 1 {
				t.Fatalf("%+v, alerts %q\n%s", got, d.alerts, d.Text())
			}
		})
	}
	atDesk(t, "typing never answers", func(t *testing.T, d *desk) {
		got := d.approve(t.Context(), `{}`)
		if hints := d.Hints(d.Top()); len(hints) > 0 {
			t.Fatalf("it offers %v before it listens", hints)
		}
		for _, r := range "any day now, yes" {
			d.wait(stillFor - time.Millisecond).Type(string(r))
		}
		if d.wait(0); got.ended {
			t.Fatal("typing answered it")
		}
		if d.answer("y"); !got.Allow {
			t.Fatal("it stayed deaf")
		}
	})
	atDesk(t, "a double press does not answer the next", func(t *testing.T, d *desk) {
		first, second := d.approve(t.Context(), `{"value":1}`), d.approve(t.Context(), `{"value":2}`)
		d.answer("y")
		d.See(`"value": 2`).Press("y")
		if d.wait(0); !first.Allow || second.ended {
			t.Fatalf("%+v, %+v", first, second)
		}
	})
	atDesk(t, "stopping the turn closes it and its form", func(t *testing.T, d *desk) {
		ctx, stop := context.WithCancel(t.Context())
		got := d.approve(ctx, `{}`)
		d.answer("e")
		stop()
		if d.wait(0); !errors.Is(got.err, context.Canceled) || got.Allow || d.Top() != nil {
			t.Fatalf("%+v\n%s", got, d.Text())
		}
	})
	atDesk(t, "a script shows line by line, and hides nothing", func(t *testing.T, d *desk) {
		d.approve(t.Context(), `{"command":"cd C:\\new\nrm `+"\u202e"+`old"}`)
		d.See(`"cd C:\\new\n  `, "\n    rm ?old\"")
	})
	atDesk(t, "all of long arguments can be reached", func(t *testing.T, d *desk) {
		d.approve(t.Context(), `{"command":"ls`+strings.Repeat(" ", 9000)+`; tail-end"}`)
		d.wait(stillFor).See("There is more").Press("end").See("tail-end")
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
		{form, "plant asks you", "A ctrl+q", "decline"},
		{form, "name*", "A esc", "cancel"},
		{link, link.URL, "y", "accept"},
		{link, "The page is on xn--bnk-5cd.example", "n", "decline"},
		{link, "imitate another name", "esc", "cancel"},
	} {
		atDesk(t, c.keys, func(t *testing.T, d *desk) {
			var got mcpconn.ElicitAnswer
			d.Type("being ")
			go func() { got, _ = d.Elicit(t.Context(), c.request) }()
			d.wait(0).See(c.shows).Type("typed ahead")
			shelltest.Fits(t, d.Top())
			if d.answer(strings.Fields(c.keys)...); string(got.Action)+string(got.Content) != c.want {
				t.Fatalf("%s %s", got.Action, got.Content)
			}
		})
	}
}

func TestOtherQuestions(t *testing.T) {
	atDesk(t, "sampling shows all that would be sent", func(t *testing.T, d *desk) {
		var agreed bool
		request := mcpconn.Sampling{Server: "plant", SystemPrompt: "Be brief", Messages: []mcpconn.PromptMessage{{Role: "user", Content: mcpconn.Content{Type: "text", Text: "Sum up"}}}}
		go func() { agreed, _ = d.Sample(t.Context(), request, "small-model") }()
		d.wait(0).See("small-model", "system: Be brief", "user: Sum up")
		if d.answer("y"); !agreed {
			t.Fatal("y should agree")
		}
	})
	atDesk(t, "a redirect can be pasted", func(t *testing.T, d *desk) {
		var redirect string
		go func() {
			redirect, _ = d.Authorize(t.Context(), mcpconn.Authorization{Server: "plant", URL: "https://id.example/authorize"})
		}()
		d.answer("p")
		d.Press("esc").Shell.Top().(shell.Paster).Paste("http://localhost/done")
		d.Press("enter").See("no code=").Type("?code=7").Press("enter")
		if d.wait(0); redirect != "http://localhost/done?code=7" {
			t.Fatal(redirect)
		}
	})
	atDesk(t, "steps in a row need no pause", func(t *testing.T, d *desk) {
		var answers []bool
		go func() {
			for range 2 {
				keepStepping, _ := d.Step(t.Context(), session.Entry{})
				answers = append(answers, keepStepping)
			}
		}()
		d.answer("enter")
		d.wait(0).Press("c")
		if d.wait(0); len(answers) != 2 || !answers[0] || answers[1] {
			t.Fatal(answers)
		}
	})
}
