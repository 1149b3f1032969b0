package frame

import (
	"slices"
	"strings"
	"testing"

	"charm.land/lipgloss/v2"

	"github.com/triptych/triptych/themes"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// scene is two panes at 160x48 with a dialog over them.
func scene(l *look.Look) (boxes []Box) {
	for _, r := range []Rect{{0, 0, 100, 48}, {100, 0, 60, 48}, {30, 10, 90, 20}} {
		line := l.Dim.Paint("the pump ") + strings.Repeat("runs ", 20)
		boxes = append(boxes, Box{Rect: r, Lines: look.Block(slices.Repeat([]string{line}, r.Height), r.Inside().Width, r.Inside().Height)})
	}
	return boxes
}

func onCanvas(c *Canvas, l *look.Look, boxes []Box) string {
	c.Reset(l, 48)
	c.Append(boxes[0])
	c.Append(boxes[1])
	c.Cover(boxes[2], 160)
	return c.String()
}

func withCompositor(l *look.Look, boxes []Box) string {
	style := lipgloss.NewStyle().Border(l.Glyph.Box).Padding(0, 1).BorderForeground(l.Border.Lipgloss().GetForeground())
	var layers []*lipgloss.Layer
	for z, box := range boxes {
		layers = append(layers, lipgloss.NewLayer(style.Render(strings.Join(box.Lines, "\n"))).X(box.Rect.X).Y(box.Rect.Y).Z(z))
	}
	return lipgloss.NewCompositor(layers...).Render()
}

func TestTheCanvasDrawsWhatLipglossWould(t *testing.T) {
	l := look.New(themes.Default(true), look.Options{})
	if got, want := look.Strip(onCanvas(new(Canvas), l, scene(l))), look.Strip(withCompositor(l, scene(l))); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// BenchmarkBoxes shows why lipgloss makes a box's pieces once, and not the whole of each frame.
func BenchmarkBoxes(b *testing.B) {
	l := look.New(themes.Default(true), look.Options{})
	canvas, boxes := new(Canvas), scene(l)
	b.Run("canvas", func(b *testing.B) {
		for b.Loop() {
			onCanvas(canvas, l, boxes)
		}
	})
	b.Run("compositor", func(b *testing.B) {
		for b.Loop() {
			withCompositor(l, boxes)
		}
	})
}
