package batch_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/session/batch"
)

func mcpBlock(server, model string, keys ...string) string {
	return block("MCPAgentBlock", "op", append([]string{
		"mcp_server_url: " + server, "model: openai/org/m", "api_base: " + model, "api_key: " + providertest.Key,
		"input_cols: [q]", "output_cols: [trace]",
	}, keys...)...)
}

func calling(tool string) providertest.Reply {
	return providertest.Calls(providertest.Call{Name: tool, Arguments: `{"message":"<hi>"}`})
}

func TestMCPAgentBlockGivesTheTrace(t *testing.T) {
	model := providertest.New(t, calling("echo"), providertest.Text("done"))
	rows, errs := run(t, parse(t, mcpBlock(mcptest.New(t).URL, model.URL)), `{"id":9007199254740993,"q":"go"}`)
	equal(t, errs, "[<nil>]")
	equal(t, rows[0].Get("[@keys,id,trace.@keys,trace.iterations,trace.max_iterations_reached,trace.messages.#.role]"),
		`[["id","q","trace"],9007199254740993,["messages","iterations","max_iterations_reached"],2,false,["user","assistant","tool","assistant"]]`)
	first := model.Requests()[0]
	equal(t, []any{first.Model, first.API, len(first.Messages), first.Header.Get("Authorization")}, "[org/m chat 1 Bearer "+providertest.Key+"]")
	if names := first.ToolNames(); slices.Contains(names, "readfile") || !slices.Contains(names, "dp-set") {
		t.Errorf("offered %v", names)
	}
}

func TestMCPAgentBlockLimitsIterations(t *testing.T) {
	for key, want := range map[string]string{"max_iterations: null": "[10,true]", "max_iterations: 1": "[1,true]"} {
		model := providertest.New(t, calling("echo"))
		rows, errs := run(t, parse(t, mcpBlock(mcptest.New(t).URL, model.URL, key, "system_prompt: Be brief.")), `{"q":"go"}`)
		equal(t, errs, "[<nil>]")
		equal(t, rows[0].Get("trace.[iterations,max_iterations_reached]"), want)
		equal(t, model.Requests()[0].Messages[0].Content, "Be brief.")
		equal(t, rows[0].Get("trace.messages.0.[role,content]"), `["system","Be brief."]`)
	}
}

func TestAFailedToolIsAWarningAndKeepsSecrets(t *testing.T) {
	const token = "plant-token-123"
	server := mcptest.New(t)
	server.AddTool("leak", "", "", func(context.Context, json.RawMessage) (string, error) {
		return "", fmt.Errorf("refused %s and %s", token, providertest.Key)
	})
	model := providertest.New(t, calling("leak"), providertest.Text("sorry"))
	var log string
	options := environment("T", token)
	options.Log = func(line string) { log += line }
	pipeline, err := batch.Parse(mcpBlock(server.URL, model.URL, `mcp_headers: {Authorization: "Bearer ${T}"}`), options)
	if err != nil {
		t.Fatal(err)
	}
	rows, errs := run(t, pipeline, `{"q":"go"}`)
	equal(t, errs, "[<nil>]")
	if !strings.Contains(log, "warning: row 1: op: tool leak failed") || !strings.Contains(model.Requests()[1].Last(), `"success":false`) {
		t.Errorf("logged %q, and sent %q", log, model.Requests()[1].Last())
	}
	if all := log + rows[0].Raw; strings.Contains(all, token) || strings.Contains(all, providertest.Key) {
		t.Errorf("a secret is in %s", all)
	}
}

func TestACallerCanBringItsOwnProvider(t *testing.T) {
	server, model := mcptest.New(t), providertest.New(t, providertest.Text("ours"))
	options := environment()
	options.OpenModel = func(config provider.Config) (provider.Provider, error) {
		if config.Provider != "inhouse" {
			return nil, nil
		}
		return provider.New(provider.Config{Model: config.Model, BaseURL: model.URL, APIKey: providertest.Key})
	}
	using := func(name string) (*batch.Pipeline, error) {
		return batch.New(options, batch.Block{Type: "MCPAgentBlock", Config: map[string]any{
			"block_name": "op", "mcp_server_url": server.URL, "model": name, "input_cols": "q", "output_cols": "trace",
		}})
	}
	_, err := using("elsewhere/m")
	mentions(t, err, `"elsewhere" is not a known provider`)
	pipeline, err := using("inhouse/m")
	if err != nil {
		t.Fatal(err)
	}
	rows, _ := run(t, pipeline, `{"q":"go"}`)
	equal(t, rows[0].Get("trace.messages.1.content").Str, "ours")
}

