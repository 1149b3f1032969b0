package batch_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/triptych/triptych/session/batch"
)

// These blocks are only checked, never run.
func mcpKeys(more ...string) string {
	return block("MCPAgentBlock", "m", append([]string{
		"mcp_server_url: http://mcp.invalid/mcp", "model: openai/m", "api_key: sk-0123456789", "input_cols: [q]", "output_cols: [t]",
	}, more...)...)
}

func agentKeys(more ...string) string {
	return block("AgentBlock", "a", append([]string{"agent_framework: langgraph", "agent_url: http://graph.invalid", "input_cols: [q]"}, more...)...)
}

func faultyPipelines() map[string]string {
	swap := func(text, old, with string) string { return strings.Replace(text, old, with, 1) }
	return map[string]string{
		"":                                   "a list of one or more blocks",
		"block: []":                          `did you mean "blocks"`,
		"block_type: AgentBlock":             `start each block with "- "`,
		"- a\n":                              "line 1: block #1: a block is a mapping",
		"blocks:\n\t- a":                     "line 2: not valid YAML",
		agentKeys() + "---\n" + mcpKeys():    "a second YAML document",
		agentKeys() + agentKeys():            "line 9: block a: block_name: an earlier block has this name",
		block("AgentBlok", "a"):              `line 1: block a: block_type: "AgentBlok" is not a known type`,
		block("MCPAgentBlock", "m"):          "mcp_server_url: this key is required",
		block("AgentBlock", "null"):          "block_name: this key is required",
		mcpKeys("max_iteration: 3"):          `line 9: block m: max_iteration: unknown key; did you mean "max_iterations"?`,
		mcpKeys("max_iterations: 0"):         "max_iterations: must be a whole number from 1",
		mcpKeys("max_iterations: 1.5"):       "max_iterations: must be a whole number",
		mcpKeys("max_concurrency: 0"):        "max_concurrency: must be a whole number from 1",
		mcpKeys("model: other"):              "line 9: block m: model: given twice, first on line 5",
		mcpKeys("api_base: localhost:1"):     "api_base: \"localhost:1\" is not a URL",
		mcpKeys("system_prompt: ${NOPE}"):    "line 9: block m: system_prompt: the environment variable NOPE is not set",
		mcpKeys("mcp_headers: [a]"):          "mcp_headers: must be a mapping",
		mcpKeys(`mcp_headers: {A: "x\ny"}`):  "mcp_headers.A: HTTP forbids",
		swap(mcpKeys(), "[q]", "[q, r]"):     "input_cols: must name exactly one column, not 2",
		swap(mcpKeys(), "[t]", "[]"):         "output_cols: must name exactly one column, not 0",
		swap(mcpKeys(), "openai/", "opnai/"): `did you mean "openai"?`,
		swap(mcpKeys(), "openai/m", "groq/"): "name is missing",

		swap(mcpKeys(), "sk-0123456789", "null"):         "set OPENAI_API_KEY or give api_key",
		swap(agentKeys(), "langgraph", "crew"):           "they are langflow, langgraph",
		swap(agentKeys(), "[q]", "[]"):                   "input_cols: must be {messages: COLUMN}",
		agentKeys("timeout: 0"):                          "timeout: must be a number of seconds above 0",
		agentKeys("timeout: .nan"):                       "timeout: must be a number",
		agentKeys("max_retries: -1"):                     "max_retries: must be a whole number from 0",
		agentKeys("max_concurrency: 0"):                  "max_concurrency: must be",
		agentKeys("async_mode: maybe"):                   "async_mode: must be true or false",
		agentKeys("connector_kwargs: {assistant: x}"):    `connector_kwargs.assistant: unknown key; did you mean "assistant_id"?`,
		agentKeys("connector_kwargs: {config: &a [*a]}"): "nested more than 100 deep",
		extractor("extract_text: false"):                 "at least one of",
	}
}

func TestFaultsAreNamedWithTheirPlace(t *testing.T) {
	for text, want := range faultyPipelines() {
		_, err := batch.Parse(text, environment())
		if _, ok := errors.AsType[*batch.ConfigError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngave %v\nwant %s", text, err, want)
		}
	}
}

