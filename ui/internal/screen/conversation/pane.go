// Package conversation is the Conversation pane. It is no API.
//
// The pane scrolls by a [place] within an entry and never counts the rows of
// the whole, so only what is on screen is parsed or drawn.
package conversation

import (
	"cmp"
	"slices"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/attached"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/markdown"
	"github.com/triptych/triptych/ui/internal/widget/shell"
	"github.com/triptych/triptych/ui/internal/widget/toolview"
)

const maxTitleBytes = 200

// Options are the user's settings for the pane.
type Options struct {
	HideReasoning bool
	// OpenReasoning keeps all reasoning unfolded. Remember, which may be nil, is told when the user changes that.
	OpenReasoning bool
	Remember      func(openReasoning bool) error
}

// A Pane shows the open branch of a chat. It is a [shell.View].
type Pane struct {
	s        *shell.Shell
	options  Options
	renderer *toolview.Renderer

	items     []item
	index     map[string]int // by entry ID
	active    map[int]bool   // the items whose work has yet to end
	spoken    bool           // some item is no note
	held      []int          // the items that are whole or drawn, the oldest first
	waiting   []string       // the servers that the turn waits for
	advice    string         // stands below the last entry until another comes
	judged    string         // the ID of the reply whose call the user is asked about
	lastModel string
	empty     *markdown.Document

	title, firstPrompt string

	width, height int
	tallest       int   // the most height at this width, so that a picture keeps its size when a question docks
	top           place // of the first row, unless following
	following     bool
	follower      follower
	shown         []row // the last frame's
	lines         []string
	drawnFor      int // the look's version; 0 once anything has changed

	selected int // -1 for none
	focused  bool
	marked   bool // the selection shows
	sweep    sweep
	finder   finder
}

// New returns an empty pane.
func New(s *shell.Shell, options Options) *Pane {
	p := &Pane{s: s, options: options, renderer: toolview.NewRenderer(s.Look), empty: markdown.New(markdown.Markdown)}
	p.SetPath(nil)
	return p
}

// Title implements shell.View.
func (p *Pane) Title() string { return cmp.Or(p.title, p.firstPrompt) }

// SetTitle names the chat. With "" the first prompt does.
func (p *Pane) SetTitle(title string) { p.title = termtext.OneLine(title, maxTitleBytes) }

// Scope implements shell.View.
func (p *Pane) Scope() keys.Scope { return keys.Conversation }

// Animating implements shell.Animated. A call that waits for the user does not move.
func (p *Pane) Animating() bool {
	for i := range p.active {
		if p.items[i].entry.Status == session.StatusRunning {
			return true
		}
	}
	return len(p.waiting) > 0
}

// Advise shows a line below the chat's end, until the chat goes on.
func (p *Pane) Advise(text string) {
	if p.advice = text; !p.following {
		p.s.Say(text)
	}
	p.changed()
}

// SetAsked names the call that the user is being asked about, or is "". The reasoning that led to it opens meanwhile.
func (p *Pane) SetAsked(entryID string) {
	var judged string
	if at, found := p.index[entryID]; found && isCall(p.items[at].entry) {
		for ; at > 0 && p.items[at].entry.Kind != session.KindReply; at-- {
		}
		judged = p.items[at].entry.ID
	}
	if judged != p.judged {
		p.judged = judged
		p.changed()
	}
}

// SetEmpty sets what is shown while the chat holds nothing but notes.
func (p *Pane) SetEmpty(text string) {
	p.empty = markdown.Parse(markdown.Markdown, text)
	p.changed()
}

// SetFocus tells the pane whether keys come to it.
func (p *Pane) SetFocus(focused bool) {
	if focused == p.focused {
		return
	}
	p.focused, p.marked = focused, focused
	if focused {
		p.keepSelectionInView()
	} else {
		p.finder.close()
		p.sweep = sweep{}
	}
	p.changed()
}

func (p *Pane) changed() { p.drawnFor = 0 }

