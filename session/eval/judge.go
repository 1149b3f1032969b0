package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/session/eval/match"
)

// A Kind is a way in which a run fails.
type Kind string

// The kinds of failure, in the order in which they are looked for.
const (
	ForbiddenCall Kind = "forbidden call"
	MissingCall   Kind = "missing call"
	WrongArgument Kind = "wrong argument"
	WrongOrder    Kind = "wrong order"
	TooManyCalls  Kind = "too many calls"
	WrongAnswer   Kind = "wrong answer"
)

// A Failure is why a run did not pass. The zero value is a pass.
type Failure struct {
	Kind Kind `json:"kind"`
	// Detail quotes values at a length at which a key is still whole, and so can be hidden.
	Detail string `json:"detail"`
}

func (p Pattern) matches(call Call) bool {
	return names(p.Tool, call.Tool) && match.Arguments(p.Arguments, call.Arguments)
}

// Judge returns the first way in which a trial falls short.
func (e Expect) Judge(t Trial) Failure {
	calls := t.Calls()
	for _, call := range calls {
		if slices.ContainsFunc(e.Never, func(glob string) bool { return names(glob, call.Tool) }) {
			return Failure{ForbiddenCall, call.Tool.Name}
		}
	}
	if failure := unmet(e.Calls, calls); failure.Kind != "" {
		return failure
	}
	if e.InOrder {
		next := 0
		for _, call := range calls {
			if next < len(e.Calls) && e.Calls[next].matches(call) {
				next++
			}
		}
		if next < len(e.Calls) {
			return Failure{WrongOrder, e.Calls[next].Tool + " came too early"}
		}
	}
	if e.MaxCalls != nil && len(calls) > *e.MaxCalls {
		return Failure{TooManyCalls, fmt.Sprintf("%d, not at most %d", len(calls), *e.MaxCalls)}
	}
	answer := t.Answer()
	for _, want := range e.Contains {
		if !strings.Contains(answer, want) {
			return Failure{WrongAnswer, fmt.Sprintf("lacks %.500q", want)}
		}
	}
	if e.Matches != nil && !e.Matches.MatchString(answer) {
		return Failure{WrongAnswer, fmt.Sprintf("does not match %.500s", e.Matches)}
	}
	return Failure{}
}

// unmet gives each pattern a call of its own, and describes the first that can have none.
// A pattern gives its call up if it can take another, so that a loose one starves no strict one.
func unmet(patterns []Pattern, calls []Call) Failure {
	holder := map[int]Pattern{}
	var assign func(p Pattern, tried []bool) bool
	assign = func(p Pattern, tried []bool) bool {
		for i, call := range calls {
			if tried[i] || !p.matches(call) {
				continue
			}
			tried[i] = true
			if other, taken := holder[i]; !taken || assign(other, tried) {
				holder[i] = p
				return true
			}
		}
		return false
	}
	var left []Pattern
	for _, p := range patterns {
		if !assign(p, make([]bool, len(calls))) {
			left = append(left, p)
		}
	}
	if left == nil {
		return Failure{}
	}
	for i, call := range calls {
		if _, taken := holder[i]; !taken && names(left[0].Tool, call.Tool) {
			return Failure{WrongArgument, call.Tool.Name + " " + difference(left[0].Arguments, call.Arguments)}
		}
	}
	return Failure{MissingCall, left[0].Tool}
}

// difference names the first argument of want that got lacks or has otherwise.
func difference(want, got string) string {
	given := gjson.Parse(got).Map()
	for key, value := range gjson.Parse(want).ForEach {
		other, found := given[key.Str]
		if !found {
			return "lacks " + key.Str
		}
		if !match.Arguments(value.Raw, other.Raw) {
			return fmt.Sprintf("%s is %.500s, not %.500s", key.Str, other.Raw, value.Raw)
		}
	}
	return "has arguments that are not JSON"
}

func argumentCount(arguments string) int { return len(gjson.Parse(arguments).Map()) }

// Outcome is the same for trials that made the same calls, however they ordered or spelt
// them. It is "" for every answer with no call.
func (t Trial) Outcome() string {
	var calls []string
	for _, call := range t.Calls() {
		calls = append(calls, call.Tool.FullName()+" "+canonical(gjson.Parse(call.Arguments)))
	}
	slices.Sort(calls)
	return strings.Join(calls, "\n")
}

func canonical(value gjson.Result) string {
	var parts []string
	switch {
	case value.IsObject():
		for key, member := range value.ForEach {
			parts = append(parts, canonical(key)+":"+canonical(member))
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, ",") + "}"
	case value.IsArray():
		for _, item := range value.Array() {
			parts = append(parts, canonical(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case value.Type == gjson.String:
		return string(jsontext.Quote(value.Str))
	}
	return value.String()
}

// Patterns returns the trial's calls as what another run is to do. A call that could not run matches by its tool alone.
func (t Trial) Patterns() (patterns []Pattern) {
	for _, call := range t.Calls() {
		p := Pattern{Tool: call.Tool.Name}
		if gjson.Valid(call.Arguments) && argumentCount(call.Arguments) > 0 {
			p.Arguments = call.Arguments
		}
		patterns = append(patterns, p)
	}
	return patterns
}
