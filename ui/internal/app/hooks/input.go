package hooks

import (
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/session"
)

// input is what a hook reads.
type input struct {
	SessionID      string `json:"session_id"`
	TranscriptPath string `json:"transcript_path"`
	Dir            string `json:"cwd"`
	Event          string `json:"hook_event_name"`
	PermissionMode string `json:"permission_mode"` // always "default", but scripts expect the key

	Source       string          `json:"source,omitempty"`
	Prompt       *string         `json:"prompt,omitempty"`
	Trigger      string          `json:"trigger,omitempty"`
	Custom       *string         `json:"custom_instructions,omitempty"` // always empty, likewise
	ToolName     string          `json:"tool_name,omitempty"`
	ToolInput    json.RawMessage `json:"tool_input,omitempty"`
	ToolUseID    string          `json:"tool_use_id,omitempty"`
	ToolResponse json.RawMessage `json:"tool_response,omitempty"`
	Error        string          `json:"error,omitempty"`
	StopActive   *bool           `json:"stop_hook_active,omitempty"`
	Answer       string          `json:"last_assistant_message,omitempty"`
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
	if name := counterpartOf(tool.Name); name != "" {
		names = slices.Insert(names, 0, name)
	}
	return append(names, tool.Name)
}

// counterpartOf returns Claude Code's name for a built-in tool, or "".
func counterpartOf(builtin string) string {
	return map[string]string{manifest.Bash.Name: "Bash", manifest.Readfile.Name: "Read", manifest.Webfetch.Name: "WebFetch", manifest.Skill.Name: "Skill"}[builtin]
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
	in := input{SessionID: m.ConversationID, Dir: r.dir, Event: event, PermissionMode: "default", ToolInput: m.Arguments, ToolUseID: m.CallID}
	if readsFile(m.Tool) {
		in.ToolInput = renamed(m.Arguments, "filename", "file_path")
	}
	switch event {
	case sessionStart:
		in.Source = subjects[0]
	case userPromptSubmit:
		in.Prompt = &m.Text
	case preCompact:
		in.Trigger, in.Custom = subjects[0], new("")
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
