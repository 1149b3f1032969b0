package serve

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/mcpconn/builtin/memory"
	"github.com/triptych/triptych/mcpconn/builtin/toolset"
	"github.com/triptych/triptych/provider/base/suggest"
)

// A toolScope is what the tools of one request work on.
type toolScope struct {
	toolset.Services
	scope       memory.Scope
	bases, sets []string
}

// toolScope gives a toolset the members that chosen names for it; else the default memory, and all bases and sets.
func (h *Handler) toolScope(c *call, user client, chosen map[string][]string) (r toolScope, err error) {
	r = toolScope{c.Services(), c.scope(memory.Default, user), chosen["knowledge"], chosen["data"]}
	r.Model = h.Answer
	if names := chosen["memory"]; len(names) > 0 {
		r.scope.Name = names[0]
	}
	if len(r.bases) == 0 {
		if r.bases, err = c.Knowledge.Names(c.ctx); err != nil {
			return r, err
		}
	}
	if len(r.sets) == 0 {
		r.sets, err = c.Data.Names(c.ctx)
	}
	return r, err
}

func (h *Handler) listTools(c *call) (definitions []mcp.Tool, err error) {
	r, err := h.toolScope(c, client{}, c.r.URL.Query())
	if err != nil {
		return nil, err
	}
	for _, tool := range r.Tools(r.scope, r.bases, r.sets) {
		definitions = append(definitions, tool.Tool)
	}
	r.DescribeColumns(c.ctx, definitions, r.sets)
	return definitions, nil
}

func (h *Handler) executeTool(c *call) (*mcp.CallToolResult, error) {
	var body struct {
		client
		Name      string          `json:"tool_name"`
		Arguments json.RawMessage `json:"arguments"`
		Resources json.RawMessage `json:"resource_ids"`
	}
	if err := c.decode(&body); err != nil {
		return nil, err
	}
	if body.Name == "" {
		return nil, errkind.Invalid.Errorf("tool_name is missing; /tools/list has the names")
	}
	name := strings.NewReplacer("_", ".", "-", ".").Replace(strings.ToLower(body.Name))
	arguments, err := parseArguments(body.Arguments)
	if err != nil {
		return nil, err
	}
	toolset, _, _ := strings.Cut(name, ".")
	ids, err := resourceIDs(c, toolset, gjson.ParseBytes(body.Resources))
	if err != nil {
		return nil, err
	}
	r, err := h.toolScope(c, body.client, map[string][]string{toolset: ids})
	if err != nil {
		return nil, err
	}
	var names []string
	for _, tool := range r.Tools(r.scope, r.bases, r.sets) {
		if names = append(names, tool.Tool.Name); tool.Tool.Name == name {
			return tool.Handler(c.ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: name, Arguments: arguments}})
		}
	}
	return nil, errkind.NotFound.Errorf("there is no tool %.80q%s", body.Name, suggest.Hint(name, names))
}

// parseArguments takes an object, or the string that a model's call has one in.
func parseArguments(raw json.RawMessage) (arguments map[string]any, err error) {
	if value := gjson.ParseBytes(raw); value.Type == gjson.String {
		raw = json.RawMessage(value.Str)
	}
	if len(raw) > 0 && json.Unmarshal(raw, &arguments) != nil {
		return nil, errkind.Invalid.Errorf("arguments must be a JSON object")
	}
	return arguments, nil
}

// resourceIDs returns the ids that are meant for one toolset. An object has
// them under its name; one array may serve every tool, so ids of the other
// toolsets' are passed over.
func resourceIDs(c *call, toolset string, given gjson.Result) (ids []string, err error) {
	shared := !given.IsObject()
	if !shared {
		given = given.Map()[toolset]
	}
	for _, id := range given.Array() {
		if id.Type != gjson.String {
			return nil, errkind.Invalid.Errorf(`resource_ids must be an array of ids, or an object such as {"knowledge": ["manuals"]}`)
		}
		ids = append(ids, id.Str)
	}
	if !shared || len(ids) < 2 {
		return ids, nil
	}
	var own, others []string
	bases, _ := c.Knowledge.Names(c.ctx) // A failure shows again in the call.
	sets, _ := c.Data.Names(c.ctx)
	switch others = slices.Concat(bases, sets); toolset {
	case "knowledge":
		own = bases
	case "data":
		own = sets
	}
	meant := slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		if toolset == "memory" {
			return slices.Contains(others, id)
		}
		return !slices.Contains(own, id)
	})
	if len(meant) == 0 {
		return ids, nil
	}
	return meant, nil
}

// serveMCP keeps no session, so nothing of one request can reach another key's.
func (h *Handler) serveMCP(c *call) error {
	if c.r.Method != http.MethodPost {
		c.w.Header().Set("Allow", http.MethodPost)
		return errkind.Kind(http.StatusMethodNotAllowed).Errorf("this MCP server keeps no session and no stream; POST each message")
	}
	var body bytes.Buffer
	if err := c.copyBody(&body, maxBodyBytes); err != nil {
		return err
	}
	r, err := h.toolScope(c, client{}, c.r.URL.Query())
	if err != nil {
		return err
	}
	request := c.r.Clone(c.ctx)
	request.Body = io.NopCloser(&body)
	server.NewStreamableHTTPServer(r.Whole(r.scope, r.bases, r.sets),
		server.WithStateLess(true), server.WithMaxRequestBodyBytes(maxBodyBytes), server.WithStreamableHTTPLogger(slog.New(slog.DiscardHandler)),
		// A page that rebinds a name to us has no key, and a proxy in front of us sends its own host.
		server.WithDisableLocalhostProtection(true),
	).ServeHTTP(c.w, request)
	return nil
}
