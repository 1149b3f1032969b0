package hooks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/session"
)

// transcripts keeps a file for each chat, in a private temporary folder.
type transcripts struct {
	mu  sync.Mutex
	dir string // made when it is first needed
}

// write replaces a chat's transcript in one step, since another hook may be reading it.
func (t *transcripts) write(chat string, data []byte) (path string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, gone := os.Stat(t.dir); gone != nil {
		if t.dir, err = os.MkdirTemp("", "triptych-hooks-"); err != nil {
			return "", err
		}
	}
	draft := filepath.Join(t.dir, "draft")
	if err := os.WriteFile(draft, data, 0o600); err != nil {
		return "", err
	}
	path = filepath.Join(t.dir, url.QueryEscape(chat)+".jsonl")
	return path, os.Rename(draft, path)
}

func (t *transcripts) remove() {
	t.mu.Lock()
	defer t.mu.Unlock()
	_ = os.RemoveAll(t.dir) // The program is ending, and the folder is private.
}

// A line is one message of a transcript, with the keys of Claude Code's that published hooks read.
type line struct {
	Type      string    `json:"type"`
	ID        string    `json:"uuid"`
	SessionID string    `json:"sessionId"`
	Dir       string    `json:"cwd"`
	Time      time.Time `json:"timestamp"`
	IsSummary bool      `json:"isCompactSummary,omitempty"`
	Message   struct {
		Role    string          `json:"role"`
		Model   string          `json:"model,omitempty"`
		Content json.RawMessage `json:"content"` // a prompt's text, or else blocks
		Usage   *usage          `json:"usage,omitempty"`
	} `json:"message"`
}

type usage struct {
	Fresh      int `json:"input_tokens"`
	Cached     int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	Output     int `json:"output_tokens"`
}

type block struct {
	Type     string          `json:"type"`
	Text     string          `json:"text,omitempty"`
	Thinking string          `json:"thinking,omitempty"`
	ID       string          `json:"id,omitempty"`
	Name     string          `json:"name,omitempty"`
	Input    json.RawMessage `json:"input,omitempty"`
	CallID   string          `json:"tool_use_id,omitempty"`
	Content  *string         `json:"content,omitempty"`
	IsError  bool            `json:"is_error,omitempty"`
}

// transcriptOf returns a history as JSON Lines.
func transcriptOf(chat, dir string, history []session.Entry) []byte {
	var data bytes.Buffer
	for _, e := range history {
		if e.Status.Active() {
			continue
		}
		l := line{Type: "user", ID: e.ID, SessionID: chat, Dir: dir, Time: e.Created.UTC(), IsSummary: e.Kind == session.KindSummary}
		// Text always encodes, and so do arguments that were found valid.
		switch e.Kind {
		case session.KindReply:
			u := e.Model.Usage
			l.Type, l.Message.Model = "assistant", e.Model.Name
			l.Message.Usage = &usage{max(u.Input-u.Cached-u.CacheWrite, 0), u.Cached, u.CacheWrite, u.Output}
			l.Message.Content, _ = jsontext.Marshal(blocksOf(e))
		case session.KindResult:
			result := block{Type: "tool_result", CallID: e.Message.ToolCallID, Content: &e.Message.Content, IsError: e.Status != session.StatusDone}
			l.Message.Content, _ = jsontext.Marshal([]block{result})
		default:
			l.Message.Content, _ = jsontext.Marshal(e.Message.Content)
		}
		l.Message.Role = l.Type
		_ = jsontext.NewEncoder(&data).Encode(l)
	}
	return data.Bytes()
}

func blocksOf(reply session.Entry) (blocks []block) {
	if thinking := reply.Message.Reasoning; thinking != "" {
		blocks = append(blocks, block{Type: "thinking", Thinking: thinking})
	}
	if text := reply.Message.Content; text != "" {
		blocks = append(blocks, block{Type: "text", Text: text})
	}
	for _, call := range reply.Message.ToolCalls {
		input := json.RawMessage(call.Arguments)
		if !json.Valid(input) || !gjson.Parse(call.Arguments).IsObject() {
			input = json.RawMessage("{}")
		}
		blocks = append(blocks, block{Type: "tool_use", ID: call.ID, Name: cmp.Or(counterpartOf(call.Name), call.Name), Input: input})
	}
	return blocks
}
