package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/eval"
	"github.com/triptych/triptych/ui/internal/app/catalog"
	"github.com/triptych/triptych/ui/internal/app/checks"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/evalview"
	"github.com/triptych/triptych/ui/internal/widget/keys"
)

const (
	maxSamples = 1000
	asSent     = "as sent" // the name of a first column that goes to the recorded model
)

// oneReply is what every sample has in common.
var oneReply = eval.Case{FirstReply: true}

// Sample sends a model call's request many times. For a tool call that is the
// call that asked for it, and for a prompt its first. One that has samples shows them.
func (l *Lab) Sample(e session.Entry) {
	conv := l.s.Chat.Conversation()
	turn := turnOf(conv.Outline(), e.ID)
	var reply session.Entry
	passed := false
	for _, other := range turn {
		if other.Kind == session.KindReply && (!passed || reply.ID == "") {
			reply = other
		}
		passed = passed || other.ID == e.ID
	}
	model := l.s.Chat.Agent().Model
	switch {
	case reply.ID == "" || reply.Status.Active():
		l.s.Say("Select a model call that has ended.")
		return
	case model == nil:
		l.s.Warn(errors.New("no model is set; pick one with /model"))
		return
	}
	l.withExperiments(func() {
		if at := slices.IndexFunc(l.experiments, func(x *experiment) bool { return x.Entry == reply.ID }); at >= 0 {
			l.show(l.experiments[at])
			return
		}
		if other := l.options.Opened(reply.Model.Name); other != nil && model.Name() != reply.Model.Name {
			model = other
		}
		if err := catalog.EvalModel("", model).Admits(oneReply); err != nil {
			l.s.Warn(fmt.Errorf("not sampled: %w", err))
			return
		}
		l.s.Go(func(ctx context.Context) func() {
			from, err := readOrigin(ctx, conv, reply.ID)
			if body := from.recorded.Request; body != nil && !gjson.GetBytes(body, "model").Exists() && !gjson.GetBytes(body, "messages").Exists() {
				err = errors.New("not sampled: this request went to a remote agent, and no model can take it")
			}
			used, warning := reply.Model.Usage, ""
			if used.Input == 0 { // The call failed.
				used.Input = reply.Model.Counted
			}
			if reply.Model.Name != model.Name() {
				used = priced(ctx, eval.Model{Provider: model}, used)
			}
			if from.setup == nil {
				warning = "This chat has no record of the request, so it is made from the history and the present settings. "
			} else if reply.Model.Name != model.Name() {
				warning = "The request went to " + evalview.Label(reply.Model.Name) + "; to sample that model, pick it with /model first. "
			}
			return func() {
				if l.s.Warn(err); err == nil && conv == l.s.Chat.Conversation() {
					l.askSamples(l.nameOf(model), warning, used, func() {
						x := l.newExperiment(reply.ID, turn[0], from)
						l.addColumn(x, l.firstColumn(from, model, warning == ""))
						l.show(x)
					})
				}
			}
		})
	})
}

// firstColumn sends the recorded request, as far as that is known.
func (l *Lab) firstColumn(from origin, model provider.Provider, recorded bool) *column {
	c := &column{Model: l.nameOf(model), Variant: eval.Variant{Name: asSent}, Tools: digest(l.tools())}
	if !recorded {
		c.Variant.Name = model.Name()
	}
	edits := *l.edits.Load()
	if c.PresentTools = !from.setup.HasTools(); c.PresentTools {
		c.Variant.Tools = edits
	}
	var seen []mcpconn.Tool
	for _, tool := range l.tools() {
		seen = append(seen, edits.Apply(tool))
	}
	if from.setup.Outdated(l.tools()) && from.setup.Outdated(seen) {
		c.Tools = "" // They are not the tools of now.
	}
	return c
}

// mismatch names the parts in which a request of the first column is not the recorded one. It is unknown until one has been sent.
func (x *experiment) mismatch() (parts []string, known bool) {
	first := x.Columns[0]
	for _, trial := range first.Trials {
		wire := firstWire(trial)
		if wire == nil || x.setup == nil {
			continue
		}
		if !known || wire.Middle != "" { // The others share the column's request.
			parts = eval.Differences(string(x.recorded.Request), cmp.Or(wire.Middle, first.Request))
		}
		if known = true; wire.URL != x.recorded.URL {
			parts = append(parts, "the endpoint")
		}
		if parts != nil {
			break
		}
	}
	return parts, known
}

