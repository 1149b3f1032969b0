package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/skills"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/ui/internal/app/apikeys"
	"github.com/triptych/triptych/ui/internal/app/catalog"
	"github.com/triptych/triptych/ui/internal/app/config"
	"github.com/triptych/triptych/ui/internal/app/hooks"
	"github.com/triptych/triptych/ui/internal/app/roster"
	"github.com/triptych/triptych/ui/internal/app/trust"
	"github.com/triptych/triptych/ui/internal/plain/console"
)

// app is what every command shares: the settings, the streams and what must be closed.
type app struct {
	// cfg is loaded before a command runs, unless it is annotated noSettings.
	cfg   *config.Config
	flags *config.Flags
	// secrets are kept out of all that goes to stderr, a log, a trace or the store.
	secrets *redact.Secrets

	// roster knows the servers; it comes with cfg.
	roster *roster.Roster

	console *console.Console
	// stdout and stderr are the console's.
	stdout, stderr io.Writer

	// screen is set while the full-screen chat owns the terminal.
	screen *screenState
	// opensRun says that the screen starts on a run of an eval.
	opensRun bool
	// chatModel is the screen's model, which the user can change.
	chatModel atomic.Pointer[provider.Provider]

	chats  chatStore
	models modelState
	memory chatMemory
	// skills is nil until the servers are gathered, and with --skills none. It offers them in skillHub.
	skills   *skills.Library
	skillHub *mcpconn.Hub
	// hooks is nil until an agent is equipped, and if there is no file of them.
	hooks *hooks.File

	debugOnce sync.Once
	debugOut  io.Writer

	mu       sync.Mutex
	cleanups []func()
}

func newApp() *app {
	a := &app{secrets: new(redact.Secrets)}
	a.console = console.New(a.secrets)
	a.stdout, a.stderr = a.console.Out, a.console.Err
	return a
}

// loadSettings fills cfg. An untrusted .env that would redirect the program stops it.
func (a *app) loadSettings(ctx context.Context) error {
	dirs, err := config.FindDirs()
	if err != nil {
		return badUsage(err)
	}
	env, err := config.LoadEnv(dirs)
	if err != nil {
		return badUsage(err)
	}
	err = a.gate().AdmitEnv(ctx, env)
	if _, untrusted := errors.AsType[*trust.EnvError](err); untrusted {
		return badUsage(err)
	} else if err != nil {
		return err
	}
	if err := a.useSettings(dirs, env); err != nil {
		return badUsage(err)
	}
	for _, doubt := range a.cfg.Doubts(a.keyVariables()) {
		a.notify("%s", doubt)
	}
	return nil
}

func (a *app) useSettings(dirs config.Dirs, env *config.Env) (err error) {
	if a.cfg, err = config.Load(dirs, env, a.flags); err != nil {
		return err
	}
	a.secrets.Add(a.keys().Values...)
	a.roster, a.console.NoColor = roster.New(a.cfg, a.secrets), a.cfg.NoColor
	return nil
}

func (a *app) keys() apikeys.Set {
	return apikeys.Gather(a.cfg, append(catalog.KeyVariables(a.cfg), backendKeyVariable), a.catalog().PastedKeys())
}

func (a *app) keyVariables() []string { return a.keys().Variables }

func (a *app) childEnviron() []string { return a.keys().Scrub(os.Environ()) }

// onExit runs cleanup before the program ends, however it ends; the last one added runs first.
func (a *app) onExit(cleanup func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cleanups = append(a.cleanups, cleanup)
}

func (a *app) close() {
	a.mu.Lock()
	cleanups := a.cleanups
	a.cleanups = nil
	a.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
}
