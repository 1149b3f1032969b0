package roster

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/triptych/triptych/mcpconn"
)

// FlagsToReach returns those of this run's flags that another run needs for the same server.
func (r *Roster) FlagsToReach(hub *mcpconn.Hub, name string) []string {
	servers := hub.Servers()
	at := slices.IndexFunc(servers, func(s mcpconn.Status) bool { return s.Name == name })
	if at < 0 {
		return nil
	}
	status, cfg := servers[at], r.cfg
	var flags flagList
	flags.add("profile", cfg.Profile)
	if status.Builtin || status.Transport == mcpconn.TransportInProcess {
		flags.set("bash-enabled", cfg.BashEnabled)
		flags.set("webfetch-private", cfg.WebfetchPrivate)
		flags.set("webfetch-insecure", cfg.WebfetchInsecure)
		flags.set("memory", cfg.Memory)
		if cfg.Memory {
			flags.add("user", cfg.User)
		}
		flags.add("knowledge", cfg.Knowledge...)
		flags.add("data", cfg.Data...)
		flags.add("backend", r.secrets.URL(cfg.Backend))
		return flags
	}
	for _, typed := range slices.Concat(cfg.MCP, cfg.MCPURL) {
		if server, err := mcpconn.ParseEndpoint(typed); err == nil && sameEndpoint(EntryOf(server), r.get(name).Entry) {
			endpoint := strings.TrimPrefix(typed, server.Name+"=")
			if status.Endpoint != cmp.Or(server.URL, shellquote.Join(append([]string{server.Command}, server.Args...)...)) { // It holds a secret.
				endpoint = status.Endpoint
			}
			flags.add("mcp", name+"="+endpoint)
			break
		}
	}
	flags.add("mcp-config", cfg.MCPConfig)
	flags.add("protocol", cfg.Protocol)
	if status.Transport != mcpconn.TransportStdio {
		flags.add("mcp-ca-bundle", cfg.MCPCABundle)
		flags.set("mcp-insecure", cfg.MCPInsecure)
	}
	return flags
}

type flagList []string

func (f *flagList) add(name string, values ...string) {
	for _, value := range values {
		if value != "" {
			*f = append(*f, "--"+name, value)
		}
	}
}

func (f *flagList) set(name string, on bool) {
	if on {
		*f = append(*f, "--"+name)
	}
}
