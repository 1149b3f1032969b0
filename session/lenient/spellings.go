package lenient

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	functionTag = "<function="
	phiTag      = "functools["
	toolCodeTag = "```tool_code"
)

// openingTags announce a call. Servers strip some tags and models mix them, so
// any spelling may follow any tag, and a closing tag need not match.
var openingTags = []string{
	"<tool_call>",                      // Hermes, Qwen, SmolLM, GLM, Granite 4
	"<|tool_call|>", "<function_call>", // Granite 3, Phi
	"<|python_tag|>", "<|python_start|>", // Llama
	"[TOOL_CALLS]",                                                                                // Mistral
	"[TOOL_REQUEST]",                                                                              // LM Studio
	"<｜tool▁calls▁begin｜>", "<｜tool▁call▁begin｜>", "<｜DSML｜function_calls>", "<｜DSML｜tool_calls>", // DeepSeek
	"<|tool_call>", "<start_function_call>", toolCodeTag, // Gemma
	"<|tool_calls_section_begin|>", "<|tool_call_begin|>", // Kimi
	"<|tool_call_start|>",                             // LFM
	"<|start|>assistant", "<|channel|>commentary to=", // gpt-oss
	"<minimax:tool_call>", "<function_calls>", "<tool_calls>",
}

// closingTags end a call, or the model's turn.
var closingTags = []string{
	"</tool_call>", "<|/tool_call|>", "</function_call>", "<|python_end|>", "[END_TOOL_REQUEST]",
	"<｜tool▁call▁end｜>", "<｜tool▁calls▁end｜>", "</｜DSML｜function_calls>", "</｜DSML｜tool_calls>",
	"<tool_call|>", "<|tool_response>", "<end_function_call>", "<start_function_response>",
	"<|tool_call_end|>", "<|tool_calls_section_end|>", "<|call|>", "</minimax:tool_call>", "</function_calls>", "</tool_calls>",
	"<|eom_id|>", "<|eot_id|>", "<|im_end|>", "<|end|>", "<|end_of_text|>", "</s>", "<end_of_turn>", "<｜end▁of▁sentence｜>",
}

// argumentTags stand between a tool's name and its arguments.
var argumentTags = []string{"[ARGS]", "<｜tool▁sep｜>", "<|tool_call_argument_begin|>", "<|constrain|>", "json", "<|message|>"}

// These are the members of a call in JSON. With any other it is data, or a tool's definition.
var (
	nameKeys     = []string{"name", "tool", "function"}
	argumentKeys = []string{"arguments", "parameters", "args", "input"}
	ignoredKeys  = []string{"type", "id"}
)

// A parser reads calls in any spelling. Each method reads one, and reports whether it was well formed.
type parser struct {
	reader
	calls  []Call
	tagged bool // an opening tag has been read
	fenced bool // a fence that belongs to a call is open
}

func newParser(text string, start int) *parser { return &parser{reader: reader{text, start}} }

// callsToEnd reports whether the rest of the text is calls and nothing else.
func (p *parser) callsToEnd() bool {
	awaited := false // A tag with no call after it was cut off.
	leads := strings.TrimSpace(p.text[:p.pos]) == ""
	for p.skipSpace(); p.rest() != ""; p.skipSpace() {
		switch {
		case p.take(toolCodeTag), p.tagged && p.take("```json"):
			p.tagged, p.fenced, awaited = true, true, true
		case p.take(openingTags...):
			p.tagged, awaited = true, true
		case p.fenced && p.take("```"):
			p.fenced = false
		case len(p.calls) > 0 && (p.take(closingTags...) || p.take(";", ",")):
		case len(p.calls) > 0 && (p.tagged || leads) && p.take("}"): // Nothing before is open, so the brace is one too many.
		case p.call() && len(p.calls) <= maxCalls:
			awaited = false
		default:
			return false
		}
	}
	return len(p.calls) > 0 && !awaited
}

func (p *parser) call() bool {
	switch {
	case p.peek("{"):
		return p.jsonCall()
	case p.take("[", phiTag):
		return !p.peek("]") && p.list("]", func() bool {
			if p.peek("{") {
				return p.jsonCall()
			}
			return p.pythonCall()
		})
	case p.take(functionTag):
		return p.functionElement()
	case p.tagged && p.take(`<invoke name="`):
		return p.invokeElement("")
	case p.tagged && p.take(`<｜DSML｜invoke name="`):
		return p.invokeElement("｜DSML｜")
	case p.tagged && p.take("print("):
		return p.pythonCall() && p.take(")")
	}
	return p.tagged && p.namedCall()
}

