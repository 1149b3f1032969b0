package cli

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/apikeys"
	"github.com/triptych/triptych/ui/internal/app/sampling"
	"github.com/triptych/triptych/ui/internal/screen/approvals"
	"github.com/triptych/triptych/ui/internal/screen/servers"
)

// screenHooks are the ways for a server to ask the user on the screen.
func (a *app) screenHooks(asker *approvals.Dock) mcpconn.Options {
	return mcpconn.Options{
		Elicit: asker.Elicit, Authorize: asker.Authorize,
		Sample: func(ctx context.Context, request mcpconn.Sampling) (mcpconn.SampleAnswer, error) {
			current := *a.chatModel.Load()
			if current == nil {
				a.notify("declined %s's request to use the model, since none is set; /model picks one", request.Server)
				return mcpconn.SampleAnswer{}, session.ErrNoModel
			}
			return sampling.Answer(ctx, a.charged(current, "sampling"), request, asker.Sample)
		},
	}
}

func (a *app) serversOptions(hub *mcpconn.Hub) servers.Options {
	return servers.Options{
		Add:      func(endpoint string) (string, error) { return a.roster.Add(hub, endpoint) },
		Endpoint: a.roster.WrittenEndpoint,
		Move:     func(name, endpoint string) error { return a.roster.Move(hub, name, endpoint) },
		Save:     a.roster.Save,
		IsSaved:  a.roster.IsSaved,
		Switch:   func(name string, on bool) error { return a.roster.Switch(hub, name, on) },
		Remove:   func(name string) error { return a.roster.Remove(hub, name) },

		ArgumentsFile: a.cfg.Dirs.DataFile("arguments.json"),
		Secret: func(arguments json.RawMessage) bool {
			return !bytes.Equal(a.secrets.Bytes(arguments), arguments) || apikeys.NamesSecret(gjson.ParseBytes(arguments))
		},
	}
}
