package trace

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/themes"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

func at(seconds float64) time.Time {
	return time.Unix(1_700_000_000, 0).Add(time.Duration(seconds * float64(time.Second)))
}

func paneWith(t testing.TB, path ...session.Entry) *Pane {
	p := New(shell.New(t.Context(), look.New(themes.Default(true), look.Options{}), keys.Default()), Options{})
	p.now = func() time.Time { return at(10) }
	p.SetPath(path)
	return p
}

func callEntry(id, server, tool string, status session.Status, created, started, ended float64) session.Entry {
	return session.Entry{
		ID: id, Kind: session.KindResult, Status: status, Created: at(created), Started: at(started), Ended: at(ended),
		Tool: &session.ToolCall{Server: server, Name: tool, Arguments: `{"point":"P2.FLOW"}`, ApprovedBy: "the user"},
	}
}

// pumpTurn lasts ten seconds: a model call, then two tool calls, of which one waits for approval.
func pumpTurn(id string) []session.Entry {
	failed := callEntry(id+"b", "lab", "history", session.StatusFailed, 4, 7, 10)
	failed.Error = "valve is stuck \x1b]0;x\a"
	return []session.Entry{
		{ID: id, Kind: session.KindPrompt, Status: session.StatusDone, Message: provider.Message{Content: "Why is 泵 2\nalarming?"}},
		{
			ID: id + "m", Kind: session.KindReply, Status: session.StatusDone, Created: at(0), Started: at(0), Ended: at(4),
			Message: provider.Message{Reasoning: "I need the flow first."},
			Model:   &session.ModelCall{FirstToken: at(1), Usage: provider.Usage{Input: 1900, Output: 212, Cached: 1500}},
		},
		callEntry(id+"a", "plant", "dp-get", session.StatusDone, 4, 4, 8),
		failed,
	}
}

func shown(v shell.View, width, height int) string {
	return look.Strip(strings.Join(v.Lines(width, height), "\n"))
}

