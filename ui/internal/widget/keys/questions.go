package keys

// The scopes of the questions that a turn or a server puts to the user.
const (
	Approval    Scope = "approval"
	Link        Scope = "link"
	Step        Scope = "step"
	Elicitation Scope = "elicitation"
)

// Their actions.
const (
	ApprovalOnce       Action = "approval.once"
	ApprovalAlways     Action = "approval.always"
	ApprovalEdit       Action = "approval.edit"
	ApprovalRefuse     Action = "approval.refuse"
	ApprovalAllowRest  Action = "approval.allow_rest"
	ApprovalRefuseRest Action = "approval.refuse_rest"
	ApprovalRaw        Action = "approval.raw"

	ElicitationAnswer  Action = "elicitation.answer"
	ElicitationDecline Action = "elicitation.decline"

	LinkOpen    Action = "link.open"
	LinkCopy    Action = "link.copy"
	LinkAccept  Action = "link.accept"
	LinkPaste   Action = "link.paste"
	LinkDecline Action = "link.decline"

	StepNext Action = "step.next"
	StepRun  Action = "step.run"
	StepStop Action = "step.stop"
)

func questionKeys() []Section {
	return []Section{
		{Scope: Approval, Title: "Approving a call", Inherits: List, Dialog: true, Bindings: []Binding{
			bind(ApprovalOnce, "Run it this once", "once", "y"),
			bind(ApprovalAlways, "Run it, and choose which later calls may run unasked", "always…", "a"),
			bind(ApprovalEdit, "Edit the arguments first", "edit", "e"),
			bind(ApprovalRefuse, "Refuse it", "refuse", "n"),
			yielding(bind(ApprovalAllowRest, "Run it and the rest of this reply's calls", "allow the rest", "alt+y")),
			yielding(bind(ApprovalRefuseRest, "Refuse it and the rest of this reply's calls", "refuse the rest", "alt+n")),
			yielding(bind(ApprovalRaw, "Show the raw arguments and the tool's description", "raw", "v")),
		}},
		{Scope: Elicitation, Title: "A server's question", Inherits: List, Dialog: true, Bindings: []Binding{
			yielding(bind(ElicitationAnswer, "Open the form", "answer", "enter")),
			yielding(bind(ElicitationDecline, "Decline", "decline", "n")),
		}},
		{Scope: Link, Title: "A server's link, and signing in", Inherits: List, Dialog: true, Bindings: []Binding{
			bind(LinkOpen, "Open the link in the browser", "open", "o"),
			bind(LinkCopy, "Copy the link", "copy", "c"),
			bind(LinkAccept, "Agree, and open the link yourself", "agree", "y"),
			bind(LinkPaste, "Paste the address that the sign-in ended on", "paste redirect", "p"),
			bind(LinkDecline, "Decline", "decline", "n"),
		}},
		{Scope: Step, Title: "Step mode", Inherits: List, Dialog: true, Bindings: []Binding{
			bind(StepNext, "Take this step and pause at the next", "step", "enter", "space"),
			bind(StepRun, "Go on without pausing", "continue", "c"),
			bind(StepStop, "Stop the turn", "stop", "n"),
		}},
	}
}
