package models

import (
	"fmt"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/provider/local"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// Progress shows how a local model's start is going. It may be called from any goroutine.
func (m *Screen) Progress(name string, p local.Progress) {
	m.s.Post(func() {
		if p.Stage == local.Downloading {
			if m.download == nil {
				m.download = &download{s: m.s, name: name, began: time.Now(), had: p.Done, stop: m.stopStart}
				m.s.Open(m.download)
			}
			m.download.Progress = p
			return
		}
		if ended := m.download; ended != nil {
			m.download, ended.stop = nil, nil
			m.s.Close(ended)
		}
		if m.loading != nil {
			m.loading.Stop()
			m.loading = nil
			if p.Stage == local.Stopped {
				m.s.Say(name + " did not start")
			}
		}
		switch p.Stage {
		case local.Loading:
			m.sayLoading(name, time.Now())
		case local.Ready:
			m.s.Say(name + " is ready")
		default:
		}
	})
}

// sayLoading keeps a count in the status bar, since a large model takes minutes.
func (m *Screen) sayLoading(name string, began time.Time) {
	m.s.Say(fmt.Sprintf("Loading %s, %.0f s", name, time.Since(began).Seconds()))
	var next *time.Timer
	next = m.s.After(time.Second, func() {
		if m.loading == next {
			m.sayLoading(name, began)
		}
	})
	m.loading = next
}

// A download is a progress bar. Closing it stops the download.
type download struct {
	local.Progress
	s     *shell.Shell
	name  string
	began time.Time
	had   int64 // from an earlier try
	stop  func()
}

func (d *download) Title() string { return "Downloading " + termtext.OneLine(d.name, 200) }

func (d *download) Scope() keys.Scope { return keys.Line }

func (d *download) Hints() []shell.Hint { return []shell.Hint{d.s.Hint(keys.LineCancel, "stop")} }

func (d *download) Size(maxWidth, maxHeight int) (width, height int) {
	return min(maxWidth, 64), min(maxHeight, 3)
}

func (d *download) Lines(width, height int) []string {
	l, fraction := d.s.Look, float64(d.Done)/float64(max(d.Total, 1))
	facts := fmt.Sprintf("%.0f%%%s%s of %s", 100*fraction, l.Glyph.Sep, look.Bytes(int(d.Done)), look.Bytes(int(d.Total)))
	if took := time.Since(d.began).Seconds(); took >= 1 && d.Done > d.had {
		speed := float64(d.Done-d.had) / took
		left := time.Duration(float64(d.Total-d.Done)/speed) * time.Second
		facts += l.Glyph.Sep + look.Bytes(int(speed)) + "/s" + l.Glyph.Sep + look.Duration(left) + " left"
	}
	return look.Block([]string{
		l.Accent.Paint(l.Gauge(fraction, width)), facts, l.Dim.Paint("If you stop it, the next try resumes from here."),
	}, width, height)
}

func (d *download) Key(key tea.KeyPressMsg) bool {
	if d.s.Keys.Action(keys.Line, key) != keys.LineCancel {
		return false
	}
	d.s.Close(d)
	return true
}

func (d *download) Closed() {
	if d.stop != nil {
		d.stop()
		d.s.Say("The download is stopped")
	}
}
