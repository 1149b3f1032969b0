package console

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// Elicit puts a server's question to the user, a field to a line, or declines it if nobody is there.
func (c *Console) Elicit(ctx context.Context, asked mcpconn.Elicitation) (mcpconn.ElicitAnswer, error) {
	c.oneForm.Lock()
	defer c.oneForm.Unlock()
	answer, err := c.elicit(ctx, asked)
	if errors.Is(err, io.EOF) {
		return mcpconn.ElicitAnswer{Action: mcpconn.ElicitCancel}, nil
	}
	return answer, err
}

func (c *Console) elicit(ctx context.Context, asked mcpconn.Elicitation) (declined mcpconn.ElicitAnswer, _ error) {
	if !c.Interactive() {
		c.Notify("declined %s's question, as there is nobody to ask: %s", asked.Server, strings.TrimSpace(asked.Message+" "+asked.URL))
		return declined, nil
	}
	question := fmt.Sprintf("%s asks: %s\n", asked.Server, asked.Message)
	if asked.URL != "" {
		if agreed, err := c.YesNo(ctx, question+"  "+termtext.Printable(asked.URL)+"\nOpen this page?"); !agreed {
			return declined, err
		}
		if err := shell.OpenBrowser(asked.URL); err != nil {
			c.Notify("could not open a browser (%v); open the page yourself", err)
		}
		_, err := c.Line(ctx, "Press Enter when you are done there. ")
		return mcpconn.ElicitAnswer{Action: mcpconn.ElicitAccept}, err
	}
	if agreed, err := c.YesNo(ctx, question+"Answer it?"); !agreed {
		return declined, err
	}
	content, schema := map[string]json.RawMessage{}, gjson.ParseBytes(asked.Schema)
	for name, field := range schema.Get("properties").ForEach {
		required := slices.ContainsFunc(schema.Get("required").Array(), func(r gjson.Result) bool { return r.Str == name.Str })
		value, err := c.askField(ctx, cmp.Or(field.Get("title").Str, name.Str), field, required)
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
func (c *Console) askField(ctx context.Context, label string, field gjson.Result, required bool) (json.RawMessage, error) {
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
		line, err := c.Line(ctx, fmt.Sprintf("  %s (%s): ", label, strings.Join(hints, "; ")))
		if err != nil || line == "" && !required {
			return nil, err
		}
		value, err := fieldValue(field, line)
		if err == nil {
			return value, nil
		}
		fmt.Fprintf(c.Err, "    %v\n", err)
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
			return nil, fmt.Errorf("its length must be within %s", field.Get("{minLength,maxLength}").Raw)
		}
		return json.Marshal(line)
	case kind == "array":
		if outside(float64(len(words)), "minItems", "maxItems") {
			return nil, fmt.Errorf("the number of items must be within %s", field.Get("{minItems,maxItems}").Raw)
		}
		return json.Marshal(words)
	case !gjson.Valid(line) || number.Type != gjson.Number || kind == "integer" && strings.ContainsAny(line, ".eE"):
		return nil, fmt.Errorf("that is not a valid %s", kind)
	case outside(number.Num, "minimum", "maximum"):
		return nil, fmt.Errorf("it must be within %s", field.Get("{minimum,maximum}").Raw)
	}
	return json.RawMessage(line), nil
}
