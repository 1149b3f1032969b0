package serverlist

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A foreignSetting is another client's, and changes what a server does there but nothing here.
type foreignSetting struct{ key, advice string }

const (
	filterTools   = `use "includeTools" or "excludeTools" in the server's entry`
	filterServers = `use "disabled" in a server's entry, or --servers`
)

// These are in a server's entry.
var foreignInEntry = []foreignSetting{
	{"tools", filterTools},
	{"allowedTools", filterTools},
	{"sandboxEnabled", "the server runs with no sandbox"},
	{"sandbox", "the server runs with no sandbox"},
	{"authProviderType", `sign in with "oauth" or "headers"`},
	{"startup_timeout_sec", "a start may take two minutes"},
	{"dev.watch", "see --watch"},
}

// These are beside the list, and may concern any of its servers.
var foreignInFile = []foreignSetting{
	{"tools", filterTools},
	{"excludeTools", filterTools},
	{"permission", "see --allow and --deny"},
	{"permissions", "see --allow and --deny"},
	{"mcp.allowed", filterServers},
	{"mcp.excluded", filterServers},
	{"disabledMcpServers", filterServers},
	{"disabledMcpjsonServers", filterServers},
}

// foreignNotes names the settings of an object that a user would expect to apply.
func (r *reader) foreignNotes(object gjson.Result, settings []foreignSetting) (notes []string) {
	for _, setting := range settings {
		value := object.Get(setting.key)
		if value.Exists() && !slices.Contains([]string{"{}", "[]", `["*"]`, "false", "null"}, strings.Join(strings.Fields(value.Raw), "")) {
			notes = append(notes, fmt.Sprintf("%s: %q is not imported; %s", r.place(value), setting.key, setting.advice))
		}
	}
	return notes
}
