package cli

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/native"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/readpace"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/themes"
	"github.com/triptych/triptych/ui"
	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/app/trust"
	"github.com/triptych/triptych/ui/internal/plain/console"
	"github.com/triptych/triptych/ui/internal/screen/approvals"
	"github.com/triptych/triptych/ui/internal/screen/commands"
	"github.com/triptych/triptych/ui/internal/screen/conversation"
	"github.com/triptych/triptych/ui/internal/screen/sessions"
	"github.com/triptych/triptych/ui/internal/screen/turns"
	"github.com/triptych/triptych/ui/internal/widget/keys"
	"github.com/triptych/triptych/ui/internal/widget/look"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

// watchedIterations is the screen's limit of model calls in a turn. It is high, since the user sees the turn and can stop it.
const watchedIterations = 100

// screenState is what the rest of the wiring may use of the screen.
type screenState struct {
	shell *shell.Shell
	asker *approvals.Dock
	// root is set before the shell runs anything that was posted to it.
	root *ui.Model
	// untrusted is a server list in the working folder, to ask about once the screen is up.
	untrusted *trust.Request

	mu     sync.Mutex
	closed bool
}

// note shows text in the conversation, and reports false once the screen is gone.
func (s *screenState) note(text string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.shell.Post(func() { s.root.Note(text) })
	}
	return !s.closed
}

func (s *screenState) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
}

func (a *app) runScreen(ctx context.Context) error {
	if !console.IsTerminal(os.Stdin) || !console.IsTerminal(os.Stdout) {
		return badUsagef("the full-screen chat needs a terminal; in a pipe or a script use `triptych ask`")
	}
	work, stopWork := context.WithCancel(ctx)
	defer stopWork()
	s, err := a.newShell(readpace.Allow(mcpconn.LeaveTasksRunning(work)))
	if err != nil {
		return badUsage(err)
	}
	screen := &screenState{shell: s}
	screen.asker = approvals.New(s)
	a.screen, a.console.Screen = screen, screen.note
	defer screen.close()

	options, err := a.screenOptions(work)
	if err != nil {
		return err
	}
	screen.root = ui.New(options)
	s.Go(func(ctx context.Context) func() {
		hub := options.Turns.Agent.Hub
		if screen.untrusted != nil {
			a.offerTrust(ctx, hub, *screen.untrusted)
		}
		a.checkRulesOnceConnected(ctx, hub)
		a.listSkills(ctx)
		return nil
	})
	if typed := console.TypedAhead(); typed != "" {
		screen.root.TypeFirst(typed)
	}
	err = screen.root.Run(ctx, stopWork)
	if crash, ok := errors.AsType[*ui.Crash](err); ok {
		return a.crashReport(crash.Cause, crash.Stack)
	}
	a.sayHowToReopen(ctx)
	return err
}

func (a *app) newShell(ctx context.Context) (*shell.Shell, error) {
	bindings, err := keys.New(a.cfg.Keys)
	if err != nil {
		return nil, errors.Join(errors.New(a.cfg.Dirs.SettingsFile()+" has an error under [keys]:"), err)
	}
	theme := themes.Default(true)
	if a.cfg.Theme != "" {
		all, loadErr := themes.Load(a.cfg.Dirs.ThemesDir())
		if theme, err = themes.Find(all, a.cfg.Theme); err != nil {
			return nil, errors.Join(loadErr, err)
		}
	}
	return shell.New(ctx, look.New(theme, look.Options{ASCII: a.cfg.ASCII, NoColor: a.cfg.NoColor}), bindings), nil
}

