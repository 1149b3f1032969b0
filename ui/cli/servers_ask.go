package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/ui/internal/shell"
)

// terminalHooks are the ways to ask the user when there is no screen. Model may be nil.
func (a *app) terminalHooks(model provider.Provider) mcpconn.Options {
	var oneForm sync.Mutex
	options := mcpconn.Options{Elicit: func(ctx context.Context, asked mcpconn.Elicitation) (mcpconn.ElicitAnswer, error) {
		oneForm.Lock()
		defer oneForm.Unlock()
		answer, err := a.elicitOnTerminal(ctx, asked)
		if errors.Is(err, io.EOF) {
			return mcpconn.ElicitAnswer{Action: mcpconn.ElicitCancel}, nil
		}
		return answer, err
	}}
	if model != nil {
		options.Sample = func(ctx context.Context, asked mcpconn.Sampling) (mcpconn.SampleAnswer, error) {
			return a.sampleOnTerminal(ctx, model, asked)
		}
	}
	if a.interactive() {
		options.Authorize = func(ctx context.Context, asked mcpconn.Authorization) (string, error) {
			if agreed, err := a.askYesNo(ctx, asked.Server+" needs a sign-in to go on. Sign in now?"); !agreed {
				return "", cmp.Or(err, errors.New("the sign-in was declined"))
			}
			return a.authorizeOnTerminal(ctx, asked, true)
		}
	}
	return options
}

// authorizeOnTerminal shows the sign-in page, and takes the redirect if it is pasted or piped in.
func (a *app) authorizeOnTerminal(ctx context.Context, asked mcpconn.Authorization, browser bool) (string, error) {
	fmt.Fprintf(a.stderr, "To sign in to %s, open:\n\n  %s\n\n", asked.Server, asked.URL)
	if browser && shell.OpenBrowser(asked.URL) != nil {
		fmt.Fprintln(a.stderr, "No browser could be opened here.")
	}
	fmt.Fprintln(a.stderr, "If the browser is on another machine, its last page will not load: paste that page's address here.")
	for {
		line, err := a.askLine(ctx, "> ")
		if line != "" || err != nil {
			return line, nil //nolint:nilerr // with no more input it is left to the browser
		}
	}
}

func (a *app) sampleOnTerminal(ctx context.Context, model provider.Provider, asked mcpconn.Sampling) (mcpconn.SampleAnswer, error) {
	if !a.interactive() {
		a.notify("declined %s's request to use the model: there is nobody to ask", asked.Server)
		return mcpconn.SampleAnswer{}, errSamplingDeclined
	}
	var question strings.Builder
	fmt.Fprintf(&question, "%s wants a reply from %s, of up to %d tokens:\n", asked.Server, model.Name(), asked.MaxTokens)
	if asked.SystemPrompt != "" {
		fmt.Fprintf(&question, "  system: %s\n", asked.SystemPrompt)
	}
	for _, m := range asked.Messages {
		fmt.Fprintf(&question, "  %s: %s\n", m.Role, m.Content)
	}
	if agreed, err := a.askYesNo(ctx, question.String()+"Allow it?"); !agreed {
		return mcpconn.SampleAnswer{}, cmp.Or(err, errSamplingDeclined)
	}
	return sample(ctx, model, asked)
}

func (a *app) elicitOnTerminal(ctx context.Context, asked mcpconn.Elicitation) (declined mcpconn.ElicitAnswer, _ error) {
	if !a.interactive() {
		a.notify("declined %s's question, as there is nobody to ask: %s", asked.Server, strings.TrimSpace(asked.Message+" "+asked.URL))
		return declined, nil
	}
	question := fmt.Sprintf("%s asks: %s\n", asked.Server, asked.Message)
	if asked.URL != "" {
		if agreed, err := a.askYesNo(ctx, question+"  "+printable(asked.URL)+"\nOpen this page?"); !agreed {
			return declined, err
		}
		if err := shell.OpenBrowser(asked.URL); err != nil {
			a.notify("could not open a browser (%v); open the page yourself", err)
		}
		_, err := a.askLine(ctx, "Press Enter when you are done there. ")
		return mcpconn.ElicitAnswer{Action: mcpconn.ElicitAccept}, err
	}
	if agreed, err := a.askYesNo(ctx, question+"Answer it?"); !agreed {
		return declined, err
	}
	content, schema := map[string]json.RawMessage{}, gjson.ParseBytes(asked.Schema)
	for name, field := range schema.Get("properties").ForEach {
		required := slices.ContainsFunc(schema.Get("required").Array(), func(r gjson.Result) bool { return r.Str == name.Str })
		value, err := a.askField(ctx, cmp.Or(field.Get("title").Str, name.Str), field, required)
		if err != nil {
			return declined, err
		}
		if value != nil {
			content[name.Str] = value
		}
	}
	data, err := json.Marshal(content)
	return mcpconn.ElicitAnswer{Action: mcpconn.ElicitAccept, Content: data}, err
}

