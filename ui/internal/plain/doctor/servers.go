package doctor

import (
	"context"
	"slices"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

func (d *doctor) checkServers(ctx context.Context) {
	hub, err := d.Hub()
	if err != nil {
		d.fail("%v", err)
		return
	}
	limited, cancel := context.WithTimeout(ctx, d.Settings.ToolTimeout())
	defer cancel()
	late := hub.Wait(limited)
	for _, server := range hub.Servers() {
		switch {
		case slices.Contains(late, server.Name):
			d.fail("%s did not connect within %s; raise --timeout, or watch it with --debug-tools", server.Name, d.Settings.ToolTimeout())
		case server.Err != nil:
			d.fail("%s: %v\nSee its traffic with `triptych mcp tools --debug-tools`.", server.Name, server.Err)
		case server.State == mcpconn.StateReady:
			d.ok("%s: %s over %s", server.Name, look.Plural(len(server.Tools), "tool"), server.Transport)
		default:
			d.note("%s is %s", server.Name, server.State)
		}
		for _, warning := range server.Warnings {
			d.note("%s: %s", server.Name, warning)
		}
		for _, tool := range server.Tools {
			if tool.Problem != "" {
				d.note("%s/%s is not offered: %s", server.Name, tool.Name, tool.Problem)
			}
		}
	}
}
