package lab

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/eval"
	"github.com/triptych/triptych/session/store"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell/shelltest"
)

// storedChat opens testdata/chat.json, which has three columns of samples and a turn on another
// model. It stands for users' files, so it is never made again.
func storedChat(t *testing.T) (samples, turn *experiment, bodies []json.RawMessage) {
	t.Helper()
	data, err := os.ReadFile("testdata/chat.json")
	check(t, err)
	chat, err := store.Parse(data)
	check(t, err)
	conv, err := session.Agent{}.Open(session.ConversationOptions{Entries: chat.Entries})
	check(t, err)
	var all []*experiment
	for _, attachment := range chat.Attachments {
		if attachment.Kind == store.AttachedExperiment {
			x := &experiment{conv: conv}
			check(t, json.Unmarshal(attachment.Body, x))
			check(t, x.check())
			x.recount()
			all, bodies = append(all, x), append(bodies, attachment.Body)
		}
	}
	all[0].origin, err = readOrigin(t.Context(), conv, all[0].Entry)
	check(t, err)
	return all[0], all[1], bodies
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func showSamples(t *testing.T, x *experiment) *shelltest.Screen {
	screen := shelltest.New(t)
	l, _ := New(screen.Shell, session.Agent{}, Options{})
	l.openSamples(x)
	return screen
}

func TestStoredExperimentsOpenWhole(t *testing.T) {
	samples, turn, bodies := storedChat(t)
	for i, x := range []*experiment{samples, turn} {
		var then, now any
		again, err := json.Marshal(x)
		check(t, err)
		check(t, json.Unmarshal(bodies[i], &then))
		check(t, json.Unmarshal(again, &now))
		if diff := cmp.Diff(then, now); diff != "" {
			t.Errorf("experiment %d has changed:\n%s", i, diff)
		}
	}
	screen := showSamples(t, samples)
	if got := samples.summary(screen.Look) + "; " + turn.summary(screen.Look); got != "1/3 → 2/2 → 3/3 right; The turn on big" {
		t.Errorf("the summaries are %q", got)
	}
	screen.See("C against B   2/2 → 3/3   no difference", "C changes B: temperature 0.2").Press("left").See("B against A   1/3 → 2/2   could be chance")
	screen.Press("left").See("A is the chat's own request, byte for byte.")
	screen.Press("enter").See("A as sent", "1 of 6").Press("tab").See("byte for byte").Press("J", "tab").See("B dp-get description", "P2 is the second pump.")
}

func TestMarkingGoesFromArgumentsToToolsToNothing(t *testing.T) {
	x, _, _ := storedChat(t)
	screen := showSamples(t, x).See("1/3")
	screen.Press("space").See("3/3", "2/2").Lacks("1/3")
	screen.Press("space").Lacks("interval")
	screen.Press("down", "space").See("2/3", "0/2", "0/3")
	screen.Press("down", "space").See("2/3") // An error cannot be right.
}

func TestSamplesFitAnySizeAndShowOutsideTextAsText(t *testing.T) {
	const odd = "泵\x1b]0;x\a\x1b[2J\n\t"
	x, _, _ := storedChat(t)
	x.Title = odd
	for _, c := range x.Columns {
		c.Variant.Name, c.Diff, c.Request = odd, "a\nb\nc\n+"+odd, `{"\u001b[2J":1}`
		for _, trial := range c.Trials {
			trial.Entries[0].Message.Reasoning, trial.Entries[0].Error = odd, odd
			if call := trial.Entries[len(trial.Entries)-1].Tool; call != nil {
				call.Name, call.Arguments = odd, odd
			}
		}
	}
	x.recount()
	screen := showSamples(t, x).See("differs from the chat's request")
	shelltest.Fits(t, screen.Top())
	if title := screen.Top().Title(); strings.ContainsAny(title, "\x1b\n") {
		t.Errorf("the title is %q", title)
	}
	shelltest.Fits(t, screen.Press("enter").Top())
}

func TestADamagedExperimentIsRefused(t *testing.T) {
	for _, body := range []string{
		`{}`, `{"columns":[null]}`, `{"columns":[{"from":1}]}`, `{"columns":[{"from":-1}]}`,
		`{"columns":[{"trials":[{"entries":[{"kind":"result"}]}]}]}`, `{"columns":[{"trials":[{"entries":[{"kind":"reply"}]}]}]}`,
	} {
		var x experiment
		if check(t, json.Unmarshal([]byte(body), &x)); x.check() == nil {
			t.Errorf("%s is taken", body)
		}
	}
}

func TestAColumnKeepsOneCopyOfItsRequest(t *testing.T) {
	var c column
	sent := []string{"same", "same", "other"}
	for _, body := range sent {
		c.add(eval.Trial{Entries: []session.Entry{{Kind: session.KindReply, Model: &session.ModelCall{Wire: &session.Wire{Middle: body}}}}})
	}
	for i, trial := range c.Trials {
		if got := firstWire(c.whole(trial)).Middle; got != sent[i] {
			t.Errorf("trial %d sent %q, want %q", i, got, sent[i])
		}
	}
	if stored, _ := json.Marshal(c); strings.Count(string(stored), "same") != 1 {
		t.Errorf("the column is stored as %s", stored)
	}
}

func TestNewToolsGetOneColumn(t *testing.T) {
	recorded, present := &column{Tools: "old"}, &column{Tools: "new", PresentTools: true}
	x := &experiment{Columns: []*column{recorded}}
	got := []bool{x.outdated(recorded, "old"), x.outdated(recorded, "new")}
	x.Columns = append(x.Columns, present)
	got = append(got, x.outdated(recorded, "new"), x.outdated(present, "new"), x.outdated(present, "old"))
	if want := []bool{false, true, false, false, true}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSidesAreLinedUpByStep(t *testing.T) {
	entry := func(id, parent string, kind session.Kind, text string) session.Entry {
		e := session.Entry{ID: id, Parent: parent, Kind: kind, Status: session.StatusDone, Message: provider.Message{Content: text}}
		switch kind {
		case session.KindReply:
			e.Model = &session.ModelCall{Name: "m", Usage: provider.Usage{Input: 100, Cost: provider.Cost{Dollars: 0.5, Known: id != "r4"}}}
		case session.KindResult:
			e.Tool = &session.ToolCall{Name: "read", Arguments: "{}"}
		}
		return e
	}
	entries := []session.Entry{
		entry("p", "", session.KindPrompt, "Hot?"), entry("r1", "p", session.KindReply, ""),
		entry("c1", "r1", session.KindResult, "82"), entry("r2", "c1", session.KindReply, "Yes."),
		entry("c2", "r1", session.KindResult, "20"), entry("r3", "c2", session.KindReply, "No."),
		entry("r4", "p", session.KindReply, "Who knows?"),
		entry("p2", "", session.KindPrompt, "Cold?"), entry("r5", "p2", session.KindReply, "No."),
	}
	sides := append(branchesFrom(entries, entries[0], "r3"), side{name: "slow", running: true}, side{name: "broken", trial: eval.Trial{Error: "HTTP 500"}})
	l := shelltest.New(t).Look
	var rows []string
	for _, line := range drawTotals(l, sides, 0, 100)[2:8] {
		rows = append(rows, strings.Join(strings.Fields(look.Strip(line)), " "))
	}
	want := []string{
		"branch 2 (m) │ 1 │ 200 │ <1 ms │ $1.00 │",
		"branch 1 (m) │ 1 │ 200 │ <1 ms │ $1.00 │ step 1: the results",
		"branch 3 (m) │ 0 │ 100 │ <1 ms │ │ step 1: the calls",
		"branch 4 (m) │ 0 │ 100 │ <1 ms │ $0.50 │ prompt: the words",
		"slow │ 0 │ 0 │ <1 ms │ │ running…",
		"broken │ 0 │ 0 │ <1 ms │ │ HTTP 500",
	}
	if diff := cmp.Diff(want, rows); diff != "" {
		t.Error(diff)
	}
	if text := look.Strip(strings.Join(drawSides(l, sides[0], sides[1], 60), "\n")); strings.Count(text, "first difference") != 1 || !strings.Contains(text, "step 2") {
		t.Errorf("the sides are drawn as\n%s", text)
	}
}

// calling is a reply with one call.
func calling(arguments string) []session.Entry {
	return []session.Entry{
		{Kind: session.KindReply, Status: session.StatusDone, Model: &session.ModelCall{}, Message: provider.Message{Reasoning: "I **must** look."}},
		{Kind: session.KindResult, Status: session.StatusDone, Tool: &session.ToolCall{Name: "order_total", Arguments: arguments}},
	}
}

func TestANarrowTableShowsWhatTellsOutcomesApart(t *testing.T) {
	const shared = `"id":"A-1002","customer":"Ada Lovelace"`
	x := &experiment{Columns: []*column{
		{Trials: []eval.Trial{{Entries: calling(`{` + shared + `}`)}}}, {Trials: []eval.Trial{{Entries: calling(`{` + shared + `,"vat":true}`)}}},
	}}
	x.recount()
	view := showSamples(t, x).Top()
	for width, want := range map[int]string{76: "order_total vat: true id: A-1002", 130: "order_total id: A-1002 customer: Ada Lovelace vat: true"} {
		if text := look.Strip(strings.Join(view.Lines(width, 20), "\n")); !strings.Contains(text, want) {
			t.Errorf("at %d cells the table lacks %q:\n%s", width, want, text)
		}
	}
}

func TestAnArgumentWithNoNameIsShownAsSuch(t *testing.T) {
	if got := look.Strip(callLabel(shelltest.New(t).Look, "alarms", `{"":{}}`, nil)); got != `alarms "": {}` {
		t.Errorf("the label is %q", got)
	}
}

func TestALateDifferenceIsOnTheFirstPage(t *testing.T) {
	shared := append([]session.Entry{{Kind: session.KindPrompt}}, slices.Repeat(calling(`{"id":1}`), 8)...)
	ending := func(arguments string) side {
		return side{trial: eval.Trial{Entries: slices.Concat(shared, calling(arguments))}}
	}
	lines := drawSides(shelltest.New(t).Look, ending(`{"id":2}`), ending(`{"id":3}`), 76)
	text := look.Strip(strings.Join(lines[:min(len(lines), 18)], "\n"))
	for _, want := range []string{"step 8 ✓ order_total id: 1", "step 9 · first difference", "I must look.", "id: 2", "id: 3"} {
		if !strings.Contains(text, want) {
			t.Errorf("the first page lacks %q:\n%s", want, text)
		}
	}
}

func TestMarkingAnOutcomeWithMoreArgumentsNarrowsWhatIsRight(t *testing.T) {
	x := &experiment{Columns: []*column{{Trials: []eval.Trial{{Entries: calling(`{"id":1}`)}, {Entries: calling(`{"id":1,"vat":true}`)}}}}}
	x.recount()
	for at, want := range []int{2, 1} {
		if x.mark(x.outcomes[at]); x.Columns[0].tally.Passed != want {
			t.Errorf("with outcome %d marked, %d are right", at, x.Columns[0].tally.Passed)
		}
	}
}
