package serve

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/provider"
)

// chatRequest holds the fields of OpenAI's chat request that are not passed on as they are.
type chatRequest struct {
	Messages            []provider.Message `json:"messages"`
	Tools               []provider.Tool    `json:"tools"`
	Stream              bool               `json:"stream"`
	N                   int                `json:"n"`
	Temperature         *float64           `json:"temperature"`
	MaxTokens           int                `json:"max_tokens"`
	MaxCompletionTokens int                `json:"max_completion_tokens"`
	ReasoningEffort     string             `json:"reasoning_effort"`
	Reasoning           struct {
		Effort string `json:"effort"`
	} `json:"reasoning"`
}

func (h *Handler) readChat(c *call) (request provider.Request, stream bool, err error) {
	var body chatRequest
	var params map[string]json.RawMessage
	switch err := c.decode(&body, &params); {
	case err != nil:
		return request, false, err
	case len(body.Messages) == 0:
		return request, false, errkind.Invalid.Errorf(`messages is missing or empty; send [{"role": "user", "content": "…"}]`)
	case body.N > 1:
		return request, false, errkind.Invalid.Errorf("n is %d, but one call gives one reply", body.N)
	}
	for _, field := range []string{
		"messages", "tools", "stream", "stream_options", "n", "temperature", "max_tokens", "max_completion_tokens", "reasoning_effort", "reasoning",
		"client_id", "model", "models", // The model is the server's to choose, and to pay for.
	} {
		delete(params, field)
	}
	request = provider.Request{
		Messages: body.Messages, Tools: body.Tools, Params: map[string]json.RawMessage{},
		Effort:      cmp.Or(body.ReasoningEffort, body.Reasoning.Effort, h.Defaults.Effort),
		Temperature: cmp.Or(body.Temperature, h.Defaults.Temperature),
		MaxTokens:   cmp.Or(body.MaxCompletionTokens, body.MaxTokens, h.Defaults.MaxTokens),

		ThinkingBudget: h.Defaults.ThinkingBudget,
	}
	maps.Copy(request.Params, h.Defaults.Params)
	maps.Copy(request.Params, params)
	return request, body.Stream, nil
}

var errNoModel = errkind.NoModel.Errorf("this backend has no model; start `triptych serve` with --model, or give the client one")

// complete makes one model call. It runs no tool.
func (h *Handler) complete(c *call) error {
	request, streams, err := h.readChat(c)
	if err != nil {
		return err
	}
	if h.Model == nil {
		return errNoModel
	}
	head := completion{ID: "chatcmpl-" + rand.Text(), Object: "chat.completion", Created: time.Now().Unix(), Model: h.Model.Name()}
	if streams {
		return h.stream(c, request, head)
	}
	reply, err := h.Model.Chat(c.ctx, request, nil)
	if err != nil {
		return modelFailure(c, err)
	}
	head.Choices, head.Usage = []choice{{Message: &reply.Message, Finish: &reply.Finish}}, usageOf(reply.Usage)
	return c.reply(http.StatusOK, head)
}

// stream holds its headers back until the model has begun, so that a refusal has its own status.
func (h *Handler) stream(c *call, request provider.Request, head completion) error {
	head.Object = "chat.completion.chunk"
	event := func(value any) {
		text, _ := json.Marshal(value) // These are plain structs.
		// If the client has left, its context ends the model's call.
		fmt.Fprintf(c.w, "data: %s\n\n", text)
		c.w.Flush()
	}
	send := func(d delta, finish *provider.Finish) {
		if c.w.status == 0 {
			c.w.Header().Set("Content-Type", "text/event-stream")
			c.w.Header().Set("X-Accel-Buffering", "no")
			d.Role = provider.RoleAssistant
		}
		head.Choices = []choice{{Delta: &d, Finish: finish}}
		event(head)
	}
	reply, err := h.Model.Chat(c.ctx, request, func(e provider.Event) {
		switch e := e.(type) {
		case provider.TextDelta:
			send(delta{Content: e.Text}, nil)
		case provider.ReasoningDelta:
			send(delta{Reasoning: e.Text}, nil)
		}
	})
	if err != nil {
		if err = modelFailure(c, err); c.w.status != 0 {
			event(map[string]failure{"error": {err.Error()}})
		}
		return err
	}
	for i, call := range reply.Message.ToolCalls {
		send(delta{ToolCalls: []callDelta{{i, call.ID, "function", function{call.Name, call.Arguments}}}}, nil)
	}
	head.Usage = usageOf(reply.Usage)
	send(delta{}, &reply.Finish)
	_, err = fmt.Fprint(c.w, "data: [DONE]\n\n")
	return err
}

