package mcpconn_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mark3labs/mcp-go/server"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/mcptest"
)

var revisions = []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"}

func acceptForm(context.Context, mcpconn.Elicitation) (mcpconn.ElicitAnswer, error) {
	return mcpconn.ElicitAnswer{Action: mcpconn.ElicitAccept, Content: []byte(`{"n":9007199254740993}`)}, nil
}

func TestEveryRevisionOnEveryTransport(t *testing.T) {
	overEach(t, func(t *testing.T, transport mcpconn.Transport) {
		for _, revision := range revisions {
			t.Run(revision, func(t *testing.T) {
				entry := script{Revision: revision, Cursor: "pages"}.over(t, transport)
				entry.ExtraParams = map[string]json.RawMessage{"context": []byte(`{"site":"p1"}`), "name": []byte(`"loses"`)}
				hub := mcptest.Hub(t, mcpconn.Options{Elicit: acceptForm, Roots: []string{"/my work"}}, entry)
				if s := hub.Servers()[0]; s.Protocol != revision || s.Transport != transport || len(s.Tools) != 2 || s.Implementation != "scripted" {
					t.Fatalf("status is %+v", s)
				}
				const arguments = `{"z":9007199254740993,"a":1.0}`
				wantText(t, mustCall(t, hub, "params", arguments), arguments, `"context":{"site":"p1"}`)
				wantText(t, mustCall(t, hub, "ask", `{"method":"roots/list","params":{}}`), "/my%20work")
				const form = `{"method":"elicitation/create","params":{"message":"?","requestedSchema":{"properties":{"unit":{"default":"bar"}}}}}`
				wantText(t, mustCall(t, hub, "ask", form), `{"action":"accept","content":{"n":9007199254740993,"unit":"bar"}}`)
			})
		}
	})
}

func TestCancellationReachesTheServer(t *testing.T) {
	overEach(t, func(t *testing.T, transport mcpconn.Transport) {
		for _, revision := range revisions {
			far := newRemote(t, script{Revision: revision})
			entry := far.entry(transport)
			if transport == mcpconn.TransportStdio {
				entry = far.over(t, transport)
			}
			hub := mcptest.Hub(t, mcpconn.Options{}, entry)
			ctx, cancel := context.WithCancel(t.Context())
			_, err := hub.Call(ctx, mcpconn.Call{Server: "test", Tool: "hang", OnProgress: func(mcpconn.Progress) { cancel() }})
			if cancel(); !errors.Is(err, context.Canceled) {
				t.Fatalf("%s: the call ended with %v", revision, err)
			}
			if far.modern() && transport == mcpconn.TransportHTTP {
				for method := ""; method != "tools/call"; { // An answered request may be hung up on too.
					method = <-far.hungUp
				}
			} else {
				awaitFrame(t, hub, mcpconn.FrameSent, "notifications/cancelled")
			}
			mustCall(t, hub, "echo", "")
		}
	})
}

func TestAServerThatIgnoresTheProbe(t *testing.T) {
	overEach(t, func(t *testing.T, transport mcpconn.Transport) {
		deaf := script{Probe: "ignore"}
		if transport == mcpconn.TransportStdio {
			waitsForAProcess(t)
			mustCall(t, mcptest.Hub(t, mcpconn.Options{Timeout: 3 * time.Second}, deaf.over(t, transport)), "echo", "")
			return
		}
		synctest.Test(t, func(t *testing.T) {
			path := map[mcpconn.Transport]string{mcpconn.TransportHTTP: "/mcp", mcpconn.TransportSSE: "/sse"}[transport]
			mustCall(t, hubInMemory(t, mcpconn.Options{}, deaf.handler(), path), "echo", "")
		})
	})
}

func TestAServerThatExitsOnTheProbe(t *testing.T) {
	t.Parallel()
	mustCall(t, mcptest.Hub(t, mcpconn.Options{}, script{Probe: "exit"}.over(t, mcpconn.TransportStdio)), "echo", "")
}