func (a *app) screenOptions(ctx context.Context) (ui.Options, error) {
	screen, s := a.screen, a.screen.shell
	model, err := a.model()
	if err != nil {
		// The tools still work, and /model can mend this.
		model = nil
		a.notify("%v", err)
	}
	a.chatModel.Store(&model)
	hub, err := a.hub(ctx, a.screenHooks(screen.asker))
	if err != nil {
		return ui.Options{}, err
	}
	models, grants, agent := a.modelScreen(s), a.grants(hub.Tools), a.agent(model, hub)
	if err := a.equip(&agent); err != nil {
		return ui.Options{}, err
	}
	if !a.cfg.IsSet("max_iterations") {
		agent.MaxIterations = watchedIterations
	}
	options := ui.Options{
		Shell: s, Dock: screen.asker,
		Turns: turns.Options{
			Agent: agent, ShellHub: sync.OnceValues(a.shellHub), Step: screen.asker.Step, NoModel: models.pick,
			ModelChanged: func(model provider.Provider) {
				a.chatModel.Store(&model)
				if choice, found := a.choiceOf(model); found {
					models.follow(choice)
				}
			},
			Approver: func() turns.Approve { return grants.Approver(screen.asker.Approver(hub)) },
			Stored: func(id string) turns.Opener {
				return func(ctx context.Context, agent session.Agent, preview func([]session.Entry)) (*session.Conversation, error) {
					return a.openChat(ctx, agent, id, preview)
				}
			},
		},
		FirstChat: a.firstChat, Skills: a.skills, Welcome: models.welcome,
		Chat: conversation.Options{
			HideReasoning: a.cfg.NoReasoning, OpenReasoning: a.cfg.Thoughts == "open",
			Remember: func(open bool) error {
				return a.cfg.Dirs.Save(map[string]string{"thoughts": map[bool]string{true: "open", false: "gist"}[open]})
			},
		},
		Trace: a.traceOptions(hub), Servers: a.serversOptions(hub), Lab: a.labOptions(hub),
		Commands:    append(models.commands, a.chatCommands(s, func(title string) { screen.root.SetChatTitle(title) })...),
		BeforeQuit:  sessions.BeforeQuit(s, a.sessionsOptions()),
		LoadThemes:  func() ([]themes.Theme, error) { return themes.Load(a.cfg.Dirs.ThemesDir()) },
		SaveTheme:   func(name string) error { return a.cfg.Dirs.Save(map[string]string{"theme": name}) },
		ThemeChosen: a.cfg.Theme != "", Mouse: !a.cfg.NoMouse, Alert: a.alertSequence, Redact: a.secrets.String,
	}
	options.Commands = append(options.Commands, approvals.Command(s, grants), a.trustOnScreen(s), commands.Hooks(s, a.hooks, a.cfg.Dirs.HooksFile(), a.secrets))
	if !a.cfg.NoSave {
		options.HistoryFile = a.cfg.Dirs.PromptsFile(a.cfg.User)
	}
	return options, nil
}

// shellHub has the tool for the user's own commands, which may take as long as a build does.
func (a *app) shellHub() (*mcpconn.Hub, error) {
	shell := native.Server(native.Options{Dir: a.cfg.Dirs.Work, Bash: true, Environ: a.childEnviron(), Timeout: time.Hour})
	return a.startServers(mcpconn.Options{}, []mcpconn.Server{shell})
}

func (a *app) alertSequence(text string) string {
	switch a.cfg.Notify {
	case "bell":
		return "\a"
	case "desktop":
		const longest = 200
		sequence := ansi.Notify("triptych: " + termtext.OneLine(text, longest))
		if os.Getenv("TMUX") != "" { // It passes a notification on only if told to, but always a bell.
			sequence = ansi.TmuxPassthrough(sequence) + "\a"
		}
		return sequence
	}
	return ""
}

// offerTrust asks on the screen about the folder's server list, and starts its servers if the user agrees.
func (a *app) offerTrust(ctx context.Context, hub *mcpconn.Hub, request trust.Request) {
	agreed, err := a.screen.asker.Confirm(ctx, "Trust this folder's servers?", a.secrets.String(request.String()))
	switch {
	case err != nil:
	case !agreed:
		a.notify("Skipped %s. Run `triptych trust` to use its servers.", request.File.Path)
	default:
		if err := errors.Join(request.File.Trust(), a.roster.AddProject(hub, request.File)); err != nil {
			a.notify("%v", err)
		}
	}
}
