package remote

import (
	"context"
	"encoding/json"

	"github.com/triptych/triptych/provider/langflow"
)

func init() {
	frameworks["langflow"] = func() Framework {
		return Framework{
			KeyVar:  "LANGFLOW_API_KEY",
			URLForm: "http://127.0.0.1:7860/api/v1/run/FLOW",
			Options: []string{"tweaks", "input_type", "output_type", "output_component", "user_id"},
			Connect: connectLangflow,
			Read:    readLangflow,
		}
	}
}

func connectLangflow(config Config) (Agent, error) {
	client, err := langflow.New(langflow.Config{
		URL: config.URL, APIKey: config.APIKey, Params: config.Options,
		HTTPClient: config.HTTPClient, Secrets: config.Secrets,
	})
	if err != nil {
		return Agent{}, err
	}
	return Agent{client, func(ctx context.Context, sessionID string, messages []json.RawMessage) (json.RawMessage, error) {
		reply, err := client.Run(ctx, sessionID, messages)
		return json.RawMessage(reply), err
	}}, nil
}

func readLangflow(raw json.RawMessage) Fields {
	reply := langflow.Reply(raw)
	return Fields{Text: present(reply.Text()), SessionID: present(reply.SessionID()), ToolTrace: reply.ToolTrace(), Usage: reply.Usage()}
}