func TestAServerThatHangsUpOnTheProbeOrLocksItAlone(t *testing.T) {
	overEach(t, func(t *testing.T, transport mcpconn.Transport) {
		for _, probe := range []string{"drop", "lock"} {
			mustCall(t, mcptest.Hub(t, mcpconn.Options{}, script{Probe: probe}.over(t, transport)), "echo", "")
		}
	}, mcpconn.TransportStdio)
}

func TestASlowStartIsNotTakenForAnOldRevision(t *testing.T) {
	waitsForAProcess(t)
	t.Parallel()
	hub := mcptest.Hub(t, mcpconn.Options{Timeout: 2 * time.Second}, script{Revision: "2026-07-28", Slow: true}.over(t, mcpconn.TransportStdio))
	mustCall(t, hub, "echo", "")
	if slices.ContainsFunc(hub.Frames(0), func(f mcpconn.Frame) bool { return f.Method == "initialize" }) && runtime.GOOS != "windows" {
		t.Errorf("initialize was sent behind the probe\n%s", lastFrames(hub))
	}
}

func TestAnUnknownRevisionIsNamed(t *testing.T) {
	overEach(t, func(t *testing.T, transport mcpconn.Transport) {
		_, err := mcpconn.Connect(t.Context(), script{Revision: "1999-01-01"}.over(t, transport), mcpconn.Options{})
		wantError(t, err, "1999-01-01")
	})
}

func TestAPlainURLFallsBackToSSE(t *testing.T) {
	t.Parallel()
	far := newRemote(t, script{Revision: "2024-11-05"})
	hub := mcptest.Hub(t, mcpconn.Options{}, mcpconn.Server{Name: "test", URL: far.URL + "/old", Headers: map[string]string{"User-Agent": "mine"}})
	mustCall(t, hub, "echo", "")
	if got, agent := hub.Servers()[0].Transport, far.headers.Load().Get("User-Agent"); got != mcpconn.TransportSSE || agent != "mine" {
		t.Errorf("transport %s, user agent %s", got, agent)
	}
}

func TestAStreamableServerAtAnSSEPath(t *testing.T) {
	t.Parallel()
	far := mcptest.New(t).MCP
	synctest.Test(t, func(t *testing.T) {
		mustCall(t, hubInMemory(t, mcpconn.Options{}, server.NewStreamableHTTPServer(far), "/sse"), "echo", "")
	})
}

func TestHTTPOverASocket(t *testing.T) {
	t.Parallel()
	dir, err := os.MkdirTemp("", "") // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	listener, err := net.Listen("unix", filepath.Join(dir, "s"))
	if err != nil {
		t.Fatal(err)
	}
	far := newRemote(t, script{})
	go func() { _ = far.Config.Serve(listener) }()
	mustCall(t, mcptest.Hub(t, mcpconn.Options{}, mcpconn.Server{Name: "test", URL: "unix://" + listener.Addr().String() + "#/mcp"}), "echo", "")
}

func TestQuestionsAreDeclinedWithNobodyToAsk(t *testing.T) {
	overEach(t, func(t *testing.T, transport mcpconn.Transport) {
		hub := mcptest.Hub(t, mcpconn.Options{}, script{}.over(t, transport))
		wantText(t, awaitFrame(t, hub, mcpconn.FrameSent, `"initialize"`).Data, `"capabilities":{}`)
		wantText(t, mustCall(t, hub, "ask", `{"method":"elicitation/create","params":{}}`), "decline")
		wantText(t, mustCall(t, hub, "ask", `{"method":"sampling/createMessage","params":{}}`), "declined")
		wantText(t, mustCall(t, hub, "ask", `{"method":"no/such","params":{}}`), "-32601")
	})
}

