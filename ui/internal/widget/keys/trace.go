package keys

// The scopes of the debugger.
const (
	Trace Scope = "trace"     // the pane that lists model calls and tool calls
	Story Scope = "trace_row" // one of its rows, opened
)

// The trace's actions.
const (
	TraceOpen           Action = "trace.open"
	TraceRerun          Action = "trace.rerun"
	TraceEdit           Action = "trace.edit"
	TraceWhatIf         Action = "trace.what_if"
	TraceCopy           Action = "trace.copy"
	TraceCommand        Action = "trace.copy_command"
	TraceCheck          Action = "trace.save_check"
	TraceSample         Action = "trace.sample"
	TraceVersus         Action = "trace.other_models"
	TraceCompare        Action = "trace.compare"
	TraceKeep           Action = "trace.keep_case"
	TraceAttach         Action = "trace.attach"
	TraceFilter         Action = "trace.filter"
	TraceFilterBy       Action = "trace.filter_by"
	TracePreviousBranch Action = "trace.previous_branch"
	TraceNextBranch     Action = "trace.next_branch"
)

// The actions on an open row.
const (
	StoryRerun    Action = "trace_row.rerun"
	StoryEdit     Action = "trace_row.edit"
	StoryWhatIf   Action = "trace_row.what_if"
	StoryCommand  Action = "trace_row.copy_command"
	StoryCheck    Action = "trace_row.save_check"
	StorySample   Action = "trace_row.sample"
	StoryVersus   Action = "trace_row.other_models"
	StoryCompare  Action = "trace_row.compare"
	StoryKeep     Action = "trace_row.keep_case"
	StoryAttach   Action = "trace_row.attach"
	StoryPrevious Action = "trace_row.previous"
	StoryNext     Action = "trace_row.next"
)

func traceKeys() []Section {
	return []Section{
		{Scope: Trace, Title: "Trace", Inherits: List, Bindings: []Binding{
			bind(TraceOpen, "Open the row's whole story", "open", "enter"),
			yielding(bind(TraceSample, "Sample: send the request many times, and count the outcomes", "sample", "R")),
			bind(TraceRerun, "Run the tool again and compare, or ask the model again", "rerun", "r"),
			bind(TraceEdit, "Edit the arguments or the prompt, and run it again", "edit", "e"),
			bind(TraceWhatIf, "What if: change the result and go on from there", "what if", "w"),
			bind(TraceCopy, "Copy the result or the text", "", "y"),
			bind(TraceCommand, "Copy the call as a triptych or curl command", "command", "c"),
			bind(TraceCheck, "Save the call as a check", "check", "x"),
			yielding(bind(TraceVersus, "Run the turn on other models, side by side", "models", "m")),
			yielding(bind(TraceCompare, "Show the turn's branches side by side", "compare", "b")),
			yielding(bind(TraceKeep, "Keep the turn as a case for eval", "case", "X")),
			bind(TraceAttach, "Attach the result to the next message", "", "a"),
			bind(TraceFilter, "Filter the rows by text", "filter", "/"),
			bind(TraceFilterBy, "Filter the rows by server or status", "", "f"),
			bind(TracePreviousBranch, "Show the previous branch", "", "["),
			bind(TraceNextBranch, "Show the next branch", "", "]"),
		}},
		{Scope: Story, Title: "An open trace row", Inherits: Viewer, Dialog: true, Bindings: []Binding{
			yielding(bind(StorySample, "Sample: send the request many times, and count the outcomes", "sample", "R")),
			bind(StoryRerun, "Run the tool again and compare, or ask the model again", "rerun", "r"),
			bind(StoryEdit, "Edit the arguments or the prompt, and run it again", "edit", "e"),
			bind(StoryWhatIf, "What if: change the result and go on from there", "what if", "w"),
			bind(StoryCommand, "Copy the call as a triptych or curl command", "command", "c"),
			bind(StoryCheck, "Save the call as a check", "check", "x"),
			yielding(bind(StoryVersus, "Run the turn on other models, side by side", "models", "m")),
			yielding(bind(StoryCompare, "Show the turn's branches side by side", "compare", "b")),
			yielding(bind(StoryKeep, "Keep the turn as a case for eval", "case", "X")),
			bind(StoryAttach, "Attach the result to the next message", "", "a"),
			bind(StoryPrevious, "Open the row before", "", "K"),
			bind(StoryNext, "Open the row after", "", "J"),
		}},
	}
}