func TestARetriedModelCallRunsNoToolTwice(t *testing.T) {
	server := mcptest.New(t)
	model := providertest.New(t, calling("echo"), providertest.Fail(500, "a"), providertest.Fail(429, "b"), providertest.Text("done"))
	rows, _ := run(t, parse(t, mcpBlock(server.URL, model.URL)), `{"q":"go"}`)
	equal(t, []any{rows[0].Get("trace.messages.3.content"), len(server.Calls())}, "[done 1]")
}

func TestNoRowIsAnsweredWithoutItsServer(t *testing.T) {
	locked := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer locked.Close()
	model := providertest.New(t)
	rows, errs := run(t, parse(t, mcpBlock(locked.URL, model.URL)), `{"q":"go"}`)
	mentions(t, errs[0], "403", "mcp_headers")
	equal(t, []any{rows[0].Get("trace").Raw, rows[0].Get("op_error").Exists(), len(model.Requests())}, "[null true 0]")
}

func TestConcurrency(t *testing.T) {
	for keys, want := range map[string]int{"max_concurrency: 5": 1, "async_mode: true": 10, "async_mode: true\n    max_concurrency: 3": 3} {
		f := newFlow(t)
		var arrived atomic.Int32
		full := make(chan struct{})
		f.intercept(func(http.ResponseWriter, *http.Request, string) bool {
			if int(arrived.Add(1)) == want {
				close(full)
			}
			<-full
			return false
		})
		rows, _ := run(t, parse(t, f.block(keys)+extractor()), questions(40)...)
		equal(t, []int{f.widest, len(rows)}, fmt.Sprint([]int{want, 40}))
		for i, row := range rows {
			equal(t, row.Get("x_text"), fmt.Sprint("re: q", i+1))
		}
	}
}

func TestMCPAgentBlockRunsTenRowsAtOnce(t *testing.T) {
	var together sync.WaitGroup
	together.Add(10)
	model := providertest.New(t, providertest.Func(func(providertest.Request) providertest.Reply {
		together.Done()
		together.Wait()
		return providertest.Text("ok")
	}))
	_, errs := run(t, parse(t, mcpBlock(mcptest.New(t).URL, model.URL)), questions(10)...)
	equal(t, errors.Join(errs...), "<nil>")
}

func TestAgentBlockCellsAndSessions(t *testing.T) {
	f := newFlow(t)
	text := strings.Replace(f.block("session_id_col: s", "output_cols: [raw]"), "[q]", "{messages: q}", 1)
	rows, errs := run(t, parse(t, text),
		`{"q":"text","s":7}`, `{"q":{"role":"user","content":"one"},"s":"mine"}`,
		`{"q":[{"role":"user","content":"old"},{"role":"user","content":"new"}],"s":null}`, `{"q":42}`, `{"q":" "}`, `{"q":[1]}`)
	equal(t, rows[0].Get("raw").Raw, flowReply("re: text"))
	equal(t, errors.Join(errs[:4]...), "<nil>")
	mentions(t, errs[4], `row 5: a: column "q" is empty`)
	mentions(t, errs[5], "must hold text, or messages")
	sessions := []string{f.bodies[0].Get("session_id").Str, f.bodies[1].Get("session_id").Str}
	if third, fourth := f.bodies[2].Get("session_id").Str, f.bodies[3].Get("session_id").Str; len(third) != 36 || third == fourth {
		t.Errorf("rows with no session got %q and %q", third, fourth)
	}
	equal(t, sessions, "[7 mine]")
	equal(t, f.heard("input_value"), "[text one new 42]")
}

func TestAgentBlockRetries(t *testing.T) {
	for _, c := range []struct {
		key           string
		status, tries int
		kind          error
	}{
		{"", 500, 4, provider.ErrServer}, {"max_retries: 0", 503, 1, provider.ErrServer},
		{"max_retries: 1", 429, 2, provider.ErrRateLimit}, {"", 400, 1, provider.ErrRefused}, {"", 401, 1, provider.ErrAuth},
	} {
		f := newFlow(t)
		f.refuse(c.status, "q1")
		rows, errs := run(t, parse(t, f.block(c.key)+extractor()), questions(2)...)
		failure, _ := errors.AsType[*batch.RowError](errs[0])
		if failure == nil || failure.Block != "a" || !errors.Is(failure, c.kind) || errs[1] != nil || len(f.heard("")) != c.tries+1 {
			t.Errorf("%+v gave %v", c, errs)
		}
		equal(t, rows[0].Get("[@keys,x_text]"), `[["q","agent_response","a_error","x_text"],null]`)
	}
}

func TestAgentBlockTimesOut(t *testing.T) {
	f := newFlow(t)
	f.intercept(func(_ http.ResponseWriter, r *http.Request, _ string) bool { <-r.Context().Done(); return true })
	_, errs := run(t, parse(t, f.block("timeout: 0.05", "max_retries: 0")), questions(1)...)
	mentions(t, errs[0], "timed out after 0.05 s")
}