func (p *parser) add(call Call, ok bool) bool {
	p.calls = append(p.calls, call)
	return ok && call.Name != "" && strings.HasPrefix(call.Arguments, "{")
}

// jsonCall reads {"name": "f", "arguments": {"a": 1}}, which may be wrapped as in OpenAI's API.
func (p *parser) jsonCall() bool {
	// The first key tells most data from a call, so a long answer in JSON is not held back.
	ahead := reader{p.text, p.pos + 1}
	if key, ok := ahead.key(); ok && ahead.peek(":") && !slices.Contains(slices.Concat(nameKeys, argumentKeys, ignoredKeys), gjson.Parse(key).Str) {
		return false
	}
	text, ok := p.literal(0)
	if !ok {
		return false
	}
	members := gjson.Parse(text)
	if inner := members.Get("function"); inner.IsObject() {
		members = inner
	}
	var call Call
	for key, value := range members.ForEach {
		switch {
		case slices.Contains(nameKeys, key.Str) && call.Name == "":
			call.Name = value.Str
		case slices.Contains(argumentKeys, key.Str) && call.Arguments == "":
			arguments, whole := parseLiteral(cmp.Or(value.String(), "{}")) // They may be null, or inside a string.
			call.Arguments, ok = strings.TrimSpace(arguments), ok && whole
		case !slices.Contains(ignoredKeys, key.Str):
			return false
		}
	}
	if p.tagged {
		call.Arguments = cmp.Or(call.Arguments, "{}")
	}
	return p.add(call, ok)
}

// pythonCall reads f(a=1).
func (p *parser) pythonCall() bool { return p.keywordArguments(p.word()) }

func (p *parser) keywordArguments(name string) bool {
	if !p.take("(") {
		return false
	}
	arguments, ok := p.members("=", ")", 0)
	return p.add(Call{Name: name, Arguments: arguments}, ok)
}

// namedCall reads a name that follows a tag, and then its arguments in any spelling.
func (p *parser) namedCall() bool {
	p.take("call:", "function<｜tool▁sep｜>")
	name := p.word()
	switch {
	case p.peek("("):
		return p.keywordArguments(name)
	case p.peek("<arg_key>"), p.peek("</tool_call>"):
		return p.elements(name, "</tool_call>", func() (string, string, bool) { // GLM
			key, ok := p.between("<arg_key>", "</arg_key>")
			value, closed := p.between("<arg_value>", "</arg_value>")
			return key, value, ok && closed
		})
	case p.take(":", "[CALL_ID]"):
		p.word() // Kimi and Mistral number their calls.
	}
	for _, tag := range argumentTags {
		p.take(tag)
	}
	p.fenced = p.take("```json") || p.fenced
	arguments, ok := p.literal(0)
	return p.add(Call{Name: name, Arguments: arguments}, ok)
}

// functionElement reads the rest of <function=f>, which holds Llama's JSON or Qwen3-Coder's <parameter=a>1</parameter>.
func (p *parser) functionElement() bool {
	name := p.word()
	if !p.take(">") {
		return false
	}
	if p.peek("{") {
		arguments, ok := p.literal(0)
		return p.add(Call{Name: name, Arguments: arguments}, ok && p.take("</function>"))
	}
	return p.elements(name, "</function>", func() (string, string, bool) {
		key, ok := p.between("<parameter=", ">")
		if !ok {
			return "", "", false
		}
		value, closed := p.until("</parameter>")
		// The value has lines of its own. If it holds the next parameter, its own end is missing.
		return key, strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n"), closed && !strings.Contains(value, "\n<parameter=")
	})
}

// invokeElement reads the rest of <invoke name="f"><parameter name="a">1</parameter></invoke>, whose tags may have a prefix.
func (p *parser) invokeElement(prefix string) bool {
	name := p.word()
	return p.take(`">`) && p.elements(name, "</"+prefix+"invoke>", func() (string, string, bool) {
		attributes, ok := p.between("<"+prefix+`parameter name="`, ">")
		if !ok {
			return "", "", false
		}
		key, _, _ := strings.Cut(attributes, `"`)
		value, closed := p.until("</" + prefix + "parameter>")
		return key, value, closed
	})
}

// elements reads arguments whose values are plain text, up to end.
func (p *parser) elements(name, end string, next func() (key, value string, ok bool)) bool {
	var pairs []string
	for !p.take(end) {
		key, value, ok := next()
		if !ok {
			return false
		}
		pairs = append(pairs, quote(strings.TrimSpace(key))+":"+quote(value))
	}
	return p.add(Call{Name: name, Arguments: object(pairs), Untyped: true}, true)
}

func (p *parser) between(start, end string) (string, bool) {
	if !p.take(start) {
		return "", false
	}
	return p.until(end)
}
