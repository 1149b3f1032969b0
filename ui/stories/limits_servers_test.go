//go:build linux

package stories

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn/mcptest"
	"github.com/triptych/triptych/mcpconn/oauthtest"
	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// results gives a method's result, by its params.
type results map[string]func(params gjson.Result) io.Reader

// bareServer is an MCP server with one tool, t, that can send what no library would.
func bareServer(t *testing.T, own results) string {
	usual := map[string]string{
		"initialize": `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"bare","version":"1"}}`,
		"tools/list": `{"tools":[{"name":"t","inputSchema":{"type":"object"}}]}`,
		"tools/call": `{"content":[{"type":"text","text":"ran t"}]}`,
	}
	return "bare=" + website(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fields := gjson.GetManyBytes(body, "id", "method", "params")
		head, method := `{"jsonrpc":"2.0","id":`+fields[0].Raw, fields[1].Str
		switch {
		case r.Method != http.MethodPost:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case !fields[0].Exists():
			w.WriteHeader(http.StatusAccepted)
		case own[method] != nil:
			pour(w, plainJSON, io.MultiReader(strings.NewReader(head+`,"result":`), own[method](fields[2]), strings.NewReader("}")))
		case usual[method] != "":
			pour(w, plainJSON, strings.NewReader(head+`,"result":`+usual[method]+"}"))
		default:
			pour(w, plainJSON, strings.NewReader(head+`,"error":{"code":-32601,"message":"no such method"}}`))
		}
	})
}

func numbered(format string, first, n int, separator string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, first+i)
	}
	return strings.Join(items, separator)
}

