package batch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/remote"
	"github.com/triptych/triptych/session/batch/internal/rowfile"
	"github.com/triptych/triptych/session/internal/pace"
)

const (
	defaultTimeout = 120 // seconds
	maxTimeout     = 1e7 // seconds
	defaultRetries = 3
	maxRetries     = 1000
)

// remoteAgent is an AgentBlock: a Langflow or LangGraph agent on each row.
type remoteAgent struct {
	remote.Agent
	framework      remote.Framework
	messagesColumn string
	sessionColumn  string
	timeout        time.Duration
	retries        int
	pacer          *pace.Pacer
}

func readAgentBlock(s *section, b *block, opts Options) {
	s.require("agent_framework", "agent_url", "input_cols")
	a := remoteAgent{framework: readFramework(s), messagesColumn: readMessagesColumn(s), sessionColumn: s.text("session_id_col")}
	config := remote.Config{
		URL: s.url("agent_url"), APIKey: s.secret("agent_api_key"), Secrets: opts.Secrets,
		Options: readConnectorOptions(s.child("connector_kwargs"), a.framework),
	}
	seconds := s.number("timeout", defaultTimeout, "a number of seconds above 0", func(n float64) bool { return n > 0 })
	a.timeout = time.Duration(min(seconds, maxTimeout) * float64(time.Second))
	a.retries = s.integer("max_retries", defaultRetries, 0, maxRetries)
	if b.width = s.integer("max_concurrency", defaultConcurrency, 1, maxConcurrency); !s.boolean("async_mode", false) {
		b.width = 1
	}

	b.reads = []column{s.column("input_cols", a.messagesColumn, rowfile.JSONType)}
	if a.sessionColumn != "" {
		b.reads = append(b.reads, s.column("session_id_col", a.sessionColumn, rowfile.TextType))
	}
	b.adds = []column{s.column("output_cols", "agent_response", rowfile.JSONType)}
	if len(s.names("output_cols")) > 0 {
		b.adds[0] = s.oneColumn("output_cols")
	}
	s.doc.writers[strings.ToLower(b.adds[0].Name)] = a.framework
	if !s.valid("agent_framework", "agent_url") {
		return
	}

	var err error
	if a.Agent, err = a.framework.Connect(config); err != nil {
		s.fail("connector_kwargs", "%v", err)
	}
	options, _ := json.Marshal(config.Options) // raw JSON that was just marshalled
	b.meaning = fingerprint(b.name, a.framework.Name, config.URL, string(options))
	b.connect = func(pacer *pace.Pacer) agent {
		paced := a
		paced.pacer = pacer
		return &paced
	}
}

func readFramework(s *section) remote.Framework {
	framework, err := remote.Find(strings.TrimSpace(s.text("agent_framework")))
	if err != nil {
		s.fail("agent_framework", "%v", err)
	}
	return framework
}

func readMessagesColumn(s *section) string {
	names := s.names("input_cols")
	if node := s.get("input_cols"); node != nil && node.Kind == yaml.MappingNode && slices.Contains(names, "messages") {
		mapping := s.child("input_cols")
		mapping.require("messages")
		return mapping.text("messages")
	}
	if len(names) == 0 {
		s.fail("input_cols", "must be {messages: COLUMN}, or a list whose first item is that column")
		return ""
	}
	return names[0]
}

func readConnectorOptions(s *section, framework remote.Framework) map[string]json.RawMessage {
	options := map[string]json.RawMessage{}
	for _, name := range framework.Options {
		if s.get(name) != nil {
			options[name] = s.json(name)
		}
	}
	if framework.Name != "" {
		s.refuseUnread()
	}
	return options
}

func (a *remoteAgent) close() {}

func (a *remoteAgent) call(ctx context.Context, req request) (json.RawMessage, error) {
	messages, err := messagesIn(req.row, a.messagesColumn)
	if err != nil {
		return nil, err
	}
	var reply json.RawMessage
	err = a.pacer.Retry(ctx, pace.Retries{AfterFailure: a.retries, AfterRateLimit: a.retries}, func() error {
		// With a new id, a retry does not find its own first try in the agent's memory.
		sessionID := uuid.NewString()
		if given := rowfile.Text(req.row.Find(a.sessionColumn)); a.sessionColumn != "" && given != "" {
			sessionID = given
		}
		attempt, cancel := context.WithTimeout(ctx, a.timeout)
		defer cancel()
		reply, err = a.Run(attempt, sessionID, messages)
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			return &provider.Error{
				Kind: provider.ErrCut, Hint: "a larger timeout gives the agent longer",
				Message: "timed out after " + strconv.FormatFloat(a.timeout.Seconds(), 'f', -1, 64) + " s",
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	req.spend(a.framework.Read(reply).Usage)
	return rowfile.OneLine(reply), nil
}

// messagesIn reads a cell that is plain text, one message or a list of them.
func messagesIn(row rowfile.Row, column string) ([]json.RawMessage, error) {
	text, err := textIn(row, column)
	if err != nil {
		return nil, err
	}
	cell := gjson.ParseBytes(row.Find(column))
	if row.Untyped && gjson.Valid(text) {
		if spelled := gjson.Parse(text); spelled.Get("content").Exists() || spelled.Get("0.content").Exists() {
			cell = spelled
		}
	}
	if cell.Type != gjson.JSON {
		return []json.RawMessage{fmt.Appendf(nil, `{"role":"user","content":%s}`, jsontext.Quote(text))}, nil
	}
	var messages []json.RawMessage
	for _, message := range cell.Array() {
		if !message.IsObject() || (message.Get("role").Str == "" && message.Get("type").Str == "") {
			return nil, fmt.Errorf(`column %q must hold text, or messages like {"role":"user","content":"…"}`, column)
		}
		messages = append(messages, json.RawMessage(message.Raw))
	}
	if len(messages) == 0 {
		return nil, fmt.Errorf("column %q holds an empty list", column)
	}
	return messages, nil
}

// textIn returns a cell that must not be empty.
func textIn(row rowfile.Row, column string) (string, error) {
	text := rowfile.Text(row.Find(column))
	if strings.TrimSpace(text) == "" {
		return "", fmt.Errorf("column %q is empty in this row", column)
	}
	return text, nil
}
