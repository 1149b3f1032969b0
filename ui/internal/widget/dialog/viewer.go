package dialog

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/picture"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// prepareInline is the most text that is cleaned and indented inside Update.
// More is shown as it is, with marks for control characters, until that is done.
const prepareInline = 128 << 10

// The room for text in a viewer that has little to show.
const (
	briefWidth = 96
	briefLines = 18
)

// A Tab is one page of a Viewer.
type Tab struct {
	Name   string
	Text   string // copied and saved exactly as given
	Format Format
	// Load, if set, fetches Text in the background when the tab is first shown.
	Load func(context.Context) (string, error)
	// Draw, if set, gives clean, painted lines to show in place of Text. It is
	// called again when the width or the theme changes.
	Draw   func(width int) []string
	Empty  string // shown when there is no text
	Follow bool   // start at the end, and stay there as SetTabs adds text
	Data   []byte // saved in place of Text; an image is shown too
	File   string // the name offered for saving
}

// ViewerSpec describes a Viewer.
type ViewerSpec struct {
	Title string
	Tabs  []Tab
	// Scope, which must inherit keys.Viewer, binds Actions. They get the
	// current tab's index, and leave the viewer open.
	Scope   keys.Scope
	Actions map[keys.Action]func(tab int)
	Closed  func()
}

// A Viewer shows tabs of text of any size, to scroll, search, copy and save.
type Viewer struct {
	s       *shell.Shell
	spec    ViewerSpec
	pages   []*page
	current int
	brief   bool // all tabs fit a small dialog

	query          Search
	bodyY, footerY int
	matches        string      // such as "2 of 9"
	pictures       []tea.Image // of the last frame
	tabEnds        []int       // the column at which each tab's name ends
}

type page struct {
	Tab
	pager     Pager
	shown     bool // pager has this Tab's text, or it is on its way
	loading   bool
	drawWidth int
	drawLook  int
	picture   *picture.Picture // set once an image's tab has been shown
}

// OpenViewer opens a viewer.
func OpenViewer(s *shell.Shell, spec ViewerSpec) *Viewer {
	spec.Scope = cmp.Or(spec.Scope, keys.Viewer)
	v := &Viewer{s: s, spec: spec}
	v.SetTabs(spec.Tabs)
	s.Open(v)
	return v
}

// SetTitle changes the title.
func (v *Viewer) SetTitle(title string) { v.spec.Title = title }

// SetTabs replaces the tabs. One that keeps its name keeps its place, and stays the current one.
func (v *Viewer) SetTabs(tabs []Tab) {
	if len(tabs) == 0 {
		tabs = []Tab{{}}
	}
	v.brief = !slices.ContainsFunc(tabs, func(t Tab) bool { return !t.isBrief() })
	old, current := v.pages, v.current
	v.pages = make([]*page, len(tabs))
	for i, tab := range tabs {
		p := &page{}
		if j := slices.IndexFunc(old, func(p *page) bool { return p != nil && p.Name == tab.Name }); j >= 0 {
			p.pager, p.shown = old[j].pager, old[j].shown && !old[j].loading && tab.Load == nil && tab.Draw == nil && old[j].Text == tab.Text && len(tab.Text) <= prepareInline
			if bytes.Equal(old[j].Data, tab.Data) {
				p.picture = old[j].picture
			}
			if old[j] = nil; j == v.current {
				current = i
			}
		}
		p.Tab, p.pager.Follow = tab, tab.Follow
		v.pages[i] = p
	}
	v.ShowTab(current)
}

// CurrentTab returns the index of the tab that shows.
func (v *Viewer) CurrentTab() int { return v.current }

// ShowTab makes the tab at index the current one.
func (v *Viewer) ShowTab(index int) {
	v.current = min(max(index, 0), len(v.pages)-1)
	p := v.page()
	if p.picture == nil && p.isImage() {
		v.decode(p)
	}
	if p.shown {
		return
	}
	p.shown = true
	switch {
	case p.Load != nil:
		p.loading = true
		v.prepare(p, p.Load)
	case p.Draw != nil:
	case len(p.Text) > prepareInline:
		text := p.Text
		p.pager.show(text, Text)
		v.prepare(p, func(context.Context) (string, error) { return text, nil })
	default:
		p.pager.SetText(p.Text, p.Format)
	}
}

