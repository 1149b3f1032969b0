package cli

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/ui/internal/app/config"
	"github.com/triptych/triptych/ui/internal/app/roster"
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
	// chatModel is the screen's model, which the user can change.
	chatModel atomic.Pointer[provider.Provider]

	chats  chatStore
	models modelState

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
	if err := a.admitEnv(ctx, env); err != nil {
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
	a.secrets.Add(a.keys()...)
	a.roster, a.console.NoColor = roster.New(a.cfg, a.secrets), a.cfg.NoColor
	return nil
}

// keyVariables names every variable that may hold one of our model or backend keys.
func (a *app) keyVariables() []string {
	names := append(a.modelKeyVariables(), backendKeyVariable)
	for _, key := range a.cfg.Serve.Keys {
		names = append(names, key.KeyEnv)
	}
	return names
}

// keys returns all of our model and backend keys, in use or not.
func (a *app) keys() []string {
	keys := append([]string{a.cfg.APIKey, a.cfg.Saved.APIKey}, a.savedKeys()...)
	for _, name := range a.keyVariables() {
		keys = append(keys, a.cfg.Env.Get(name))
	}
	for _, provider := range a.cfg.Providers {
		keys = append(keys, provider.APIKey)
	}
	for _, key := range a.cfg.Serve.Keys {
		keys = append(keys, key.Key)
	}
	return slices.DeleteFunc(keys, func(key string) bool { return key == "" })
}

// childEnviron is our environment without our keys, under whatever name they stand.
func (a *app) childEnviron() []string {
	const shortestKey = 8 // local servers take "x" or "none" for a key
	names, keys := a.keyVariables(), a.keys()
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return slices.Contains(names, name) || len(value) >= shortestKey && slices.Contains(keys, value)
	})
}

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
