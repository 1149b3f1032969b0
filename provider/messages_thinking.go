package provider

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"hash"
	"slices"
	"strconv"

	"github.com/triptych/triptych/provider/internal/jsonobj"
	"github.com/triptych/triptych/provider/lesson"
)

const minThinkingBudget = 1024

// addThinking asks for adaptive thinking, or for a budget where the user or the model wants one.
func (p *plan) addThinking(body *jsonobj.Object, req Request, maxTokens int, turns []messagesTurn) {
	p.sentEffort = req.Effort != ""
	switch {
	case req.Effort == "none":
		body.SetRaw("thinking", `{"type":"disabled"}`)
	case req.ThinkingBudget > 0:
		p.sentBudget = true
		if !inUnsignedLoop(turns) {
			addThinkingBudget(body, max(req.ThinkingBudget, minThinkingBudget), maxTokens)
		}
	case req.Effort == "":
	case !p.lessons.Has(lesson.BudgetOnly):
		thinking := jsonobj.Object{{Name: "type", Raw: `"adaptive"`}}
		if p.useOptional("thinking.display") {
			thinking.SetString("display", "summarized") // Newer models hide their thinking otherwise.
		}
		if p.effort == "minimal" {
			p.effort = "low"
		}
		body.SetRaw("thinking", thinking.String())
		body.SetRaw("output_config", `{"effort":`+jsonobj.Quote(p.effort)+`}`)
	case !inUnsignedLoop(turns):
		addThinkingBudget(body, effortBudget(req.Effort), maxTokens)
	}
}

// effortBudget turns an effort into tokens.
func effortBudget(effort string) int {
	switch effort {
	case "minimal":
		return minThinkingBudget
	case "low":
		return 2048
	case "medium":
		return 8192
	case "high":
		return 16384
	}
	return 24000
}

// addThinkingBudget leaves room for the answer, and reports whether enough was left for thinking.
func addThinkingBudget(body *jsonobj.Object, budget, maxTokens int) bool {
	if maxTokens > 0 {
		budget = min(budget, maxTokens*3/4)
	}
	if budget >= minThinkingBudget {
		body.SetRaw("thinking", `{"type":"enabled","budget_tokens":`+strconv.Itoa(budget)+`}`)
	}
	return budget >= minThinkingBudget
}

// inUnsignedLoop reports whether the history ends inside a tool loop that began
// without signed thinking, where a budget cannot be switched on.
func inUnsignedLoop(turns []messagesTurn) bool {
	unsigned := false
	for _, turn := range slices.Backward(turns) {
		if turn.Role == RoleAssistant {
			unsigned = !turn.Content[0].isThinking()
		} else if turn.Content[0].Type != "tool_result" {
			break
		}
	}
	return unsigned
}

// digestBlock is the type of a stored block of our own, which holds the [historyDigest] that its reply followed.
const digestBlock = "history_digest"

func (b messagesBlock) isDigest() bool { return b.Type == digestBlock }

func storedBlocks(replay []byte) (blocks []messagesBlock) {
	if json.Unmarshal(replay, &blocks) != nil {
		return nil
	}
	return blocks
}

// usableBlocks drops the stored blocks that the endpoint would refuse now.
//
// Newer Claude models bind a thinking block to the tools, the system prompt and
// the messages before it. Models that take only a budget are older: they bind
// nothing, and need their thinking back inside a tool loop.
func (p *plan) usableBlocks(stored []messagesBlock, req Request, history string) []messagesBlock {
	at := slices.IndexFunc(stored, messagesBlock.isDigest)
	stale := at < 0 || stored[at].Data != history
	if !p.lessons.Has(lesson.BoundThinking) {
		stale = stale && at >= 0 && !p.lessons.Has(lesson.BudgetOnly) && req.ThinkingBudget == 0
	}
	hasRemoteTools := req.Params["tools"] != nil || req.Params["mcp_servers"] != nil
	for i := range stored {
		if !hasRemoteTools {
			stored[i].Citations = nil // They point into the results that are dropped.
		}
	}
	return slices.DeleteFunc(stored, func(b messagesBlock) bool { return stale && b.isThinking() || !hasRemoteTools && b.isRemote() })
}

// A historyDigest stands for all of a request up to some message.
type historyDigest struct{ hash hash.Hash }

func newHistoryDigest(req Request) historyDigest {
	d := historyDigest{sha256.New()}
	d.write(string(req.Params["system"]), string(req.Params["tools"]))
	for _, tool := range req.Tools {
		d.write(tool.Name, tool.Description, string(tool.Parameters))
	}
	return d
}

func (d historyDigest) add(m Message, stored []messagesBlock) {
	d.write(string(m.Role), m.Content, m.ToolCallID)
	for _, call := range m.ToolCalls {
		d.write(call.ID, call.Name, call.Arguments)
	}
	for _, image := range m.Images {
		d.write(image.fingerprint())
	}
	for _, block := range stored {
		d.write(block.Type, block.Signature)
	}
}

func (d historyDigest) write(texts ...string) {
	for _, text := range texts {
		d.hash.Write(append([]byte(text), 0))
	}
}

func (d historyDigest) String() string { return hex.EncodeToString(d.hash.Sum(nil)[:12]) }
