package trace

import (
	"context"
	"slices"
	"strconv"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
)

// A story is a row opened in a viewer. It follows the row while that runs.
type story struct {
	pane    *Pane
	id      string
	viewer  *dialog.Viewer
	tabs    []dialog.Tab
	actions map[keys.Action]func(tab int)
}

// open shows a row's story, on the named tab if it has one. It opens at once, so
// that the next key finds it, and fills in what the row lacks once that has been read.
func (p *Pane) open(r *row, tab string) {
	p.closeStory()
	st := &story{pane: p, id: r.ID, tabs: p.tabs(p.withRelated(r)), actions: map[keys.Action]func(int){}}
	st.offer(r)
	st.viewer = dialog.OpenViewer(p.s, dialog.ViewerSpec{
		Title: storyTitle(r), Tabs: st.tabs, Scope: keys.Story, Actions: st.actions,
		Closed: func() { p.story = nil },
	})
	p.story = st
	st.showTab(tab)
	st.update(r)
}

func (p *Pane) closeStory() {
	if p.story != nil {
		p.s.Close(p.story.viewer)
	}
}

// update brings the open story up to date with its row.
func (st *story) update(r *row) {
	st.pane.load(r, func(whole *wholeRow) {
		if whole.Status == r.Status {
			st.offer(&whole.row)
			st.tabs = st.pane.tabs(whole)
			st.viewer.SetTabs(st.tabs)
		}
	})
}

// offer binds the actions that the row allows, so that only those are hinted at.
func (st *story) offer(r *row) {
	clear(st.actions)
	for _, action := range st.pane.rowActions() {
		if action.refusal(r.Entry) == "" {
			st.actions[action.inStory] = func(int) { st.pane.Act(action.inPane, r.Entry) }
		}
	}
	st.actions[keys.StoryPrevious] = func(int) { st.step(keys.Up) }
	st.actions[keys.StoryNext] = func(int) { st.step(keys.Down) }
}

// step opens a neighbouring row, on the same tab if it has one.
func (st *story) step(move keys.Action) {
	p, tab := st.pane, st.tabs[st.viewer.CurrentTab()].Name
	p.Reveal(st.id)
	p.move(move)
	if to := p.selected(); to != nil && to.ID != st.id {
		p.open(to, tab)
	}
}

func (st *story) showTab(name string) {
	if at := slices.IndexFunc(st.tabs, func(tab dialog.Tab) bool { return tab.Name == name }); at >= 0 {
		st.viewer.ShowTab(at)
	}
}

func storyTitle(r *row) string {
	if r.Kind == session.KindManual {
		return name(r.Entry) + ", by hand"
	}
	if r.turn.head == nil {
		return name(r.Entry)
	}
	return name(r.Entry) + ", turn " + strconv.Itoa(r.turn.number)
}

func (p *Pane) tabs(r *wholeRow) []dialog.Tab {
	switch {
	case r.Kind == session.KindHook:
		return p.hookTabs(&r.row)
	case isCall(r.Entry):
		return p.callTabs(r)
	case isModel(r.Entry):
		return p.modelTabs(&r.row)
	}
	var sheet sheet
	sheet.fact("This turn", turnFacts(r.turn)...)
	sheet.fact("Took", elapsed(r.turn.span(p.now())))
	sheet.fact("Sent", clock(r.Created))
	sheet.section("Prompt", r.Message.Content, plainText, "Prompt")
	return append([]dialog.Tab{sheet.tab(p), {Name: "Prompt", Text: r.Message.Content}}, imageTabs(r.Entry)...)
}

func (p *Pane) hookTabs(r *row) []dialog.Tab {
	var sheet sheet
	sheet.fact("Hook", r.Tool.Name)
	sheet.fact("Outcome", outcomeText(r, p.now()))
	sheet.fact("Started", clock(r.Started))
	sheet.section("Error", r.Error, errorsText, "")
	sheet.section("Input", r.Tool.Arguments, plainText, "Input")
	sheet.section("Output", r.Message.Content, plainText, "Output")
	return []dialog.Tab{sheet.tab(p), {Name: "Input", Text: r.Tool.Arguments, Format: dialog.JSON}, {Name: "Output", Text: r.Message.Content, Empty: "It printed nothing."}}
}

// loaded is a tab whose text is worked out in the background when it is first shown.
func loaded(name string, format dialog.Format, empty string, text func() string) dialog.Tab {
	return dialog.Tab{Name: name, Format: format, Empty: empty, Load: func(context.Context) (string, error) { return text(), nil }}
}

// cause returns the model call that asked for a tool call, if one did.
func (p *Pane) cause(r *row) (session.Entry, bool) {
	if r.Kind == session.KindManual {
		return session.Entry{}, false
	}
	for at := r.place - 1; at >= 0 && at < len(p.rows) && !p.rows[at].heads(); at-- {
		if p.rows[at].Kind == session.KindReply {
			return p.rows[at].Entry, true
		}
	}
	return session.Entry{}, false
}
