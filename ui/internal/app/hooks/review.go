package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/termtext"
)

// maxWordsBytes bounds each thing that a hook says to the model or the user. The trace has all of it.
const maxWordsBytes = 10_000

// A Runner runs hooks as a [session.Interceptor.Review].
type Runner struct {
	Hooks []Hook
	Dir   string
	// Environ returns a hook's environment, and Secrets are kept out of its input.
	Environ func() []string
	Secrets *redact.Secrets
}

// input is what a hook reads.
type input struct {
	SessionID      string `json:"session_id"`
	TranscriptPath string `json:"transcript_path"` // always empty, but scripts expect the key
	Dir            string `json:"cwd"`
	Event          string `json:"hook_event_name"`

	Source       string          `json:"source,omitempty"`
	Prompt       *string         `json:"prompt,omitempty"`
	Trigger      string          `json:"trigger,omitempty"`
	ToolName     string          `json:"tool_name,omitempty"`
	ToolInput    json.RawMessage `json:"tool_input,omitempty"`
	ToolUseID    string          `json:"tool_use_id,omitempty"`
	ToolResponse json.RawMessage `json:"tool_response,omitempty"`
	Error        string          `json:"error,omitempty"`
	StopActive   *bool           `json:"stop_hook_active,omitempty"`
	Answer       string          `json:"last_assistant_message,omitempty"`
}

// Review runs the hooks of a moment in the file's order. Each sees the arguments as the last one left them.
func (r *Runner) Review(ctx context.Context, m session.Moment) (verdict session.Verdict) {
	event, subjects := eventOf(m)
	var ran []string
	for _, hook := range r.Hooks {
		matches := hook.matcher == nil || subjects == nil || slices.ContainsFunc(subjects, hook.matcher.MatchString)
		if hook.Event != event || !matches || slices.Contains(ran, hook.Command) || ctx.Err() != nil {
			continue
		}
		ran = append(ran, hook.Command)
		data, err := jsontext.Marshal(r.inputOf(m, event, subjects))
		if err != nil {
			return verdict.Add(failed(hook, err, ""))
		}
		data = r.Secrets.Bytes(data)
		m.Trace(event+" "+hook.short(), string(data), func() (string, error) {
			o := r.run(ctx, hook, data)
			v, err := o.verdict(m, event)
			if err != nil && ctx.Err() == nil {
				v = failed(hook, err, o.stderr)
			}
			if verdict = verdict.Add(v); v.Arguments != nil {
				m.Arguments = v.Arguments
			}
			if v.Result != nil {
				m.Result = v.Result
			}
			return o.String(), err
		})
	}
	return verdict
}

func (h Hook) short() string { return termtext.OneLine(h.Command, 120) }

// failed is the verdict of a hook that gave none. A call that it was to check is left to the user.
func failed(hook Hook, err error, stderr string) session.Verdict {
	text := fmt.Sprintf("The %s hook `%s` failed: %v", hook.Event, hook.short(), err)
	if stderr != "" {
		text += ": " + termtext.OneLine(stderr[strings.LastIndexByte(stderr, '\n')+1:], 300)
	}
	return session.Verdict{Notes: []string{text}, Ask: "its hook failed"}
}

// eventOf returns a moment's event, and the names that a matcher is tried on: the usual one first.
func eventOf(m session.Moment) (event string, subjects []string) {
	switch {
	case m.Phase == session.PhaseOpen && m.Again:
		return sessionStart, []string{"resume"}
	case m.Phase == session.PhaseOpen:
		return sessionStart, []string{"startup"}
	case m.Phase == session.PhasePrompt:
		return userPromptSubmit, nil
	case m.Phase == session.PhaseCompact && m.ByHand:
		return preCompact, []string{"manual"}
	case m.Phase == session.PhaseCompact:
		return preCompact, []string{"auto"}
	case m.Phase == session.PhaseBeforeTool:
		return preToolUse, toolNames(m.Tool)
	case m.Phase == session.PhaseAfterTool && (m.Err != nil || m.Result.IsError):
		return postToolUseFailure, toolNames(m.Tool)
	case m.Phase == session.PhaseAfterTool:
		return postToolUse, toolNames(m.Tool)
	case m.Phase == session.PhaseAnswer:
		return stop, nil
	}
	return "", nil
}

// toolNames lets a hook that was written for Claude Code's own tools guard ours.
func toolNames(tool mcpconn.Tool) []string {
	names := []string{"mcp__" + tool.Server + "__" + tool.Name}
	if !tool.Builtin {
		return names
	}
	counterpart := map[string]string{manifest.Bash.Name: "Bash", manifest.Readfile.Name: "Read", manifest.Webfetch.Name: "WebFetch", manifest.Skill.Name: "Skill"}
	if name, found := counterpart[tool.Name]; found {
		names = slices.Insert(names, 0, name)
	}
	return append(names, tool.Name)
}

func readsFile(tool mcpconn.Tool) bool { return tool.Builtin && tool.Name == manifest.Readfile.Name }