func TestTasks(t *testing.T) {
	overEach(t, func(t *testing.T, transport mcpconn.Transport) {
		hub := mcptest.Hub(t, mcpconn.Options{Elicit: acceptForm}, script{}.over(t, transport))
		var news []string
		result, err := hub.Call(t.Context(), mcpconn.Call{
			Server: "test", Tool: "task", Arguments: []byte(`{"id":"t"}`), OnProgress: func(p mcpconn.Progress) { news = append(news, p.Message) },
		})
		if err != nil || !slices.Contains(news, "half way") {
			t.Fatalf("%v, after %q", err, news)
		}
		wantText(t, result.Text(), "accept")

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err = hub.Call(ctx, mcpconn.Call{Server: "test", Tool: "task", Arguments: []byte(`{"id":"endless"}`), OnProgress: func(mcpconn.Progress) { cancel() }})
		wantError(t, err, "canceled")
		wantText(t, awaitFrame(t, hub, mcpconn.FrameSent, "tasks/cancel").Data, "endless")
	})
}

func TestTheTimeLimit(t *testing.T) {
	t.Parallel()
	const limit = mcpconn.DefaultTimeout
	slowUser := func(ctx context.Context, e mcpconn.Elicitation) (mcpconn.ElicitAnswer, error) {
		time.Sleep(limit + limit/4)
		return acceptForm(ctx, e)
	}
	for tool, arguments := range map[string]string{
		"hang": "", "progress": `{"times":50,"pause":1000}`, "ask": `{"method":"elicitation/create","params":{}}`,
	} {
		t.Run(tool, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				hub, began := hubInMemory(t, mcpconn.Options{Elicit: slowUser}, script{}.handler(), "/mcp"), time.Now()
				_, err := call(t, hub, tool, arguments)
				if errors.Is(err, mcpconn.ErrTimeout) != (tool == "hang") || err != nil && tool != "hang" || time.Since(began) < limit {
					t.Errorf("ended with %v after %v", err, time.Since(began))
				}
			})
		})
	}
}

func TestDefinitionsPassThroughAndABadOneHidesNoOther(t *testing.T) {
	t.Parallel()
	const schema = `{"type":"object","properties":{"z":{"$ref":"#/$defs/n"},"a":{"const":9007199254740993}},"$defs":{"n":true}}`
	tools := `[7,{"name":"bad","inputSchema":{"required":true}},{"name":"my.tool","inputSchema":` + schema + `},{"name":"my.tool"},{"name":"left out"}]`
	entry := script{Tools: tools}.over(t, mcpconn.TransportHTTP)
	entry.ExcludeTools = []string{"left out"}
	hub := mcptest.Hub(t, mcpconn.Options{}, entry)
	offered := hub.Tools()
	if len(offered) != 1 || string(offered[0].InputSchema) != schema || offered[0].Alias != "my_tool" {
		t.Fatalf("offered %+v", offered)
	}
	wantText(t, fmt.Sprint(offered[0].Warnings), "alias", "no description")
	var problems []string
	for _, tool := range hub.Servers()[0].Tools {
		problems = append(problems, tool.Problem)
	}
	if want := []string{"it has no name", "inputSchema.required is not a list of names", "", "an earlier tool has the same name"}; !slices.Equal(problems, want) {
		t.Errorf("problems are %q", problems)
	}
	_, err := hub.Resolve("bad")
	wantError(t, err, "malformed", "required")
}

func TestEveryKindOfResultHasText(t *testing.T) {
	t.Parallel()
	const tools = `[{"name":"result","inputSchema":{},"outputSchema":{"type":"object","properties":{"n":{"type":"integer"}}}}]`
	hub := mcptest.Hub(t, mcpconn.Options{}, script{Tools: tools}.over(t, mcpconn.TransportHTTP))
	for result, want := range map[string]string{
		`{"content":[]}`:   "returned nothing",
		`{"isError":true}`: "gave no reason",
		`{"content":[{"type":"audio","mimeType":"audio/wav","data":"AAAA"}]}`:          "[audio, audio/wav, 3 B]",
		`{"content":[{"type":"resource_link","uri":"a://b","name":"b"}]}`:              "[link a://b, b]",
		`{"content":[{"type":"resource","resource":{"uri":"a://b","text":"inside"}}]}`: "inside",
		`{"content":[{"type":"resource","resource":{"uri":"a://b","blob":"AAAA"}}]}`:   "[resource a://b, 3 B]",
		`{"content":[{"type":"hologram","depth":3}]}`:                                  `"depth":3`,
		`{"structuredContent":{"n":9007199254740993}}`:                                 "9007199254740993",
	} {
		wantText(t, mustCall(t, hub, "result", result), want)
	}
	for structured, faults := range map[string]int{`{"n":1}`: 0, `{"n":"one"}`: 1, `null`: 1} {
		if result, err := call(t, hub, "result", `{"structuredContent":`+structured+`}`); err != nil || len(result.Warnings) != faults {
			t.Errorf("%s gave %+v, %v", structured, result, err)
		}
	}
}

