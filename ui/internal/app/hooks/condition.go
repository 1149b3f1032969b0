package hooks

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn/builtin/manifest"
)

// A condition is a hook's "if", such as Bash(git push *).
type condition struct {
	tool *regexp.Regexp
	// whole and within match the pattern against all of a command, and any part of one. They are nil with no pattern.
	whole, within *regexp.Regexp
}

// parseCondition returns nil for an empty text.
func parseCondition(text string) (_ *condition, understood bool) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, true
	}
	tool, pattern, opened := strings.Cut(text, "(")
	pattern, closed := strings.CutSuffix(pattern, ")")
	if tool == "" || opened != closed || strings.ContainsAny(tool, " )") {
		return nil, false
	}
	compile := func(before, glob, after string) *regexp.Regexp {
		expression := strings.ReplaceAll(regexp.QuoteMeta(glob), `\*`, ".*")
		compiled, err := regexp.Compile("(?s)" + before + strings.ReplaceAll(expression, " ", `\s+`) + after)
		understood = understood && err == nil
		return compiled
	}
	understood = true
	c := &condition{tool: compile("^", tool, "(__.*)?$")} // A server's name stands for all its tools.
	if pattern != "" && pattern != "*" {
		end := "$"
		if strings.HasSuffix(pattern, " *") || strings.HasSuffix(pattern, ":*") { // Both mean any further words, or none.
			pattern, end = pattern[:len(pattern)-2], `(\s.*)?$`
		}
		c.whole, c.within = compile("^", pattern, end), compile("", pattern, "")
	}
	return c, understood
}

// check tries the condition on a call. Only a simple shell command can be judged for certain. In doubt
// the hook runs, so that a guard misses nothing, but its "allow" must count only where the condition holds.
func (c *condition) check(toolNames []string, arguments json.RawMessage) (mayHold, holds bool) {
	switch {
	case c == nil:
		return true, true
	case !slices.ContainsFunc(toolNames, c.tool.MatchString):
		return false, false
	case c.whole == nil:
		return true, true
	case !slices.Contains(toolNames, manifest.Bash.Name):
		return true, false
	}
	command := strings.TrimSpace(gjson.GetBytes(arguments, manifest.Bash.Subject).Str)
	return c.within.MatchString(command), c.whole.MatchString(command) && !strings.ContainsAny(command, ";&|<>`$(\n")
}
