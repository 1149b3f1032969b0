package keys

// Tools is the /tools dialog.
const Tools Scope = "tools"

// The actions of /tools.
const (
	ToolsToggle Action = "tools.toggle"
	ToolsAll    Action = "tools.toggle_all"
	ToolsSpan   Action = "tools.next_message"
)

func toolsKeys() []Section {
	return []Section{{Scope: Tools, Title: "Choosing tools", Inherits: Picker, Typing: true, Dialog: true, Bindings: []Binding{
		bind(ToolsToggle, "Switch the tool on or off", "on/off", "tab"),
		bind(ToolsAll, "Switch all tools off, or all on", "all", "ctrl+x"),
		bind(ToolsSpan, "Choose for the next message only, or for the chat", "next message", "ctrl+t"),
	}}}
}