func TestOutputSchemas(t *testing.T) {
	t.Parallel()
	secret := writeFile(t, filepath.Join(t.TempDir(), "schema.json"), `{"type":"object"}`)
	for schema, want := range map[string]string{
		`{"properties":{"n":{"maximum":9007199254740992}}}`:                      "/n",
		`{"$schema":"http://json-schema.org/draft-04/schema#","required":["m"]}`: "missing property 'm'",
		`{"$ref":"#"}`: "cycle",
		fmt.Sprintf(`{"$ref":%q}`, "file://"+filepath.ToSlash(secret)):                                "could not be checked",
		`{"properties":{"s":{"pattern":"^(?!x)"}}}`:                                                   "",
		`{"$schema":"http://json-schema.org/draft-07/schema#","properties":{"s":{"format":"email"}}}`: "/s",
	} {
		hub := mcptest.Hub(t, mcpconn.Options{}, script{Tools: `[{"name":"result","outputSchema":` + schema + `}]`}.over(t, mcpconn.TransportHTTP))
		result, err := call(t, hub, "result", `{"structuredContent":{"n":9007199254740993,"s":"a"}}`)
		if err != nil || (want == "") != (result.Warnings == nil) {
			t.Fatalf("%s: %+v, %v", schema, result, err)
		}
		wantText(t, fmt.Sprint(result.Warnings), want)
	}
}

func TestNamesAcrossServers(t *testing.T) {
	t.Parallel()
	a := script{Tools: `[{"name":"echo"},{"name":"dp-set"},{"name":"x_y"},{"name":"x-y"}]`}.over(t, mcpconn.TransportHTTP)
	b := script{Tools: `[{"name":"echo"}]`}.over(t, mcpconn.TransportHTTP)
	a.Name, b.Name = "a", "b"
	hub := mcptest.Hub(t, mcpconn.Options{}, a, b)
	for name, want := range map[string]string{"a__echo": "a/echo", "b/echo": "b/echo", "DP_SET": "a/dp-set", "x-y": "a/x-y"} {
		if tool, err := hub.Resolve(name); err != nil || tool.Server+"/"+tool.Name != want {
			t.Errorf("%s reached %s/%s, %v", name, tool.Server, tool.Name, err)
		}
	}
	for name, want := range map[string]string{"echo": "a__echo, b__echo", "x.y": "several", "dp-sett": "dp-set"} {
		_, err := hub.Resolve(name)
		wantError(t, err, want)
	}
}

func TestParseEndpoint(t *testing.T) {
	t.Parallel()
	spaced := writeFile(t, filepath.Join(t.TempDir(), "my server.js"), "")
	for text, want := range map[string]string{
		"https://mcp.example.com/mcp?a=b":    "example https://mcp.example.com/mcp?a=b []",
		"p=http://127.0.0.1:1/sse":           "p http://127.0.0.1:1/sse []",
		"npx -y @scope/server-files@2 'a b'": `files npx ["-y" "@scope/server-files@2" "a b"]`,
		"env A=/b/c prog":                    `prog env ["A=/b/c" "prog"]`,
		spaced:                               fmt.Sprintf("my_server node [%q]", spaced),
	} {
		s, err := mcpconn.ParseEndpoint(text)
		if got := fmt.Sprintf("%s %s %q", s.Name, s.URL+s.Command, s.Args); err != nil || got != want {
			t.Errorf("%s gave %s, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{"": "empty", "ws://h": "not supported", "localhost:3000/mcp": "http://", "a 'b": "quote", "http://": "no host"} {
		_, err := mcpconn.ParseEndpoint(text)
		wantError(t, err, want)
	}
}
