package keys

// Trace is the pane that lists model calls and tool calls.
const Trace Scope = "trace"

// The trace's actions.
const (
	TraceOpen   Action = "trace.open"
	TraceRerun  Action = "trace.rerun"
	TraceWhatIf Action = "trace.what_if"
	TraceCopy   Action = "trace.copy"
	TraceFilter Action = "trace.filter"
)

func traceKeys() []Section {
	return []Section{{Scope: Trace, Title: "Trace", Inherits: List, Bindings: []Binding{
		bind(TraceOpen, "Open the call's arguments and whole result", "open", "enter"),
		bind(TraceRerun, "Run the call again", "rerun", "r"),
		bind(TraceWhatIf, "Change the result and go on from there", "what if", "w"),
		bind(TraceCopy, "Copy the result", "copy", "y"),
		bind(TraceFilter, "Filter the rows", "filter", "/"),
	}}}
}
