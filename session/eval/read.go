package eval

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/provider/base/textfile"
	"github.com/triptych/triptych/provider/base/yamltree"
	"github.com/triptych/triptych/provider/profiles"
	"github.com/triptych/triptych/session"
)

// Efforts are the levels of reasoning that a variant may ask for.
var Efforts = append([]string{"off"}, profiles.Efforts...)

const (
	// maxItems and maxTextBytes bound all of a file's lists and texts, which aliases could multiply.
	maxItems, maxTextBytes = 200_000, 64 << 20
	// maxCells bounds the product of a file's cases, models and variants.
	maxCells       = 100_000
	maxRegexpBytes = 4096
)

// Read returns a file's suite, or its first fault with the line.
func Read(path string) (*Suite, error) {
	text, err := textfile.Read(path, yamltree.MaxBytes)
	if err != nil {
		return nil, err
	}
	r, err := parse(text)
	if err != nil {
		return nil, yamltree.InFile(path, err)
	}
	if len(r.suite.Cases) == 0 {
		return nil, fmt.Errorf("%s has no cases; keep one from the Trace pane, or list them under \"cases:\"", path)
	}
	r.suite.File = path
	return &r.suite, nil
}

// IsSuite reports whether a file is meant for [Read], rather than being one of checks.
func IsSuite(path string) bool {
	text, _ := textfile.Read(path, yamltree.MaxBytes) // Either reader will say what is wrong with it.
	document, err := yamltree.Parse(text, "cases")
	if err != nil || document.Root == nil || document.Root.Kind != yaml.MappingNode {
		return false
	}
	return !slices.ContainsFunc(document.Root.Content, func(key *yaml.Node) bool { return key.Value == "checks" })
}

// A reader keeps the first fault that it meets, and reads nothing of worth after it.
type reader struct {
	*yamltree.Document
	top   map[string]*yaml.Node
	suite Suite
	seen  int // items of lists
	bytes int // of texts
	err   error
}

func parse(text string) (*reader, error) {
	document, err := yamltree.Parse(text, "cases")
	if err != nil {
		return nil, err
	}
	r := &reader{Document: document}
	r.top = r.fields(r.Root, "runs", "models", "variants", "cases")
	s := &r.suite
	s.Runs, s.Variants = defaultRuns, []Variant{{Name: Base}}
	if runs := r.count(r.top["runs"], "runs", 1, MaxRuns); runs != nil {
		s.Runs = *runs
	}
	s.Models = r.texts(r.top["models"], "models")
	taken := map[string]bool{Base: true}
	for _, node := range r.items(r.top["variants"]) {
		v := r.variant(node)
		r.require(!taken[v.Name], node, "there is already a variant called %.60q", v.Name)
		s.Variants, taken[v.Name] = append(s.Variants, v), true
	}
	clear(taken)
	for _, node := range r.items(r.top["cases"]) {
		c := r.testCase(node)
		r.require(!taken[c.Name], node, "there is already a case called %.60q", c.Name)
		s.Cases, taken[c.Name] = append(s.Cases, c), true
	}
	r.require(len(s.Cases)*len(s.Variants)*max(len(s.Models), 1) <= maxCells, r.top["cases"],
		"the cases, models and variants make over %d combinations; split the file", maxCells)
	return r, r.err
}

// spend counts a text in, and reports whether reading may go on.
func (r *reader) spend(node *yaml.Node) bool {
	if node != nil {
		r.bytes += len(node.Value)
		r.require(r.bytes <= maxTextBytes, node, "the file's texts, with their aliases, are over %d MiB", maxTextBytes>>20)
	}
	return r.err == nil
}

func (r *reader) note(err error) { r.err = cmp.Or(r.err, err) }

func (r *reader) require(holds bool, node *yaml.Node, format string, args ...any) {
	if !holds && r.err == nil {
		r.err = yamltree.At(node, format, args...)
	}
}

func (r *reader) fields(node *yaml.Node, known ...string) map[string]*yaml.Node {
	if yamltree.IsNull(node) || r.err != nil {
		return nil
	}
	fields, err := yamltree.Fields(node, known...)
	r.note(err)
	return fields
}

func (r *reader) items(node *yaml.Node) []*yaml.Node {
	if r.err != nil {
		return nil
	}
	items := yamltree.Items(node)
	r.seen += len(items)
	r.require(r.seen <= maxItems, node, "the file's lists, with their aliases, have over %d items", maxItems)
	return items
}

