package mcpconn

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn/internal/wire"
	"github.com/triptych/triptych/provider/base/backoff"
)

// ReadResource returns the contents of a resource.
func (c *Conn) ReadResource(ctx context.Context, uri string) ([]Content, error) {
	result, err := c.Request(ctx, "resources/read", wire.JSON(map[string]string{"uri": uri}))
	return mapItems(gjson.GetBytes(result, "contents").Array(), parseResource), err
}

// GetPrompt returns the messages of a prompt with its arguments filled in.
func (c *Conn) GetPrompt(ctx context.Context, name string, arguments map[string]string) ([]PromptMessage, error) {
	if arguments == nil {
		arguments = map[string]string{}
	}
	result, err := c.Request(ctx, "prompts/get", wire.JSON(wire.Params{"name": wire.JSON(name), "arguments": wire.JSON(arguments)}))
	return parseMessages(gjson.GetBytes(result, "messages")), err
}

func parseMessages(list gjson.Result) []PromptMessage {
	var messages []PromptMessage
	for _, message := range list.Array() {
		for _, part := range message.Get("content").Array() { // one part, or several
			messages = append(messages, PromptMessage{Role: message.Get("role").Str, Content: parseContent(part)})
		}
	}
	return messages
}

// Completion asks for the values of an argument that go on from Value.
type Completion struct {
	// Prompt is a prompt's name, or else Template a resource's URI template.
	Prompt, Template string
	Argument, Value  string
	// Given holds the arguments already filled in.
	Given map[string]string
}

// Complete returns the server's suggestions: none if it makes none.
func (c *Conn) Complete(ctx context.Context, completion Completion) ([]string, error) {
	ref := map[string]string{"type": "ref/prompt", "name": completion.Prompt}
	if completion.Prompt == "" {
		ref = map[string]string{"type": "ref/resource", "uri": completion.Template}
	}
	params := wire.Params{"ref": wire.JSON(ref), "argument": wire.JSON(map[string]string{"name": completion.Argument, "value": completion.Value})}
	if len(completion.Given) > 0 {
		params["context"] = wire.JSON(wire.Params{"arguments": wire.JSON(completion.Given)})
	}
	result, err := c.Request(ctx, "completion/complete", wire.JSON(params))
	if wire.CodeOf(err) == mcp.METHOD_NOT_FOUND {
		return nil, nil
	}
	return mapItems(gjson.GetBytes(result, "completion.values").Array(), gjson.Result.String), err
}

// Subscribe starts or stops following a resource, across reconnections. Its
// changes show in [Status.Subscribed].
func (c *Conn) Subscribe(ctx context.Context, uri string, on bool) error {
	_, err := c.perform(ctx, Call{}, func(ctx context.Context, x exchange) (json.RawMessage, error) {
		if !x.hello.Can("resources.subscribe") {
			return nil, errors.New("the server offers no subscriptions")
		}
		c.setSubscribed(uri, on) // first, since a notice may come before the answer
		if x.hello.Modern() {
			x.staleFilter.mark()
			return nil, nil
		}
		method := "resources/unsubscribe"
		if on {
			method = "resources/subscribe"
		}
		result, err := x.send(ctx, wire.Request{Method: method, Params: wire.Params{"uri": wire.JSON(uri)}})
		if err != nil {
			c.setSubscribed(uri, false)
		}
		return result, err
	})
	return err
}

func (c *Conn) setSubscribed(uri string, on bool) {
	c.update(func(s *Status) {
		next := map[string]time.Time{uri: {}}
		maps.Copy(next, s.Subscribed)
		if !on {
			delete(next, uri)
		}
		s.Subscribed = next
	})
}

func (c *Conn) resourceUpdated(uri string) {
	if _, ok := c.Status().Subscribed[uri]; !ok {
		return
	}
	c.update(func(s *Status) {
		if _, ok := s.Subscribed[uri]; ok {
			s.Subscribed = maps.Clone(s.Subscribed)
			s.Subscribed[uri] = time.Now()
		}
	})
}

// restoreSettings asks a new session of an older revision for logs and subscriptions.
func (s *session) restoreSettings() {
	if s.hello.Can("logging") {
		_, _ = s.do(s.ctx, "logging/setLevel", wire.Params{"level": wire.JSON(mcp.LoggingLevelDebug)}) // else its default holds
	}
	for uri := range s.conn.Status().Subscribed {
		_, err := s.do(s.ctx, "resources/subscribe", wire.Params{"uri": wire.JSON(uri)})
		s.warn("subscribing to "+uri, err)
	}
}

// listen keeps open the request on which a modern server sends its change notices.
func (s *session) listen() {
	for retry := 1; s.ctx.Err() == nil && s.link.Err() == nil; {
		filter := mcp.SubscriptionFilter{
			ToolsListChanged: s.hello.Can("tools.listChanged"), PromptsListChanged: s.hello.Can("prompts.listChanged"),
			ResourcesListChanged:  s.hello.Can("resources.listChanged"),
			ResourceSubscriptions: slices.Sorted(maps.Keys(s.conn.Status().Subscribed)),
		}
		ctx, refilter := context.WithCancel(s.ctx)
		go func() {
			select {
			case <-s.staleFilter:
				refilter()
			case <-ctx.Done():
			}
		}()
		began, wanted := time.Now(), wire.JSON(filter)
		var err error
		if string(wanted) != "{}" {
			_, err = s.link.Do(ctx, wire.Request{Method: "subscriptions/listen", Params: wire.Params{"notifications": wanted}})
		}
		if _, refused := errors.AsType[*wire.RPCError](err); refused || string(wanted) == "{}" {
			<-ctx.Done()
		}
		if time.Since(began) > steadyAfter {
			retry = 1
		}
		if backoff.Sleep(ctx, backoff.Doubling(firstBackoff, retry)) == nil { // the stream dropped, and notices may have been missed
			retry++
			s.staleTools.mark()
			s.staleResources.mark()
			s.stalePrompts.mark()
		}
		refilter()
	}
}
