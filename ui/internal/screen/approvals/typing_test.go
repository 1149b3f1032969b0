package approvals

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/session"
)

var sentences = []string{
	"wait", "and a third one", "you should stop", "no, pump 3", "yes but only in staging", "edit the other file", "a moment please",
	"very well, carry on", "No. Not now", "can you check y and n first", "e.g. the valve", "open a new one", "please don't",
}

// A question may come before a sentence, at its first letter or in the middle of it.
func TestTypingNeverAnswers(t *testing.T) {
	questions := map[string]func(t *testing.T, d *desk){
		"approval": func(t *testing.T, d *desk) { _, _ = d.ask(t.Context(), call(`{}`)) },
		"step":     func(t *testing.T, d *desk) { _, _ = d.dock.Step(t.Context(), session.Entry{}) },
		"trust":    func(t *testing.T, d *desk) { _, _ = d.dock.Confirm(t.Context(), "Trust it?", "") },
		"form":     func(t *testing.T, d *desk) { _, _ = d.dock.Elicit(t.Context(), mcpconn.Elicitation{}) },
		"link":     func(t *testing.T, d *desk) { _, _ = d.dock.Elicit(t.Context(), mcpconn.Elicitation{URL: "x"}) },
	}
	for name, question := range questions {
		for seed := range uint64(60) {
			atDesk(t, fmt.Sprint(name, seed), func(t *testing.T, d *desk) {
				random := rand.New(rand.NewPCG(seed, 0))
				between := func(least, most time.Duration) time.Duration {
					return least + time.Duration(random.Int64N(int64(most-least)))
				}
				sentence, answered := sentences[int(seed)%len(sentences)], false
				before := between(0, 3*time.Second) // The question comes between 0 and 3 s, and the typing starts at 1.5 s.
				go func() {
					time.Sleep(before)
					question(t, d)
					answered = true
				}()
				d.wait(1500 * time.Millisecond)
				for _, letter := range sentence {
					d.Type(string(letter))
					if d.wait(between(20*time.Millisecond, wordGap-20*time.Millisecond)); letter == ' ' {
						d.wait(between(0, 2*time.Second))
					}
				}
				if d.wait(3 * time.Second); answered || d.input.text != sentence || d.Top() != nil {
					t.Fatalf("%q, with the question at %v, left %q; answered: %v", sentence, before, d.input.text, answered)
				}
			})
		}
	}
}

func TestTwentyCallsAreAnsweredQuicklyAndLeaveNoLetters(t *testing.T) {
	for _, c := range []struct{ press, toolTakes, within time.Duration }{
		{100 * time.Millisecond, 0, 13 * time.Second}, {250 * time.Millisecond, 300 * time.Millisecond, 26 * time.Second},
		{time.Second, 0, 22 * time.Second}, {700 * time.Millisecond, 5 * time.Second, 130 * time.Second},
	} {
		atDesk(t, fmt.Sprint(c), func(t *testing.T, d *desk) {
			allowed, began := 0, time.Now()
			go func() {
				for ; allowed < 20; allowed++ {
					time.Sleep(c.toolTakes)
					if answer, _ := d.ask(t.Context(), call(`{}`)); !answer.Allow {
						return
					}
				}
			}()
			for allowed < 20 && time.Since(began) < c.within {
				d.Type("y")
				d.wait(c.press)
			}
			d.Type("y") // The finger stops a little late.
			if d.wait(time.Second); allowed < 20 || d.input.text != "" {
				t.Fatalf("%d were allowed in %v, leaving %q", allowed, c.within, d.input.text)
			}
		})
	}
}

func TestEarlyAndSlowKeys(t *testing.T) {
	for _, c := range []struct{ name, script, input string }{
		{"an early yes is dropped", "y.", ""},
		{"an early no starts a draft", "n.", "n"},
		{"a letter under a draft is no answer", ".w.y.", "wy"},
		{"a slow typist's a opens the scopes and comes back", ".a.n.d.", "and"},
		{"backspace takes an answer back", ".y\b.", ""},
	} {
		atDesk(t, c.name, func(t *testing.T, d *desk) {
			got := d.approve(t.Context(), call(`{}`))
			for _, step := range strings.Split(c.script, "") {
				switch step {
				case ".":
					d.wait(time.Second)
				case "\b":
					d.Press("backspace")
				default:
					d.Type(step)
				}
			}
			if got.ended || d.input.text != c.input {
				t.Fatalf("%+v, leaving %q", got, d.input.text)
			}
		})
	}
}
