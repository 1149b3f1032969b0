// Package ui is the screen's root model: it lays out the panes, keeps the focus
// and routes messages. It is no API.
package ui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"

	"github.com/triptych/triptych/mcpconn/builtin/skills"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/themes"
	"github.com/triptych/triptych/ui/internal/screen/approvals"
	"github.com/triptych/triptych/ui/internal/screen/commands"
	"github.com/triptych/triptych/ui/internal/screen/composer"
	"github.com/triptych/triptych/ui/internal/screen/conversation"
	"github.com/triptych/triptych/ui/internal/screen/frame"
	"github.com/triptych/triptych/ui/internal/screen/lab"
	"github.com/triptych/triptych/ui/internal/screen/servers"
	"github.com/triptych/triptych/ui/internal/screen/trace"
	"github.com/triptych/triptych/ui/internal/screen/turns"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// Options are all that the screen is given; it builds nothing from settings itself.
type Options struct {
	Shell     *shell.Shell
	Dock      *approvals.Dock
	Turns     turns.Options
	FirstChat turns.Opener
	// Welcome is the first run: with no model set, it fills the empty conversation.
	Welcome func(show func(markdown string))

	Chat    conversation.Options
	Trace   trace.Options
	Servers servers.Options
	Lab     lab.Options
	// HistoryFile keeps earlier prompts; "" keeps them in memory.
	HistoryFile string
	// Redact takes keys out of a prompt on its way to that file.
	Redact   func(string) string
	Commands []shell.Command
	Skills   *skills.Library // may be nil

	LoadThemes func() ([]themes.Theme, error)
	SaveTheme  func(name string) error
	// ThemeChosen keeps the theme from following the terminal's background.
	ThemeChosen bool
	Mouse       bool
	// Alert returns the sequence that calls the user back to the terminal, or "".
	Alert func(text string) string
	// BeforeQuit, if set, calls quit once nothing would be lost.
	BeforeQuit func(quit func())
}

// Model is the one Bubble Tea model.
type Model struct {
	s       *shell.Shell
	options Options

	input    *composer.Composer
	dock     *approvals.Dock
	chat     *conversation.Pane
	trace    *trace.Pane
	servers  *servers.Pane
	lab      *lab.Lab
	views    [frame.Parts]shell.View
	runner   *turns.Runner
	commands *commands.Set

	layout frame.Layout
	canvas frame.Canvas
	drawn  drawn
	drag   drag
	// askedIn is the pane that a question took the focus from, else the input.
	askedIn frame.Part

	holding         bool // the draft that is being sent is to wait for the turn's end
	backgroundKnown bool
	typedAhead      string
	welcome         string
	animation       *time.Timer
	lastInterrupt   time.Time
	// failure is why the screen ended, if not by the user's wish.
	failure error
}

// New builds the screen. Nothing runs until [Model.Run].
func New(options Options) *Model {
	s := options.Shell
	experiments, agent := lab.New(s, options.Turns.Agent, options.Lab)
	options.Turns.Agent, options.Trace.Lab, options.Servers.Edited = agent, experiments, experiments.Edited
	m := &Model{s: s, options: options, dock: options.Dock, lab: experiments, layout: frame.NewLayout(), runner: turns.New(s, options.Turns)}
	s.Chat = m.runner
	m.chat = conversation.New(s, options.Chat)
	m.trace = trace.New(s, options.Trace)
	m.lab.ChecksFile, m.lab.FocusTrace = m.trace.ChecksFile, func() { m.focus(frame.Trace) }
	options.Servers.InTrace, options.Servers.Note = m.trace.Act, m.runner.Note
	m.servers = servers.New(s, options.Turns.Agent.Hub, options.Servers)
	m.commands = &commands.Set{
		Shell: s, Runner: m.runner, Skills: options.Skills, Expenses: m.expenses, OpenTool: m.servers.OpenTool, Do: m.doFromPalette, Quit: m.quit,
		Others:     func() []shell.Command { return slices.Concat(options.Commands, m.servers.Commands(), m.lab.Commands()) },
		Refill:     func(text string) { m.input.Restore(composer.Draft{Text: text}) },
		LoadThemes: options.LoadThemes, SaveTheme: options.SaveTheme, ThemeChosen: options.ThemeChosen,
	}
	m.input = composer.New(s, composer.Options{
		HistoryFile: options.HistoryFile, Redact: options.Redact, Commands: m.commands.All, Submit: m.submit,
		Mentions: m.servers.Mentions,
	})
	m.dock.Input, m.dock.Alert = m.input, m.asked
	m.views = [frame.Parts]shell.View{m.input, m.chat, m.trace, m.servers}
	m.runner.Connect(turns.Views{
		Conversation: m.chat, Trace: m.trace, Input: m.input, Inspect: m.trace.Inspect,
		Advise: m.chat.Advise, Observe: m.servers.Observe, ChatChanged: m.chatChanged,
		FocusInput:   func() { m.focus(frame.Input) },
		AgentChanged: m.greet, TurnEnded: m.turnEnded,
	})
	m.greet()
	return m
}

