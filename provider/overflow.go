package provider

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/triptych/triptych/provider/base/lazyregexp"
)

// tooLong matches a sentence of the kind "the prompt is more than fits", in either order.
var tooLong = lazyregexp.New(`\b(?:prompt|input|context|request|conversation|messages?|payload)\b[^.;]{0,60}\btoo (?:long|large|big)` +
	`|\b(?:prompt|input|tokens?|context|length)\b[^;]{0,80}\b(?:exceed|(?:greater|longer|larger|more) than)[^.;]{0,60}\b(?:context|tokens?|limit|maximum|window)` +
	`|exceed[^.;]{0,40}\b(?:context|token limit)|too many (?:input |prompt )?tokens|max(?:imum)? (?:context|prompt|input|model) (?:length|limit|size|window)` +
	`|context (?:length|size|window)[^.;]{0,20}(?:exceeded|full|overflow)|reduce the length of|range of input length|while limit is|tokens \+ .max_new_tokens`)

// isOverflow goes by the status, the code and the type, and only then by the words.
func (e *Error) isOverflow(status int, text string) bool {
	if containsAny(e.code, "context_length", "context_size", "context_window", "contextwindow", "context_overflow", "request_too_large", "prompt_too_long", "input_too_long") ||
		strings.Contains(e.code, "string_above_max_length") && containsAny(e.param, ".content", ".output") {
		return true
	}
	// An image, a tool or a name can be too large too, and a shorter history would not help.
	if containsAny(text, "image", "tools[", "tools.", "schema", "per minute", "per min") {
		return false
	}
	aboutHistory := e.param == "" || containsAny(e.param, "messages", "input", "prompt") && !containsAny(e.param, "id", "name")
	aboutReplyOnly := containsAny(text, "max_tokens", "max_completion_tokens", "output tokens") && !containsAny(text, "context", "input", "prompt")
	return status == http.StatusRequestEntityTooLarge || (aboutHistory || strings.Contains(text, "context")) && !aboutReplyOnly && tooLong().MatchString(text)
}

var windowPattern = lazyregexp.New(strings.ReplaceAll(strings.Join([]string{
	`(?:context|prompt|model) (?:length|window|size)(?: is| of)?(?: only)? \(?NUMBER`,
	`> NUMBER maximum`,
	`context limit: [\d +]+> NUMBER`,
	`exceeds the maximum[a-z ]*\(?NUMBER`,
	`NUMBER maximum context length`,
	`n_ctx: NUMBER`,
	`(?:configured limit of|max_new_tokens. must be <=|while limit is|token limit:|input length should be \[1,) NUMBER`,
}, "|"), "NUMBER", `(\d[\d,]{2,10})`))

// namedWindow finds the size of the context window in an overflow's message.
func namedWindow(text string) int {
	match := windowPattern().FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	window, _ := strconv.Atoi(strings.ReplaceAll(cmp.Or(match[1:]...), ",", "")) // the pattern allows only digits
	return window
}
