package keys

// Form is a form made from a JSON Schema.
const Form Scope = "form"

// A form's actions.
const (
	FormEnter    Action = "form.enter"
	FormSubmit   Action = "form.submit"
	FormNext     Action = "form.next"
	FormPrevious Action = "form.previous"
	FormRaw      Action = "form.raw"
	FormUnset    Action = "form.unset"
	FormExpand   Action = "form.expand"
	FormComplete Action = "form.complete"
	FormDecline  Action = "form.decline"
	FormMessage  Action = "form.show_message"
)

func formKeys() []Section {
	return []Section{{Scope: Form, Title: "Forms", Typing: true, Dialog: true, Bindings: []Binding{
		bind(FormEnter, "Go to the next field, or submit from the last one", "", "enter"),
		bind(FormSubmit, "Submit", "submit", "ctrl+s", "ctrl+enter"),
		bind(FormNext, "Go to the next field", "next", "tab", "down"),
		bind(FormPrevious, "Go to the previous field", "", "shift+tab", "up"),
		bind(FormRaw, "Switch between the form and raw JSON", "JSON", "ctrl+r"),
		bind(FormUnset, "Leave the field out, or remove the item", "unset", "ctrl+x"),
		bind(FormExpand, "Edit text on many lines, or search a choice", "", "ctrl+o"),
		bind(FormComplete, "Take the next suggestion", "", "ctrl+n"),
		bind(FormMessage, "Read all of the text above the fields", "", "ctrl+t"),
		bind(FormDecline, "Decline a server's question", "decline", "ctrl+q"),
	}}}
}
