// Package hooks runs the user's commands at the phases of a turn. Its file, input
// and output are those of Claude Code's hooks. It is no API.
package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/provider/base/syntaxerr"
	"github.com/triptych/triptych/provider/base/textfile"
)

const (
	maxFileBytes   = 1 << 20
	defaultTimeout = time.Minute
	maxTimeout     = 24 * time.Hour
)

// The events that run hooks.
const (
	sessionStart       = "SessionStart"
	userPromptSubmit   = "UserPromptSubmit"
	preToolUse         = "PreToolUse"
	postToolUse        = "PostToolUse"
	postToolUseFailure = "PostToolUseFailure"
	preCompact         = "PreCompact"
	stop               = "Stop"
)

var events = []string{sessionStart, userPromptSubmit, preToolUse, postToolUse, postToolUseFailure, preCompact, stop}

// A File is a list of hooks.
type File struct {
	Path  string
	Hooks []Hook
	// Skipped names what the file has that never runs here.
	Skipped []string
}

// A Hook is one command.
type Hook struct {
	Event, Command string
	// Matcher and If are as the file has them.
	Matcher, If string

	timeout   time.Duration
	matcher   *regexp.Regexp // nil matches all
	condition *condition     // nil holds always
}

// Variables returns what each hook's environment gains, as NAME=VALUE.
func (f *File) Variables(work string) []string {
	variables := []string{"CLAUDE_PROJECT_DIR=" + work}
	// A Claude Code plugin keeps its hooks in hooks/hooks.json, and they find its scripts by this variable.
	if path, err := filepath.Abs(f.Path); err == nil && filepath.Base(filepath.Dir(path)) == "hooks" {
		variables = append(variables, "CLAUDE_PLUGIN_ROOT="+filepath.Dir(filepath.Dir(path)))
	}
	return variables
}

// Read reads a file of hooks. Any fault is an error, since a guard that is left out would fail in silence.
func Read(path string) (*File, error) {
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	return parse(path, text)
}

type parser struct {
	File
	text string
}

func parse(path, text string) (*File, error) {
	p := &parser{File: File{Path: path}}
	if strings.TrimSpace(text) == "" {
		return &p.File, nil
	}
	// The library has no limit of its own on depth.
	if strings.Count(text, "[")+strings.Count(text, "{") > 100_000 {
		return nil, fmt.Errorf("%s has too many brackets for a list of hooks", path)
	}
	standard, err := hujson.Standardize([]byte(text + "\n"))
	if err != nil {
		return nil, syntaxFault(path, text, err)
	}
	p.text = string(standard)
	root := gjson.Get(p.text, "hooks")
	if !root.IsObject() {
		return nil, p.fault(root, `it needs {"hooks": {"EVENT": [{"matcher": "…", "hooks": [{"type": "command", "command": "…"}]}]}}`)
	}
	if gjson.Get(p.text, "disableAllHooks").Bool() {
		p.Skipped = []string{"every hook, since disableAllHooks is set"}
		return &p.File, nil
	}
	root.ForEach(func(event, groups gjson.Result) bool {
		err = p.event(event.Str, groups)
		return err == nil
	})
	if err != nil {
		return nil, err
	}
	return &p.File, nil
}

func syntaxFault(path, text string, err error) error {
	line, cause := syntaxerr.BadEncoding(text)
	if cause == "" {
		place, said, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ": ")
		_, _ = fmt.Sscanf(place, "line %d", &line) // The library names a line in every error.
		cause = cmp.Or(syntaxerr.PastedOn(text, line), said)
	}
	return fmt.Errorf("%s:%d: %s", path, max(line, 1), cause)
}

func (p *parser) fault(at gjson.Result, format string, args ...any) error {
	line := 1 + strings.Count(p.text[:min(at.Index, len(p.text))], "\n")
	return fmt.Errorf("%s:%d: %s", p.Path, line, fmt.Sprintf(format, args...))
}

func (p *parser) event(name string, groups gjson.Result) (err error) {
	if !slices.Contains(events, name) {
		// Claude Code has more events, and some of their names are close to ours.
		others := []string{"SessionEnd", "PostCompact", "Setup", "StopFailure", "SubagentStart", "SubagentStop", "PostToolBatch"}
		if hint := suggest.Hint(name, events); hint != "" && !slices.Contains(others, name) {
			return p.fault(groups, "there is no event %q%s", name, hint)
		}
		p.Skipped = append(p.Skipped, "the event "+name)
		return nil
	}
	if !groups.IsArray() {
		return p.fault(groups, "%s must be a list in square brackets", name)
	}
	groups.ForEach(func(_, group gjson.Result) bool {
		err = p.group(name, group)
		return err == nil
	})
	return err
}

func (p *parser) group(event string, group gjson.Result) error {
	written, list := group.Get("matcher"), group.Get("hooks")
	if !list.IsArray() {
		return p.fault(group, `each item of %s needs a list under "hooks"`, event)
	}
	// A misspelt matcher would match every tool, and so would the hook's allow.
	for key := range group.Map() {
		if hint := suggest.Hint(key, []string{"matcher"}); hint != "" && !written.Exists() {
			return p.fault(group, "there is no key %q%s", key, hint)
		}
	}
	if written.Type != gjson.String && written.Type != gjson.Null {
		return p.fault(written, "a matcher must be text in quotes")
	}
	matcher, err := compileMatcher(written.Str)
	if err != nil {
		return p.fault(written, "the matcher cannot be used: %v", err)
	}
	list.ForEach(func(_, item gjson.Result) bool {
		var hook struct {
			Type, Command, If string
			Timeout           json.Number
		}
		bad := json.Unmarshal([]byte(item.Raw), &hook)
		seconds, _ := hook.Timeout.Float64() // None gives 0.
		condition, understood := parseCondition(hook.If)
		switch {
		case bad != nil:
			err = p.fault(item, `a hook is an object with a "command" in quotes, and perhaps a "timeout" in seconds`)
		case slices.Contains([]string{"prompt", "agent", "http", "mcp_tool"}, hook.Type):
			p.Skipped = append(p.Skipped, fmt.Sprintf("a %s hook of the type %q", event, hook.Type))
		case cmp.Or(hook.Type, "command") != "command":
			err = p.fault(item, `there is no type %.40q; write "command"`, hook.Type)
		case strings.TrimSpace(hook.Command) == "":
			err = p.fault(item, `this hook has no "command"`)
		case seconds < 0:
			err = p.fault(item, "a timeout must not be negative")
		case !understood:
			err = p.fault(item, `an "if" is a tool's name and perhaps a pattern, as in "Bash(git push *)"`)
		default:
			timeout := time.Duration(min(seconds, maxTimeout.Seconds()) * float64(time.Second))
			p.Hooks = append(p.Hooks, Hook{
				Event: event, Command: hook.Command, Matcher: written.Str, If: hook.If,
				timeout: cmp.Or(timeout, defaultTimeout), matcher: matcher, condition: condition,
			})
		}
		return err == nil
	})
	return err
}

// compileMatcher takes plain names between bars for whole names, and anything else for a regular expression.
func compileMatcher(text string) (*regexp.Regexp, error) {
	if text = strings.TrimSpace(text); text == "" || text == "*" {
		return nil, nil
	}
	if !strings.ContainsAny(text, `.*+?()[]{}^$\`) {
		text = "^(" + strings.NewReplacer(",", "|", " ", "").Replace(text) + ")$"
	}
	matcher, err := regexp.Compile(text)
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	return matcher, nil
}
