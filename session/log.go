package session

// Log is what a running tool's server has logged or written to its standard error.
type Log struct{ EntryID, Text string }

func (Log) event() {}