func (r *reader) text(node *yaml.Node) (text string) {
	if r.spend(node) {
		r.note(yamltree.ReadText(node, &text))
	}
	return text
}

func (r *reader) optionalText(node *yaml.Node) *string {
	if node == nil {
		return nil
	}
	return new(r.text(node))
}

func (r *reader) texts(node *yaml.Node, key string) []string {
	items := r.items(node)
	if len(items) == 0 || slices.ContainsFunc(items, func(item *yaml.Node) bool { return !r.spend(item) }) {
		return nil
	}
	texts, err := yamltree.Texts(node, key)
	r.note(err)
	return texts
}

func (r *reader) flag(node *yaml.Node) (on bool) {
	r.note(yamltree.ReadFlag(node, &on))
	return on
}

// number takes a quoted number too, and a percentage.
func (r *reader) number(node *yaml.Node, key string, least, most float64) *float64 {
	if yamltree.IsNull(node) {
		return nil
	}
	digits, percent := strings.CutSuffix(node.Value, "%")
	n, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if percent {
		n /= 100
	}
	r.require(err == nil && n >= least && n <= most, node, "%q takes a number from %g to %g, not %.60q", key, least, most, node.Value)
	return &n
}

func (r *reader) count(node *yaml.Node, key string, least, most int) *int {
	n := r.number(node, key, float64(least), float64(most))
	if n == nil {
		return nil
	}
	r.require(*n == math.Trunc(*n), node, "%q takes a whole number", key)
	return new(int(*n))
}

func (r *reader) object(node *yaml.Node, key string) json.RawMessage {
	if !r.spend(node) {
		return nil
	}
	object, err := r.Object(node, key)
	r.note(err)
	return object
}

// tool reads the name of a tool, and notes it for [Suite.Check].
func (r *reader) tool(node *yaml.Node) string {
	name := r.text(node)
	r.require(name != "", node, "expected the name of a tool")
	r.suite.mentions = append(r.suite.mentions, mention{name, node.Line})
	return name
}

func (r *reader) tools(node *yaml.Node) []string {
	names := []string{}
	for _, item := range r.items(node) {
		names = append(names, r.tool(item))
	}
	return names
}

func (r *reader) variant(node *yaml.Node) Variant {
	f := r.fields(node, "name", "system_prompt", "tools", "offer", "reasoning_effort", "temperature")
	v := Variant{
		Name: r.text(f["name"]), SystemPrompt: r.optionalText(f["system_prompt"]),
		Effort: r.text(f["reasoning_effort"]), Temperature: r.number(f["temperature"], "temperature", 0, 100),
	}
	r.require(v.Name != "", node, `this variant has no "name"`)
	r.require(v.Effort == "" || slices.Contains(Efforts, v.Effort), f["reasoning_effort"], "%.60q is no effort%s",
		v.Effort, cmp.Or(suggest.Hint(v.Effort, Efforts), "; they are "+strings.Join(Efforts, ", ")))
	if f["offer"] != nil {
		v.Offer = r.tools(f["offer"])
	}
	if tools := f["tools"]; !yamltree.IsNull(tools) {
		v.Tools = r.edits(tools)
	}
	return v
}

func (r *reader) edits(node *yaml.Node) Edits {
	r.require(node.Kind == yaml.MappingNode, node, `"tools" takes changes by tool, such as {dp-get: {description: Read a point.}}; "offer" takes a list`)
	edits := Edits{}
	r.seen += len(node.Content)
	for i := 0; i+1 < len(node.Content) && r.err == nil; i += 2 {
		name, f := r.tool(node.Content[i]), r.fields(node.Content[i+1], "description", "input_schema")
		_, repeated := edits[name]
		r.require(!repeated, node.Content[i], "%.60q is given twice", name)
		r.require(len(f) > 0 && !strings.Contains(name, "*"), node.Content[i], `name one tool, with a "description" or an "input_schema"`)
		edit := Edit{Description: r.optionalText(f["description"])}
		if f["input_schema"] != nil {
			edit.InputSchema = r.object(f["input_schema"], "input_schema")
		}
		edits[name] = edit
	}
	r.require(r.seen <= maxItems, node, "the file's variants, with their aliases, change over %d tools", maxItems)
	return edits
}

