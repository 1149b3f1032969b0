package session

import "time"

// An Event is something that happened in a conversation. Events of one call
// arrive in order and one at a time, though not always on the same goroutine.
// Later versions may add kinds, so ignore those that you don't know.
type Event interface{ event() }

// Added reports a new entry at the end of the path.
type Added struct{ Entry Entry }

// Updated replaces the entry with the same ID, and any text streamed into it.
type Updated struct{ Entry Entry }

// Branched reports that the path was cut back for an edit, a retry or a what-if. With an [Archive], its entries
// may be shortened as by [Entry.Light].
type Branched struct{ Path []Entry }

// TextDelta is more of a running reply's or summary's text.
type TextDelta struct{ EntryID, Text string }

// ReasoningDelta is more of a running reply's reasoning.
type ReasoningDelta struct{ EntryID, Text string }

// CallDelta is more of a tool call that a running reply is writing. It is only
// a preview, as [provider.CallDelta] is.
type CallDelta struct {
	EntryID         string
	Index           int
	Name, Arguments string
}

// Silence reports that a running reply has sent nothing for a long time. The entry's next event ends it.
type Silence struct {
	EntryID string
	Since   time.Time
}

// Retrying reports that a model call failed and is made again at Until. The
// text, reasoning and calls streamed into the entry so far are void.
type Retrying struct {
	EntryID string
	Attempt int
	Until   time.Time
	Err     error
}

// Progress is a running tool's report of how far it has got. For a running reply it counts the tokens of the
// request that the model has read. Total is 0 if unknown.
type Progress struct {
	EntryID     string
	Done, Total float64
	Message     string
}

// Waiting names the servers that a turn is waiting for. One with no names ends the wait.
type Waiting struct{ Servers []string }

// Measured reports how full the model's window is. Window is 0 if unknown.
type Measured struct {
	Tokens, Window int
	Estimated      bool
}

// Warning reports a failure that the conversation outlives, such as a full disk.
type Warning struct{ Err error }

func (Added) event()          {}
func (Updated) event()        {}
func (Branched) event()       {}
func (TextDelta) event()      {}
func (ReasoningDelta) event() {}
func (CallDelta) event()      {}
func (Silence) event()        {}
func (Retrying) event()       {}
func (Progress) event()       {}
func (Waiting) event()        {}
func (Measured) event()       {}
func (Warning) event()        {}
