package keys

// The scopes of the Servers pane and of what opens from it.
const (
	Servers Scope = "servers"
	Server  Scope = "server_page"
	Tool    Scope = "tool_page"
	Result  Scope = "result"
	Wire    Scope = "wire"
)

// Their actions.
const (
	ServersOpen      Action = "servers.open"
	ServersCall      Action = "servers.call"
	ServersDetails   Action = "servers.details"
	ServersToggle    Action = "servers.toggle"
	ServersSearch    Action = "servers.search"
	ServersAdd       Action = "servers.add"
	ServersEdit      Action = "servers.edit"
	ServersRestart   Action = "servers.restart"
	ServersRemove    Action = "servers.remove"
	ServersLogin     Action = "servers.login"
	ServersLogout    Action = "servers.logout"
	ServersSave      Action = "servers.save"
	ServersWatch     Action = "servers.watch"
	ServersProtocol  Action = "servers.protocol"
	ServersWire      Action = "servers.wire"
	ServersSubscribe Action = "servers.subscribe"
	ServersCopy      Action = "servers.copy"

	ServerRestart Action = "server_page.restart"
	ServerLogin   Action = "server_page.login"
	ServerWire    Action = "server_page.wire"

	ToolCall Action = "tool_page.call"

	ResultAttach    Action = "result.attach"
	ResultEdit      Action = "result.edit"
	ResultAgain     Action = "result.again"
	ResultCheck     Action = "result.save_check"
	ResultCommand   Action = "result.copy_command"
	ResultSubscribe Action = "result.subscribe"

	WireOpen   Action = "wire.open"
	WireFilter Action = "wire.filter"
	WireServer Action = "wire.next_server"
	WireQuiet  Action = "wire.quiet"
	WireCopy   Action = "wire.copy"
	WireSave   Action = "wire.save"
	WireClear  Action = "wire.clear"
	WireClose  Action = "wire.close"
)

func serversKeys() []Section {
	return []Section{
		{Scope: Servers, Title: "Servers", Inherits: List, Bindings: []Binding{
			bind(ServersOpen, "Unfold a server, or open a tool, resource or prompt", "open", "enter"),
			bind(ServersCall, "Call the tool from a form", "call", "c"),
			bind(ServersDetails, "Show the server's details, instructions and stderr", "details", "i"),
			bind(ServersToggle, "Switch the tool or server on or off", "on/off", "space"),
			bind(ServersSearch, "Search tools, resources and prompts", "search", "/"),
			bind(ServersAdd, "Add a server", "add", "a"),
			bind(ServersEdit, "Change the server's URL or command line", "edit", "e"),
			bind(ServersRestart, "Restart the server", "restart", "r"),
			bind(ServersRemove, "Remove the server", "", "d"),
			bind(ServersLogin, "Sign in to the server", "", "L"),
			bind(ServersLogout, "Sign out of the server", "", "O"),
			bind(ServersSave, "Save the server for later runs", "", "S"),
			yielding(bind(ServersWatch, "Watch files, and restart the server when they change", "watch", "W")),
			yielding(bind(ServersProtocol, "Choose the protocol revision to speak with the server", "", "P")),
			bind(ServersWire, "Show the wire: every frame in both directions", "wire", "w"),
			bind(ServersSubscribe, "Subscribe to the resource, or stop", "", "u"),
			bind(ServersCopy, "Copy the name or URI", "", "y"),
		}},
		{Scope: Server, Title: "A server's details", Inherits: Viewer, Dialog: true, Bindings: []Binding{
			yielding(bind(ServerLogin, "Sign in to the server", "sign in", "L")),
			bind(ServerRestart, "Restart the server", "restart", "r"),
			bind(ServerWire, "Show its wire", "wire", "w"),
		}},
		{Scope: Tool, Title: "A tool's page", Inherits: Viewer, Dialog: true, Bindings: []Binding{
			bind(ToolCall, "Call the tool from a form", "call", "enter", "c"),
		}},
		{Scope: Result, Title: "A result, resource or prompt", Inherits: Viewer, Dialog: true, Bindings: []Binding{
			bind(ResultAttach, "Attach it to the next message", "attach", "a"),
			bind(ResultEdit, "Change the arguments and ask again", "edit", "e"),
			bind(ResultAgain, "Call or read it again", "again", "r"),
			yielding(bind(ResultCheck, "Save the call as a check", "check", "x")),
			yielding(bind(ResultCommand, "Copy the call as a triptych or curl command", "", "c")),
			bind(ResultSubscribe, "Subscribe to the resource, or stop", "(un)subscribe", "u"),
		}},
		{Scope: Wire, Title: "Wire view", Inherits: List, Dialog: true, Bindings: []Binding{
			bind(WireOpen, "Open the frame", "open", "enter"),
			bind(WireFilter, "Filter by method, kind or text", "filter", "/"),
			bind(WireServer, "Show one server after another, then all", "server", "tab"),
			bind(WireQuiet, "Show only requests, answers and faults, or all again", "quiet", "n"),
			bind(WireCopy, "Copy the frame", "copy", "y"),
			bind(WireSave, "Save the listed frames as JSON Lines", "save", "s"),
			bind(WireClear, "Clear the view", "clear", "c"),
			bind(WireClose, "Close", "", "q"),
		}},
	}
}
