package ui

import (
	"os"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/triptych/triptych/themes"
)

// askBackground asks for the terminal's background, and then for its attributes.
// Every terminal gives those, so their coming first means that the background never will.
func (m *Model) askBackground() {
	if !m.commands.ThemeChosen {
		m.s.Run(tea.Raw(ansi.RequestBackgroundColor + ansi.RequestPrimaryDeviceAttributes))
	}
}

func (m *Model) backgroundTold(dark bool) {
	m.backgroundKnown = true
	m.followTerminal(themes.Default(dark))
}

// backgroundUntold takes the word of COLORFGBG, which some terminals set, or else
// mid-tones: a wrong guess would leave pale text on white.
func (m *Model) backgroundUntold() {
	if m.backgroundKnown {
		return
	}
	m.backgroundKnown = true
	const white, brightWhite = 7, 15
	colors := os.Getenv("COLORFGBG")
	if background, err := strconv.Atoi(colors[strings.LastIndexByte(colors, ';')+1:]); err == nil {
		m.followTerminal(themes.Default(background != white && background != brightWhite))
	} else {
		m.followTerminal(themes.Neutral())
	}
}

func (m *Model) followTerminal(theme themes.Theme) {
	if !m.commands.ThemeChosen && theme.Name != m.s.Look.Theme().Name {
		m.s.Look.Set(theme)
	}
}