// modelFailure keeps the statuses that tell a caller what to do. A refusal of
// the server's own key is not the caller's 401.
func modelFailure(c *call, err error) error {
	failed, ok := errors.AsType[*provider.Error](err)
	switch {
	case !ok:
	case failed.Kind == provider.ErrOverflow, failed.Kind == provider.ErrRefused:
		return errkind.Invalid.Errorf("%s", failed.Message)
	case failed.Kind == provider.ErrRateLimit:
		c.w.Header().Set("Retry-After", strconv.Itoa(max(1, int(math.Ceil(failed.RetryAfter.Seconds())))))
		return errkind.Kind(http.StatusTooManyRequests).Errorf("the backend's model is rate limited: %s", failed.Message)
	}
	return errkind.Upstream.Errorf("the backend's model failed: %v", err)
}

type completion struct {
	ID      string   `json:"id"`
	Object  string   `json:"object"`
	Created int64    `json:"created"`
	Model   string   `json:"model"`
	Choices []choice `json:"choices"`
	Usage   *usage   `json:"usage,omitempty"`
}

type choice struct {
	Index   int               `json:"index"`
	Message *provider.Message `json:"message,omitempty"`
	Delta   *delta            `json:"delta,omitempty"`
	Finish  *provider.Finish  `json:"finish_reason"`
}

type delta struct {
	Role      provider.Role `json:"role,omitempty"`
	Content   string        `json:"content,omitempty"`
	Reasoning string        `json:"reasoning_content,omitempty"`
	ToolCalls []callDelta   `json:"tool_calls,omitempty"`
}

type callDelta struct {
	Index    int      `json:"index"`
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type usage struct {
	Input         int            `json:"prompt_tokens"`
	Output        int            `json:"completion_tokens"`
	Total         int            `json:"total_tokens"`
	InputDetails  map[string]int `json:"prompt_tokens_details"`
	OutputDetails map[string]int `json:"completion_tokens_details"`
}

func usageOf(u provider.Usage) *usage {
	if u == (provider.Usage{}) {
		return nil
	}
	return &usage{u.Input, u.Output, u.Input + u.Output, map[string]int{"cached_tokens": u.Cached}, map[string]int{"reasoning_tokens": u.Reasoning}}
}

type modelList struct {
	Object string        `json:"object"`
	Data   []listedModel `json:"data"`
}

type listedModel struct {
	ID     string `json:"id"`
	Object string `json:"object"`
	Window int    `json:"context_length,omitempty"`
}

// ModelName is what a client calls the backend's model, whichever that is.
const ModelName = "backend"

// listModels tells a client the window that its chat must fit.
func (h *Handler) listModels(c *call) (modelList, error) {
	list := modelList{Object: "list", Data: []listedModel{}}
	if h.Model == nil {
		return list, nil
	}
	window := h.Window
	if describer, ok := h.Model.(provider.Describer); ok && window == 0 {
		info, _ := describer.Describe(c.ctx) // The window is then unknown.
		window = info.Window
	}
	list.Data = append(list.Data, listedModel{ModelName, "model", window})
	return list, nil
}
