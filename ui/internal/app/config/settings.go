// Package config gathers settings from flags, the environment, .env and
// config.toml, and keeps what the user has trusted and allowed. It is no API.
package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/triptych/triptych/provider/base/suggest"
)

// The groups into which help sorts the flags.
const (
	GroupModel    = "Model"
	GroupTurn     = "Chat"
	GroupServers  = "MCP server"
	GroupTools    = "Tool"
	GroupToolsets = "Toolset"
	GroupScreen   = "Screen"
	GroupGeneral  = "General"
)

// Groups are in the order of the help.
var Groups = []string{GroupModel, GroupTurn, GroupServers, GroupTools, GroupToolsets, GroupScreen, GroupGeneral}

// Settings is the one table of settings. A field's toml tag is its key in
// config.toml and, with dashes, its flag; a field with no help is no flag.
// A list marked "adds" extends the layer below it instead of replacing it, and
// one marked "whole" is not split at commas.
type Settings struct {
	Model           string   `toml:"model" env:"TRIPTYCH_MODEL" group:"Model" arg:"NAME" help:"the model; provider/name picks a known provider"`
	APIBase         string   `toml:"api_base" group:"Model" arg:"URL" help:"any OpenAI-compatible endpoint (or OPENAI_BASE_URL)"`
	APIKey          string   `toml:"api_key" group:"Model" arg:"KEY" help:"the endpoint's key (or the provider's variable, such as OPENAI_API_KEY)"`
	ModelProvider   string   `toml:"model_provider" group:"Model" arg:"NAME" help:"a known provider; openai by default"`
	AzureEndpoint   string   `toml:"azure_endpoint" group:"Model" arg:"URL" help:"the Azure resource (or AZURE_OPENAI_ENDPOINT)"`
	API             string   `toml:"api" group:"Model" arg:"FORMAT" oneof:"chat responses messages" help:"the wire format: chat, responses or messages"`
	ReasoningEffort string   `toml:"reasoning_effort" group:"Model" arg:"LEVEL" help:"how hard to think, such as low or high; none asks for no thinking, off sends no level"`
	ThinkingBudget  int      `toml:"thinking_budget" group:"Model" arg:"N" help:"the most tokens to think for, where the server takes a budget"`
	Temperature     *float64 `toml:"temperature" group:"Model" arg:"N" help:"the sampling temperature; sent only when given"`
	MaxTokens       int      `toml:"max_tokens" group:"Model" arg:"N" help:"the most tokens in one reply; sent only when given"`
	Params          []string `toml:"param" list:"adds whole" group:"Model" arg:"KEY=JSON" help:"any other request field (repeatable)"`
	ContextWindow   int      `toml:"context_window" group:"Model" arg:"N" help:"the context window in tokens, if the endpoint doesn't report it"`
	IdleTimeout     float64  `toml:"idle_timeout" group:"Model" arg:"SECONDS" help:"how long a reply may stay silent"`
	MaxRetries      int      `toml:"max_retries" group:"Model" arg:"N" help:"how often to retry after a rate limit, server error or lost connection"`
	LocalPorts      []int    `toml:"local_ports"`  // nil: each local provider's usual port
	LlamaServer     string   `toml:"llama_server"` // the program that runs local/ models; by default from PATH

	SystemPrompt   string   `toml:"system_prompt" group:"Chat" arg:"TEXT" help:"replace the short default prompt"`
	Date           bool     `toml:"date" group:"Chat" help:"add the date and time to the system prompt"`
	NoInstructions bool     `toml:"no_instructions" group:"Chat" help:"send no AGENTS.md and no server's instructions"`
	Skills         []string `toml:"skills" list:"adds whole" group:"Chat" arg:"FOLDER|none" help:"read skills from this folder too (repeatable)"`
	Hooks          string   `toml:"hooks" group:"Chat" arg:"FILE|none" help:"run these hooks, in place of hooks.json in the settings folder"`
	MaxIterations  int      `toml:"max_iterations" group:"Chat" arg:"N" help:"the most model calls in a turn; 100 on the screen"`
	MaxCost        float64  `toml:"max_cost" group:"Chat" arg:"DOLLARS" help:"end a turn, or a whole batch or eval, once it has cost this much"`
	Compaction     string   `toml:"compaction" group:"Chat" arg:"MODE" oneof:"summary window off" help:"when the window fills: summary, window or off"`
	NoReasoning    bool     `toml:"no_reasoning" group:"Chat" help:"hide the model's thinking"`
	Thoughts       string   `toml:"thoughts" oneof:"gist open"` // how the screen shows reasoning that has ended
	Continue       bool     `toml:"-" flag:"continue" group:"Chat" help:"reopen the last chat"`
	Session        string   `toml:"-" flag:"session" group:"Chat" arg:"ID" help:"reopen a given chat"`
	NoSave         bool     `toml:"no_save" group:"Chat" help:"don't store this chat"`

	MCP         []string `toml:"mcp" list:"whole" group:"MCP server" arg:"[NAME=]ENDPOINT" help:"a server's URL, script or command line (repeatable)"`
	MCPURL      []string `toml:"mcp_url" list:"whole" group:"MCP server" arg:"URL" help:"a server's URL (repeatable)"`
	MCPConfig   string   `toml:"mcp_config" env:"MCP_CONFIG" group:"MCP server" arg:"FILE" help:"a server list from any common client (or MCP_CONFIG)"`
	Servers     []string `toml:"servers" group:"MCP server" arg:"LIST" help:"use only these servers from the server lists"`
	MCPCABundle string   `toml:"mcp_ca_bundle" group:"MCP server" arg:"FILE" help:"more certificate authorities to trust"`
	MCPInsecure bool     `toml:"mcp_insecure" group:"MCP server" help:"don't verify servers' certificates"`
	Timeout     float64  `toml:"timeout" group:"MCP server" arg:"SECONDS" help:"a tool call's time limit, which restarts when it reports progress"`
	Protocol    string   `toml:"-" flag:"protocol" group:"MCP server" arg:"REVISION" oneof:"2024-11-05 2025-03-26 2025-06-18 2025-11-25 2026-07-28" help:"speak only this revision of MCP, such as 2025-06-18"`
	Watch       []string `toml:"-" flag:"watch" list:"whole" group:"MCP server" arg:"PATH" help:"restart stdio servers when this changes (repeatable)"`

	Tools            []string `toml:"tools" group:"Tool" arg:"LIST|none" help:"offer only these tools: globs on tool or server/tool"`
	Allow            []string `toml:"allow" list:"adds" group:"Tool" arg:"LIST" help:"run these tools without asking"`
	Deny             []string `toml:"deny" list:"adds" group:"Tool" arg:"LIST" help:"never run these tools, even if they are allowed"`
	Yes              bool     `toml:"-" flag:"yes" group:"Tool" help:"answer yes to approvals and confirmations"`
	SequentialTools  bool     `toml:"sequential_tools" group:"Tool" help:"run one reply's calls in order, one at a time"`
	NoTextCalls      bool     `toml:"no_text_calls" group:"Tool" help:"don't run a call that the model prints as text"`
	BashEnabled      bool     `toml:"bash_enabled" group:"Tool" help:"offer the bash tool"`
	ReadfileBytes    int      `toml:"readfile_bytes" group:"Tool" arg:"N" help:"how much of a file readfile returns"`
	WebfetchInsecure bool     `toml:"webfetch_insecure" group:"Tool" help:"let webfetch skip certificate checks"`
	WebfetchPrivate  bool     `toml:"webfetch_private" group:"Tool" help:"let webfetch reach loopback and private addresses"`

	Memory         bool     `toml:"memory" group:"Toolset" help:"remember things across chats"`
	Knowledge      []string `toml:"knowledge" group:"Toolset" arg:"NAME" help:"search this knowledge base (repeatable)"`
	Data           []string `toml:"data" group:"Toolset" arg:"NAME" help:"query this data set (repeatable)"`
	EmbeddingModel string   `toml:"embedding_model" group:"Toolset" arg:"NAME" help:"search by meaning too, with this model"`
	Backend        string   `toml:"backend" env:"TRIPTYCH_BASE_URL" group:"Toolset" arg:"URL" help:"run the toolsets on this server (or TRIPTYCH_BASE_URL)"`

	Theme   string `toml:"theme" group:"Screen" arg:"NAME" help:"the colours; by default they follow the terminal's background"`
	ASCII   bool   `toml:"ascii" group:"Screen" help:"draw with ASCII characters only"`
	NoMouse bool   `toml:"no_mouse" group:"Screen" help:"leave the mouse to the terminal"`
	Notify  string `toml:"notify" group:"Screen" arg:"HOW" oneof:"off bell desktop" help:"when a long turn ends or an approval waits: off, bell or desktop"`

	Profile    string `toml:"profile" env:"TRIPTYCH_PROFILE" group:"General" arg:"NAME" help:"use this profile from config.toml"`
	User       string `toml:"user" group:"General" arg:"ID" help:"whose chats and memory these are"`
	NoColor    bool   `toml:"no_color" group:"General" help:"no colour (or NO_COLOR)"`
	DebugTools bool   `toml:"debug_tools" group:"General" help:"log tool and JSON-RPC traffic"`
	DebugLLM   bool   `toml:"debug_llm" group:"General" help:"log model traffic"`
	Debug      bool   `toml:"debug" group:"General" help:"log both tool and model traffic"`
}

