package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/mcpconn"
)

// builtinServers returns the built-in tools and the toolsets that are on.
func (a *app) builtinServers(context.Context) ([]mcpconn.Server, error) { return nil, nil }

func toolsetCommands(*app) []*cobra.Command { return nil }