func TestEveryFaultIsReportedAtOnce(t *testing.T) {
	_, err := batch.Parse(mcpKeys("max_iterations: 0")+agentKeys("timeout: -1"), environment())
	mentions(t, err, "line 9: block m: max_iterations", "line 16: block a: timeout")
}

func TestFormsThatAreAccepted(t *testing.T) {
	for _, text := range []string{
		"metadata: {name: demo}\nblocks:\n" + mcpKeys(),
		"---\n" + mcpKeys("max_iterations: null", "system_prompt: ~", "mcp_headers:", "api_base: null", "max_concurrency: null"),
		agentKeys("output_cols: null", "timeout: 0.5", "max_retries: 0", "session_id_col: null", "connector_kwargs: {}", "agent_api_key: null"),
		"shared: &s {agent_framework: langflow, input_cols: r}\nblocks:\n" + block("AgentResponseExtractorBlock", "x", "<<: *s", "output_cols: [any]"),
		"# ${UNSET} in a comment\n" + mcpKeys("system_prompt: $5, $${KEPT} and ${UNSET:-a default}"),
	} {
		parse(t, text)
	}
}

func TestLiteLLMNames(t *testing.T) {
	for name, variable := range map[string]string{
		"gpt-4o": "OPENAI_API_KEY", "claude-sonnet-4": "ANTHROPIC_API_KEY", "together_ai/a/b": "TOGETHER_API_KEY",
		"hosted_vllm/m": "", "ollama_chat/m": "", "lm_studio/m": "",
	} {
		text := strings.NewReplacer("openai/m", name, "sk-0123456789", "null").Replace(mcpKeys())
		if _, err := batch.Parse(text, environment()); variable != "" {
			mentions(t, err, variable)
		}
		if _, err := batch.Parse(text, environment(variable, "sk-0123456789")); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAVariableIsNeverReadAsYAML(t *testing.T) {
	f := newFlow(t)
	const value = "a: b\n# \"c\" ${D}"
	pipeline, err := batch.Parse(f.block("max_retries: ${N}", `connector_kwargs: {tweaks: {x: "${V}", n: 2}}`), environment("V", value, "N", "0"))
	if err != nil {
		t.Fatal(err)
	}
	run(t, pipeline, `{"q":"hi"}`)
	equal(t, f.heard("tweaks"), `[{"n":2,"x":"a: b\n# \"c\" ${D}"}]`)
}

func TestSizeLimits(t *testing.T) {
	var many strings.Builder
	for i := range 101 {
		many.WriteString(block("AgentBlock", fmt.Sprint("b", i)))
	}
	aliases := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	for want, text := range map[string]string{
		"1 MiB":              strings.Repeat("#", 1<<20+1),
		"at most 100 blocks": many.String(),
		"100,000 values":     aliases + "blocks:\n" + agentKeys("connector_kwargs: {config: *a9}"),
	} {
		_, err := batch.Parse(text, environment())
		mentions(t, err, want)
	}
}

func TestLoadTakesWhatNotepadSaves(t *testing.T) {
	path := filepath.Join(t.TempDir(), "p.yaml")
	write(t, path, "\ufeff"+strings.ReplaceAll(agentKeys("timeout: x"), "\n", "\r\n"))
	_, err := batch.Load(path, environment())
	equal(t, err, path+`:7: block a: timeout: must be a number of seconds above 0, not "x"`)
}

func FuzzPipeline(f *testing.F) {
	for text := range faultyPipelines() {
		f.Add(text)
	}
	f.Add(mcpKeys() + agentKeys() + extractor())
	f.Add("- &a {<<: *a}")
	f.Fuzz(func(t *testing.T, text string) {
		pipeline, err := batch.Parse(text, environment("V", "v"))
		if _, located := errors.AsType[*batch.ConfigError](err); located == (pipeline != nil) {
			t.Fatalf("got %v with %v", pipeline, err)
		}
	})
}