const defaultSystemPrompt = "You are a helpful assistant in a terminal. Use the tools when they help, and answer concisely in Markdown."

func defaults() Settings {
	return Settings{
		ReasoningEffort: "medium",
		SystemPrompt:    defaultSystemPrompt,
		IdleTimeout:     300,
		MaxRetries:      4,
		MaxIterations:   10,
		Compaction:      "summary",
		Timeout:         30,
		ReadfileBytes:   4096,
		Notify:          "off",
		User:            "default",
	}
}

// ToolTimeout is Timeout as a duration.
func (s *Settings) ToolTimeout() time.Duration {
	return time.Duration(s.Timeout * float64(time.Second))
}

// ReplySilence is IdleTimeout as a duration.
func (s *Settings) ReplySilence() time.Duration {
	return time.Duration(s.IdleTimeout * float64(time.Second))
}

// Retries is MaxRetries as a provider takes it: negative for none.
func (s *Settings) Retries() int { return cmp.Or(s.MaxRetries, -1) }

// ToolGlobs is Tools as an agent takes it: nil for all, empty for none.
func (s *Settings) ToolGlobs() []string {
	if len(s.Tools) == 1 && s.Tools[0] == "none" {
		return []string{}
	}
	return s.Tools
}

// RequestParams parses Params.
func (s *Settings) RequestParams() (map[string]json.RawMessage, error) {
	params := make(map[string]json.RawMessage, len(s.Params))
	for _, param := range s.Params {
		key, value, found := strings.Cut(param, "=")
		switch {
		case !found || key == "" || value == "":
			return nil, fmt.Errorf("--param %q is not KEY=JSON; write it like seed=7", param)
		case json.Valid([]byte(value)):
			params[key] = json.RawMessage(value)
		default:
			return nil, fmt.Errorf(`--param %s: %s is not JSON; quote a string, as in --param '%s="text"'`, key, value, key)
		}
	}
	return params, nil
}

