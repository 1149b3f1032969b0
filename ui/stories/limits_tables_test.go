//go:build linux

package stories

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// blocks is a pipeline of n blocks, each with these settings too.
func blocks(t *testing.T, n int, more string) string {
	return numbered("- block_type: MCPAgentBlock\n  block_config: {block_name: b%[1]d, input_cols: [question], output_cols: [out%[1]d], "+
		"model: openai/m, api_key: k, api_base: '"+providertest.New(t).URL+"', mcp_server_url: '"+strings.TrimPrefix(bareServer(t, nil), "bare=")+"'"+more+"}\n", 0, n, "")
}

func tableLimits() []limit {
	// refuses checks that a table is refused whole by both commands, and that the set keeps its rows.
	refuses := func(t *testing.T, home *storytest.Home, path string, says string) {
		t.Helper()
		home.Run("data", "add", "d", home.Write("old.csv", "kept\n1\n")).Succeeds()
		home.Run("data", "add", "d", "--replace", path).Exits(1).Says(says)
		home.Run("data", "list").Prints("kept")
		home.Write("p.yaml", blocks(t, 1, ""))
		if home.Run("batch", "p.yaml", "--input", path, "--output", "out.jsonl").Says(says); home.Exists("out.jsonl") {
			t.Error("there is an output")
		}
	}
	piped := func(t *testing.T, home *storytest.Home, rows io.Reader) *storytest.Result {
		return feed(t, home, rows, "data", "add", "d", "/dev/stdin")
	}
	row := padded("1,…\n", 64*kib, "=")
	wide := func(n int) string { return numbered("c%d", 1, n, ",") + "\n" + numbered("%d", 1, n, ",") + "\n" }
	check := func(home *storytest.Home, input string) *storytest.Result {
		return home.Run("batch", "p.yaml", "--input", input, "--output", "out.parquet", "--dry-run")
	}
	planning := func(home *storytest.Home, pipeline string) *storytest.Result {
		home.Write("p.yaml", pipeline)
		return check(home, home.Write("in.csv", "question\nwhy\n"))
	}
	parquetRow := func(t *testing.T, home *storytest.Home, size int) *storytest.Result {
		type record struct {
			Question string `parquet:"question,zstd"`
		}
		if err := parquet.WriteFile(home.Path("in.parquet"), []record{{strings.Repeat("x", size)}}); err != nil {
			t.Fatal(err)
		}
		home.Write("p.yaml", blocks(t, 1, ""))
		return check(home, "in.parquet")
	}
	remote := func(t *testing.T, more string) string {
		return "- block_type: AgentBlock\n  block_config: {block_name: b, input_cols: [question], agent_framework: langflow, agent_url: '" + deadAddress(t) + "/api/v1/run/f', " + more + "}"
	}
	// aliases makes a mapping of ten to the power of levels values.
	aliases := func(levels int) string {
		text := "l0: &l0 x"
		for i := range levels {
			text += fmt.Sprintf(", l%[1]d: &l%[1]d [%s]", i+1, strings.Repeat(fmt.Sprint("*l", i, ","), 10))
		}
		return "{" + text + "}"
	}
	return []limit{
		limitOf("A table from a pipe", "256 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				piped(t, home, repeated("n,text\n", row, 4095, "")).Succeeds().Prints("4095 rows")
			}).within(2048),
			over(func(t *testing.T, home *storytest.Home) {
				piped(t, home, endless("n,text\n", row)).Exits(1).Says("256 MiB")
				home.Write("p.yaml", blocks(t, 1, ""))
				check(home, bottomless(t, home, "zero.csv")).Exits(2).Says("must be a file")
			}).within(2048)),
		limitOf("A table's columns", "1,000",
			under(func(_ *testing.T, home *storytest.Home) {
				home.Run("data", "add", "d", home.Write("a.csv", wide(1000))).Succeeds().Prints("c1000")
			}),
			over(func(t *testing.T, home *storytest.Home) {
				refuses(t, home, home.Write("a.csv", wide(1001)), "1000")
				refuses(t, home, home.Write("a.jsonl", numbered(`{"question":"q","c%d":1}`, 0, 5000, "\n")), "1000")
			}),
			over(func(t *testing.T, home *storytest.Home) {
				refuses(t, home, home.Write("a.csv", strings.Repeat("a,", 15*mib)+"\n1,2\n"), "1000")
			}).within(1024)),
		limitOf("A table's row", "32 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				home.Run("data", "add", "d", home.Write("a.csv", padded("n,text\n1,…\n", 32*mib, "word "))).Succeeds().Prints("1 row")
				home.Run("data", "add", "d", home.Write("a.jsonl", padded(`{"text":"…"}`, 32*mib-kib, "word "))).Succeeds().Prints("1 row")
				parquetRow(t, home, 32*mib-kib).Succeeds()
			}).within(2048),
			over(func(t *testing.T, home *storytest.Home) {
				refuses(t, home, home.Write("a.csv", padded("n,question\n1,\"", 300*mib, "x")), "32 MiB")
				refuses(t, home, home.Write("a.jsonl", padded(`{"question":"`, 300*mib, "x")), "32 MiB")
				refuses(t, home, home.Write("a.json", padded(`[{"question":"`, 300*mib, "x")), "32 MiB")
			}).within(512),
			over(func(t *testing.T, home *storytest.Home) {
				refuses(t, home, vast(t, home, "a.csv"), "32 GiB")
				refuses(t, home, home.Write("a.xlsx", "PK\x03\x04\x14\x00\x00\x00"), "a.xlsx")
			}),
			over(func(t *testing.T, home *storytest.Home) { parquetRow(t, home, 40*mib).Says("32 MiB") }).within(2048)),
		limitOf("A pipeline", "1 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				planning(home, padded(blocks(t, 1, ""), mib, " ")).Succeeds()
			}),
			over(func(t *testing.T, home *storytest.Home) {
				bottomless(t, home, "p.yaml")
				check(home, home.Write("in.csv", "question\nwhy\n")).Exits(2).Says("p.yaml", "1 MiB")
			})),
		limitOf("A pipeline's blocks", "100",
			under(func(t *testing.T, home *storytest.Home) { planning(home, blocks(t, 100, "")).Succeeds() }),
			over(func(t *testing.T, home *storytest.Home) { planning(home, blocks(t, 101, "")).Exits(2).Says("100") })),
		limitOf("A pipeline's values, with its aliases", "100,000",
			under(func(t *testing.T, home *storytest.Home) {
				planning(home, remote(t, "connector_kwargs: {tweaks: "+aliases(4)+"}")).Succeeds()
			}),
			over(func(t *testing.T, home *storytest.Home) {
				planning(home, remote(t, "connector_kwargs: {tweaks: "+aliases(30)+"}")).Exits(2).Says("p.yaml", "values")
				home.Run("mcp", "check", home.Write("checks.yaml", "- tool: t\n  arguments: "+aliases(30))).Exits(2).Says("checks.yaml", "alias")
			}).within(512)),
		limitOf("`max_concurrency`, `max_iterations`, `max_retries`", "10,000, 100,000, 1,000",
			under(func(t *testing.T, home *storytest.Home) {
				planning(home, blocks(t, 1, ", max_concurrency: 10000, max_iterations: 100000")).Succeeds()
				planning(home, remote(t, "max_retries: 1000")).Succeeds()
			}),
			over(func(t *testing.T, home *storytest.Home) {
				planning(home, blocks(t, 1, ", max_concurrency: 10001, max_iterations: 100001")).Exits(2).Says("max_concurrency", "max_iterations", "100000")
				planning(home, remote(t, "max_retries: 99999999999999999999")).Exits(2).Says("max_retries", "1000")
			})),
	}
}
