package turns

import (
	"strings"
	"sync"
	"time"

	"github.com/triptych/triptych/session"
)

// A frame costs far more than a token, and twenty or thirty a second look smooth. Text
// comes in batches, so a frame waits for the first batch after textInterval and
// then for that batch's end, but never past textDeadline.
const (
	textInterval = 28 * time.Millisecond
	batchTime    = time.Millisecond
	textDeadline = 55 * time.Millisecond
)

// A pump carries events from the loop to Update. It never blocks the loop and
// loses nothing, but merges the text and progress that arrive between two frames.
type pump struct {
	post    func(func())
	deliver func(session.Event)

	mu       sync.Mutex
	queue    []session.Event
	open     run
	lastSent time.Time
	posted   bool
	timer    *time.Timer
	due      time.Time // of the timer, if it is set
}

// A run is deltas of one kind and one entry, which come after all that is queued.
type run struct {
	kind session.Event // any of them, without its text
	text []byte
}

func (p *pump) push(event session.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch event := event.(type) {
	case session.TextDelta:
		p.extend(session.TextDelta{EntryID: event.EntryID}, event.Text)
	case session.ReasoningDelta:
		p.extend(session.ReasoningDelta{EntryID: event.EntryID}, event.Text)
	case session.CallDelta:
		p.extend(session.CallDelta{EntryID: event.EntryID, Index: event.Index, Name: event.Name}, event.Arguments)
	case session.Log:
		p.extend(session.Log{EntryID: event.EntryID}, event.Text+"\n")
	case session.Progress:
		p.supersede(event)
	default:
		p.closeRun()
		p.queue = append(p.queue, event)
		p.lastSent = time.Time{} // and the first text after it shows at once
		p.postNow()
		return
	}
	wait := batchTime
	if since := time.Since(p.lastSent); since < textInterval {
		wait = textDeadline - since
	}
	p.postWithin(wait)
}

func (p *pump) postWithin(wait time.Duration) {
	due := time.Now().Add(wait)
	switch {
	case p.posted, !p.due.IsZero() && due.After(p.due.Add(-batchTime)):
		return
	case p.timer == nil:
		p.timer = time.AfterFunc(wait, p.timeUp)
	default:
		p.timer.Reset(wait)
	}
	p.due = due
}

func (p *pump) extend(kind session.Event, text string) {
	if p.open.kind != kind {
		p.closeRun()
	}
	p.open = run{kind, append(p.open.text, text...)}
}

func (p *pump) closeRun() {
	switch text := string(p.open.text); event := p.open.kind.(type) {
	case session.TextDelta:
		event.Text = text
		p.queue = append(p.queue, event)
	case session.ReasoningDelta:
		event.Text = text
		p.queue = append(p.queue, event)
	case session.CallDelta:
		event.Arguments = text
		p.queue = append(p.queue, event)
	case session.Log:
		event.Text = strings.TrimSuffix(text, "\n")
		p.queue = append(p.queue, event)
	}
	p.open = run{text: p.open.text[:0]}
}

func (p *pump) supersede(progress session.Progress) {
	for i, queued := range p.queue {
		if earlier, ok := queued.(session.Progress); ok && earlier.EntryID == progress.EntryID {
			p.queue[i] = progress
			return
		}
	}
	p.queue = append(p.queue, progress)
}

func (p *pump) timeUp() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.due, p.lastSent = time.Time{}, time.Now()
	p.postNow()
}

func (p *pump) postNow() {
	if !p.posted {
		p.posted = true
		p.post(p.drain)
	}
}

// drain runs inside Update.
func (p *pump) drain() {
	p.mu.Lock()
	p.closeRun()
	events := p.queue
	p.queue, p.posted = nil, false
	p.mu.Unlock()
	for _, event := range events {
		p.deliver(event)
	}
}