// SetPath shows a branch from its end. The pane keeps path, and never changes it.
func (p *Pane) SetPath(path []session.Entry) {
	p.items, p.index, p.active = make([]item, 0, len(path)), make(map[string]int, len(path)), map[int]bool{}
	p.spoken, p.firstPrompt, p.waiting, p.shown = false, "", nil, nil
	p.held, p.advice, p.lastModel, p.sweep = nil, "", "", sweep{}
	p.finder.close()
	for i := range path {
		p.add(&path[i])
	}
	p.followEnd()
	p.changed()
}

func (p *Pane) followEnd() { p.following, p.selected, p.marked = true, -1, p.focused }

func (p *Pane) add(e *session.Entry) {
	p.items = append(p.items, item{entry: e})
	last := len(p.items) - 1
	if e.Kind == session.KindReply && e.Model != nil {
		p.items[last].newModel, p.lastModel = p.lastModel != "" && p.lastModel != e.Model.Name, e.Model.Name
	}
	// A remote agent's calls follow its reply in the history, but ran before the answer came.
	if e.Kind == session.KindRemote && last > 0 && p.items[last-1].entry.Kind == session.KindReply {
		p.items[last-1], p.items[last] = p.items[last], p.items[last-1]
		p.register(last - 1)
	}
	p.register(last)
	p.spoken = p.spoken || e.Kind != session.KindNote
	if e.Kind == session.KindPrompt && p.firstPrompt == "" {
		typed, _ := attached.Split(e.Message.Content)
		p.firstPrompt = termtext.OneLine(typed, maxTitleBytes)
	}
}

// Apply takes in an event of the open chat.
func (p *Pane) Apply(event session.Event) {
	switch event := event.(type) {
	case session.Added:
		if _, known := p.index[event.Entry.ID]; known {
			p.update(&event.Entry)
			break
		}
		p.add(&event.Entry)
		p.hold(p.index[event.Entry.ID])
		if event.Entry.Kind != session.KindNote && event.Entry.Kind != session.KindManual {
			p.advice = ""
		}
		switch kind := event.Entry.Kind; {
		case kind == session.KindPrompt && !event.Entry.Steered, kind == session.KindManual: // the user has just asked for it
			p.followEnd()
		case kind == session.KindNote && !p.following: // it lands out of sight
			p.s.Say(event.Entry.Message.Content)
		}
	case session.Updated:
		p.update(&event.Entry)
	case session.Branched:
		p.SetPath(slices.Clone(event.Path))
	case session.TextDelta:
		p.with(event.EntryID, func(it *item) { it.stream(body, event.Text) })
	case session.ReasoningDelta:
		p.with(event.EntryID, func(it *item) { it.stream(lead, event.Text) })
	case session.Retrying:
		p.with(event.EntryID, func(it *item) { it.view = &view{live: live{retry: &event}} })
	case session.Progress:
		p.with(event.EntryID, func(it *item) { it.open().progress = &event })
	case session.CallDelta:
		p.with(event.EntryID, func(it *item) { it.streamCall(event) })
	case session.Silence:
		p.with(event.EntryID, func(it *item) { it.open().silentSince = event.Since })
	case session.Log:
		p.with(event.EntryID, func(it *item) {
			log := it.open().log + event.Text + "\n"
			it.view.log = log[max(len(log)-maxErrorBytes, 0):]
		})
	case session.Waiting:
		p.waiting = event.Servers
	default:
		return
	}
	p.changed()
}

func (p *Pane) with(entryID string, do func(*item)) {
	if i, found := p.index[entryID]; found {
		do(&p.items[i])
	}
}

func (p *Pane) update(e *session.Entry) {
	if i, found := p.index[e.ID]; found {
		p.items[i].replace(e)
		p.register(i)
		p.hold(i)
	}
}

func (p *Pane) register(index int) {
	e := p.items[index].entry
	p.index[e.ID] = index
	if delete(p.active, index); e.Status.Active() {
		p.active[index] = true
	}
}

// Reveal selects an entry and scrolls to it.
func (p *Pane) Reveal(entryID string) {
	i, found := p.index[entryID]
	if !found {
		return
	}
	// A reply that only called tools has no rows of its own.
	if next := p.nearest(i, 1); next >= 0 {
		i = next
	}
	p.selected, p.marked = i, true
	p.scrollToItem(i)
	p.changed()
}
