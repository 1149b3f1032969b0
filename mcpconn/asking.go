package mcpconn

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn/internal/wire"
)

// Elicitation is a server's request that the user fill in a form or visit a page.
type Elicitation struct {
	Server, Message string
	// URL is the page. Show it whole, and open it only if the user agrees.
	URL string
	// Schema describes the form, with its keys in the server's order.
	Schema json.RawMessage
}

// ElicitAction is what the user made of an [Elicitation].
type ElicitAction string

// The answers to an elicitation.
const (
	ElicitAccept  ElicitAction = "accept"
	ElicitDecline ElicitAction = "decline"
	ElicitCancel  ElicitAction = "cancel"
)

// ElicitAnswer answers an [Elicitation]. The zero value declines. Fields missing
// from an accepted form get the schema's defaults.
type ElicitAnswer struct {
	Action  ElicitAction    `json:"action"`
	Content json.RawMessage `json:"content,omitempty"`
}

// Sampling is a server's request for a model's reply.
type Sampling struct {
	Server, SystemPrompt string
	Messages             []PromptMessage
	MaxTokens            int
	Temperature          *float64
}

// SampleAnswer answers a [Sampling].
type SampleAnswer struct {
	Model, Text string
}

// codeDeclined is the protocol's code for a request that the user rejected.
const codeDeclined = -1

func (c *Conn) capabilities() mcp.ClientCapabilities {
	var can mcp.ClientCapabilities
	o := c.options
	if c.server.OAuth.ClientCredentials {
		can.Extensions = map[string]any{"io.modelcontextprotocol/oauth-client-credentials": struct{}{}}
	}
	if o.Elicit != nil {
		can.Elicitation = &mcp.ElicitationCapability{Form: &struct{}{}, URL: &struct{}{}}
	}
	if o.Sample != nil {
		can.Sampling = &mcp.SamplingCapability{}
	}
	if len(o.Roots) > 0 {
		can.Roots = &struct {
			ListChanged bool `json:"listChanged,omitempty"`
		}{}
	}
	return can
}

// answer serves a server's request, sent on its own or within a result.
func (c *Conn) answer(ctx context.Context, method string, params []byte) (json.RawMessage, error) {
	switch method {
	case "ping":
		return json.RawMessage("{}"), nil
	case "roots/list":
		return c.roots(), nil
	case "elicitation/create":
		return c.elicit(ctx, params)
	case "sampling/createMessage":
		return c.sample(ctx, params)
	}
	return nil, &wire.RPCError{Code: mcp.METHOD_NOT_FOUND, Message: "triptych does not serve " + method}
}

// answerWithin serves one of the inputRequests of a result or a task.
func (c *Conn) answerWithin(ctx context.Context, asked gjson.Result) (json.RawMessage, error) {
	answer, err := c.answer(ctx, asked.Get("method").Str, raw(asked.Get("params")))
	if err != nil {
		return nil, fmt.Errorf("it asked for %s: %w", asked.Get("method").Str, err)
	}
	return answer, nil
}

func (c *Conn) roots() json.RawMessage {
	roots := []mcp.Root{}
	for _, dir := range c.options.Roots {
		if absolute, err := filepath.Abs(dir); err == nil {
			uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/")}
			roots = append(roots, mcp.Root{URI: uri.String(), Name: filepath.Base(absolute)})
		}
	}
	return wire.JSON(map[string][]mcp.Root{"roots": roots})
}

func (c *Conn) elicit(ctx context.Context, params []byte) (json.RawMessage, error) {
	p := gjson.ParseBytes(params)
	asked := Elicitation{Server: c.server.Name, Message: p.Get("message").Str, URL: p.Get("url").Str, Schema: raw(p.Get("requestedSchema"))}
	var answer ElicitAnswer
	if c.options.Elicit != nil {
		asking, done := c.requests.pauseAll(ctx)
		defer done()
		var err error
		if answer, err = c.options.Elicit(asking, asked); asking.Err() != nil {
			answer.Action = ElicitCancel
		} else if err != nil {
			return nil, err
		}
	}
	if answer.Action == "" {
		answer.Action = ElicitDecline
	}
	if answer.Action == ElicitAccept && asked.URL == "" {
		answer.Content = withDefaults(answer.Content, asked.Schema)
	} else {
		answer.Content = nil
	}
	return json.Marshal(answer)
}

func withDefaults(content, schema json.RawMessage) json.RawMessage {
	var members []string
	given := map[string]bool{}
	for key, value := range gjson.ParseBytes(content).ForEach {
		if key.Type == gjson.String {
			given[key.Str], members = true, append(members, key.Raw+":"+value.Raw)
		}
	}
	for key, property := range gjson.GetBytes(schema, "properties").ForEach {
		if value := property.Get("default"); value.Type != gjson.Null && key.Type == gjson.String && !given[key.Str] {
			members = append(members, key.Raw+":"+value.Raw)
		}
	}
	return json.RawMessage("{" + strings.Join(members, ",") + "}")
}

func (c *Conn) sample(ctx context.Context, params []byte) (json.RawMessage, error) {
	p := gjson.ParseBytes(params)
	if c.options.Sample == nil {
		return nil, &wire.RPCError{Code: codeDeclined, Message: "sampling was declined: there is nobody to ask"}
	}
	if len(p.Get("tools").Array()) > 0 {
		return nil, &wire.RPCError{Code: mcp.INVALID_PARAMS, Message: "sampling with tools is not supported"}
	}
	asked := Sampling{
		Server: c.server.Name, SystemPrompt: p.Get("systemPrompt").Str,
		Messages: parseMessages(p.Get("messages")), MaxTokens: int(p.Get("maxTokens").Int()),
	}
	if temperature := p.Get("temperature"); temperature.Type == gjson.Number {
		asked.Temperature = &temperature.Num
	}
	ctx, done := c.requests.pauseAll(ctx)
	defer done()
	answer, err := c.options.Sample(ctx, asked)
	if err != nil {
		return nil, &wire.RPCError{Code: codeDeclined, Message: c.options.Secrets.String(err.Error())}
	}
	return json.Marshal(mcp.CreateMessageResult{
		SamplingMessage: mcp.SamplingMessage{Role: mcp.RoleAssistant, Content: mcp.NewTextContent(answer.Text)},
		Model:           answer.Model, StopReason: "endTurn",
	})
}