const longestTimeout = 365 * 24 * 60 * 60

// check returns the first setting whose value is out of range, and why.
func (s *Settings) check() (key string, err error) {
	for _, f := range fields() {
		if len(f.oneOf) == 0 {
			continue
		}
		if value := f.in(s).String(); value != "" && !slices.Contains(f.oneOf, value) {
			return f.key, fmt.Errorf("is %q but must be one of %s%s", value, strings.Join(f.oneOf, ", "), suggest.Hint(value, f.oneOf))
		}
	}
	switch {
	case s.MaxIterations < 1:
		return "max_iterations", errors.New("must be at least 1")
	case s.ThinkingBudget < 0:
		return "thinking_budget", errors.New("must not be negative")
	case !(s.MaxCost >= 0):
		return "max_cost", errors.New("must be a number of dollars from 0 up, where 0 is no limit")
	case s.MaxTokens < 0:
		return "max_tokens", errors.New("must not be negative")
	case s.ContextWindow < 0:
		return "context_window", errors.New("must not be negative")
	case s.ReadfileBytes < 1:
		return "readfile_bytes", errors.New("must be at least 1")
	case !(s.Timeout > 0 && s.Timeout <= longestTimeout):
		return "timeout", errors.New("must be above 0 seconds and at most a year")
	case !(s.IdleTimeout > 0 && s.IdleTimeout <= longestTimeout):
		return "idle_timeout", errors.New("must be above 0 seconds and at most a year")
	case s.MaxRetries < 0:
		return "max_retries", errors.New("must not be negative")
	case s.Temperature != nil && !(*s.Temperature >= 0 && !math.IsInf(*s.Temperature, 0)):
		return "temperature", errors.New("must be a number from 0 up")
	case slices.ContainsFunc(s.LocalPorts, func(port int) bool { return port < 1 || port > 65535 }):
		return "local_ports", errors.New("takes ports from 1 to 65535")
	case strings.TrimSpace(s.User) == "":
		return "user", errors.New("must not be empty")
	case s.Continue && s.Session != "":
		return "session", errors.New("and --continue each pick a chat; give one of them")
	}
	return "", nil
}