// askField asks until the answer suits the field. It returns nil for one left empty.
func (a *app) askField(ctx context.Context, label string, field gjson.Result, required bool) (json.RawMessage, error) {
	var hints []string
	for _, hint := range []string{field.Get("description").Str, cmp.Or(strings.Join(fieldChoices(field), " | "), field.Get("format").Str, field.Get("type").Str)} {
		if hint != "" {
			hints = append(hints, hint)
		}
	}
	if preset := field.Get("default"); preset.Exists() {
		hints, required = append(hints, "default "+preset.Raw), false
	} else if !required {
		hints = append(hints, "optional")
	}
	for {
		line, err := a.askLine(ctx, fmt.Sprintf("  %s (%s): ", label, strings.Join(hints, "; ")))
		if err != nil || line == "" && !required {
			return nil, err
		}
		value, err := fieldValue(field, line)
		if err == nil {
			return value, nil
		}
		fmt.Fprintf(a.stderr, "    %v\n", err)
	}
}

func fieldChoices(field gjson.Result) (choices []string) {
	for _, path := range []string{"enum", "oneOf.#.const", "anyOf.#.const", "items.enum", "items.anyOf.#.const", "items.oneOf.#.const"} {
		for _, choice := range field.Get(path).Array() {
			choices = append(choices, choice.String())
		}
	}
	return choices
}

func fieldValue(field gjson.Result, line string) (json.RawMessage, error) {
	kind, choices := field.Get("type").Str, fieldChoices(field)
	words := []string{line}
	if kind == "array" {
		words = strings.Split(line, ",")
	}
	for i, word := range words {
		if words[i] = strings.TrimSpace(word); choices != nil && !slices.Contains(choices, words[i]) {
			return nil, fmt.Errorf("choose from %s", strings.Join(choices, ", "))
		}
	}
	outside := func(value float64, low, high string) bool {
		return field.Get(low).Exists() && value < field.Get(low).Num || field.Get(high).Exists() && value > field.Get(high).Num
	}
	switch number := gjson.Parse(line); {
	case line == "":
		return nil, errors.New("this one needs an answer")
	case kind == "boolean":
		if i := slices.Index([]string{"y", "n", "yes", "no", "true", "false"}, strings.ToLower(line)); i >= 0 {
			return json.Marshal(i%2 == 0)
		}
		return nil, errors.New("answer y or n")
	case kind != "number" && kind != "integer" && kind != "array":
		if outside(float64(len([]rune(line))), "minLength", "maxLength") {
			return nil, fmt.Errorf("its length must keep to %s", field.Get("{minLength,maxLength}").Raw)
		}
		return json.Marshal(line)
	case kind == "array":
		if outside(float64(len(words)), "minItems", "maxItems") {
			return nil, fmt.Errorf("their number must keep to %s", field.Get("{minItems,maxItems}").Raw)
		}
		return json.Marshal(words)
	case !gjson.Valid(line) || number.Type != gjson.Number || kind == "integer" && strings.ContainsAny(line, ".eE"):
		return nil, fmt.Errorf("that is no %s", kind)
	case outside(number.Num, "minimum", "maximum"):
		return nil, fmt.Errorf("it must keep to %s", field.Get("{minimum,maximum}").Raw)
	}
	return json.RawMessage(line), nil
}
