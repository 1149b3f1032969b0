package servers

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/ui/internal/widget/form"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// A blankForm asks for the arguments of a prompt or a template, which are all text.
type blankForm struct {
	server, title, note, verb string
	blanks                    []mcpconn.PromptArgument
	completes                 mcpconn.Completion
}

func (b blankForm) schema() json.RawMessage {
	var properties, required []string
	for _, blank := range b.blanks {
		name := gjson.AppendJSONString(nil, blank.Name)
		properties = append(properties, fmt.Sprintf(`%s:{"type":"string","description":%s}`, name, gjson.AppendJSONString(nil, blank.Description)))
		if blank.Required {
			required = append(required, string(name))
		}
	}
	return fmt.Appendf(nil, `{"properties":{%s},"required":[%s]}`, strings.Join(properties, ","), strings.Join(required, ","))
}

// askBlanks opens the form on given, or on what it last held.
func (p *Pane) askBlanks(b blankForm, given map[string]string, then func(map[string]string)) {
	if len(b.blanks) == 0 {
		then(nil)
		return
	}
	key := b.server + " " + b.title
	value := p.memory.last[key]
	if len(given) > 0 {
		value, _ = json.Marshal(given) // Strings always encode.
	}
	form.Open(p.s, form.Spec{
		Title: b.title, Note: b.note, Verb: b.verb, Schema: b.schema(), Value: value, Strict: true,
		Complete: func(ctx context.Context, name, typed string, given map[string]string) ([]string, error) {
			completion := b.completes
			completion.Argument, completion.Value, completion.Given = name, typed, given
			return p.hub.Complete(ctx, b.server, completion)
		},
		Cancel: func(draft json.RawMessage) { p.memory.last[key] = draft },
		Submit: func(value json.RawMessage) {
			p.memory.keep(key, value)
			then(textValues(string(value)))
		},
	})
}

func textValues(object string) map[string]string {
	values := map[string]string{}
	for name, value := range gjson.Parse(object).ForEach {
		values[name.Str] = value.String()
	}
	return values
}

func (p *Pane) askPrompt(prompt mcpconn.Prompt, given map[string]string, then func(mcpconn.Prompt, map[string]string)) {
	question := blankForm{server: prompt.Server, title: "Prompt " + prompt.Name, note: prompt.Description, verb: "fill in", blanks: prompt.Arguments}
	question.completes.Prompt = prompt.Name
	p.askBlanks(question, given, func(arguments map[string]string) { then(prompt, arguments) })
}

// fetchPrompt gives a prompt's messages as one text, which names the roles unless all are the user's.
func (p *Pane) fetchPrompt(prompt mcpconn.Prompt, arguments map[string]string) fetch {
	return func(ctx context.Context) (string, []mcpconn.Content, error) {
		messages, err := p.hub.GetPrompt(ctx, prompt.Server, prompt.Name, arguments)
		dialogue := slices.ContainsFunc(messages, func(m mcpconn.PromptMessage) bool { return m.Role != "user" })
		texts, contents := make([]string, len(messages)), make([]mcpconn.Content, len(messages))
		for i, message := range messages {
			if texts[i], contents[i] = message.Content.String(), message.Content; dialogue {
				texts[i] = message.Role + ": " + texts[i]
			}
		}
		return strings.Join(texts, "\n\n"), contents, err
	}
}

func promptAttachment(prompt mcpconn.Prompt) shell.Attachment {
	return shell.Attachment{Label: "prompt " + prompt.Name, Spoken: true}
}

func (p *Pane) openPrompt(prompt mcpconn.Prompt, arguments map[string]string) {
	actions := map[keys.Action]func(int){}
	r := p.openReading(prompt.Server+"/"+prompt.Name, promptAttachment(prompt), p.fetchPrompt(prompt, arguments), actions)
	if len(prompt.Arguments) > 0 {
		actions[keys.ResultEdit] = func(int) {
			p.s.Close(r.viewer)
			p.askPrompt(prompt, arguments, p.openPrompt)
		}
	}
}

// runPrompt is a prompt's slash command. The form opens unless the line gives all that is required.
func (p *Pane) runPrompt(prompt mcpconn.Prompt, line string) {
	attach := func(prompt mcpconn.Prompt, arguments map[string]string) {
		p.attachFetched(promptAttachment(prompt), p.fetchPrompt(prompt, arguments))
	}
	given, whole := promptArguments(prompt.Arguments, strings.TrimSpace(line))
	lacking := slices.ContainsFunc(prompt.Arguments, func(a mcpconn.PromptArgument) bool { return a.Required && given[a.Name] == "" })
	if len(given) == 0 || lacking || !whole {
		p.askPrompt(prompt, given, attach)
	} else {
		attach(prompt, given)
	}
}

// promptArguments reads a JSON object, or words that are name=value or fill the
// blanks in order. A line that fits neither goes into the first blank, and is not whole.
func promptArguments(blanks []mcpconn.PromptArgument, line string) (given map[string]string, whole bool) {
	if strings.HasPrefix(line, "{") && gjson.Valid(line) {
		return textValues(line), true
	}
	if line == "" || len(blanks) == 0 {
		return nil, true
	}
	if len(blanks) == 1 && !strings.HasPrefix(line, blanks[0].Name+"=") {
		return map[string]string{blanks[0].Name: line}, true
	}
	words, err := shellquote.Split(line)
	given, free := map[string]string{}, slices.Clone(blanks)
	words = slices.DeleteFunc(words, func(word string) bool {
		name, value, named := strings.Cut(word, "=")
		at := slices.IndexFunc(free, func(a mcpconn.PromptArgument) bool { return named && a.Name == name })
		if at >= 0 {
			given[name], free = value, slices.Delete(free, at, at+1)
		}
		return at >= 0
	})
	if err != nil || len(words) > len(free) {
		return map[string]string{blanks[0].Name: line}, false
	}
	for i, word := range words {
		given[free[i].Name] = word
	}
	return given, true
}