func serverLimits() []limit {
	const hello = `{"content":[{"type":"text","text":"ran t"}]`
	called := func(t *testing.T, home *storytest.Home, result io.Reader) *storytest.Result {
		return home.Run("mcp", "call", "t", "--timeout", "60", "--mcp", bareServer(t, results{"tools/call": func(gjson.Result) io.Reader { return result }}))
	}
	nested := func(depth int) io.Reader {
		return strings.NewReader(hello + `,"_meta":{"a":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}}")
	}
	// paged lists pages of tools, each with a description of that size. With 0 pages it never ends.
	paged := func(t *testing.T, home *storytest.Home, pages, each, size int) *storytest.Result {
		tool := `{"name":"t%d","description":"` + strings.Repeat("x", size) + `","inputSchema":{"type":"object"}}`
		return home.Run("mcp", "list", "--timeout", "60", "--mcp", bareServer(t, results{"tools/list": func(params gjson.Result) io.Reader {
			page, next := int(params.Get("cursor").Int()), ""
			if page+1 != pages {
				next = fmt.Sprintf(`,"nextCursor":"%d"`, page+1)
			}
			return strings.NewReader(`{"tools":[` + numbered(tool, page*each, each, ",") + "]" + next + "}")
		}}))
	}
	listing := func(home *storytest.Home, list string) *storytest.Result {
		return home.Run("mcp", "list", "--mcp-config", home.Write("list.json", list))
	}
	servers := func(n int) string {
		return `{"mcpServers":{` + numbered(`"s%d":{"command":"true","disabled":true}`, 1, n, ",") + "}}"
	}
	brackets := func(n int) string { return `{"other":[[]` + strings.Repeat(",[]", n) + "]," + servers(1)[1:] }
	withEntry := func(more string) func(*testing.T, *storytest.Home) *storytest.Result {
		return func(t *testing.T, home *storytest.Home) *storytest.Result {
			list := home.Write("list.json", `{"mcpServers":{"s":`+stdioEntry(t, ","+more)+"}}")
			return home.Run("mcp", "tools", "--mcp-config", list)
		}
	}
	signingIn := func(t *testing.T, home *storytest.Home, size int) *storytest.Process {
		issuer := oauthtest.New(t, mcptest.New(t).URL, oauthtest.Options{Metadata: map[string]any{"note": strings.Repeat("x", size)}})
		home.Run("mcp", "add", "web", issuer.URL+"/mcp").Succeeds()
		return home.Spawn("mcp", "login", "web", "--no-browser")
	}
	return []limit{
		limitOf("A message from a server", "64 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				called(t, home, repeated(`{"content":[{"type":"text","text":"`, "x", 64*mib-kib, `TAIL"}]}`)).Succeeds().Prints("TAIL")
			}).within(2048),
			over(func(t *testing.T, home *storytest.Home) {
				called(t, home, endless(`{"a":"`, "x")).Exits(1).Says("64 MiB")
				home.Run("mcp", "tools", "--timeout", "50", "--mcp", "cat /dev/zero").Exits(1).Says("64 MiB")
				events := website(t, func(w http.ResponseWriter, _ *http.Request) { pour(w, eventStream, endless("data: ", "x")) })
				home.Run("mcp", "tools", "--timeout", "50", "--mcp", events+"/mcp").Exits(1).Says("64 MiB")
				home.Run("mcp", "tools", "--timeout", "50", "--mcp", events+"/sse").Exits(1).Says("64 MiB")
			}).within(1024)),
		limitOf("Nesting in a message", "10,000",
			under(func(t *testing.T, home *storytest.Home) { called(t, home, nested(9990)).Succeeds().Prints("ran t") }),
			over(func(t *testing.T, home *storytest.Home) {
				called(t, home, nested(5_000_000)).Exits(1).Says("max depth")
			})),
		limitOf("A list of tools, resources or prompts", "100,000 entries, 10,000 pages, 64 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				paged(t, home, 10_000, 10, 600).Succeeds().Prints("100,000 tools")
			}).within(2048),
			over(func(t *testing.T, home *storytest.Home) {
				paged(t, home, 0, 1000, 1).Says("stopped after")
				paged(t, home, 0, 1, 1).Says("stopped after 10000 pages")
				paged(t, home, 0, 1, mib).Says("stopped after")
			}).within(1024)),
		limitOf("A line of a server's stderr", "16 KiB",
			under(func(_ *testing.T, home *storytest.Home) {
				home.Run("mcp", "tools", "--mcp", `sh -c 'printf "the cause%16000s\n" . >&2; exit 1'`).Exits(1).Says("the cause")
			}),
			over(func(t *testing.T, home *storytest.Home) {
				script := home.Write("noisy.sh", "head -c 1000000000 /dev/zero >&2; exec "+mcptest.Command(t))
				home.Run("mcp", "call", "echo", "--timeout", "60", "--mcp", "sh "+script).Succeeds().Prints("ran echo")
			}).within(256)),
		fileLimit("A server list", "16 MiB", 16*mib, "list.json", servers(1), running("mcp", "list", "--mcp-config", "list.json")),
		limitOf("What a server list holds", "1,000 servers, 200,000 objects and arrays",
			under(func(_ *testing.T, home *storytest.Home) {
				listing(home, servers(1000)).Succeeds().Prints("s1000")
				listing(home, brackets(199_990)).Succeeds().Prints("s1")
			}).within(1024),
			over(func(_ *testing.T, home *storytest.Home) {
				listing(home, servers(1001)).Exits(2).Says("list.json", "1000")
				listing(home, `{"a":`+strings.Repeat("[", 5*mib)).Exits(2).Says("list.json", "200000")
			})),
		fileLimit("`envFile`", "1 MiB", mib, "vars.env", "A=b\n", withEntry(`"envFile":"vars.env"`)),
		fileLimit("`${file:…}`", "1 MiB", mib, "token.txt", "token", withEntry(`"env":{"A":"${file:token.txt}"}`)),
		limitOf("An issuer's answer", "1 MiB",
			under(func(t *testing.T, home *storytest.Home) { signingIn(t, home, mib-2*kib).Await(`http://\S+/authorize`) }),
			over(func(t *testing.T, home *storytest.Home) { signingIn(t, home, 4*mib).Wait().Exits(1).Says("1 MiB") })),
		limitOf("JSON piped to `mcp call` or `mcp prompt`", "16 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				home.Pipe(padded(`{"a":"…"}`, 16*mib, "x"), "mcp", "call", "t", "-", "--mcp", bareServer(t, nil)).Succeeds().Prints("ran t")
			}).within(1024),
			over(func(t *testing.T, home *storytest.Home) {
				server := mcptest.New(t)
				feed(t, home, endless("{", " "), "mcp", "call", "echo", "-", "--mcp", server.URL).Exits(2).Says("16 MiB")
				feed(t, home, endless("{", " "), "mcp", "prompt", "greet", "-", "--mcp", server.URL).Exits(2).Says("16 MiB")
			})),
		fileLimit("A `server.json` for `mcp add`", "256 KiB", 256*kib, "server.json", publishedServer, running("mcp", "add", "server.json", "--pick", "2", "--yes")),
		fileLimit("Saved tools for `mcp diff`", "64 MiB", 64*mib, "tools.json", "[]", running("mcp", "diff", "tools.json")),
		fileLimit("An eval file", "16 MiB", 16*mib, "evals.yaml", "runs: 1\ncases: {prompt: hi}\n", func(t *testing.T, home *storytest.Home) *storytest.Result {
			return home.Run(append(providertest.New(t, providertest.Text("Hello.")).Flags(), "eval", "evals.yaml")...)
		}),
		fileLimit("A check file", "16 MiB", 16*mib, "checks.yaml", "- tool: t\n", func(t *testing.T, home *storytest.Home) *storytest.Result {
			return home.Run("mcp", "check", "checks.yaml", "--mcp", bareServer(t, nil))
		}),
	}
}

func toolLimits() []limit {
	// call also checks that the result has at most that many bytes.
	call := func(t *testing.T, home *storytest.Home, most int, args ...string) *storytest.Result {
		t.Helper()
		result := home.Run(append([]string{"mcp", "call", "--bash-enabled", "--webfetch-private"}, args...)...)
		if len(result.Stdout) > most {
			t.Errorf("the result has %d bytes", len(result.Stdout))
		}
		return result
	}
	fetch := func(t *testing.T, home *storytest.Home, handle http.HandlerFunc) *storytest.Result {
		return call(t, home, 257*kib, "webfetch", `{"url":"`+website(t, handle)+`"}`)
	}
	return []limit{
		limitOf("`--readfile-bytes`", "16 MiB",
			under(func(t *testing.T, home *storytest.Home) {
				home.Write("a.txt", padded("…TAIL", 16*mib, "x"))
				call(t, home, 17*mib, "readfile", `{"filename":"a.txt"}`, "--readfile-bytes", "16777216").Succeeds().Prints("TAIL").Omits("truncated")
			}).within(1024),
			over(func(t *testing.T, home *storytest.Home) {
				home.Write("a.txt", padded("", 100*mib, "x"))
				call(t, home, 17*mib, "readfile", `{"filename":"a.txt"}`, "--readfile-bytes", "999999999999").Succeeds().Prints("truncated")
			}).within(1024)),
		limitOf("A fetched page", "5 MiB unpacked, 256 KiB of text",
			under(func(t *testing.T, home *storytest.Home) {
				page := padded("<!-- … -->"+padded("<p>…TAIL", 255*kib, "word "), 5*mib-1, "x")
				fetch(t, home, func(w http.ResponseWriter, _ *http.Request) { pour(w, "text/html", strings.NewReader(page)) }).Succeeds().Prints("TAIL")
			}),
			over(func(t *testing.T, home *storytest.Home) {
				fetch(t, home, func(w http.ResponseWriter, _ *http.Request) {
					w.Header().Set("Content-Type", "text/plain")
					w.Header().Set("Content-Encoding", "gzip")
					_, _ = io.Copy(gzip.NewWriter(w), endless("", "word "))
				}).Succeeds().Prints("word word", "truncated")
			}),
			over(func(t *testing.T, home *storytest.Home) {
				fetch(t, home, func(w http.ResponseWriter, _ *http.Request) { pour(w, "text/html", endless("", "<p>a")) }).Succeeds().Prints("truncated")
			}).within(1024)),
		limitOf("A command's stdout, and its stderr", "256 KiB",
			under(func(t *testing.T, home *storytest.Home) {
				call(t, home, 257*kib, "bash", `{"command":"printf %262144s x"}`).Succeeds().Prints(padded("…x", 256*kib, " "))
			}),
			over(func(t *testing.T, home *storytest.Home) {
				call(t, home, 600*kib, "bash", `{"command":"echo HEAD; yes abcdefghijkl >&2 & yes abcdefghijkl"}`, "--timeout", "1").Exits(1).Prints("HEAD")
			})),
	}
}
