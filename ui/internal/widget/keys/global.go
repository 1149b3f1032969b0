package keys

// Global keys work wherever the focused view has no use for them.
const Global Scope = "global"

// The global actions.
const (
	Stop          Action = "global.stop"
	Interrupt     Action = "global.interrupt"
	Quit          Action = "global.quit"
	NextPane      Action = "global.next_pane"
	PreviousPane  Action = "global.previous_pane"
	Palette       Action = "global.palette"
	Help          Action = "global.help"
	Zoom          Action = "global.zoom"
	Find          Action = "global.find"
	ScrollUp      Action = "global.scroll_up"
	ScrollDown    Action = "global.scroll_down"
	FoldReasoning Action = "global.fold_reasoning"
	StepMode      Action = "global.step_mode"
	AnswerNow     Action = "global.answer_now"
	Suspend       Action = "global.suspend"
	Widen         Action = "global.widen"
	Narrow        Action = "global.narrow"
	Redraw        Action = "global.redraw"
)

func globalKeys() []Section {
	return []Section{{Scope: Global, Title: "Everywhere", Typing: true, Bindings: []Binding{
		bind(Stop, "Close what is open, else say no to a question and stop the turn", "", "esc"),
		bind(Interrupt, "Stop the turn, else clear the input, else quit on a second press", "", "ctrl+c"),
		bind(Quit, "Quit, if the input is empty", "", "ctrl+d"),
		bind(NextPane, "Focus the next pane", "pane", "tab"),
		bind(PreviousPane, "Focus the previous pane", "", "shift+tab"),
		bind(Palette, "List every command", "commands", "ctrl+p"),
		bind(Help, "Show help", "help", "f1"),
		bind(Zoom, "Zoom the focused pane to the full screen, or back", "", "ctrl+o", "f2"),
		bind(Find, "Find in the conversation", "", "ctrl+f"),
		bind(ScrollUp, "Scroll the conversation up a page", "", "pgup"),
		bind(ScrollDown, "Scroll the conversation down a page", "", "pgdown"),
		bind(FoldReasoning, "Keep the model's reasoning open, or fold it to its gist", "", "ctrl+t"),
		yielding(bind(AnswerNow, "Cut the model's thinking short, and ask for the answer", "", "alt+a", "f7")),
		bind(StepMode, "Turn step mode on or off", "", "f8"),
		bind(Suspend, "Suspend to the shell", "", "ctrl+z"),
		bind(Widen, "Widen the conversation", "", "alt+."),
		bind(Narrow, "Narrow the conversation", "", "alt+,"),
		bind(Redraw, "Draw the screen again", "", "ctrl+l"),
	}}}
}
