package lenient

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const (
	oslo   = `weather {"city":"Oslo"}`
	hermes = `{"name": "weather", "arguments": {"city": "Oslo"}}`
	tagged = "<tool_call>\n" + hermes + "\n</tool_call>"
)

// spellings holds replies, and the calls that each ends in.
var spellings = map[string]struct{ reply, calls string }{
	"Hermes":             {tagged, oslo},
	"Hermes, twice":      {tagged + "\n" + tagged + "<|im_end|>\n", oslo + "; " + oslo},
	"no closing tag":     {"<tool_call>" + hermes, oslo},
	"no opening tag":     {hermes + "\n</tool_call>", oslo},
	"no arguments":       {`<tool_call>{"name": "now"}</tool_call>`, "now {}"},
	"a brace too many":   {"<tool_call>" + hermes + "}</tool_call>", oslo},
	"a fence in the tag": {"<tool_call>\n```json\n" + hermes + "\n```\n</tool_call>", oslo},
	"Python's quotes":    {`<tool_call>{'name': 'say', 'arguments': {'text': 'it\'s "<b>"', 'loud': True,}}</tool_call>`, `say {"text":"it's \"<b>\"","loud":true}`},
	"tags in a value":    {"<tool_call>{\"name\":\"say\",\"arguments\":{\"text\":\"```\n</tool_call>\"}}</tool_call>", "say {\"text\":\"```\\n</tool_call>\"}"},
	"bare":               {hermes, oslo},
	"bare, indented":     {"{\n    \"arguments\": {\n        \"city\": \"Oslo\"\n    },\n    \"name\": \"weather\"\n}", oslo},
	"OpenAI's own":       {`{"id":"1","type":"function","function":{"name":"weather","arguments":"{\"city\":\"Oslo\"}"}}`, oslo},
	"Llama, bare":        {`{"type": "function", "name": "weather", "parameters": {"city": "Oslo"}}; {"name": "now", "parameters": {}}`, oslo + "; now {}"},
	"Llama, tagged":      {`<|python_tag|>{"name": "weather", "parameters": {"city": "Oslo"}}<|eom_id|>`, oslo},
	"Llama, function":    {`<function=weather>{"city": "Oslo"}</function>`, oslo},
	"pythonic":           {`[weather(city="Oslo"), plot(xs=[1, -2.5e3], o={'a': None})]`, oslo + `; plot {"xs":[1,-2.5e3],"o":{"a":null}}`},
	"LFM":                {`<|tool_call_start|>[weather(city="Oslo")]<|tool_call_end|>`, oslo},
	"Qwen3-Coder":        {"<tool_call>\n<function=save>\n<parameter=text>\n a\nb\n\n</parameter>\n<parameter=n>\n2\n</parameter>\n</function>\n</tool_call>", `save {"text":" a\nb\n","n":"2"}`},
	"Qwen3-Coder, bare":  {"<function=weather><parameter=city>Oslo</parameter></function>", oslo},
	"GLM":                {"<tool_call>weather\n<arg_key>city</arg_key>\n<arg_value>Oslo</arg_value>\n</tool_call><tool_call>now</tool_call>", oslo + "; now {}"},
	"Mistral, a list":    {"[TOOL_CALLS] [" + hermes + "]", oslo},
	"Mistral, by name":   {`[TOOL_CALLS]weather[ARGS]{"city": "Oslo"}[TOOL_CALLS]now[CALL_ID]a1b2c3d4e[ARGS]{}`, oslo + "; now {}"},
	"DeepSeek V3":        {"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>weather\n```json\n{\"city\": \"Oslo\"}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>", oslo},
	"DeepSeek V3.1":      {`<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>weather<｜tool▁sep｜>{"city": "Oslo"}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`, oslo},
	"DeepSeek V3.2":      {`<｜DSML｜function_calls><｜DSML｜invoke name="weather"><｜DSML｜parameter name="city" string="true">Oslo</｜DSML｜parameter></｜DSML｜invoke></｜DSML｜function_calls>`, oslo},
	"MiniMax":            {`<minimax:tool_call><invoke name="weather"><parameter name="city">Oslo</parameter></invoke></minimax:tool_call>`, oslo},
	"Gemma 3":            {"```tool_code\nprint(weather(city='Oslo'))\nnow()\n```", oslo + "; now {}"},
	"Gemma 4":            {`<|tool_call>call:weather{city:<|"|>Oslo<|"|>}<tool_call|>`, oslo},
	"FunctionGemma":      {`<start_function_call>call:weather{city:<escape>Oslo<escape>}<end_function_call>`, oslo},
	"Granite 3":          {"<|tool_call|>[" + hermes + "]", oslo},
	"Phi":                {"functools[" + hermes + "]", oslo},
	"LM Studio":          {"[TOOL_REQUEST]\n" + hermes + "\n[END_TOOL_REQUEST]", oslo},
	"Kimi":               {`<|tool_calls_section_begin|><|tool_call_begin|>functions.weather:0<|tool_call_argument_begin|>{"city": "Oslo"}<|tool_call_end|><|tool_calls_section_end|>`, "functions." + oslo},
	"gpt-oss":            {`<|start|>assistant<|channel|>commentary to=functions.weather <|constrain|>json<|message|>{"city":"Oslo"}<|call|>`, "functions." + oslo},
}

