package lab

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/eval"
	"github.com/triptych/triptych/session/store"
	"github.com/triptych/triptych/ui/internal/app/checks"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/evalview"
)

// A change is one thing that the user can change in a column's set-up.
type change struct {
	name, text string // what it is called, and what it is now
	help       string
	format     dialog.Format
	oneLine    bool
	// apply makes the change in a new column, or says why it cannot.
	apply func(c *column, text string) error
}

// changes lists what can be changed. The tools that samples called come first: the right outcome's, then the commonest's.
func (l *Lab) changes(x *experiment, from *column) []change {
	setup := x.setupOf(from, l.s.Chat.Agent())
	agent, history := from.Variant.Apply(setup.Apply(l.s.Chat.Agent(), from.Variant), x.history)
	var right, all, offered []string
	for _, o := range x.outcomes {
		for _, call := range o.example.Calls() {
			if all = append(all, call.Tool.FullName()); o.right {
				right = append(right, call.Tool.FullName())
			}
		}
	}
	tools := slices.DeleteFunc(slices.Clone(l.tools()), func(tool mcpconn.Tool) bool { return !agent.Offers(tool) })
	for _, tool := range tools {
		offered = append(offered, tool.FullName())
	}
	var called, others []change
	for _, name := range slices.Concat(right, all) {
		if at := slices.IndexFunc(tools, func(t mcpconn.Tool) bool { return t.FullName() == name }); at >= 0 {
			called, tools = append(called, toolChanges(from.Variant.Tools.Apply(setup.Tool(tools[at])))...), slices.Delete(tools, at, at+1)
		}
	}
	for _, tool := range tools {
		others = append(others, toolChanges(from.Variant.Tools.Apply(setup.Tool(tool)))...)
	}
	prompt, temperature := agent.SystemPrompt, ""
	for _, e := range history {
		if e.Kind == session.KindSystem {
			prompt = e.Message.Content
		}
	}
	if agent.Temperature != nil {
		temperature = fmt.Sprint(*agent.Temperature)
	}
	return slices.Concat(called, []change{
		{name: "system prompt", text: prompt, apply: func(c *column, text string) error {
			c.Variant.SystemPrompt = &text
			return nil
		}},
		{name: "tools on offer", text: strings.Join(offered, "\n"), help: "One tool or glob a line.", apply: l.offer},
		{name: "model", text: from.Model, oneLine: true, help: "Name it as --model takes it.", apply: func(c *column, text string) error {
			c.Model, c.Variant.Name = text, text
			return nil
		}},
		{name: "effort", text: agent.Effort, oneLine: true, help: "One of " + strings.Join(eval.Efforts, ", ") + ".", apply: func(c *column, text string) error {
			if !slices.Contains(eval.Efforts, text) {
				return fmt.Errorf("%.40q is no effort%s", text, suggest.Hint(text, eval.Efforts))
			}
			c.Variant.Effort, c.Variant.Name = text, "effort "+text
			return nil
		}},
		{name: "temperature", text: temperature, oneLine: true, apply: func(c *column, text string) error {
			n, err := strconv.ParseFloat(text, 64)
			if inRange := n >= 0 && n <= 100; err != nil || !inRange {
				return errors.New("give a number such as 0.2")
			}
			c.Variant.Temperature, c.Variant.Name = &n, "temperature "+text
			return nil
		}},
	}, others)
}

func toolChanges(tool mcpconn.Tool) []change {
	schema, _ := jsontext.Indent(string(tool.InputSchema))
	return []change{
		{name: tool.Alias + " description", text: tool.Description, apply: func(c *column, text string) error {
			edit := c.Variant.Tools[tool.FullName()]
			edit.Description = &text
			c.Variant.Tools[tool.FullName()] = edit
			return nil
		}},
		{name: tool.Alias + " schema", text: schema, format: dialog.JSON, apply: func(c *column, text string) error {
			if !gjson.Valid(text) || !gjson.Parse(text).IsObject() {
				return errors.New("this is not a JSON object yet")
			}
			edit := c.Variant.Tools[tool.FullName()]
			edit.InputSchema = json.RawMessage(gjson.Get(text, "@ugly").Raw)
			c.Variant.Tools[tool.FullName()] = edit
			return nil
		}},
	}
}

func (l *Lab) offer(c *column, text string) error {
	c.Variant.Offer = append([]string{}, strings.Fields(strings.ReplaceAll(text, ",", " "))...)
	for _, glob := range c.Variant.Offer {
		if !slices.ContainsFunc(l.tools(), session.Agent{Tools: []string{glob}}.Offers) {
			return fmt.Errorf("no tool matches %.60q", glob)
		}
	}
	return nil
}

