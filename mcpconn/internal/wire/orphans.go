package wire

import (
	"cmp"
	"slices"
	"sync"
)

// orphans holds the errors that came with no id, until it is clear whose they are.
type orphans struct {
	mu     sync.Mutex
	errors []error
	lastID int64 // of our newest request when the last of them came

	// A server may also send such an error for a notification, or for an answer of
	// ours. Those count as suspects until a request that followed them is answered.
	suspects, suspectsBefore int64
}

// sentUnanswerable notes a message of ours that gets no answer from a sound server.
func (l *Link) sentUnanswerable() {
	o := &l.orphans
	o.mu.Lock()
	defer o.mu.Unlock()
	o.suspects, o.suspectsBefore = o.suspects+1, l.lastID.Load()+1
}

// receiveOrphan fails the requests that an error with no id can only belong to.
func (l *Link) receiveOrphan(err error) {
	o := &l.orphans
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.suspects > 0 {
		o.suspects--
		return
	}
	o.errors, o.lastID = append(o.errors, err), l.lastID.Load()
	l.assignOrphans()
}

// receivedAnswerTo rules a request out as the owner of any such error.
func (l *Link) receivedAnswerTo(id string) {
	waiting, ok := l.senders.Load(id)
	if !ok {
		return
	}
	o := &l.orphans
	o.mu.Lock()
	defer o.mu.Unlock()
	s := waiting.(*sender)
	if s.answered = true; s.id >= o.suspectsBefore {
		o.suspects = 0
	}
	l.assignOrphans()
}

// abandoned forgets the errors that match no request yet, since one may belong to the abandoned request.
func (l *Link) abandoned() {
	l.orphans.mu.Lock()
	defer l.orphans.mu.Unlock()
	l.orphans.errors = nil
}

func (l *Link) assignOrphans() {
	o := &l.orphans
	if len(o.errors) == 0 {
		return
	}
	var candidates []*sender
	for _, waiting := range l.senders.Range {
		if s := waiting.(*sender); s.sent.Load() && !s.answered && !s.endless && s.id <= o.lastID {
			candidates = append(candidates, s)
		}
	}
	if len(candidates) > len(o.errors) {
		return
	}
	slices.SortFunc(candidates, func(a, b *sender) int { return cmp.Compare(a.id, b.id) })
	for i, s := range candidates {
		s.answered = true
		s.fail(&exchangeError{o.errors[i]})
	}
	o.errors = nil
}
