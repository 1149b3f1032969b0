package conversation

import (
	"fmt"
	"strings"
	"testing"

	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/themes"
	"github.com/triptych/triptych/ui/internal/widget/keys"
)

const (
	benchWidth, benchHeight = 92, 42
	bytesPerFrame           = 256
)

const mixed = "## A part\n\nThe server **keeps each** request in a `buffer` until the *client* reads it, and then drops the frame.\n\n" +
	"- a small cache holds the index\n  - and the layout\n\n| Name | Count |\n|---|---:|\n| parser | 12 |\n\n" +
	"```go\n// step\nfunc step(input string) int {\n\treturn check(len(input) * 3, \"quick\")\n}\n```\n\n"

// BenchmarkStream streams a text with a frame after each piece. The time of a
// frame must be the same at both sizes.
func BenchmarkStream(b *testing.B) {
	for _, c := range []struct {
		name, start, unit string
		size              int
	}{
		{"reasoning", "", "I need the flow first, and then the history of the pump.\n", 120_000},
		{"markdown", "", mixed, 32_000},
		{"paragraph", "", "The pump **keeps** running and the valve stays `open`. ", 100_000},
		{"table", "| a | b | c |\n|---|---|---|\n", "| pump two | 41.5 | running **well** |\n", 100_000},
		{"fence", "```go\n", "\ttotal += check(len(input)*3, \"quick\")\n", 32_000},
		{"line", "", "0123456789abcdef", 1_000_000},
	} {
		for _, times := range []int{1, 10} {
			text := c.start + strings.Repeat(c.unit, times*c.size/len(c.unit))
			b.Run(fmt.Sprintf("%s/%dx", c.name, times), func(b *testing.B) {
				r, frames := newRig(b), 0
				for b.Loop() {
					r.pane.SetPath([]session.Entry{running("r").Entry})
					for at := 0; at < len(text); at, frames = at+bytesPerFrame, frames+1 {
						piece := text[at:min(at+bytesPerFrame, len(text))]
						if c.name == "reasoning" {
							r.pane.Apply(session.ReasoningDelta{EntryID: "r", Text: piece})
						} else {
							r.pane.Apply(session.TextDelta{EntryID: "r", Text: piece})
						}
						r.pane.Lines(benchWidth, benchHeight)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(frames), "µs/frame")
			})
		}
	}
}

// BenchmarkLongChat times one action and its frame. Only opening may grow with the chat.
func BenchmarkLongChat(b *testing.B) {
	both := []themes.Theme{themes.Default(false), themes.Default(true)}
	for _, messages := range []int{10_000, 100_000} {
		var path []session.Entry
		for i := range messages / 2 {
			path = append(path, prompt(fmt.Sprint("p", i), "And then?"), reply(fmt.Sprint("r", i), mixed))
		}
		for _, c := range []struct {
			name string
			act  func(p *Pane, n int) (width int)
		}{
			{"open", func(p *Pane, _ int) int { p.SetPath(path); return benchWidth }},
			{"resize", func(_ *Pane, n int) int { return benchWidth - n%2 }},
			{"theme", func(p *Pane, n int) int { p.s.Look.Set(both[n%2]); return benchWidth }},
			{"scroll", func(p *Pane, n int) int {
				if p.Do(keys.ScrollUp); n%1000 == 999 {
					p.Do(keys.Bottom)
				}
				return benchWidth
			}},
		} {
			b.Run(fmt.Sprintf("%s/%d", c.name, messages), func(b *testing.B) {
				pane := newRig(b, path...).pane
				for n := 0; b.Loop(); n++ {
					pane.Lines(c.act(pane, n), benchHeight)
				}
			})
		}
	}
}