// renamed moves an argument to another name, since Claude Code's Read calls readfile's filename file_path.
func renamed(arguments json.RawMessage, from, to string) json.RawMessage {
	var object map[string]json.RawMessage
	if json.Unmarshal(arguments, &object) != nil || object[from] == nil {
		return arguments
	}
	object[to] = object[from]
	delete(object, from)
	arguments, _ = jsontext.Marshal(object) // It was JSON a moment ago.
	return arguments
}

func (r *Runner) inputOf(m session.Moment, event string, subjects []string) input {
	in := input{SessionID: m.ConversationID, Dir: r.Dir, Event: event, ToolInput: m.Arguments, ToolUseID: m.CallID}
	if readsFile(m.Tool) {
		in.ToolInput = renamed(m.Arguments, "filename", "file_path")
	}
	switch event {
	case sessionStart:
		in.Source = subjects[0]
	case userPromptSubmit:
		in.Prompt = &m.Text
	case preCompact:
		in.Trigger = subjects[0]
	case stop:
		in.StopActive, in.Answer = &m.Again, m.Text
	case preToolUse:
		in.ToolName = subjects[0]
	case postToolUse:
		if in.ToolName, in.ToolResponse = subjects[0], m.Result.Raw; m.Tool.Builtin && gjson.Valid(m.Result.ModelText()) {
			in.ToolResponse = json.RawMessage(m.Result.ModelText())
		}
	case postToolUseFailure:
		if in.ToolName = subjects[0]; m.Err != nil {
			in.Error = m.Err.Error()
		} else {
			in.Error = m.Result.ModelText()
		}
	}
	return in
}

// reply is what a hook may print.
type reply struct {
	Continue                                    *bool
	StopReason, SystemMessage, Decision, Reason string
	Specific                                    struct {
		PermissionDecision, PermissionDecisionReason, AdditionalContext string
		UpdatedInput, UpdatedMCPToolOutput                              json.RawMessage
	} `json:"hookSpecificOutput"`
}

func words(texts ...string) string {
	text := cmp.Or(texts...)
	if len(text) > maxWordsBytes {
		return strings.ToValidUTF8(text[:maxWordsBytes], "") + " […]"
	}
	return text
}

const noReason = "a hook blocked this, and gave no reason"

func (o outcome) verdict(m session.Moment, event string) (v session.Verdict, err error) {
	var said reply
	switch {
	case o.err != nil:
		return v, o.err
	case o.blocked && (event == sessionStart || event == preCompact): // There is nothing to block.
		return session.Verdict{Notes: []string{words(o.stderr, noReason)}}, nil
	case o.blocked:
		return session.Verdict{Block: words(o.stderr, gjson.Get(o.stdout, "reason").Str, noReason)}, nil
	case strings.HasPrefix(o.stdout, "{") && (event == preToolUse || json.Valid([]byte(o.stdout))):
		if json.Unmarshal([]byte(o.stdout), &said) != nil {
			return v, errors.New("its output is not the JSON of a hook's answer")
		}
		return said.verdict(m, event)
	case event == sessionStart || event == userPromptSubmit:
		v.Context = words(o.stdout)
	}
	return v, nil
}

func (r reply) verdict(m session.Moment, event string) (v session.Verdict, err error) {
	v.Context = words(r.Specific.AdditionalContext)
	if r.SystemMessage != "" {
		v.Notes = []string{words(r.SystemMessage)}
	}
	if r.Continue != nil && !*r.Continue {
		v.Halt = words(r.StopReason, noReason)
	}
	reason := words(r.Specific.PermissionDecisionReason, r.Reason)
	for _, decision := range []string{r.Specific.PermissionDecision, r.Decision} {
		switch decision {
		case "":
		case "deny", "block":
			v.Block = cmp.Or(reason, noReason)
		case "allow", "approve":
			v.Allow = true
		case "ask":
			v.Ask = cmp.Or(reason, "a hook wants it checked")
			v.Notes = append(v.Notes, "A hook asks about "+m.Tool.Name+": "+v.Ask)
		default:
			return v, fmt.Errorf("its decision %.40q is not allow, deny, ask or block", decision)
		}
	}
	if changed := gjson.ParseBytes(r.Specific.UpdatedInput); changed.Type != gjson.Null && event == preToolUse {
		if v.Arguments = r.Specific.UpdatedInput; !changed.IsObject() {
			return session.Verdict{}, errors.New("its updatedInput is no object")
		} else if readsFile(m.Tool) {
			v.Arguments = renamed(v.Arguments, "file_path", "filename")
		}
	}
	if output := gjson.ParseBytes(r.Specific.UpdatedMCPToolOutput); output.Type != gjson.Null && event == postToolUse {
		v.Result, err = resultOf(output)
	}
	return v, err
}

// resultOf takes a whole MCP result, its list of contents, or any other value as its text.
func resultOf(output gjson.Result) (*mcpconn.Result, error) {
	raw := output.Raw
	if output.IsArray() && output.Get("0.type").Exists() {
		raw = `{"content":` + raw + "}"
	} else if !output.Get("content").IsArray() {
		raw, _ = sjson.Set(`{"content":[{"type":"text"}]}`, "content.0.text", output.String()) // The path is a valid one.
	}
	return mcpconn.ParseResult([]byte(raw))
}
