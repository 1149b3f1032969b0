package doctor

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/triptych/triptych/themes"
	"github.com/triptych/triptych/ui/internal/widget/keys"
)

func (d *doctor) checkSettings() {
	cfg := d.Settings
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
		d.fail("chats cannot be saved: %v; fix that folder, or set XDG_DATA_HOME", err)
	} else {
		d.ok("data is kept in %s", cfg.Dirs.Data)
	}
	set := slices.DeleteFunc(slices.Clone(d.KeyVariables), func(name string) bool { return cfg.Env.Get(name) == "" })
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
