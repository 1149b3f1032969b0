package session

import (
	"context"
	"encoding/json"

	"github.com/triptych/triptych/mcpconn"
)

// Call runs a tool by hand, even during a turn: with no model and no approval,
// and unseen by the model. Tool is a name as [mcpconn.Hub.Resolve] takes it. The
// entry is returned with the error too, unless there is no such tool. The tool's
// own failure is a [*mcpconn.ToolError].
func (c *Conversation) Call(ctx context.Context, tool string, arguments json.RawMessage, observe func(Event)) (Entry, error) {
	return c.CallIn(ctx, c.Agent().Hub, tool, arguments, observe)
}

// CallIn is [Conversation.Call] for a tool of another hub than the agent's, which a model is never offered.
func (c *Conversation) CallIn(ctx context.Context, hub *mcpconn.Hub, tool string, arguments json.RawMessage, observe func(Event)) (Entry, error) {
	t := c.newTurn(ctx, observe)
	t.agent.Hub = hub
	defer t.save()
	found, err := t.resolveByHand(ctx, tool)
	if err != nil {
		return Entry{}, err
	}
	if len(arguments) == 0 {
		arguments = json.RawMessage("{}")
	}
	call := &pendingCall{tool: found, entry: Entry{Kind: KindManual, Status: StatusWaiting, Tool: traceOf(found, string(arguments))}}
	call.record(Decision{Source: SourceUser, By: "by hand"})
	call.entry = t.add(call.entry)
	err = t.execute(ctx, call, 1)
	if err == nil && call.entry.Status != StatusDone {
		err = &mcpconn.ToolError{Message: call.entry.Error}
	}
	return call.entry, err
}
