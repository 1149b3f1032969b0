package keys

// The scopes of the lab.
const (
	Samples Scope = "samples" // one request, sent many times
	Run     Scope = "run"     // one sample or run, opened
	Sides   Scope = "sides"   // two branches or runs in columns
	Saved   Scope = "saved"   // the results of saved checks and cases
)

// The lab's actions.
const (
	SamplesOpen       Action = "samples.open"
	SamplesMark       Action = "samples.mark"
	SamplesChange     Action = "samples.change"
	SamplesAgain      Action = "samples.again"
	SamplesUse        Action = "samples.use"
	SamplesCopy       Action = "samples.copy_diff"
	SamplesKeep       Action = "samples.keep"
	SamplesBackground Action = "samples.background"

	RunGoOn     Action = "run.go_on"
	RunTrace    Action = "run.trace"
	RunNext     Action = "run.next"
	RunPrevious Action = "run.previous"

	SidesPin        Action = "sides.pin"
	SidesOpen       Action = "sides.open"
	SidesBackground Action = "sides.background"

	SavedOpen       Action = "saved.open"
	SavedAgain      Action = "saved.again"
	SavedWatch      Action = "saved.watch"
	SavedBackground Action = "saved.background"
)

func labKeys() []Section {
	const background = "Go back to the chat, and let it run"
	sections := []Section{
		{Scope: Samples, Title: "Samples", Inherits: List, Dialog: true, Bindings: []Binding{
			bind(SamplesOpen, "Read the samples with this outcome", "open", "enter"),
			bind(SamplesMark, "Mark the outcome as right; again, with any arguments; again, not at all", "mark right", "space"),
			bind(SamplesChange, "Change one thing and sample again", "change", "e"),
			bind(SamplesAgain, "Sample again, with the servers' tools as they are now", "again", "r"),
			bind(SamplesUse, "Use the column's edited tools in this chat, or stop using them", "use in chat", "U"),
			bind(SamplesCopy, "Copy the column's edits as a diff", "copy diff", "y"),
			bind(SamplesKeep, "Keep the experiment as a case", "case", "X"),
			bind(SamplesBackground, background, "background", "z"),
		}},
		{Scope: Run, Title: "An open sample or run", Inherits: Viewer, Dialog: true, Bindings: []Binding{
			bind(RunGoOn, "Let the chat go on from this sample, on a new branch", "branch from it", "B"),
			bind(RunTrace, "Open it in the trace, as a chat of its own", "trace", "t"),
			bind(RunNext, "Open the next one", "next", "J"),
			bind(RunPrevious, "Open the one before", "", "K"),
		}},
		{Scope: Sides, Title: "Side by side", Inherits: Viewer, Dialog: true, Bindings: []Binding{
			bind(SidesPin, "Move the right side to the left", "pin left", "<"),
			bind(SidesOpen, "Open the right side", "open", "enter"),
			bind(SidesBackground, background, "background", "z"),
		}},
		{Scope: Saved, Title: "Saved checks and cases", Inherits: Viewer, Dialog: true, Bindings: []Binding{
			bind(SavedOpen, "Pick a run to read", "runs", "enter"),
			bind(SavedAgain, "Run them again", "again", "r"),
			bind(SavedWatch, "Run them after each restart of a server, or stop that", "on restart", "W"),
			bind(SavedBackground, background, "background", "z"),
		}},
	}
	for _, section := range sections {
		for i, binding := range section.Bindings {
			section.Bindings[i] = yielding(binding)
		}
	}
	return sections
}
