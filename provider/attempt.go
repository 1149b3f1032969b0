package provider

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/triptych/triptych/provider/base/sse"
)

// maxPauses is how often one reply is resumed after the endpoint has paused it.
const maxPauses = 10

// attempt asks once and reads the reply. It calls accepted when the endpoint has taken the request.
func (c *Client) attempt(ctx context.Context, plan *plan, req Request, observe func(Event), accepted func()) (Reply, error) {
	out, prepared := &assembly{observe: observe, accepted: accepted}, plan.prepare(req)
	decoder := plan.format.decoder(plan, out)
	for pauses := 0; ; pauses++ {
		if err := c.exchange(ctx, plan, prepared, decoder, out); err != nil {
			return out.partial(), err
		}
		if out.finish != finishPaused {
			break
		}
		if pauses == maxPauses {
			out.finish = FinishLength
			break
		}
		plan.resume = decoder.replay()
		out.finish, out.spent, out.usage = "", out.spent.Add(out.usage), Usage{}
	}
	reply := out.complete(req.Messages, plan.ownCall)
	if reply.Finish == FinishStop || reply.Finish == FinishToolCalls {
		if data := decoder.replay(); data != nil {
			reply.Message.Replay = &Replay{Origin: plan.origin, Data: data}
		}
	}
	return reply, nil
}

// exchange makes one HTTP request, and feeds its response to the decoder.
func (c *Client) exchange(ctx context.Context, plan *plan, req Request, decoder decoder, out *assembly) error {
	body, err := plan.format.encode(plan, req)
	if err != nil {
		return fmt.Errorf("building the request: %w", err)
	}
	response, err := c.open(ctx, plan.format, body, out.observe)
	if err != nil {
		return err
	}
	defer response.Close()
	if err = readEvents(response, decoder, out); err == nil {
		out.accept()
		response.Drain()
	}
	return err
}

func readEvents(response *stream, decoder decoder, out *assembly) error {
	events := sse.NewReader(response)
	for {
		event, err := events.Next()
		switch {
		case err != nil && out.finish != "":
			return nil // all that could be missing is the usage
		case errors.Is(err, io.EOF) && !out.recognised:
			return response.unrecognised()
		case errors.Is(err, io.EOF):
			return &Error{Kind: ErrCut, Message: "the stream ended before the reply was complete", retryable: true}
		case errors.Is(err, sse.ErrTooLarge):
			return &Error{Kind: ErrCut, Message: err.Error()}
		case err != nil:
			return err
		}
		done, err := decoder.event(event.Name, string(event.Data))
		if out.reportCalls(); done || err != nil {
			return err
		}
		if out.size() > maxText {
			return &Error{Kind: ErrCut, Message: "the reply has more than 64 MiB of text"}
		}
		if out.finish != "" {
			response.expectEnd()
		}
	}
}
