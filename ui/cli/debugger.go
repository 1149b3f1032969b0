package cli

import (
	"slices"
	"strings"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/ui/internal/chats"
	"github.com/triptych/triptych/ui/internal/shell"
	"github.com/triptych/triptych/ui/internal/trace"
)

// chatCommands returns /sessions and /export. Renamed is told the open chat's new title.
func (a *app) chatCommands(s *shell.Shell, renamed func(title string)) []shell.Command {
	return chats.Commands(s, chats.Options{Store: a.store(), User: a.cfg.User, Secrets: a.secrets, Renamed: renamed})
}

func (a *app) traceOptions(hub *mcpconn.Hub) trace.Options {
	return trace.Options{
		Secrets:     a.secrets,
		CallCommand: func(server string) []string { return a.flagsToReach(hub, server) },
		KeyVariable: a.keyVariableFor,
	}
}

// flagsToReach returns those of this run's flags that another run needs for the same server.
func (a *app) flagsToReach(hub *mcpconn.Hub, name string) []string {
	servers := hub.Servers()
	at := slices.IndexFunc(servers, func(s mcpconn.Status) bool { return s.Name == name })
	if at < 0 {
		return nil
	}
	status, cfg := servers[at], a.cfg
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
		flags.add("backend", a.secrets.URL(cfg.Backend))
		return flags
	}
	for _, typed := range slices.Concat(cfg.MCP, cfg.MCPURL) {
		if server, err := mcpconn.ParseEndpoint(typed); err == nil && server.Endpoint() == status.Endpoint {
			endpoint := strings.TrimPrefix(typed, server.Name+"=")
			if strings.Contains(status.Endpoint, "[redacted]") {
				endpoint = status.Endpoint
			}
			flags.add("mcp", name+"="+endpoint)
			break
		}
	}
	flags.add("mcp-config", cfg.MCPConfig)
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

// keyVariableFor names the variable that holds the key for a model's URL. For an
// endpoint whose key is in none, it is one that no other provider's key is in.
func (a *app) keyVariableFor(url string) string {
	for _, profile := range provider.Known() {
		if profile.BaseURL != "" && strings.HasPrefix(url, strings.TrimSuffix(profile.BaseURL, "/")+"/") && len(profile.KeyVars) > 0 {
			return profile.KeyVars[0]
		}
	}
	if base := a.cfg.Env.Get("OPENAI_BASE_URL"); base != "" && strings.HasPrefix(url, strings.TrimSuffix(base, "/")+"/") {
		return "OPENAI_API_KEY"
	}
	return "API_KEY"
}
