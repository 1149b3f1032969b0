package provider

import (
	"slices"

	"github.com/triptych/triptych/provider/base/lazyregexp"
	"github.com/triptych/triptych/provider/lesson"
)

// maxGuesses bounds the changes that one call tries.
const maxGuesses = 16

// A cure is a change to the request that may get it accepted.
type cure struct {
	lesson, notice string
	// partial marks a cure for one item of several. The endpoint may then return the same error about the next
	// item.
	partial bool
}

// A trial tries cures for the refusals of one call. It keeps a cure only if the error that prompted it goes away.
type trial struct {
	known     lesson.Set // from earlier calls
	kept      []cure
	announced int // how many of kept the user has heard of
	guesses   int

	complaint string // the last one that led to a guess
	pending   bool   // the last of kept is that guess
	untried   []cure // the other cures for that complaint
}

func (t *trial) lessons() lesson.Set {
	all := t.known
	for _, cure := range t.kept {
		all = all.With(cure.lesson)
	}
	return all
}

// varying matches what differs between two reports of one fault: ids, counts and positions.
var varying = lazyregexp.New(`[\w-]*\d[\w-]*`)

// next applies the next cure for a failure, and reports whether there was one left.
func (t *trial) next(failure *Error, cures []cure) bool {
	complaint := failure.param + varying().ReplaceAllString(failure.Message, "")
	if t.guesses > 0 && complaint == t.complaint {
		if t.pending {
			t.kept = t.kept[:len(t.kept)-1]
			t.announced, t.pending = min(t.announced, len(t.kept)), false
		}
		cures = t.untried
	}
	tried := t.lessons()
	at := slices.IndexFunc(cures, func(c cure) bool { return !tried.Has(c.lesson) })
	if at < 0 || t.guesses == maxGuesses {
		return false
	}
	t.complaint, t.untried = complaint, cures[at+1:]
	t.take(cures[at])
	return true
}

func (t *trial) take(guess cure) {
	t.kept, t.pending = append(t.kept, guess), true
	if t.guesses++; guess.partial {
		t.complaint, t.pending = "", false
	}
}

// announce tells the user of the cures, once the endpoint has accepted a request with them.
func (t *trial) announce(observe func(Event)) {
	for _, cure := range t.kept[t.announced:] {
		observe(Notice{cure.notice})
	}
	t.announced = len(t.kept)
}
