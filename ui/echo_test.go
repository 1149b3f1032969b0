package ui

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// BenchmarkEcho times a key with its frame at 160x48, and a frame in which nothing has changed.
func BenchmarkEcho(b *testing.B) {
	presses := []tea.KeyPressMsg{{Code: 'x', Text: "x"}, {Code: tea.KeyBackspace}}
	for _, c := range []struct {
		name, draft string
		presses     int
	}{
		{"frame", "why is pump 2 alarming", 0},
		{"key", "why is pump 2 alarming", 1},
		{"key in 90 lines", strings.Repeat("The pump runs with its valve open, and no alarm is raised.\n", 90), 1},
	} {
		b.Run(c.name, func(b *testing.B) {
			r := newRig(b, providertest.New(b).Client(), look.Options{})
			r.send(tea.PasteMsg{Content: c.draft})
			for i := 0; b.Loop(); i++ {
				for range c.presses {
					r.Update(presses[i%2])
				}
				r.View()
			}
		})
	}
}
