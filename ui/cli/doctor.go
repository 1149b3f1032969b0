package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/themes"
	"github.com/triptych/triptych/ui/internal/config"
	"github.com/triptych/triptych/ui/internal/keys"
	"github.com/triptych/triptych/ui/internal/look"
)

func doctorCommands(a *app) []*cobra.Command {
	var call bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, keys, endpoints, model and servers",
		Long: "Says what is configured and reachable, and what to do about each failure. It lists\n" +
			"models and starts the MCP servers, and calls the model only with --call.",
		Example: `  triptych doctor
  triptych doctor --model ollama/qwen3 --mcp ./server.py --call`,
		Args:        cobra.NoArgs,
		Annotations: map[string]string{noSettings: "it reports their faults itself"},
		RunE:        func(cmd *cobra.Command, _ []string) error { return (&doctor{app: a}).run(cmd.Context(), call) },
	}
	cmd.Flags().BoolVar(&call, "call", false, "make one small model call, to see that the model answers and calls tools")
	return []*cobra.Command{showFlags(cmd, config.GroupModel, config.GroupServers)}
}

// A doctor prints its findings as it makes them.
type doctor struct {
	*app
	failures int
}

func (d *doctor) run(ctx context.Context, call bool) error {
	fmt.Fprintf(d.stdout, "triptych %s on %s/%s\n", version(), runtime.GOOS, runtime.GOARCH)
	d.section("Settings")
	if err := d.loadSettings(ctx); err != nil {
		d.fail("%v", err)
		return &exitError{code: exitUsage}
	}
	d.checkSettings()
	d.section("Model")
	d.checkModel(ctx, call)
	d.checkEmbedder(ctx, call)
	d.section("Endpoints")
	d.checkSources(ctx)
	d.section("MCP servers")
	d.checkServers(ctx)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case d.failures > 0:
		d.section(look.Plural(d.failures, "check") + " failed.")
		return errReported
	}
	d.section("Nothing failed.")
	return nil
}

func (d *doctor) section(title string) { fmt.Fprintf(d.stdout, "\n%s\n", title) }

func (d *doctor) ok(format string, args ...any) { d.finding("ok", fmt.Sprintf(format, args...)) }

func (d *doctor) note(format string, args ...any) { d.finding("note", fmt.Sprintf(format, args...)) }

func (d *doctor) fail(format string, args ...any) {
	d.failures++
	d.finding("FAIL", fmt.Sprintf(format, args...))
}

func (d *doctor) finding(verdict, text string) {
	text = strings.ReplaceAll(strings.TrimSpace(d.secrets.String(text)), "\n", "\n        ")
	fmt.Fprintf(d.stdout, "  %-5s %s\n", verdict, text)
}

func (d *doctor) checkSettings() {
	cfg := d.cfg
	holdsKey := cfg.Saved.APIKey != "" || len(cfg.Serve.Keys) > 0
	for _, table := range cfg.Providers {
		holdsKey = holdsKey || table.APIKey != ""
	}
	switch info, err := os.Stat(cfg.Dirs.SettingsFile()); {
	case err != nil:
		d.ok("%s does not exist, so the defaults apply", cfg.Dirs.SettingsFile())
	case holdsKey && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0:
		d.note("%s holds a key and others may read it; run chmod 600 on it", cfg.Dirs.SettingsFile())
	default:
		d.ok("%s", cfg.Dirs.SettingsFile())
	}
	if cfg.Env.File != nil {
		d.ok("%s", cfg.Env.File.Path)
	}
	if _, err := keys.New(cfg.Keys); err != nil {
		d.fail("[keys] in %s: %v", cfg.Dirs.SettingsFile(), err)
	}
	all, err := themes.Load(cfg.Dirs.ThemesDir())
	if cfg.Theme != "" {
		_, missing := themes.Find(all, cfg.Theme)
		err = errors.Join(err, missing)
	}
	if err != nil {
		d.fail("%v", err)
	}
	if err := canWrite(cfg.Dirs.Data); err != nil {
		d.fail("chats cannot be saved: %v; mend that folder, or set XDG_DATA_HOME", err)
	} else {
		d.ok("data is kept in %s", cfg.Dirs.Data)
	}
	set := slices.DeleteFunc(d.keyVariables(), func(name string) bool { return cfg.Env.Get(name) == "" })
	if slices.Sort(set); len(set) > 0 {
		d.ok("keys are set in %s", strings.Join(slices.Compact(set), ", "))
	}
}

func canWrite(folder string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(folder, "doctor-*")
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

func (d *doctor) checkServers(ctx context.Context) {
	hub, err := d.hub(ctx, mcpconn.Options{})
	if err != nil {
		d.fail("%v", err)
		return
	}
	limited, cancel := context.WithTimeout(ctx, d.cfg.ToolTimeout())
	defer cancel()
	late := hub.Wait(limited)
	for _, server := range hub.Servers() {
		switch {
		case slices.Contains(late, server.Name):
			d.fail("%s did not connect within %s; raise --timeout, or watch it with --debug-tools", server.Name, d.cfg.ToolTimeout())
		case server.Err != nil:
			d.fail("%s: %v\nSee its traffic with `triptych mcp tools --debug-tools`.", server.Name, server.Err)
		case server.State == mcpconn.StateReady:
			d.ok("%s: %s over %s", server.Name, look.Plural(len(server.Tools), "tool"), server.Transport)
		default:
			d.note("%s is %s", server.Name, server.State)
		}
		for _, warning := range server.Warnings {
			d.note("%s: %s", server.Name, warning)
		}
		for _, tool := range server.Tools {
			if tool.Problem != "" {
				d.note("%s/%s is not offered: %s", server.Name, tool.Name, tool.Problem)
			}
		}
	}
}
