package provider

import (
	"net/http"
	"slices"
)

// formats returns the wire formats. Each lives in the files that bear its name,
// and no other file tests which one is in use.
func formats() []format { return []format{chatFormat(), responsesFormat(), messagesFormat()} }

// A format is one wire format's way to ask, to read the answer and to mend a refusal.
type format struct {
	api     API
	route   string
	encode  func(*plan, Request) ([]byte, error)
	decoder func(*plan, *assembly) decoder
	cures   func(*plan, refusal) []cure // for the refusals that only this format meets

	header    func(header http.Header, key string) // if set, it adds the format's own headers
	maxImage  int                                  // in bytes, where that is less than [maxImage]
	anyCallID bool                                 // a call's id may be any text, not only a name
}

// A decoder feeds the events of one response to an assembly.
type decoder interface {
	// event reports whether the response is over.
	event(name, data string) (done bool, err error)
	// replay returns what the endpoint needs back with this reply, or nil.
	replay() []byte
}

func findFormat(api API) (format, bool) {
	all := formats()
	at := slices.IndexFunc(all, func(f format) bool { return f.api == api })
	return all[max(at, 0)], at >= 0
}

// formatOf returns the named format, or else the first.
func formatOf(api API) format {
	f, _ := findFormat(api)
	return f
}