// Init implements tea.Model.
func (m *Model) Init() tea.Cmd {
	m.runner.Open(m.options.FirstChat, func(err error) {
		m.failure = err
		m.quit()
	})
	if m.runner.Agent().Model == nil {
		m.options.Welcome(func(markdown string) {
			m.welcome = markdown
			m.greet()
		})
	}
	m.askBackground()
	m.replayTypedAhead()
	return m.s.Flush()
}

// Update implements tea.Model. It only routes, and never waits.
func (m *Model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case shell.Done:
		msg()
	case tea.KeyPressMsg:
		m.key(msg)
		m.s.LastKey = time.Now()
	case tea.PasteMsg:
		m.paste(msg.Content)
		m.s.LastKey = time.Now()
	case tea.MouseMsg:
		m.mouse(msg)
	case tea.WindowSizeMsg:
		m.layout.Width, m.layout.Height = max(msg.Width, 0), max(msg.Height, 0)
	case tea.BackgroundColorMsg:
		m.backgroundTold(msg.IsDark())
	case uv.PrimaryDeviceAttributesEvent:
		m.backgroundUntold()
	default:
		m.s.Look.Observe(msg)
	}
	m.returnFocus()
	m.animate()
	return m, m.s.Flush()
}

// animate asks for another frame while something moves. Any frame puts that one
// off, so a stream pays nothing for its spinner, and an idle screen never wakes.
func (m *Model) animate() {
	moving := func(v shell.View) bool {
		animated, ok := v.(shell.Animated)
		return ok && animated.Animating()
	}
	switch {
	case !slices.ContainsFunc(m.views[:], moving) && !moving(m.s.Top()):
		if m.animation != nil {
			m.animation.Stop()
		}
	case m.animation == nil:
		m.animation = m.s.After(look.SpinnerStep, func() {})
	default:
		m.animation.Reset(look.SpinnerStep)
	}
}

func (m *Model) submit(draft composer.Draft) {
	switch {
	case m.commands.Run(draft.Text), !m.holding && m.dock.Reply(draft.Text):
		for _, attachment := range draft.Attachments { // They go with the next message.
			m.input.Attach(attachment)
		}
	case m.holding:
		m.runner.Hold(draft)
	default:
		m.runner.Submit(draft)
	}
}

func (m *Model) expenses() []session.Expense {
	return slices.Concat(m.runner.Conversation().Expenses(), m.lab.Expenses())
}

func (m *Model) chatChanged() {
	m.servers.ForgetCalls()
	m.lab.ChatChanged()
}

// Note shows a line in the conversation. It is for Update.
func (m *Model) Note(text string) { m.runner.Note(text) }

// SetChatTitle renames the open chat on screen. It is for Update.
func (m *Model) SetChatTitle(title string) { m.chat.SetTitle(title) }

// asked is told of each question. Outside a turn the user's own key in a pane has
// led to it, so the focus goes to where it is answered, unless they are typing there.
func (m *Model) asked(text string) {
	if _, typing := m.cursorOf(m.listener()); !typing && !m.runner.Busy() && m.s.Top() == nil {
		m.askedIn = m.layout.Focus
		m.focus(frame.Input)
	}
	m.alert(text)
}

// returnFocus gives the focus back to its pane after the last question, unless the user has moved on.
func (m *Model) returnFocus() {
	if m.askedIn == frame.Input || m.dock.Asking() {
		return
	}
	if m.layout.Focus == frame.Input && m.input.Empty() {
		m.focus(m.askedIn)
	}
	m.askedIn = frame.Input
}

// alert calls the user back to the terminal, if they asked for that.
func (m *Model) alert(text string) {
	if sequence := m.options.Alert(text); sequence != "" {
		m.s.Run(tea.Raw(sequence))
	}
}

func (m *Model) turnEnded(took time.Duration) {
	const longTurn = 10 * time.Second
	if took >= longTurn {
		m.alert("The turn has ended")
	}
}

func (m *Model) quit() {
	now := func() { m.s.Run(tea.Quit) }
	if m.options.BeforeQuit == nil {
		now()
		return
	}
	m.options.BeforeQuit(now)
}
