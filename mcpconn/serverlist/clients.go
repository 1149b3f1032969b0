package serverlist

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider/base/lazyregexp"
	"github.com/triptych/triptych/provider/base/userpath"
)

// Found is a file in which another client keeps its servers.
type Found struct{ Client, Path string }

// Find returns the other clients' files that exist, the working folder's first.
func Find(work string) []Found {
	home, _ := os.UserHomeDir()
	system, _ := os.UserConfigDir()
	dotConfig := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	const clineFile = "settings/cline_mcp_settings.json"
	var found []Found
	look := func(client, folder string, names ...string) {
		for _, name := range names {
			path := filepath.Join(folder, name)
			info, err := os.Stat(path)
			if err == nil && info.Mode().IsRegular() && filepath.IsAbs(path) && !slices.ContainsFunc(found, func(f Found) bool { return f.Path == path }) {
				found = append(found, Found{client, path})
			}
		}
	}
	for _, folder := range []string{work, home} {
		look("Claude Code", folder, ".mcp.json", ".claude.json")
		look("Cursor", folder, ".cursor/mcp.json")
		look("VS Code", folder, ".vscode/mcp.json")
		look("Gemini CLI", folder, ".gemini/settings.json")
		look("Zed", folder, ".zed/settings.json")
		look("opencode", folder, "opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc")
		look("Crush", folder, ".crush.json", "crush.json")
		look("Codex", folder, ".codex/config.toml")
	}
	look("Codex", os.Getenv("CODEX_HOME"), "config.toml")
	look("Windsurf", home, ".codeium/windsurf/mcp_config.json")
	look("Cline", home, ".cline/data/"+clineFile)
	for _, folder := range []string{system, dotConfig, filepath.Join(home, ".config")} {
		look("Claude Desktop", folder, "Claude/claude_desktop_config.json")
		look("VS Code", folder, "Code/User/mcp.json")
		look("Cline", folder, "Code/User/globalStorage/saoudrizwan.claude-dev/"+clineFile)
		look("Zed", folder, "zed/settings.json")
		look("opencode", folder, "opencode/opencode.json", "opencode/opencode.jsonc")
		look("Crush", folder, "crush/crush.json")
	}
	return found
}

// Anchored returns the entry as it must be stored to mean the same from any
// folder: what was relative to its file or to work no longer is.
func (e Entry) Anchored(work string) Entry {
	x := expander{Variables: Variables{Work: work}, folder: e.folder()}
	workspace := x.workspace()
	s := e.server(func(text string) string {
		if isEditorFolder(x.folder) {
			text = strings.ReplaceAll(text, "${workspaceFolder}", literal(workspace))
		}
		return fileVariable().ReplaceAllStringFunc(text, func(word string) string {
			return "${file:" + userpath.Within(x.folder, word[len("${file:"):])
		})
	})
	e.Command, e.Args, e.Env, e.Dir, e.URL, e.Headers = s.Command, s.Args, s.Env, s.Dir, s.URL, s.Headers
	e.OAuth.ClientSecret, e.OAuth.PrivateKey = s.OAuth.ClientSecret, s.OAuth.PrivateKey
	if e.EnvFile = strings.ReplaceAll(e.EnvFile, "${workspaceFolder}", workspace); e.EnvFile != "" && e.EnvFile[0] != '$' {
		e.EnvFile = userpath.Within(workspace, e.EnvFile)
	}
	isLocal := func(word string) bool {
		_, err := os.Stat(filepath.Join(workspace, word))
		return err == nil && word != "" && !filepath.IsAbs(word)
	}
	switch {
	case e.Command == "" || strings.HasPrefix(e.Dir, "$"):
	case e.Dir != "":
		e.Dir = userpath.Within(workspace, e.Dir)
	case isLocal(e.Command) || slices.ContainsFunc(e.Args, isLocal):
		e.Dir = literal(workspace)
	}
	return e
}

var fileVariable = lazyregexp.New(`\$\{file:[^}]+`)