func wantAll(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func TestBarsShowFirstTokenOverlapAndWaiting(t *testing.T) {
	p := paneWith(t, pumpTurn("1")...)
	for id, want := range map[string]string{"1m": "░▒▒▒▏     ", "1a": "    ████  ", "1b": "    ···███"} {
		if got := look.Strip(bar(p.s.Look, p.row(id), 10, p.now())); got != want {
			t.Errorf("%s: got %q, want %q", id, got, want)
		}
	}
	wantAll(t, shown(p, 140, 6), "turn 1", "1.9k in, 212 out, 1.5k cached, first token 1.0 s", "plant/dp-get P2.FLOW", "lab/history failed")
	p.SetFocus(true)
	wantAll(t, shown(p, 70, 12), "valve is stuck", "waited 3.0 s", "the user")
}

func TestARetryTheNextDayDoesNotShrinkTheBars(t *testing.T) {
	p := paneWith(t, append(pumpTurn("1"), callEntry("late", "plant", "dp-get", session.StatusDone, 86400, 86400, 86410))...)
	if got := look.Strip(bar(p.s.Look, p.row("late"), 10, p.now())); got != "     █████" {
		t.Errorf("got %q", got)
	}
}

func TestEverySizeIsFilledExactly(t *testing.T) {
	p := paneWith(t, append(pumpTurn("1"), session.Entry{ID: "bare", Kind: session.KindResult, Status: session.StatusRunning})...)
	p.SetFocus(true)
	for _, p.query.Typing = range []bool{false, true} {
		for width := range 90 {
			for _, height := range []int{0, 1, 2, 9, 30} {
				lines := p.Lines(width, height)
				if len(lines) != height {
					t.Fatalf("%dx%d has %d lines", width, height, len(lines))
				}
				for _, line := range lines {
					if look.Width(line) != width || strings.ContainsAny(line, "\a\n") {
						t.Fatalf("%dx%d has the line %q", width, height, line)
					}
				}
			}
		}
	}
}

func TestFilter(t *testing.T) {
	p := paneWith(t, pumpTurn("1")...)
	for text, want := range map[string]string{
		"":                         "1 1m 1a 1b ",
		"server:pla":               "1 1a ",
		"server:plant server:lab":  "1 1a 1b ",
		"status:failed":            "1 1b ",
		"FLOW first":               "1 1m ",
		"p2.flow status:done":      "1 1a ",
		"server:plant status:fail": "",
	} {
		p.query.SetText(text)
		p.refilter()
		got := ""
		for _, r := range p.shown {
			got += r.ID + " "
		}
		if got != want {
			t.Errorf("%q shows %q, want %q", text, got, want)
		}
	}
}

func TestTheSelectionFollowsNewRowsOnlyFromTheEnd(t *testing.T) {
	p := paneWith(t, pumpTurn("1")...)
	running := callEntry("c", "plant", "history", session.StatusRunning, 8, 8, 0)
	running.Ended = time.Time{}
	p.Apply(session.Added{Entry: running})
	p.Apply(session.Progress{EntryID: "c", Done: 3, Total: 5})
	wantAll(t, shown(p, 80, 10), "plant/history 60%", "2.0 s")
	if p.selected().ID != "c" || !p.Animating() {
		t.Errorf("%s is selected; animating: %v", p.selected().ID, p.Animating())
	}
	p.Reveal("1a")
	running.Status = session.StatusStopped
	p.Apply(session.Updated{Entry: running})
	p.Apply(session.Added{Entry: pumpTurn("2")[0]})
	if p.selected().ID != "1a" || p.Animating() {
		t.Errorf("%s is selected; animating: %v", p.selected().ID, p.Animating())
	}
}

func TestAToolRowHoldsTheWholeStory(t *testing.T) {
	path := pumpTurn("1")
	call := &path[2]
	call.Message.Content = "14.4, for the model"
	call.Tool.Result = json.RawMessage(`{"content":[{"type":"text","text":"14.4 m3/h"}]}`)
	call.Tool.Frames = []mcpconn.Frame{
		{Kind: mcpconn.FrameSent, Time: at(4), Data: `{"method":"tools/call"}`},
		{Kind: mcpconn.FrameStderr, Time: at(5), Data: "cache is stale"},
		{Kind: mcpconn.FrameReceived, Time: at(6), Data: `{"method":"notifications/progress","params":{"progress":1,"total":2}}`},
	}
	p := paneWith(t, path...)
	p.Inspect(call.ID)
	wantAll(t, shown(p.s.Top(), 100, 40),
		"I need the flow first.", "P2.FLOW", "the user", "tools/call", "cache is stale", "progress 1 of 2", "14.4 m3/h", "14.4, for the model")
}

// BenchmarkOpenResult times a result from the key that opens its row to its first frame, and then the Result tab's.
func BenchmarkOpenResult(b *testing.B) {
	for _, size := range []int{10_000, 1_000_000, 10_000_000} {
		const item = `{"point":"P2.FLOW","value":14.4},`
		text, _ := json.Marshal("[" + strings.Repeat(item, size/len(item)) + "0]")
		path := pumpTurn("1")
		path[2].Tool.Result, path[2].Tool.Clipped = json.RawMessage(`{"content":[{"type":"text","text":`+string(text)+`}]}`), true
		path[2].Message.Content = strings.Repeat(item, 300)
		p := paneWith(b, path...)
		open := func() shell.View {
			p.Inspect("1a")
			p.s.Top().Lines(150, 40)
			return p.s.Top()
		}
		b.Run(fmt.Sprint("story/", size), func(b *testing.B) {
			for b.Loop() {
				open()
			}
		})
		showResult := func() shell.View {
			viewer := open()
			p.story.showTab(resultTab)
			viewer.Lines(150, 40)
			p.s.Settle()
			if !strings.Contains(shown(viewer, 150, 40), `"value": 14.4`) {
				b.Fatal("the result does not show")
			}
			return viewer
		}
		b.Run(fmt.Sprint("result/", size), func(b *testing.B) {
			for b.Loop() {
				showResult()
			}
		})
		b.Run(fmt.Sprint("page/", size), func(b *testing.B) {
			viewer := showResult()
			for b.Loop() {
				p.story.viewer.Do(keys.Bottom)
				viewer.Lines(150, 40)
				p.story.viewer.Do(keys.Top)
				viewer.Lines(150, 40)
			}
		})
	}
}

func BenchmarkFrame(b *testing.B) {
	for _, rows := range []int{100, 10_000} {
		var path []session.Entry
		for n := range rows / 4 {
			path = append(path, pumpTurn(fmt.Sprint(n))...)
		}
		p := paneWith(b, path...)
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			for b.Loop() {
				p.frame.valid = false
				p.Lines(60, 24)
			}
		})
	}
}
