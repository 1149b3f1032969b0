package ui

import (
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/triptych/triptych/ui/internal/screen/frame"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

const (
	secondPressWithin = 3 * time.Second
	resizeStep        = 6 // columns
)

// listener is the view that keys and pastes go to.
func (m *Model) listener() shell.View {
	if dialog := m.s.Top(); dialog != nil {
		return dialog
	}
	return m.views[m.layout.Focus]
}

func (m *Model) key(key tea.KeyPressMsg) {
	m.drag = drag{}
	listener, action := m.listener(), m.s.Keys.Action(keys.Global, key)
	inInput := listener == m.views[frame.Input]
	switch {
	case inInput && m.dock.Key(key):
	case action == keys.Interrupt:
		m.interrupt()
	case inInput && m.input.Empty() && action == keys.Quit:
		m.quit()
	case inInput && m.input.Empty() && m.s.Keys.Action(keys.Input, key) == keys.InputSend:
		m.runner.Continue()
	case inInput && m.s.Keys.Action(keys.Input, key) == keys.InputHold:
		m.do(keys.InputHold)
	case m.s.Keys.Added(key) && m.s.Top() == nil:
		m.do(action)
	case listener.Key(key):
	case m.s.Keys.Action(listener.Scope(), key) == keys.ListHelp:
		m.do(keys.Help)
	case m.s.Top() == nil || worksInDialogs(action):
		m.do(action)
	}
}

func worksInDialogs(action keys.Action) bool {
	return action == keys.Stop || action == keys.Help || action == keys.Suspend || action == keys.Redraw
}

// TypeFirst gives the screen what was typed before it ran. A line break in text is enter.
func (m *Model) TypeFirst(text string) { m.typedAhead = text }

func (m *Model) replayTypedAhead() {
	for line := range strings.Lines(m.typedAhead) {
		text, entered := strings.CutSuffix(line, "\n")
		if strings.TrimSpace(text) == "" {
			continue
		}
		if m.paste(text); entered {
			m.key(tea.KeyPressMsg{Code: tea.KeyEnter})
		}
	}
}

func (m *Model) paste(text string) {
	if m.s.Top() == nil {
		if _, typing := m.cursorOf(m.listener()); !typing {
			m.focus(frame.Input)
		}
	}
	if m.listener() == m.views[frame.Input] && m.dock.Paste(text) {
		return
	}
	if paster, ok := m.listener().(shell.Paster); ok {
		paster.Paste(text)
	}
}

func (m *Model) do(action keys.Action) {
	switch action {
	case keys.Stop:
		m.escape()
	case keys.Interrupt:
		m.interrupt()
	case keys.Quit:
		if m.input.Empty() {
			m.quit()
		}
	case keys.NextPane:
		m.focus((m.layout.Focus + 1) % frame.Parts)
	case keys.PreviousPane:
		m.focus((m.layout.Focus + frame.Parts - 1) % frame.Parts)
	case keys.Zoom:
		m.layout.Zoomed = !m.layout.Zoomed
	case keys.Widen:
		m.layout.MoveColumn(m.drawn.boxes[frame.Conversation].Width + resizeStep)
	case keys.Narrow:
		m.layout.MoveColumn(m.drawn.boxes[frame.Conversation].Width - resizeStep)
	case keys.Palette:
		m.commands.Palette()
	case keys.Help:
		m.commands.Help(m.listener().Scope())
	case keys.Find:
		m.focus(frame.Conversation)
		m.chat.Find()
	case keys.ScrollUp, keys.ScrollDown, keys.FoldReasoning:
		m.chat.Do(action)
	case keys.InputHold:
		m.holding = true
		m.input.Do(keys.InputSend)
		m.holding = false
	case keys.AnswerNow:
		m.runner.AnswerNow()
	case keys.StepMode:
		m.runner.ToggleStepping()
	case keys.Suspend:
		m.s.Run(tea.Suspend)
	case keys.Redraw:
		m.s.Run(tea.ClearScreen)
	}
}

func (m *Model) doFromPalette(binding keys.Binding) {
	for part, scope := range [frame.Parts]keys.Scope{keys.Input, keys.Conversation, keys.Trace, keys.Servers} {
		if doer, ok := m.views[part].(shell.Doer); ok && scope == binding.Scope {
			m.focus(frame.Part(part))
			if doer.Do(binding.Action) {
				return
			}
		}
	}
	m.do(binding.Action)
}

// escape undoes one thing, the nearest first.
func (m *Model) escape() {
	switch {
	case m.s.Top() != nil:
		m.s.Close(m.s.Top())
	case m.runner.Stoppable() || m.dock.Asking():
		m.stop()
	case m.layout.Zoomed:
		m.layout.Zoomed = false
	default:
		m.focus(frame.Input)
	}
}

// stop ends whatever is running, and says no to the open question.
func (m *Model) stop() {
	m.runner.Stop()
	m.dock.Dismiss()
}

func (m *Model) interrupt() {
	previous := m.lastInterrupt
	m.lastInterrupt = time.Time{}
	switch {
	case m.runner.Stoppable():
		m.stop()
	case m.s.Top() != nil:
		m.s.Close(m.s.Top())
	case m.dock.Asking():
		m.stop()
	case !m.input.Empty():
		m.input.Clear()
	case time.Since(previous) < secondPressWithin:
		m.quit()
	default:
		m.lastInterrupt = time.Now()
		m.s.Say("Press " + m.s.Keys.Label(keys.Interrupt) + " again to quit")
	}
}

func (m *Model) focus(part frame.Part) {
	m.layout.SetFocus(part)
	m.chat.SetFocus(part == frame.Conversation)
	m.trace.SetFocus(part == frame.Trace)
	m.servers.SetFocus(part == frame.Servers)
}
