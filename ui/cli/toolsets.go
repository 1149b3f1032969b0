package cli

import (
	"context"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/native"
)

// builtinServers returns the built-in tools and the toolsets that are on.
func (a *app) builtinServers(context.Context) ([]mcpconn.Server, error) {
	return []mcpconn.Server{native.Server(native.Options{
		ReadBytes: a.cfg.ReadfileBytes,
		Bash:      a.cfg.BashEnabled, Environ: a.childEnviron(),
		FetchInsecure: a.cfg.WebfetchInsecure, FetchPrivate: a.cfg.WebfetchPrivate, Proxy: http.ProxyFromEnvironment,
	})}, nil
}

func toolsetCommands(*app) []*cobra.Command { return nil }