func (l *Lab) askSamples(model, warning string, one provider.Usage, start func()) {
	count := func(text string) (int, error) {
		n, err := strconv.Atoi(strings.TrimSpace(cmp.Or(text, strconv.Itoa(l.samples))))
		if err != nil || n < 1 || n > maxSamples {
			return 0, fmt.Errorf("give a number from 1 to %d", maxSamples)
		}
		return n, nil
	}
	dialog.OpenInput(l.s, dialog.InputSpec{
		Title: "How many samples?", Placeholder: strconv.Itoa(l.samples),
		Note: fmt.Sprintf("%sEach sample sends this request to %s. No tool runs, and the chat stays as it is.\n\n%d will use %s. %s stops them.",
			warning, evalview.Label(model), l.samples, estimate(l.samples, one), l.s.Keys.Label(keys.Stop)),
		Check: func(_ context.Context, text string) error {
			_, err := count(text)
			return err
		},
		Submit: func(text string) {
			l.samples, _ = count(text)
			start()
		},
	})
}

// addColumn samples a new set-up.
func (l *Lab) addColumn(x *experiment, c *column) {
	if l.sampleMore(x, c) {
		x.Columns = append(x.Columns, c)
		if view, ok := x.view.(*samplesView); ok {
			view.column = len(x.Columns) - 1
			view.refresh()
		}
	}
}

func (l *Lab) sampleMore(x *experiment, c *column) (started bool) {
	err := l.run(x, eval.Case{History: x.history, Setup: x.setupOf(c, l.s.Chat.Agent()), FirstReply: true}, l.samples, c)
	l.s.Warn(err)
	return err == nil
}

// outdated reports whether the servers' tools have changed since a column's, and so call for a new column.
// A column with the recorded tools can still get more samples, once the new ones have theirs.
func (x *experiment) outdated(c *column, now string) bool {
	return c.Tools != now && (c.PresentTools || !slices.ContainsFunc(x.Columns, func(other *column) bool { return other.Tools == now }))
}

// again adds samples to a column, or starts one for the servers' new tools.
func (l *Lab) again(x *experiment, from int) {
	old, now := x.Columns[from], digest(l.tools())
	if !x.outdated(old, now) {
		l.sampleMore(x, old)
		return
	}
	c := old.derive(from, "new tools", now)
	c.Variant.Tools, c.PresentTools = nil, true
	if !old.PresentTools { // Only the recorded request has the tools as they were.
		c.Diff = toolsDiff(l.tools(), func(tool mcpconn.Tool) mcpconn.Tool { return old.Variant.Tools.Apply(x.setup.Tool(tool)) })
	}
	l.addColumn(x, c)
}

// toolsDiff shows how tools have changed from what earlier returns for each.
func toolsDiff(tools []mcpconn.Tool, earlier func(mcpconn.Tool) mcpconn.Tool) string {
	var before, after strings.Builder
	write := func(to *strings.Builder, tool mcpconn.Tool) {
		schema, _ := jsontext.Indent(string(tool.InputSchema))
		fmt.Fprintf(to, "%s: %s\n%s\n", tool.Alias, tool.Description, schema)
	}
	for _, tool := range tools {
		write(&before, earlier(tool))
		write(&after, tool)
	}
	return checks.Diff("tools", "new tools", before.String(), after.String())
}

// derive returns an empty column with the same set-up, to be changed.
func (c *column) derive(index int, name, tools string) *column {
	derived := &column{Model: c.Model, Variant: c.Variant, From: index, Tools: tools, PresentTools: c.PresentTools}
	derived.Variant.Name, derived.Variant.Tools = name, eval.Edits{}
	maps.Copy(derived.Variant.Tools, c.Variant.Tools)
	return derived
}

// one is what a sample of the column uses.
func (c *column) one() provider.Usage {
	var one eval.Totals
	if at := slices.IndexFunc(c.Trials, func(t eval.Trial) bool { return t.Error == "" }); at >= 0 {
		one.Add(c.Trials[at])
	}
	return one.Usage
}