func (v *Viewer) prepare(p *page, load func(context.Context) (string, error)) {
	format := p.Format
	v.s.Go(func(ctx context.Context) func() {
		text, err := load(ctx)
		if err != nil {
			return func() { p.loading, p.Empty = false, err.Error() }
		}
		shown, format := format.prepare(text)
		return func() {
			p.loading, p.Text = false, text
			p.pager.show(shown, format)
		}
	})
}

func (v *Viewer) page() *page { return v.pages[v.current] }

// Title implements shell.View.
func (v *Viewer) Title() string { return termtext.OneLine(v.spec.Title, maxTitle) }

// Scope implements shell.View.
func (v *Viewer) Scope() keys.Scope { return v.query.Scope(v.spec.Scope) }

// Hints implements shell.Hinter.
func (v *Viewer) Hints() []shell.Hint {
	var hints []shell.Hint
	if v.query.Text() != "" && !v.query.Typing {
		hints = append(hints, v.s.Hint(keys.ViewerNextMatch, "next match"))
	}
	for _, binding := range v.s.Keys.Bindings(v.Scope()) {
		unused := binding.Action == keys.ViewerNextTab && len(v.pages) == 1 ||
			binding.Action == keys.ViewerOpenImage && v.images() == nil ||
			binding.Scope == v.spec.Scope && binding.Scope != keys.Viewer && v.spec.Actions[binding.Action] == nil
		if binding.Hint != "" && !unused {
			hints = append(hints, v.s.Hint(binding.Action, ""))
		}
	}
	return hints
}

// Size implements shell.Dialog.
func (v *Viewer) Size(maxWidth, maxHeight int) (width, height int) {
	if v.brief {
		return min(maxWidth, briefWidth), min(maxHeight, briefLines+3)
	}
	if p := v.page(); len(v.pages) == 1 && p.Draw != nil {
		width = min(maxWidth, briefWidth)
		v.draw(p, width)
		return width, min(maxHeight, p.pager.Height(width, maxHeight)+1)
	}
	return maxWidth, maxHeight
}

// isBrief reports whether the tab is known to need little room.
func (t Tab) isBrief() bool {
	if t.Load != nil || t.Draw != nil || t.Follow || t.isImage() || len(t.Text) > briefWidth*briefLines {
		return false
	}
	text, _ := t.Format.prepare(t.Text)
	return len(rowsFrom(text, 0, briefLines+1, briefWidth)) <= briefLines
}

// Closed implements shell.Closer.
func (v *Viewer) Closed() {
	if v.spec.Closed != nil {
		v.spec.Closed()
	}
}

// Lines implements shell.View.
func (v *Viewer) Lines(width, height int) []string {
	var lines []string
	if len(v.pages) > 1 && height > 4 {
		lines = append(lines, v.tabBar(width), v.s.Look.Rule(width))
	}
	if v.bodyY, v.footerY = len(lines), height-1; height < 3 {
		return v.body(width, height)
	}
	lines = look.Block(lines, width, len(lines))
	lines = append(lines, v.body(width, height-len(lines)-1)...)
	return append(lines, v.footer(width))
}

func (v *Viewer) draw(p *page, width int) {
	if version := v.s.Look.Version; p.Draw != nil && width > 0 && (p.drawWidth != width || p.drawLook != version) {
		p.drawWidth, p.drawLook = width, version
		p.pager.SetLines(p.Draw(width), width)
	}
}

func (v *Viewer) body(width, height int) []string {
	l, p := v.s.Look, v.page()
	v.draw(p, width)
	v.pictures = nil
	switch {
	case p.picture != nil:
		return v.imageBody(p, width, height)
	case p.loading:
		return look.Block([]string{l.Dim.Paint("Loading" + l.Glyph.Ellipsis)}, width, height)
	case p.pager.text != "":
		return p.pager.Lines(l, width, height)
	case p.Empty != "":
		return look.Block(Paragraph(l.Dim, p.Empty, width), width, height)
	default:
		return look.Block([]string{l.Dim.Paint("(empty)")}, width, height)
	}
}

