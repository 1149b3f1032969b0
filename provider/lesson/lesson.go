// Package lesson names the changes to a request that can cure a refusal. It is no API.
package lesson

import (
	"errors"
	"slices"
	"strings"
)

// ErrMaybeOverflow marks a refusal with no known cause, of a request larger than any
// that its client has had answered. A smaller one is worth one try.
var ErrMaybeOverflow = errors.New("the request may be too large")

// These lessons are kept for later runs. One that ends in "=" is followed by a value.
//
// The first release also kept guesses that had cured nothing, as "no-effort=",
// "thinking-budget", "no-reasoning-echo" and "plain-schemas". Those names must
// not be used again, so that what it stored under them stays unread.
const (
	API           = "api="        // the format that works
	Effort        = "effort="     // "ASKED>SENT", where an empty SENT means none at all
	NoField       = "no-field="   // an optional field that was refused
	MaxOutput     = "max-output=" // the model's limit
	OtherLimit    = "other-token-limit"
	BudgetOnly    = "budget-only"
	BoundThinking = "bound-thinking"
	NoEcho        = "never-reasoning-echo"
	AlwaysEcho    = "always-reasoning-echo"
	StrictTurns   = "strict-turns"
	SignedCalls   = "signed-calls"
	SafeNames     = "safe-property-names"
	PlainSchemas  = "schemas-without-limits"
)

// These take away something that the user asked for or would miss, so each run
// finds them out, and says so, anew.
const (
	NoImages      = "no-images"
	BadImages     = "bad-images=" // the fingerprint of each
	NoTools       = "no-tools"
	BadTool       = "bad-tool=" // its name
	NoReplay      = "no-replay"
	NoTemperature = "no-temperature"
	NoThinking    = "no-thinking"
	NoBudget      = "no-budget"
)

// explanations say what each kept lesson does. A %s stands for its value.
var explanations = map[string]string{
	API:           "the %s format is used",
	NoField:       "%s is not sent",
	MaxOutput:     "a reply is limited to %s tokens",
	OtherLimit:    "the token limit uses its other field name (max_tokens or max_completion_tokens)",
	BudgetOnly:    "an effort is sent as a thinking budget",
	BoundThinking: "thinking blocks are sent back only while the history before them is unchanged",
	NoEcho:        "earlier reasoning is not sent back",
	AlwaysEcho:    "earlier reasoning is always sent back",
	StrictTurns:   "turns alternate, and call ids are short",
	SignedCalls:   "every tool call carries a signature",
	SafeNames:     "odd property names in tools are replaced",
	PlainSchemas:  "limits, patterns and enums in tools move into their descriptions",
}

// Explain says what a kept lesson does. It returns "" for any other.
func Explain(lesson string) string {
	name, value, hasValue := strings.Cut(lesson, "=")
	if hasValue {
		name += "="
	}
	if name != Effort {
		return strings.Replace(explanations[name], "%s", value, 1)
	}
	asked, sent, _ := strings.Cut(value, ">")
	if sent == "" {
		return "reasoning effort " + asked + " is not sent"
	}
	return "reasoning effort " + asked + " is sent as " + sent
}

// Kept reports whether a lesson is one that later runs use.
func Kept(lesson string) bool { return Explain(lesson) != "" }

// A Set is the lessons that hold for one model, oldest first.
type Set []string

// Has reports whether the set holds lesson.
func (s Set) Has(lesson string) bool { return slices.Contains(s, lesson) }

// With returns a copy of the set that ends in lesson.
func (s Set) With(lesson string) Set { return append(slices.Clip(s), lesson) }

// Value returns what follows prefix in the latest lesson that has it.
func (s Set) Value(prefix string) (value string, found bool) {
	for _, lesson := range slices.Backward(s) {
		if value, found = strings.CutPrefix(lesson, prefix); found {
			return value, true
		}
	}
	return "", false
}