var noCalls = map[string]string{
	"in a fence":           "So:\n```\n" + tagged + "\n```",
	"in an open fence":     "So:\n~~~json\n" + hermes,
	"in a longer fence":    "````\n```\n" + tagged,
	"Gemma's, quoted":      "````md\n```tool_code\nnow()\n```",
	"in a code span":       "Write `<tool_call>" + hermes + "</tool_call>`",
	"in indented code":     "So:\n\n    " + hermes,
	"in a quotation":       "It said:\n> <tool_call>" + hermes + "</tool_call>",
	"before more words":    tagged + "\nThat is how.",
	"bare, in a sentence":  "You could send " + hermes,
	"Python in a sentence": "Call it so:\nweather(city='Oslo')",
	"cut in a value":       `<tool_call>{"name": "weather", "arguments": {"city": "Os`,
	"cut before a brace":   `<tool_call>{"name": "weather", "arguments": {"city": "Oslo"}</tool_call>`,
	"cut after a tag":      tagged + "<tool_call>",
	"cut in a list":        "[" + hermes + ",\n" + hermes,
	"cut between elements": "<tool_call>weather<arg_key>city</arg_key><arg_value>Oslo</arg_value>",
	"an element not ended": "<function=save>\n<parameter=a>\n1\n<parameter=b>\n2\n</parameter>\n</function>",
	"inside a cut call":    "<function=save><parameter=text>\n" + tagged,
	"inside a cut f(…)":    "save(text='Send this:\n" + hermes,
	"inside other data":    "{\"example\":\n" + hermes + "}",
	"a brace too early":    `{"name": "weather", "arguments": {"city": "Oslo"}}}, "unit": "C"}}`,
	"a definition":         `{"name": "weather", "description": "Tells it.", "parameters": {"type": "object"}}`,
	"data with a name":     `{"name": "weather"}`,
	"by position":          `[weather("Oslo")]`,
	"an unknown escape":    `{"name": "open", "arguments": {"path": "C:\new\dir"}}`,
	"an empty list":        "[]",
	"too deep":             `{"name": "f", "arguments": {"a": ` + strings.Repeat("[", 100) + strings.Repeat("]", 100) + "}}",
	"too many":             "[" + strings.Repeat("now(),", maxCalls+1) + "]",
}

func describe(calls []Call) string {
	var parts []string
	for _, call := range calls {
		parts = append(parts, call.Name+" "+call.Arguments)
	}
	return strings.Join(parts, "; ")
}

func TestEachSpellingIsFoundAfterAnyText(t *testing.T) {
	for name, c := range spellings {
		for _, text := range []string{"", "I use <tool_call> tags, as a[0] < b.\n```go\nf()\n```\nNow [I look](x)."} {
			if before, calls := FindCalls(text + "\n" + c.reply); before != text || describe(calls) != c.calls {
				t.Errorf("%s: found %q after %q, want %q", name, describe(calls), before, c.calls)
			}
		}
	}
	for reply, want := range map[string]string{"Looking." + tagged: "Looking.", "weather(city='Oslo')\n": "", "\n" + hermes + "}": ""} {
		if before, calls := FindCalls(reply); before != want || describe(calls) != oslo {
			t.Errorf("%q: found %q after %q", reply, describe(calls), before)
		}
	}
}

func TestWhatIsQuotedOrUnfinishedIsNoCall(t *testing.T) {
	for name, reply := range noCalls {
		if before, calls := FindCalls(reply); calls != nil || before != reply {
			t.Errorf("%s: found %q after %q", name, describe(calls), before)
		}
	}
}