// tabBar draws the names, dropping those on the left until the current one fits.
func (v *Viewer) tabBar(width int) string {
	l := v.s.Look
	v.tabEnds = make([]int, len(v.pages))
	for first := 0; ; first++ {
		bar := ""
		for i := first; i < len(v.pages); i++ {
			if name := termtext.OneLine(v.pages[i].Name, 60); i == v.current {
				bar += l.Accent.Paint("[" + name + "]")
			} else {
				bar += l.Dim.Paint(" " + name + " ")
			}
			if v.tabEnds[i] = look.Width(bar); v.tabEnds[i] > width {
				break
			}
		}
		if end := v.tabEnds[v.current]; end > 0 && end <= width || first == v.current {
			return bar
		}
		clear(v.tabEnds)
	}
}

func (v *Viewer) footer(width int) string {
	l, p := v.s.Look, v.page()
	right := p.pager.Place()
	if size := max(len(p.Text), len(p.Data)); size >= 1<<10 && p.Draw == nil {
		right = look.Bytes(size) + "  " + right
	}
	if !v.query.Active() {
		return l.Spread("", l.Dim.Paint(right), width)
	}
	return v.query.Line(l, strings.TrimSpace(v.matches+"  "+right), width)
}

// Cursor implements shell.Cursored.
func (v *Viewer) Cursor() (x, y int, ok bool) { return v.query.Cursor(v.footerY) }

// Separator implements shell.Unwrapper.
func (v *Viewer) Separator(y int) string { return v.page().pager.Separator(y - v.bodyY) }

// Key implements shell.View.
func (v *Viewer) Key(key tea.KeyPressMsg) bool {
	return v.query.Key(v.s, key, v.find) || !v.query.Typing && v.Do(v.s.Keys.Action(v.spec.Scope, key))
}

// Paste implements shell.Paster.
func (v *Viewer) Paste(text string) { v.query.Paste(text, v.find) }

func (v *Viewer) find() {
	pager := &v.page().pager
	pager.find(v.query.Text())
	v.matches = pager.matchPlace()
}

// Do implements shell.Doer.
func (v *Viewer) Do(action keys.Action) bool {
	p := v.page()
	if run := v.spec.Actions[action]; run != nil {
		run(v.current)
		return true
	}
	switch action {
	case keys.ViewerNextTab, keys.Right:
		v.turnTo(v.current + 1)
	case keys.ViewerPreviousTab, keys.Left:
		v.turnTo(v.current - 1)
	case keys.ViewerFind:
		v.query.Typing = true
		v.query.SetText("")
		v.find()
	case keys.ViewerNextMatch:
		p.pager.nextMatch(1)
		v.matches = p.pager.matchPlace()
	case keys.ViewerPreviousMatch:
		p.pager.nextMatch(-1)
		v.matches = p.pager.matchPlace()
	case keys.ViewerCopy:
		v.s.Copy(p.source())
	case keys.ViewerSave:
		v.save(p)
	case keys.ViewerOpenImage:
		v.s.OpenImages(v.images())
	case keys.ViewerClose:
		v.s.Close(v)
	default:
		return p.pager.Move(action)
	}
	return true
}

func (v *Viewer) turnTo(index int) {
	v.ShowTab((index + len(v.pages)) % len(v.pages))
	v.find()
}

func (p *page) source() string { return cmp.Or(p.Text, p.pager.text) }

func (v *Viewer) save(p *page) {
	name, data := p.File, p.Data
	if name == "" {
		subject, _, _ := strings.Cut(v.spec.Title, v.s.Look.Glyph.Sep) // not its state or time
		name = FileName(subject+" "+p.Name) + p.pager.format.extension()
	}
	if data == nil {
		data = []byte(p.source())
	}
	Save(v.s, name, data)
}

// Mouse implements shell.Pointer.
func (v *Viewer) Mouse(m shell.Mouse) {
	if m.Kind == shell.Press && m.Y == 0 {
		if i := slices.IndexFunc(v.tabEnds, func(end int) bool { return m.X < end }); i >= 0 {
			v.turnTo(i)
		}
	}
	v.page().pager.Mouse(m)
}
