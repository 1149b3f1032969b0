package lab

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/kballard/go-shellquote"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/eval"
	"github.com/triptych/triptych/ui/internal/app/catalog"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/form"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

const caseSchema = `{"type": "object", "required": ["name", "pass", "file"], "properties": {
	"name": {"type": "string", "minLength": 1, "description": "What the report calls this case."},
	"pass": {"type": "number", "minimum": 0, "maximum": 1, "description": "The share of runs that must pass."},
	"file": {"type": "string", "minLength": 1, "description": "The case is added to it."},
	"contains": {"type": "string", "description": "Text that the answer must hold."}}}`

type caseAnswers struct {
	Name     string  `json:"name"`
	Pass     float64 `json:"pass"`
	File     string  `json:"file"`
	Contains string  `json:"contains,omitempty"`
}

// Keep saves an entry's turn as a case, which expects its calls and has their results.
func (l *Lab) Keep(e session.Entry) {
	l.withTurn(e, func(history []session.Entry, turn eval.Trial) {
		c := eval.Case{History: history, Results: turn.Results()}
		for _, result := range c.Results {
			if !result.IsError {
				c.Expect.Calls = append(c.Expect.Calls, result.Pattern)
			}
		}
		if len(turn.Calls()) == 0 {
			c.Expect.MaxCalls = new(0)
		}
		tools := "Their results are recorded, so no tool will run."
		if catalog.EvalModel("", l.s.Chat.Agent().Model).Remote {
			c.Results, c.Expect.Calls, tools = nil, turn.Patterns(), "The remote agent's tools will really run."
		}
		note := "It expects this turn's " + look.Plural(len(c.Expect.Calls), "call") + ". " + tools
		var variants []eval.Variant
		if edits := l.pending(*l.edits.Load()); len(edits) > 0 {
			variants, note = []eval.Variant{{Name: "edited tools", Tools: edits}}, note+" This chat's edited tools become a variant."
		}
		l.askCase(c, variants, l.firstAnswers(history[len(history)-1].Message.Content), note)
	})
}

// keepExperiment saves the sampled request as a case, and its columns as variants.
func (l *Lab) keepExperiment(x *experiment) {
	if x.Right == nil {
		l.s.Warn(errors.New("mark the right outcome first, with " + l.s.Keys.Label(keys.SamplesMark)))
		return
	}
	var variants []eval.Variant
	note := ""
	for _, c := range x.Columns[1:] {
		v := c.Variant
		if v.Tools = l.pending(v.Tools); len(v.Tools) == 0 {
			v.Tools = nil
		}
		if c.Model != x.Columns[0].Model {
			note = "A variant has no model of its own, so compare models with eval --models."
			continue
		}
		variants = append(variants, v)
	}
	c := eval.Case{History: x.history, FirstReply: true, Expect: *x.Right}
	l.askCase(c, variants, l.firstAnswers(x.Title), "It expects the outcome that you marked. Your changes to the request become variants. "+note)
}

func (l *Lab) firstAnswers(prompt string) caseAnswers {
	return caseAnswers{Name: termtext.OneLine(prompt, 60), Pass: 0.8, File: l.casesFile}
}

// askCase opens the form, and opens it again as it was if saving fails.
func (l *Lab) askCase(c eval.Case, variants []eval.Variant, answers caseAnswers, note string) {
	initial, _ := json.Marshal(answers) // Text and a finite number always encode.
	form.Open(l.s, form.Spec{
		Title: "Keep as a case", Note: note, Schema: json.RawMessage(caseSchema), Verb: "save", Strict: true, Value: initial,
		Submit: func(submitted json.RawMessage) {
			var answers caseAnswers
			if err := json.Unmarshal(submitted, &answers); err != nil {
				l.s.Warn(err)
				return
			}
			if c.Name, c.Pass, c.Expect.Contains = answers.Name, answers.Pass, nil; answers.Contains != "" {
				c.Expect.Contains = []string{answers.Contains}
			}
			command := l.options.Secrets.String(shellquote.Join(append([]string{"triptych", "eval", answers.File}, l.options.ServerFlags()...)...))
			l.s.Go(func(context.Context) func() {
				err := eval.Append(answers.File, command, c, variants, l.options.Secrets)
				return func() {
					if err != nil {
						l.askCase(c, variants, answers, "Not saved: "+err.Error())
						return
					}
					l.casesFile = answers.File
					l.s.Say("Saved. Run it with /eval, or: " + command)
				}
			})
		},
	})
}
