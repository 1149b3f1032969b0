package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/session"
)

// maxWordsBytes bounds each thing that a hook says to the model or the user. The trace has all of it.
const maxWordsBytes = 10_000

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
			return v, errors.New("its output is not a valid JSON answer")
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
			return session.Verdict{}, errors.New("its updatedInput is not a JSON object")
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
