package servers

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/dialog"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// A wire lists the frames that the hub keeps, and shows the selected one.
type wire struct {
	pane *Pane
	s    *shell.Shell
	stop context.CancelFunc

	frames  []wireFrame
	listed  []*wireFrame
	cleared uint64 // frames up to this one are not listed
	server  string // "" for all
	quiet   bool
	cursor  dialog.Cursor

	query dialog.Search

	preview    dialog.Pager
	previewed  uint64
	listHeight int
}

type wireFrame struct {
	mcpconn.Frame
	took   time.Duration // since the request, for an answer
	answer bool
	failed bool
}

func (p *Pane) openWire(serverName string) {
	ctx, stop := context.WithCancel(p.s.Context())
	w := &wire{pane: p, s: p.s, stop: stop, server: serverName}
	w.query.Placeholder = "a method, a kind or any text"
	p.s.Open(w)
	go follow(ctx, p.hub.FramesChanged, func() {
		frames := annotate(p.hub.Frames(0))
		p.s.Post(func() {
			w.frames = frames
			w.list()
		})
	})
}

// annotate pairs each answer with its request.
func annotate(frames []mcpconn.Frame) []wireFrame {
	type request struct {
		server, id, method string
		sent               bool
	}
	asked := map[request]time.Time{}
	annotated := make([]wireFrame, len(frames))
	for i, f := range frames {
		w := &annotated[i]
		noStream := f.Status == http.StatusMethodNotAllowed && strings.HasPrefix(f.Data, http.MethodGet) // which a server may say
		w.Frame, w.failed = f, f.Status >= http.StatusBadRequest && !noStream || f.Kind == mcpconn.FrameJunk
		if f.ID == "" || f.Kind != mcpconn.FrameSent && f.Kind != mcpconn.FrameReceived {
			continue
		}
		part, _ := payload(f.Data)
		if w.answer = part == "result" || part == "error"; !w.answer {
			asked[request{f.Server, f.ID, f.Method, f.Kind == mcpconn.FrameSent}] = f.Time
			continue
		}
		w.failed = part == "error" || strings.Contains(f.Data, `"isError":true`) || strings.Contains(f.Data, `"isError": true`)
		if at, known := asked[request{f.Server, f.ID, f.Method, f.Kind != mcpconn.FrameSent}]; known {
			w.took = f.Time.Sub(at)
		}
	}
	return annotated
}

// list filters the frames. The selection stays on its frame, or follows new ones if it was on the last.
func (w *wire) list() {
	selected := w.selected()
	following := w.cursor.Index >= len(w.listed)-1
	words := strings.Fields(strings.ToLower(w.query.Text()))
	w.listed = w.listed[:0]
	for i := range w.frames {
		f := &w.frames[i]
		noise := f.ID == "" && !f.failed
		if f.Seq > w.cleared && (w.server == "" || f.Server == w.server) && (!w.quiet || !noise) && f.matches(words) {
			w.listed = append(w.listed, f)
		}
	}
	at := -1
	if !following {
		at = slices.IndexFunc(w.listed, func(f *wireFrame) bool { return f.Seq >= selected.Seq })
	}
	if at < 0 {
		w.cursor.Index = max(len(w.listed)-1, 0)
	} else {
		w.cursor.Shift(at - w.cursor.Index)
	}
}

func (f *wireFrame) matches(words []string) bool {
	if len(words) == 0 {
		return true
	}
	head := strings.ToLower(f.Server + " " + string(f.Kind) + " " + f.Method + " " + strconv.Itoa(f.Status))
	if f.failed {
		head += " error failed"
	}
	return !slices.ContainsFunc(words, func(word string) bool {
		return !strings.Contains(head, word) && !strings.Contains(f.Data, word) && !strings.Contains(strings.ToLower(f.Data), word)
	})
}

func (w *wire) selected() *wireFrame {
	if w.cursor.Index >= len(w.listed) {
		return nil
	}
	return w.listed[w.cursor.Index]
}

func (w *wire) Closed() { w.stop() }

func (w *wire) Scope() keys.Scope { return w.query.Scope(keys.Wire) }

func (w *wire) Key(key tea.KeyPressMsg) bool {
	switch {
	case w.query.Key(w.s, key, w.list):
		return true
	case w.query.Typing:
		return w.cursor.Move(w.s.Keys.Action(keys.List, key), len(w.listed))
	}
	return w.do(w.s.Keys.Action(keys.Wire, key))
}

func (w *wire) Paste(text string) { w.query.Paste(text, w.list) }

func (w *wire) Separator(y int) string { return w.preview.Separator(y - w.listHeight - 2) }

func (w *wire) Mouse(m shell.Mouse) {
	if m.Y--; m.Y > w.listHeight {
		w.preview.Mouse(m)
	} else if w.cursor.Mouse(m, len(w.listed)) {
		w.do(keys.WireOpen)
	}
}

func (w *wire) do(action keys.Action) bool {
	switch f := w.selected(); {
	case action == keys.WireFilter:
		w.query.Typing = true
	case action == keys.WireServer:
		names := append(w.pane.completeServer(""), "")
		w.server = names[(slices.Index(names, w.server)+1)%len(names)]
		w.list()
	case action == keys.WireQuiet:
		w.quiet = !w.quiet
		w.list()
	case action == keys.WireClose:
		w.s.Close(w)
	case f == nil:
		return false
	case action == keys.WireClear:
		w.cleared = w.frames[len(w.frames)-1].Seq
		w.list()
	case action == keys.WireOpen:
		dialog.OpenViewer(w.s, dialog.ViewerSpec{Title: f.describe(w.s.Look), Tabs: []dialog.Tab{{Text: f.Data, Format: dialog.Auto}}})
	case action == keys.WireCopy:
		w.s.Copy(f.Data)
	case action == keys.WireSave:
		w.save()
	default:
		return w.cursor.Move(action, len(w.listed))
	}
	return true
}

func (w *wire) save() {
	var lines bytes.Buffer
	encoder := jsontext.NewEncoder(&lines)
	for _, f := range w.listed {
		if err := encoder.Encode(f.Frame); err != nil {
			w.s.Warn(err)
			return
		}
	}
	dialog.Save(w.s, "wire.jsonl", lines.Bytes())
}

func (f *wireFrame) describe(l *look.Look) string {
	facts := []string{f.Server, strings.TrimSpace(string(f.Kind) + " " + f.Method), look.Bytes(f.Size)}
	if f.Size > len(f.Data) && len(f.Data) > 32<<10 {
		facts[2] += ", of which the start is kept"
	}
	return termtext.OneLine(strings.Join(facts, l.Glyph.Sep), maxNameBytes)
}