func (r *reader) testCase(node *yaml.Node) Case {
	f := r.fields(node, "name", "prompt", "messages", "first_reply", "results", "expect", "pass")
	c := Case{
		Name:    cmp.Or(r.text(f["name"]), fmt.Sprint("case ", len(r.suite.Cases)+1)),
		History: r.history(node, f), FirstReply: r.flag(f["first_reply"]), Expect: r.expect(f["expect"]), Pass: 1,
	}
	if pass := r.number(f["pass"], "pass", 0, 1); pass != nil {
		c.Pass = *pass
	}
	if f["results"] != nil {
		c.Results = []Recorded{}
	}
	for _, item := range r.items(f["results"]) {
		f := r.fields(item, "tool", "arguments", "text", "is_error")
		c.Results = append(c.Results, Recorded{r.pattern(item, f), r.resultText(f["text"]), r.flag(f["is_error"])})
	}
	return c
}

// resultText takes JSON that was typed without quotes as the text that it spells.
func (r *reader) resultText(node *yaml.Node) string {
	if node == nil || node.Kind == yaml.ScalarNode {
		return r.text(node)
	}
	text, err := r.JSON(node)
	r.note(err)
	return string(text)
}

// history is a case's messages, followed by its prompt.
func (r *reader) history(node *yaml.Node, f map[string]*yaml.Node) []session.Entry {
	var messages session.Messages
	for _, item := range r.items(f["messages"]) {
		r.fields(item, "role", "content", "name", "tool_calls", "tool_call_id", "reasoning_content", "reasoning", "refusal", "annotations", "audio", "function_call")
		var message provider.Message
		err := json.Unmarshal(r.object(item, "messages"), &message)
		r.require(err == nil, item, "%v", err)
		messages.Add(message)
	}
	if prompt := r.text(f["prompt"]); strings.TrimSpace(prompt) != "" {
		messages.AddUser(prompt)
	}
	entries, err := session.FromMessages(messages)
	switch {
	case len(messages) == 0:
		err = errors.New(`this case has no "prompt" or "messages"`)
	case err == nil && !slices.Contains([]session.Kind{session.KindPrompt, session.KindResult}, entries[len(entries)-1].Kind):
		err = errors.New("the last message must be the user's or a tool's, for the model to answer")
	case err == nil && isBlankPrompt(entries[len(entries)-1]):
		err = errors.New(`the last message has no "content"`)
	}
	r.require(err == nil, cmp.Or(f["messages"], node), "%v", err)
	return entries
}

func isBlankPrompt(e session.Entry) bool {
	return e.Kind == session.KindPrompt && strings.TrimSpace(e.Message.Content) == "" && len(e.Message.Images) == 0
}

func (r *reader) pattern(node *yaml.Node, f map[string]*yaml.Node) Pattern {
	if r.require(f["tool"] != nil, node, `this names no "tool"`); r.err != nil {
		return Pattern{}
	}
	return Pattern{r.tool(f["tool"]), string(r.object(f["arguments"], "arguments"))}
}

func (r *reader) expect(node *yaml.Node) Expect {
	f := r.fields(node, "calls", "in_order", "never", "contains", "matches", "max_calls")
	e := Expect{InOrder: r.flag(f["in_order"]), Never: r.tools(f["never"]), MaxCalls: r.count(f["max_calls"], "max_calls", 0, MaxRuns)}
	r.require(f["contains"] == nil || !yamltree.IsNull(f["contains"]), f["contains"], `"contains" is empty; put quotes around text with "#"`)
	e.Contains = r.texts(f["contains"], "contains")
	for _, item := range r.items(f["calls"]) {
		if item.Kind == yaml.ScalarNode {
			e.Calls = append(e.Calls, Pattern{r.tool(item), "{}"})
		} else {
			e.Calls = append(e.Calls, r.pattern(item, r.fields(item, "tool", "arguments")))
		}
	}
	if f["matches"] != nil {
		pattern := r.text(f["matches"])
		if r.require(len(pattern) <= maxRegexpBytes, f["matches"], `"matches" takes at most %d bytes`, maxRegexpBytes); r.err != nil {
			return e
		}
		var err error
		e.Matches, err = regexp.Compile(pattern)
		r.require(err == nil, f["matches"], "%v", err)
		r.require(pattern != "", f["matches"], `"matches" is empty; put quotes around text with "#"`)
	}
	return e
}
