package lab

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/evalview"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

func (r *savedRun) background() {
	if j := r.job; r.viewer != nil {
		r.job = nil
		r.lab.s.Close(r.viewer)
		r.job = j
	}
}

func (r *savedRun) show() {
	r.actions = map[keys.Action]func(int){
		keys.SavedAgain: func(int) { r.again() },
		keys.SavedWatch: func(int) {
			r.watch(r.stopWatch == nil)
			r.refresh()
		},
	}
	r.offerActions()
	r.viewer = dialog.OpenViewer(r.lab.s, dialog.ViewerSpec{
		Title: "Saved checks and cases", Scope: keys.Saved, Actions: r.actions, Tabs: r.tabs(),
		Closed: func() {
			r.job.cancel()
			r.viewer = nil
		},
	})
}

// offerActions keeps the keys that have nothing to do out of the footer.
func (r *savedRun) offerActions() {
	r.actions[keys.SavedOpen], r.actions[keys.SavedBackground] = nil, nil
	if len(r.cells) > 0 {
		r.actions[keys.SavedOpen] = func(int) { r.pickRun() }
	}
	if r.job.running() {
		r.actions[keys.SavedBackground] = func(int) { r.background() }
	}
}

func (r *savedRun) refresh() {
	if r.viewer != nil {
		r.offerActions()
		r.viewer.SetTabs(r.tabs())
	}
}

func (r *savedRun) tabs() []dialog.Tab {
	var problems strings.Builder
	for _, o := range r.outcomes {
		if !o.Passed {
			fmt.Fprintf(&problems, "%s (%s:%d)\n%s\n\n", o.Name, o.File, o.Line, strings.Join(o.Problems, "\n"))
		}
	}
	return []dialog.Tab{{Name: "Results", Draw: r.draw}, {Name: "Failed checks", Text: problems.String(), Format: dialog.Diff, Empty: "No check has failed."}}
}

func (r *savedRun) draw(width int) []string {
	l := r.lab.s.Look
	state, wanted := l.Bold.Paint(r.summary()), len(r.checks)
	for _, cell := range r.cells {
		wanted += cell.Wanted
	}
	if done := len(r.outcomes) + len(r.runs); r.job.running() {
		state = fmt.Sprintf("%s %d of %d", l.Gauge(float64(done)/float64(wanted), 20), done, wanted)
	} else if done < wanted {
		state += fmt.Sprintf(", stopped after %d of %d", done, wanted)
	}
	if r.stopWatch != nil {
		state += l.Glyph.Sep + l.Accent.Paint("again after each restart")
	}
	lines := []string{state, ""}
	for _, o := range r.outcomes {
		mark, detail := l.Success.Paint(l.Glyph.Done), l.Dim.Paint(look.Duration(o.Took))
		if !o.Passed {
			first, _, _ := strings.Cut(o.Problems[0], "\n") // The other tab has the rest.
			mark, detail = l.Error.Paint(l.Glyph.Failed), l.Error.Paint(evalview.Label(strings.TrimSuffix(first, ":")))
		}
		lines = append(lines, l.Truncate(mark+" "+evalview.Label(o.Name)+"  "+detail, width))
	}
	if len(r.cells) == 0 {
		return lines
	}
	if len(r.outcomes) > 0 {
		lines = append(lines, "")
	}
	return append(lines, evalview.Table(l, r.cells, width)...)
}

func (r *savedRun) pickRun() {
	runs, items := r.runs, make([]dialog.Item, len(r.runs))
	for i, run := range runs {
		items[i] = dialog.Item{ID: strconv.Itoa(i), Label: run.name, Detail: evalview.Label(run.of)}
	}
	dialog.OpenPicker(r.lab.s, dialog.PickerSpec{
		Title: "Runs", Items: items, Empty: "No case has run yet.",
		Choose: func(item dialog.Item) { r.lab.openRun(runs, slices.Index(items, item)) },
	})
}
