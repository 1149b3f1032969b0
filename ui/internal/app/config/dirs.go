package config

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Dirs are the folders that the program reads and writes.
type Dirs struct {
	Config string // settings, the server list and themes
	Data   string // chats, toolsets, tokens and logs
	Work   string // the working folder
}

// FindDirs follows the XDG variables on every system. It creates nothing.
func FindDirs() (dirs Dirs, err error) {
	if dirs.Work, err = os.Getwd(); err != nil {
		return Dirs{}, fmt.Errorf("cannot find the working folder: %w", err)
	}
	if dirs.Config, err = userDir("XDG_CONFIG_HOME", "APPDATA", ".config"); err != nil {
		return Dirs{}, err
	}
	dirs.Data, err = userDir("XDG_DATA_HOME", "LOCALAPPDATA", ".local/share")
	return dirs, err
}

func userDir(xdgVariable, windowsVariable, underHome string) (string, error) {
	base := os.Getenv(xdgVariable)
	if !filepath.IsAbs(base) && runtime.GOOS == "windows" {
		base = os.Getenv(windowsVariable)
	}
	if !filepath.IsAbs(base) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("%w; set it, or %s", err, xdgVariable)
		}
		base = filepath.Join(home, underHome)
	}
	return filepath.Join(base, "triptych"), nil
}

// SettingsFile is the path of config.toml.
func (d Dirs) SettingsFile() string { return filepath.Join(d.Config, "config.toml") }

// ServersFile is the path of the user's server list.
func (d Dirs) ServersFile() string { return filepath.Join(d.Config, "mcp.json") }

// ThemesDir holds the user's own themes.
func (d Dirs) ThemesDir() string { return filepath.Join(d.Config, "themes") }

// PromptsFile keeps one user's earlier prompts. Any text can be a user's id, so the name holds its hash.
func (d Dirs) PromptsFile(user string) string {
	sum := sha256.Sum256([]byte(user))
	return filepath.Join(d.Data, "prompts", hex.EncodeToString(sum[:8])+".jsonl")
}

// DataFile is the path of a file or folder in the data folder.
func (d Dirs) DataFile(name string) string { return filepath.Join(d.Data, name) }

// HooksFile is the user's own hooks.
func (d Dirs) HooksFile() string { return filepath.Join(d.Config, "hooks.json") }
