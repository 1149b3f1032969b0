package trace

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/toolview"
)

// A row is one entry of the current branch. A prompt's row heads its turn.
type row struct {
	session.Entry
	place int // among all rows
	turn  *turn
	live  live

	origin  time.Time // the moment that, for this row, is its turn's start
	preview string    // of a prompt, made when first drawn
	// summary is a call's. Until summarizing has been tried it may be that of a light entry.
	summary     *toolview.Summary
	summarizing bool

	earlier *session.Entry // the call that this one is a rerun of
}

// live is what events have told of a running row that its entry does not yet.
type live struct {
	firstToken, firstText time.Time
	writing               string // the tool whose call is arriving
	bytes                 int
	retry                 *session.Retrying
	progress              *session.Progress
}

// complete gives an entry the trace that its kind promises, which an imported one may lack.
func complete(e session.Entry) session.Entry {
	if isCall(e) && e.Tool == nil {
		e.Tool = &session.ToolCall{}
	}
	if isModel(e) && e.Model == nil {
		e.Model = &session.ModelCall{}
	}
	return e
}

func isCall(e session.Entry) bool { return e.Kind.IsCall() }

func isModel(e session.Entry) bool {
	return e.Kind == session.KindReply || e.Kind == session.KindSummary
}

func (r *row) heads() bool { return r.Kind == session.KindPrompt && !r.Steered }

// timed reports whether the row has a place on its turn's timeline. A call by
// hand has none, since it may come hours after the turn.
func (r *row) timed() bool {
	return r.Kind != session.KindManual && r.Kind != session.KindPrompt && (r.Status.Active() || !r.Ended.IsZero())
}

// begin is Created, but for a result that a what-if copied to its branch.
func (r *row) begin() time.Time {
	if !r.Started.IsZero() && r.Started.Before(r.Created) {
		return r.Started
	}
	return r.Created
}

func (r *row) end(now time.Time) time.Time {
	if r.Status.Active() {
		return now
	}
	return r.Ended
}

// waited is the time spent on approval, in step mode or behind other calls.
func (r *row) waited(now time.Time) time.Duration {
	until := r.Started
	if until.IsZero() {
		until = r.end(now)
	}
	if until.IsZero() || r.Created.IsZero() {
		return 0
	}
	return max(until.Sub(r.begin()), 0)
}

func (r *row) firstToken() time.Time {
	if r.Model != nil && !r.Model.FirstToken.IsZero() {
		return r.Model.FirstToken
	}
	return r.live.firstToken
}

// firstText is when a model call stopped thinking and began to write.
func (r *row) firstText() time.Time {
	if r.Model != nil && !r.Model.FirstText.IsZero() {
		return r.Model.FirstText
	}
	if !r.Status.Active() && r.Message.Reasoning == "" {
		return r.firstToken()
	}
	return r.live.firstText
}

// status counts a failure that a tool reported as its result.
func (r *row) status() session.Status {
	if r.summary != nil {
		return r.summary.Status(&r.Entry)
	}
	return r.Status
}

// A turn is a prompt and all that follows until the next.
type turn struct {
	number int
	head   *row // nil for what precedes the first prompt
	rows   []*row
	folded bool

	// These are worked out when the turn is drawn.
	laidOut               bool
	length                time.Duration // of what has ended
	running               *row          // the first that has not
	models, calls, failed int
	usage                 provider.Usage
	estimated             bool // some of the usage is
}

func (t *turn) add(r *row) { t.rows, t.laidOut = append(t.rows, r), false }

// layOut places the rows on the turn's timeline, which leaves out the time in
// which nothing went on, such as the day before a retry.
func (t *turn) layOut() {
	if t.laidOut {
		return
	}
	*t = turn{number: t.number, head: t.head, rows: t.rows, folded: t.folded, laidOut: true}
	var timed []*row
	for _, r := range t.rows {
		if isModel(r.Entry) {
			t.models++
			t.usage, t.estimated = t.usage.Add(r.Model.Usage), t.estimated || r.Model.Estimated
		} else if isCall(r.Entry) && r.Kind != session.KindHook {
			t.calls++
		}
		if r.status() == session.StatusFailed {
			t.failed++
		}
		if r.timed() {
			timed = append(timed, r)
		}
	}
	slices.SortStableFunc(timed, func(a, b *row) int { return a.begin().Compare(b.begin()) })

	var origin time.Time
	for i, r := range timed {
		if i == 0 || t.running == nil && r.begin().Sub(origin) > t.length {
			origin = r.begin().Add(-t.length)
		}
		r.origin = origin
		if !r.Status.Active() {
			t.length = max(t.length, r.Ended.Sub(origin))
		} else if t.running == nil {
			t.running = r
		}
	}
}

func (t *turn) span(now time.Time) time.Duration {
	t.layOut()
	if t.running == nil {
		return t.length
	}
	return max(t.length, now.Sub(t.running.origin))
}

// bar draws a row's part of its turn in so many cells: dots while it waited,
// light shade until a model's first token, dark shade while it thought, and blocks for the rest.
func bar(l *look.Look, r *row, cells int, now time.Time) string {
	span := r.turn.span(now)
	if cells <= 0 || span <= 0 || !r.timed() {
		return look.Spaces(cells)
	}
	at := func(moment time.Time) float64 {
		return min(max(float64(moment.Sub(r.origin))/float64(span), 0), 1) * float64(cells)
	}
	cell := func(moment time.Time, floor int) int { return max(min(int(at(moment)), cells-1), floor) }
	dot, shade, thought := "·", "░", "▒"
	if l.Options().ASCII {
		dot, shade, thought = ".", "-", "~"
	}

	from, end := cell(r.begin(), 0), at(r.end(now))
	if r.Started.IsZero() {
		return look.Fit(look.Spaces(from)+l.Warning.Paint(strings.Repeat(dot, max(int(end+0.5)-from, 1))), cells)
	}
	started := cell(r.Started, from)
	solid := started
	if r.Model != nil && (r.Status.Active() || !r.firstToken().IsZero()) {
		if solid = cell(now, started); !r.firstToken().IsZero() {
			solid = cell(r.firstToken(), started)
		}
	}
	thinking := solid
	if r.Model != nil && !r.firstToken().IsZero() {
		solid = cell(cmp.Or(r.firstText(), r.end(now)), thinking)
	}
	eighths := max(int((end-float64(solid))*8+0.5), 1)
	blocks := strings.Repeat(l.Glyph.Full, eighths/8)
	if eighths%8 > 0 {
		blocks += l.Glyph.Eighths[eighths%8-1]
	}
	style := barStyle(l, r)
	return look.Fit(look.Spaces(from)+l.Warning.Paint(strings.Repeat(dot, started-from))+
		style.Paint(strings.Repeat(shade, thinking-started)+strings.Repeat(thought, solid-thinking)+blocks), cells)
}

func barStyle(l *look.Look, r *row) look.Style {
	switch {
	case r.status() == session.StatusFailed:
		return l.Error
	case r.Status != session.StatusDone && !r.Status.Active():
		return l.Dim
	case isModel(r.Entry):
		return l.Accent
	}
	return l.Success
}
