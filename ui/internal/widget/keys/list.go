package keys

// List holds the moves that panes and viewers share.
const List Scope = "list"

// The moves.
const (
	Up       Action = "list.up"
	Down     Action = "list.down"
	Left     Action = "list.left"
	Right    Action = "list.right"
	PageUp   Action = "list.page_up"
	PageDown Action = "list.page_down"
	Top      Action = "list.top"
	Bottom   Action = "list.bottom"
	ListHelp Action = "list.help"
)

func listKeys() []Section {
	return []Section{{Scope: List, Title: "Moving in panes and viewers", Bindings: []Binding{
		bind(Up, "Move up", "", "up", "k"),
		bind(Down, "Move down", "", "down", "j"),
		bind(Left, "Fold, or go left", "", "left", "h"),
		bind(Right, "Unfold, or go right", "", "right", "l"),
		bind(PageUp, "Move up a page", "", "pgup", "ctrl+u"),
		bind(PageDown, "Move down a page", "", "pgdown", "ctrl+d"),
		bind(Top, "Go to the top", "", "home", "g"),
		bind(Bottom, "Go to the end", "", "end", "G"),
		bind(ListHelp, "Show the keys that work here", "", "?"),
	}}}
}
