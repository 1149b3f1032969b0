package provider

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

func isOverflow(code, text string) bool {
	return containsAny(code, "context_length_exceeded", "exceed_context_size", "context_window_exceeded", "request_too_large") || containsAny(text,
		"exceeds the context window", "maximum context length", "prompt is too long", "exceeds the maximum number of tokens",
		"reduce the length of the messages", "greater than the context length", "exceeds the available context size",
		"context length exceeded", "exceeds the context length", "exceed context limit", "maximum prompt length",
		"context size has been exceeded", "longer than the maximum model length", "is too large to process",
		"longer than the model's context length", "input tokens exceed the configured limit", "`inputs` tokens + `max_new_tokens`",
		"maximum context limit", "maximum input length is", "while limit is",
	) || strings.Contains(text, "input token count") && strings.Contains(text, "exceeds the maximum")
}

var windowPattern = sync.OnceValue(func() *regexp.Regexp {
	const n = `(\d[\d,]{2,10})`
	return regexp.MustCompile(strings.Join([]string{
		`(?:context|prompt|model) (?:length|window|size)(?: is| of)?(?: only)? \(?` + n,
		`> ` + n + ` maximum`,
		`context limit: [\d +]+> ` + n,
		`exceeds the maximum[a-z ]*\(?` + n,
		n + ` maximum context length`,
		`n_ctx: ` + n,
		`(?:configured limit of|max_new_tokens. must be <=|while limit is) ` + n,
	}, "|"))
})

// namedWindow finds the size of the context window in an overflow's message.
func namedWindow(text string) int {
	match := windowPattern().FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	window, _ := strconv.Atoi(strings.ReplaceAll(cmp.Or(match[1:]...), ",", "")) // the pattern allows only digits
	return window
}