// pickChange asks what to change in a column, and samples that as a new one.
func (l *Lab) pickChange(x *experiment, from int) {
	changes := l.changes(x, x.Columns[from])
	items := make([]dialog.Item, len(changes))
	for i, c := range changes {
		items[i] = dialog.Item{ID: strconv.Itoa(i), Label: c.name, Detail: evalview.Label(c.text)}
	}
	dialog.OpenPicker(l.s, dialog.PickerSpec{
		Title: "Change one thing in " + letter(from), Items: items,
		Choose: func(item dialog.Item) { l.edit(x, from, changes[slices.Index(items, item)]) },
	})
}

func (l *Lab) edit(x *experiment, from int, ch change) {
	old := x.Columns[from]
	changed := func(text string) (*column, error) {
		if ch.oneLine {
			text = strings.TrimSpace(text)
		}
		if text == ch.text || ch.oneLine && text == "" {
			return nil, errors.New("nothing has changed yet")
		}
		c, now := old.derive(from, ch.name, old.Tools), digest(l.tools())
		c.Diff = checks.Diff(ch.name, ch.name, ch.text, text)
		err := ch.apply(c, text)
		if old.PresentTools && old.Tools != now {
			c.Variant.Name, c.Tools = c.Variant.Name+", new tools", now
		}
		return c, err
	}
	check := func(text string) error {
		_, err := changed(text)
		return err
	}
	submit := func(text string) {
		if c, _ := changed(text); c.Model == old.Model {
			l.addColumn(x, c)
		} else {
			l.tryModel(x, old, c)
		}
	}
	title := "Change the " + ch.name
	note := strings.TrimSpace(fmt.Sprintf("%s %d new samples will use %s. The server and the chat stay as they are.", ch.help, l.samples, estimate(l.samples, old.one())))
	if ch.oneLine {
		dialog.OpenInput(l.s, dialog.InputSpec{
			Title: title, Note: note, Placeholder: ch.text, Submit: submit, Check: func(_ context.Context, text string) error { return check(text) },
		})
		return
	}
	dialog.OpenEditor(l.s, dialog.EditorSpec{Title: title, Note: note, Text: ch.text, AtEnd: ch.format != dialog.JSON, Format: ch.format, Check: check, Submit: submit})
}

// tryModel asks again, since another model has another price.
func (l *Lab) tryModel(x *experiment, old, c *column) {
	model, err := l.modelFor(oneReply, c.Model)
	if l.s.Warn(err); err != nil {
		return
	}
	used := old.one()
	l.s.Go(func(ctx context.Context) func() {
		used = priced(ctx, model, used)
		return func() {
			if l.s.Top() == x.view && !x.job.running() {
				l.askSamples(c.Model, "", used, func() { l.addColumn(x, c) })
			}
		}
	})
}

// pending returns the edits without what the servers now define by themselves.
func (l *Lab) pending(edits eval.Edits) eval.Edits {
	left := eval.Edits{}
	for _, tool := range l.tools() {
		if seen := edits.Apply(tool); seen.Description != tool.Description || string(seen.InputSchema) != string(tool.InputSchema) {
			left[tool.FullName()] = edits[tool.FullName()]
		}
	}
	return left
}

// toggleEdits adds edits to the chat's or, if it has them all, takes them away.
func (l *Lab) toggleEdits(edits eval.Edits) {
	next := eval.Edits{}
	maps.Copy(next, *l.edits.Load())
	if maps.Copy(next, edits); l.usesEdits(edits) {
		maps.DeleteFunc(next, func(name string, _ eval.Edit) bool { return slices.Contains(edited(edits), name) })
	}
	l.useEdits(next)
}

func (l *Lab) usesEdits(edits eval.Edits) bool {
	return !slices.ContainsFunc(edited(edits), func(name string) bool { return !reflect.DeepEqual(edits[name], (*l.edits.Load())[name]) })
}

// diff shows edits against the servers' own definitions.
func (l *Lab) diff(edits eval.Edits) string {
	var diff strings.Builder
	for _, tool := range l.tools() {
		seen, name := edits.Apply(tool), tool.FullName()
		diff.WriteString(checks.Diff(name+" description", name+" description", tool.Description, seen.Description))
		diff.WriteString(checks.Diff(name+" inputSchema", name+" inputSchema", string(tool.InputSchema), string(seen.InputSchema)))
	}
	return diff.String()
}

func edited(edits eval.Edits) []string { return slices.Sorted(maps.Keys(edits)) }

// useEdits makes edits what the chat's model sees, from its next request on.
func (l *Lab) useEdits(edits eval.Edits) {
	l.setEdits(edits)
	save(l, l.s.Chat.Conversation(), store.AttachedEdits, store.AttachedEdits, edits)
	l.s.Say("This chat's model now sees " + cmp.Or(strings.Join(edited(edits), ", "), "no tool") + " as edited.")
}
