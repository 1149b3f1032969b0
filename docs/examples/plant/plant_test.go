package main

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

// start serves a plant as the flags say, and returns its origin and endpoint.
func start(t *testing.T, flags ...string) (origin, endpoint string) {
	t.Helper()
	opts, err := parseFlags(append(flags, "--token", "secret"), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	log := slog.New(slog.DiscardHandler)
	httpServer := httptest.NewUnstartedServer(nil)
	origin = "http://" + httpServer.Listener.Addr().String()
	if httpServer.Config.Handler, endpoint, err = newHandler(newServer(newPlant(), log), origin, opts, log); err != nil {
		t.Fatal(err)
	}
	httpServer.Start()
	t.Cleanup(httpServer.Close)
	return origin, endpoint
}

func connect(t *testing.T, kind, endpoint string) *client.Client {
	t.Helper()
	headers := map[string]string{"Authorization": "Bearer secret"}
	c, err := client.NewStreamableHttpClient(endpoint, transport.WithHTTPHeaders(headers))
	if kind == sse {
		c, err = client.NewSSEMCPClient(endpoint, transport.WithHeaders(headers))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	if err := c.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, err := c.Initialize(t.Context(), mcp.InitializeRequest{}); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestOpeningTheValveClearsTheAlarms(t *testing.T) {
	for _, kind := range []string{sse, streamableHTTP} {
		t.Run(kind, func(t *testing.T) {
			_, endpoint := start(t, "--transport", kind, "--mount-path", "/station")
			c := connect(t, kind, endpoint)
			progress := make(chan struct{}, 10)
			c.OnNotification(func(mcp.JSONRPCNotification) { progress <- struct{}{} })
			for _, step := range []struct {
				tool      string
				arguments map[string]any
				want      string
				fails     bool
			}{
				{tool: "alarms", arguments: map[string]any{}, want: "Flow is 14.4"},
				{tool: "dp-list", arguments: map[string]any{}, want: "T1.LEVEL"},
				{tool: "history", arguments: map[string]any{"point": "P2.VALVE", "hours": 3}, want: `{"hours_ago":3,"value":100},{"hours_ago":2,"value":15}`},
				{tool: "dp-set", arguments: map[string]any{"point": "P2.FLOW", "value": 1}, want: "is a measurement", fails: true},
				{tool: "dp-set", arguments: map[string]any{"point": "P2.VALVE", "value": 101}, want: "100", fails: true},
				{tool: "dp-set", arguments: map[string]any{"point": "P2.VALVE", "value": 100}, want: `"previous":15`},
				{tool: "dp-get", arguments: map[string]any{"point": "P2.FLOW"}, want: `"value":96`},
				{tool: "alarms", arguments: map[string]any{}, want: `{"alarms":[]}`},
			} {
				result, err := c.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{
					Name: step.tool, Arguments: step.arguments, Meta: &mcp.Meta{ProgressToken: "p"},
				}})
				if err != nil {
					t.Fatal(err)
				}
				if text := mcp.GetTextFromContent(result.Content[0]); !strings.Contains(text, step.want) || result.IsError != step.fails {
					t.Errorf("%s %v gave %s, want %s", step.tool, step.arguments, text, step.want)
				}
			}
			if len(progress) == 0 {
				t.Error("history reported no progress")
			}
		})
	}
}

func TestRequestWithoutTheTokenIsRefused(t *testing.T) {
	origin, endpoint := start(t, "--port", "0", "--issuer-url", "https://login.example.com")
	get := func(url, authorization string) (*http.Response, string) {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
		request.Header.Set("Authorization", authorization)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response, string(body)
	}
	metadata := origin + "/.well-known/oauth-protected-resource/mcp"
	for _, authorization := range []string{"", "Bearer ", "Bearer wrong", "secret"} {
		response, _ := get(endpoint, authorization) //nolint:bodyclose // get closes it
		if response.StatusCode != http.StatusUnauthorized || !strings.Contains(response.Header.Get("WWW-Authenticate"), metadata) {
			t.Errorf("%q got %s %v", authorization, response.Status, response.Header)
		}
	}
	if _, body := get(metadata, ""); !strings.Contains(body, "login.example.com") { //nolint:bodyclose // get closes it
		t.Errorf("the metadata is %s", body)
	}
}
