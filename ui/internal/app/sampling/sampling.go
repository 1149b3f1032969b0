// Package sampling answers a server that asks for a reply from the user's model. It is no API.
package sampling

import (
	"cmp"
	"context"
	"errors"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
)

// Consent asks the user whether the named model may answer a request.
type Consent func(ctx context.Context, request mcpconn.Sampling, model string) (bool, error)

// Answer makes the model call that a server asked for, if the user agrees to it.
func Answer(ctx context.Context, model provider.Provider, request mcpconn.Sampling, consent Consent) (mcpconn.SampleAnswer, error) {
	if agreed, err := consent(ctx, request, model.Name()); !agreed {
		return mcpconn.SampleAnswer{}, cmp.Or(err, errors.New("the user declined the sampling request"))
	}
	var messages session.Messages
	if request.SystemPrompt != "" {
		messages.AddSystem(request.SystemPrompt)
	}
	for _, m := range request.Messages {
		switch {
		case m.Role == string(provider.RoleAssistant):
			messages.AddAssistant(m.Content.Text)
		case m.Content.Type == "image":
			messages.AddUser("", provider.Image{MIME: m.Content.MIME, Data: m.Content.Data})
		default:
			messages.AddUser(m.Content.String())
		}
	}
	// Servers' token limits are too small to think in.
	reply, err := model.Chat(ctx, provider.Request{
		Messages: messages, MaxTokens: request.MaxTokens, Temperature: request.Temperature, Effort: "none",
	}, nil)
	return mcpconn.SampleAnswer{Model: model.Name(), Text: reply.Message.Content}, err
}
