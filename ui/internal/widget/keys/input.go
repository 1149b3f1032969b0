package keys

// Input is the box in which prompts are written.
const Input Scope = "input"

// The input's actions.
const (
	InputSend     Action = "input.send"
	InputHold     Action = "input.hold"
	InputNewline  Action = "input.newline"
	InputComplete Action = "input.complete"
	InputEarlier  Action = "input.earlier"
	InputLater    Action = "input.later"
	InputSearch   Action = "input.search"
	InputEditor   Action = "input.editor"
	InputPaste    Action = "input.paste"
)

func inputKeys() []Section {
	return []Section{{Scope: Input, Title: "Input", Typing: true, Bindings: []Binding{
		bind(InputSend, "Send the message; during a turn it joins the next request", "send", "enter"),
		yielding(bind(InputHold, "Hold the message until the turn ends", "", "alt+q", "f6")),
		bind(InputNewline, "Break the line", "", "shift+enter", "alt+enter", "ctrl+j"),
		bind(InputComplete, "Accept the open completion", "", "tab"),
		bind(InputEarlier, "Recall an earlier prompt", "", "up"),
		bind(InputLater, "Recall a later prompt", "", "down"),
		bind(InputSearch, "Search earlier prompts", "", "ctrl+r"),
		bind(InputEditor, "Write the prompt in $EDITOR", "", "ctrl+g"),
		yielding(bind(InputPaste, "Paste an image or text from the clipboard", "", "ctrl+v", "alt+v")),
	}}}
}
