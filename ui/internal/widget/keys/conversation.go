package keys

// Conversation is the pane that shows the chat.
const Conversation Scope = "conversation"

// The conversation's actions.
const (
	ConversationOpen           Action = "conversation.open"
	ConversationInspect        Action = "conversation.inspect"
	ConversationRaw            Action = "conversation.raw"
	ConversationOpenImage      Action = "conversation.open_image"
	ConversationAttach         Action = "conversation.attach"
	ConversationCopy           Action = "conversation.copy"
	ConversationCopyCode       Action = "conversation.copy_code"
	ConversationEdit           Action = "conversation.edit"
	ConversationRetry          Action = "conversation.retry"
	ConversationPreviousBranch Action = "conversation.previous_branch"
	ConversationNextBranch     Action = "conversation.next_branch"
	ConversationFind           Action = "conversation.find"
	ConversationNextMatch      Action = "conversation.next_match"
	ConversationPreviousMatch  Action = "conversation.previous_match"
)

func conversationKeys() []Section {
	return []Section{{Scope: Conversation, Title: "Conversation", Inherits: List, Bindings: []Binding{
		bind(ConversationOpen, "Open the reasoning, or the call in the trace", "open", "enter"),
		bind(ConversationInspect, "Open the entry in the trace", "", "i"),
		yielding(bind(ConversationRaw, "Show the call's raw arguments and result, or their readable form", "raw", "v")),
		yielding(bind(ConversationOpenImage, "Open the entry's image outside the terminal", "open image", "o")),
		bind(ConversationAttach, "Attach the call's result to the next message", "attach", "a"),
		bind(ConversationCopy, "Copy the message's source text", "copy", "y"),
		bind(ConversationCopyCode, "Copy a code block", "", "c"),
		bind(ConversationEdit, "Edit the prompt or the tool's result, on a new branch", "edit", "e"),
		bind(ConversationRetry, "Ask for the answer again on a new branch", "retry", "r"),
		bind(ConversationPreviousBranch, "Show the previous branch", "", "["),
		bind(ConversationNextBranch, "Show the next branch", "", "]"),
		bind(ConversationFind, "Find text", "find", "/"),
		bind(ConversationNextMatch, "Go to the match above", "", "n"),
		bind(ConversationPreviousMatch, "Go to the match below", "", "N"),
	}}}
}
