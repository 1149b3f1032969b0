// Conformance is the client that the official MCP conformance suite drives: see
// .ci/conformance. It does what a user would, on mcpconn alone.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/triptych/triptych/mcpconn"
)

// given is what the suite tells a client beside the server's URL.
type given struct {
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	PrivateKey   string `json:"private_key_pem"`
	ToolCalls    []struct {
		Name      string
		Arguments json.RawMessage
	}
}

func main() {
	if err := run(context.Background(), os.Args[len(os.Args)-1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, url string) error {
	var g given
	if text := os.Getenv("MCP_CONFORMANCE_CONTEXT"); text != "" {
		if err := json.Unmarshal([]byte(text), &g); err != nil {
			return err
		}
	}
	conn, err := mcpconn.Connect(ctx, mcpconn.Server{URL: url, OAuth: mcpconn.OAuth{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, ClientMetadataURL: "https://conformance-test.local/client-metadata.json",
		PrivateKey: g.PrivateKey, ClientCredentials: strings.HasPrefix(os.Getenv("MCP_CONFORMANCE_SCENARIO"), "auth/client-credentials"),
	}}, mcpconn.Options{Authorize: browse, Elicit: accept})
	if err != nil {
		return err
	}
	defer conn.Close()
	return useEverything(ctx, conn, g)
}

// useEverything makes the calls that the suite names, or else one of each tool,
// and reads every resource and prompt.
func useEverything(ctx context.Context, conn *mcpconn.Conn, g given) error {
	var calls []mcpconn.Call
	for _, call := range g.ToolCalls {
		calls = append(calls, mcpconn.Call{Tool: call.Name, Arguments: call.Arguments})
	}
	status := conn.Status()
	for _, tool := range status.Tools {
		if g.ToolCalls == nil && tool.Problem == "" {
			calls = append(calls, mcpconn.Call{Tool: tool.Name, Arguments: argumentsFor(tool, status.Tools)})
		}
	}
	for _, call := range calls {
		if _, err := conn.Call(ctx, call); err != nil {
			return err
		}
	}
	for _, resource := range status.Resources {
		if _, err := conn.ReadResource(ctx, resource.URI); err != nil {
			return err
		}
	}
	for _, prompt := range status.Prompts {
		if _, err := conn.GetPrompt(ctx, prompt.Name, nil); err != nil {
			return err
		}
	}
	return nil
}

// argumentsFor fills in a tool's required arguments by their types. The suite's
// json_schema_echo takes the other tool's schema, to see that it survived.
func argumentsFor(tool mcpconn.Tool, all []mcpconn.Tool) json.RawMessage {
	for _, other := range all {
		if tool.Name == "json_schema_echo" && other.Name != tool.Name {
			return json.RawMessage(`{"schema":` + string(other.InputSchema) + "}")
		}
	}
	var schema struct {
		Required   []string
		Properties map[string]struct{ Type string }
	}
	_ = json.Unmarshal(tool.InputSchema, &schema) // what it cannot read is left out
	examples := map[string]string{"number": "2", "integer": "2", "string": `"text"`, "boolean": "true"}
	var members []string
	for _, name := range schema.Required {
		if example := examples[schema.Properties[name].Type]; example != "" {
			members = append(members, fmt.Sprintf("%q:%s", name, example))
		}
	}
	return json.RawMessage("{" + strings.Join(members, ",") + "}")
}

func accept(context.Context, mcpconn.Elicitation) (mcpconn.ElicitAnswer, error) {
	return mcpconn.ElicitAnswer{Action: mcpconn.ElicitAccept}, nil
}

// browse is a browser whose user agrees at once: it follows the redirect back to mcpconn.
func browse(ctx context.Context, sign mcpconn.Authorization) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, sign.URL, nil)
	if err != nil {
		return "", err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", err
	}
	return "", resp.Body.Close()
}
