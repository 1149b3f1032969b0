package keys

// The scopes of the general dialogs.
const (
	Picker  Scope = "picker"
	Viewer  Scope = "viewer"
	Confirm Scope = "confirm"
	Line    Scope = "line" // one line of text: a question, a filter, a find
	Editor  Scope = "editor"
)

// The general dialogs' actions.
const (
	PickerChoose   Action = "picker.choose"
	PickerUp       Action = "picker.up"
	PickerDown     Action = "picker.down"
	PickerPageUp   Action = "picker.page_up"
	PickerPageDown Action = "picker.page_down"

	ViewerNextTab       Action = "viewer.next_tab"
	ViewerPreviousTab   Action = "viewer.previous_tab"
	ViewerFind          Action = "viewer.find"
	ViewerNextMatch     Action = "viewer.next_match"
	ViewerPreviousMatch Action = "viewer.previous_match"
	ViewerCopy          Action = "viewer.copy"
	ViewerSave          Action = "viewer.save"
	ViewerOpenImage     Action = "viewer.open_image"
	ViewerClose         Action = "viewer.close"

	ConfirmYes Action = "confirm.yes"
	ConfirmNo  Action = "confirm.no"

	LineAccept Action = "line.accept"
	LineCancel Action = "line.cancel"

	EditorAccept   Action = "editor.accept"
	EditorUndo     Action = "editor.undo"
	EditorExternal Action = "editor.external"
)

func dialogKeys() []Section {
	return []Section{
		{Scope: Picker, Title: "Pickers", Typing: true, Dialog: true, Bindings: []Binding{
			bind(PickerChoose, "Choose the item", "choose", "enter"),
			bind(PickerUp, "Move up", "", "up", "ctrl+p", "shift+tab"),
			bind(PickerDown, "Move down", "", "down", "ctrl+n", "tab"),
			bind(PickerPageUp, "Move up a page", "", "pgup"),
			bind(PickerPageDown, "Move down a page", "", "pgdown"),
		}},
		{Scope: Viewer, Title: "Viewers", Inherits: List, Dialog: true, Bindings: []Binding{
			bind(ViewerNextTab, "Show the next tab", "next tab", "tab", "]"),
			bind(ViewerPreviousTab, "Show the previous tab", "", "shift+tab", "["),
			bind(ViewerFind, "Find text", "find", "/", "ctrl+f"),
			bind(ViewerNextMatch, "Go to the next match", "", "n"),
			bind(ViewerPreviousMatch, "Go to the previous match", "", "N"),
			bind(ViewerCopy, "Copy the tab's text", "copy", "y"),
			bind(ViewerSave, "Save the tab to a file", "save", "s"),
			yielding(bind(ViewerOpenImage, "Open the image outside the terminal", "open image", "o")),
			bind(ViewerClose, "Close", "", "q"),
		}},
		{Scope: Confirm, Title: "Questions", Inherits: List, Dialog: true, Bindings: []Binding{
			bind(ConfirmYes, "Answer yes", "yes", "y"),
			bind(ConfirmNo, "Answer no", "no", "n"),
		}},
		{Scope: Line, Title: "One-line fields and filters", Typing: true, Dialog: true, Bindings: []Binding{
			bind(LineAccept, "Accept", "accept", "enter"),
			bind(LineCancel, "Cancel", "", "esc"),
		}},
		{Scope: Editor, Title: "Text editor", Typing: true, Dialog: true, Bindings: []Binding{
			bind(EditorAccept, "Accept the text", "accept", "ctrl+s", "ctrl+enter"),
			bind(EditorUndo, "Undo", "undo", "ctrl+z", "ctrl+_"),
			bind(EditorExternal, "Edit in $EDITOR", "$EDITOR", "ctrl+g"),
		}},
	}
}