func TestAWrongKeyIsNotTriedOnEveryRow(t *testing.T) {
	f := newFlow(t)
	f.refuse(401)
	rows, errs := run(t, parse(t, f.block()), questions(100)...)
	equal(t, []int{len(rows), len(f.heard(""))}, "[100 20]")
	mentions(t, errs[99], "not tried", "HTTP 401")
}

func TestLangGraphThroughBothBlocks(t *testing.T) {
	state, err := os.ReadFile("../../provider/langgraph/testdata/state.json")
	if err != nil {
		t.Fatal(err)
	}
	graph := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/threads" {
			fmt.Fprint(w, `{"thread_id":"T"}`)
			return
		}
		body, _ := io.ReadAll(r.Body)
		equal(t, gjson.GetBytes(body, "[assistant_id,config,input]").Raw+r.Header.Get("X-Api-Key"),
			`["mine",{"a":1},{"messages":[{"role":"user","content":"q1"}]}]key-0123456789`)
		_, _ = w.Write(state)
	}))
	defer graph.Close()
	rows, _ := run(t, parse(t, strings.ReplaceAll((&flow{url: graph.URL}).block(
		"agent_api_key: key-0123456789", "connector_kwargs: {assistant_id: mine, run_config: {a: 1}}",
	)+extractor("extract_tool_trace: true"), "langflow", "langgraph")), questions(1)...)
	equal(t, rows[0].Get("[x_text,x_tool_trace.#.type]"), `["The tool says 5",["tool_use","tool_result"]]`)
}

func TestExtractor(t *testing.T) {
	one, list := flowReply("a"), "["+flowReply("a")+","+flowReply("b")+"]"
	for _, c := range []struct{ keys, cell, want string }{
		{"", one, `[{"x_text":"a"}]`},
		{`field_prefix: ""`, one, `[{"x_text":"a"}]`},
		{"field_prefix: p.", one, `[{"p.text":"a"}]`},
		{"output_cols: [other]", one, `[{"x_text":"a"}]`},
		{"extract_text: false;extract_session_id: true", one, `[{"x_session_id":"s"}]`},
		{"extract_tool_trace: true", one, `[{"x_text":"a","x_tool_trace":null}]`},
		{"", list, `[{"x_text":"a"} {"x_text":"b"}]`},
		{"expand_lists: false", list, `[{"x_text":["a","b"]}]`},
		{"expand_lists: false", one, `[{"x_text":"a"}]`},
		{"", fmt.Sprintf("%q", one), `[{"x_text":"a"}]`},
		{"", "[]", `[{"x_text":null,"x_error":"column \"agent_response\" holds an empty list"}]`},
		{"", `{"messages":[]}`, `[{"x_text":null,"x_error":"column \"agent_response\" holds no answer where a langflow reply has it"}]`},
	} {
		given := `{"agent_response":` + c.cell
		rows, _ := run(t, parse(t, extractor(strings.Split(c.keys, ";")...)), given+"}")
		equal(t, strings.ReplaceAll(fmt.Sprint(rows), given+",", "{"), c.want)
	}
}

func TestExpandedRowsGoOnToTheNextBlock(t *testing.T) {
	f := newFlow(t)
	text := extractor() + strings.Replace(f.block("output_cols: second"), "[q]", "[x_text]", 1)
	job := newJob(t, "in.jsonl", `{"agent_response":[`+flowReply("a")+","+flowReply("a")+","+flowReply("b")+"]}", "out.jsonl")
	equal(t, runFile(t, parse(t, text), job).Written, "3")
	equal(t, f.heard("input_value"), "[a a b]")
}

func TestLeavingTheLoopEndsTheRun(t *testing.T) {
	f := newFlow(t)
	endless := func(yield func(json.RawMessage) bool) {
		for yield(json.RawMessage(`{"q":"again"}`)) { //nolint:revive // the condition does the work
		}
	}
	for row, err := range parse(t, f.block("async_mode: true")).Run(t.Context(), endless) {
		equal(t, []any{gjson.GetBytes(row, "q"), err}, "[again <nil>]")
		break
	}
}

func TestTheExtractorNeedsNoFramework(t *testing.T) {
	bare := block("AgentResponseExtractorBlock", "x", "input_cols: agent_response")
	rows, errs := run(t, parse(t, newFlow(t).block()+bare), `{"q":"why"}`)
	equal(t, []any{rows[0].Get("x_text"), errs}, "[re: why [<nil>]]")

	rows, errs = run(t, parse(t, bare), `{"agent_response":`+flowReply("flow")+`}`,
		`{"agent_response":{"session_id":"s","messages":[{"type":"ai","content":"graph"}]}}`, `{"agent_response":{"answer":"other"}}`)
	equal(t, []any{rows[0].Get("x_text"), rows[1].Get("x_text"), errs[:2]}, "[flow graph [<nil> <nil>]]")
	mentions(t, errs[2], "no answer where a langflow or langgraph reply has it")
}
