package cli

import (
	"context"
	"errors"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
)

var errSamplingDeclined = errors.New("the user declined the sampling request")

// sample makes the model call that a server asked for, once the user has agreed to it.
func sample(ctx context.Context, model provider.Provider, request mcpconn.Sampling) (mcpconn.SampleAnswer, error) {
	if model == nil {
		return mcpconn.SampleAnswer{}, session.ErrNoModel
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
