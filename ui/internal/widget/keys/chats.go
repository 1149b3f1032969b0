package keys

// Chats is the picker of stored chats.
const Chats Scope = "sessions"

// The actions on a stored chat.
const (
	ChatsRename Action = "sessions.rename"
	ChatsDelete Action = "sessions.delete"
)

func chatsKeys() []Section {
	return []Section{{Scope: Chats, Title: "Stored chats", Inherits: Picker, Typing: true, Dialog: true, Bindings: []Binding{
		bind(ChatsRename, "Rename the chat", "rename", "ctrl+r"),
		bind(ChatsDelete, "Delete the chat", "delete", "ctrl+x"),
	}}}
}
