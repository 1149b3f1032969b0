package trace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/checks"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/form"
	"github.com/triptych/triptych/ui/internal/widget/toolview"
)

const checkSchema = `{"type": "object", "required": ["file", "name", "success"], "properties": {
	"name": {"type": "string", "description": "What the report calls this check."},
	"success": {"type": "boolean", "description": "False expects the tool to report an error."},
	"contains": {"type": "string", "description": "Text that the result must hold."},
	"equals": {"type": "boolean", "description": "The result must equal this one. Choose false if it changes from call to call."},
	"matches_schema": {"type": "boolean", "description": "The result must match the output schema that the tool declares."},
	"file": {"type": "string", "minLength": 1, "description": "The check is added to it."}}}`

// checkAnswers are the fields of checkSchema.
type checkAnswers struct {
	Name          string `json:"name"`
	Success       bool   `json:"success"`
	Contains      string `json:"contains,omitempty"`
	Equals        bool   `json:"equals"`
	MatchesSchema bool   `json:"matches_schema"`
	File          string `json:"file"`
}

func cannotCheck(e session.Entry) string {
	switch {
	case !isCall(e) || e.Kind == session.KindRemote || e.Kind == session.KindHook:
		return "Select a call of one of your tools to save it as a check."
	case e.Status.Active():
		return stillActive
	case !isObject(e.Tool.Arguments):
		return "These arguments are not a JSON object, so the call cannot be repeated."
	}
	return ""
}

func (p *Pane) saveCheck(e session.Entry) {
	const longestExpected = 8 << 10 // beyond this, "equals" makes the file unreadable
	tool, _ := p.tool(e.Tool)       // without it, no schema is expected
	p.askCheck(e, checkAnswers{
		Name:          strings.TrimSpace(e.Tool.Name + " " + termtext.OneLine(toolview.OfArguments(e.Tool.Arguments).Subject, 60)),
		Success:       e.Status != session.StatusFailed,
		Equals:        e.Status == session.StatusDone && len(e.Tool.Result) <= longestExpected,
		MatchesSchema: len(tool.OutputSchema) > 0 && e.Status == session.StatusDone,
		File:          p.checksFile,
	}, "What should a later run of this call give?")
}

// askCheck opens the form, and opens it again as it was if saving fails.
func (p *Pane) askCheck(e session.Entry, answers checkAnswers, note string) {
	initial, _ := json.Marshal(answers) // strings and booleans always encode
	form.Open(p.s, form.Spec{
		Title: "Save " + name(e) + " as a check", Note: note, Schema: json.RawMessage(checkSchema), Verb: "save", Strict: true, Value: initial,
		Submit: func(submitted json.RawMessage) {
			var answers checkAnswers
			if err := json.Unmarshal(submitted, &answers); err != nil {
				p.s.Warn(err)
				return
			}
			p.writeCheck(e, answers)
		},
	})
}

func (p *Pane) writeCheck(e session.Entry, answers checkAnswers) {
	secrets := p.options.Secrets
	command := secrets.String(commandLine(append([]string{"triptych", "mcp", "check", answers.File}, p.serverFlags(e.Tool.Server)...)))
	p.s.Go(func(context.Context) func() {
		check := checks.Check{
			Name: secrets.String(answers.Name), Server: e.Tool.Server, Tool: e.Tool.Name,
			Arguments: json.RawMessage(e.Tool.Arguments),
			Expect:    checks.Expect{Failure: !answers.Success, MatchesSchema: answers.MatchesSchema},
		}
		if answers.Contains != "" {
			check.Expect.Contains = []string{secrets.String(answers.Contains)}
		}
		if answers.Equals {
			check.Expect.Equals = new(secrets.String(toolview.ResultText(&e)))
		}
		err := errors.New("the arguments contain a secret, so they cannot be saved in a check file")
		if !strings.Contains(secrets.String(e.Tool.Arguments), redacted) {
			err = checks.Append(answers.File, check, command)
		}
		return func() {
			if err != nil {
				p.askCheck(e, answers, fmt.Sprintf("Not saved: %v", err))
				return
			}
			p.checksFile = answers.File
			p.s.Say("Saved. Run it with /eval, or: " + command)
		}
	})
}