func TestACallIsHeldBackWhileItArrivesAndAnAnswerIsNot(t *testing.T) {
	const text = "I look.\n"
	for name, c := range spellings {
		for n := len(toolCodeTag); n <= len(c.reply); n++ {
			if start := CallStart(text + c.reply[:n]); start != len(text) {
				t.Errorf("%s: %q is held from %d", name, c.reply[:n], start)
			}
		}
	}
	for _, answer := range []string{"Plain words", `{"rows": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12`, "If a < b, then the first of the two is the smaller one"} {
		if start := CallStart(answer); start != len(answer) {
			t.Errorf("%q is held from %d", answer, start)
		}
	}
}

func FuzzFindCalls(f *testing.F) {
	for _, c := range spellings {
		f.Add(c.reply)
	}
	for _, reply := range noCalls {
		f.Add(reply)
	}
	f.Fuzz(func(t *testing.T, reply string) {
		before, calls := FindCalls(reply)
		if calls == nil && before != reply || calls != nil && !strings.HasPrefix(strings.TrimSpace(reply), before) || CallStart(reply) > len(reply) {
			t.Errorf("the text before the calls is %q", before)
		}
		for _, call := range calls {
			if call.Name == "" || !json.Valid([]byte(call.Arguments)) || !gjson.Parse(call.Arguments).IsObject() {
				t.Errorf("found %+v", call)
			}
		}
		if !strings.Contains(reply, "~~~~") {
			if _, calls := FindCalls("~~~~\n" + reply); calls != nil {
				t.Errorf("found %q in a code block", describe(calls))
			}
		}
	})
}

// FuzzAPrintedCallIsReadWholeOrNotAtAll prints a text as a call's first argument in each family
// of spellings, and reads each start of the reply that lacks from cut to cut+7 bytes.
func FuzzAPrintedCallIsReadWholeOrNotAtAll(f *testing.F) {
	for _, text := range []string{"", "Oslo", " a\n\n\tb\n", `it's "C:\new"`, "é\u2028😀\x00", `"}}</tool_call>`, "```\n" + tagged, "x\n" + hermes, "x\n[now()]"} {
		for cut := 0; cut < len(text)+100; cut += 8 {
			f.Add(text, uint8(cut))
		}
	}
	f.Fuzz(func(t *testing.T, text string, cut uint8) {
		if !utf8.ValidString(text) {
			return
		}
		literal, _ := json.Marshal(text)
		for _, c := range []struct{ start, value, end, ambiguous string }{
			{`<tool_call>{"name":"say","arguments":{"text":`, string(literal), `,"z":"end"}}</tool_call>`, ""},
			{`{"arguments":{"text":`, string(literal), `,"z":"end"},"name":"say"}`, ""},
			{`[TOOL_CALLS]say[ARGS]{"text":`, string(literal), `,"z":"end"}`, ""},
			{`[say(text='`, strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text), `', z="end")]`, ""},
			{`say(text='`, strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text), `', z="end")`, ""},
			{`<|tool_call>call:say{text:<|"|>`, text, `<|"|>,z:<|"|>end<|"|>}<tool_call|>`, `<|"|`},
			{"<function=say>\n<parameter=text>\n", text, "\n</parameter>\n<parameter=z>\nend\n</parameter>\n</function>", "parameter"},
			{"<tool_call>say<arg_key>text</arg_key><arg_value>", text, "</arg_value><arg_key>z</arg_key><arg_value>end</arg_value></tool_call>", "</arg_value>"},
		} {
			if c.ambiguous != "" && strings.Contains(text, c.ambiguous) { // The spelling has no way to escape it.
				continue
			}
			reply := c.start + c.value + c.end
			for n := max(len(reply)-int(cut)-7, 0); n <= len(reply)-int(cut); n++ {
				before, calls := FindCalls(reply[:n])
				if calls == nil && n < len(reply) {
					continue
				}
				var got struct{ Text, Z string }
				if len(calls) != 1 || before != "" || calls[0].Name != "say" || json.Unmarshal([]byte(calls[0].Arguments), &got) != nil || got.Text != text || got.Z != "end" {
					t.Fatalf("%q gave %q after %q", reply[:n], describe(calls), before)
				}
			}
		}
	})
}

// BenchmarkFindCalls shows that the time for each byte does not grow with a reply, even one of false starts.
func BenchmarkFindCalls(b *testing.B) {
	for name, piece := range map[string]string{"prose": "The pump runs well today.\n", "false starts": `<tool_call>{"name": [` + "\n"} {
		for size, repeats := range map[string]int{"short": 1 << 8, "long": 1 << 14} {
			reply := strings.Repeat(piece, repeats)
			b.Run(name+"/"+size, func(b *testing.B) {
				b.SetBytes(int64(len(reply)))
				for b.Loop() {
					FindCalls(reply)
				}
			})
		}
	}
}
