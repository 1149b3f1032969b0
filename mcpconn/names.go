package mcpconn

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider/base/suggest"
)

// maxAlias is the longest tool name that every provider takes.
const maxAlias = 64

// ErrUnknownTool is matched by the error for a name that reaches no tool.
var ErrUnknownTool = errors.New("unknown tool")

func isNotNameRune(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}

func isValidName(name string) bool {
	return name != "" && len(name) <= maxAlias && withValidStart(name) == name && !strings.ContainsFunc(name, isNotNameRune)
}

func sanitize(name string) string {
	return strings.Map(func(r rune) rune {
		if isNotNameRune(r) {
			return '_'
		}
		return r
	}, name)
}

// withValidStart makes a name start as Gemini requires.
func withValidStart(name string) string {
	if name != "" && (name[0] == '-' || name[0] >= '0' && name[0] <= '9') {
		return "_" + name
	}
	return name
}

func qualifiedName(t *Tool) string {
	return withValidStart(sanitize(t.Server) + "__" + sanitize(t.Name))
}

func hashedName(t *Tool) string {
	sum := sha256.Sum256([]byte(t.FullName()))
	server, name := withValidStart(sanitize(t.Server)), sanitize(t.Name)
	name = server[:min(len(server), 16)] + "__" + name
	return name[:min(len(name), maxAlias-9)] + "_" + hex.EncodeToString(sum[:4])
}

// assignAliases gives each tool the simplest name to which no other tool has an equal claim. The outcome depends
// on which tools there are, not on their order.
func assignAliases(tools []*Tool) {
	taken := map[string]bool{manifest.ToolSearch.Name: true}
	plain := func(t *Tool) string { return withValidStart(sanitize(t.Name)) }
	builtin := func(t *Tool) string {
		if t.Builtin {
			return plain(t)
		}
		return ""
	}
	for _, propose := range []func(*Tool) string{builtin, func(t *Tool) string { return t.Name }, plain, qualifiedName} {
		wanted := make(map[string]int, len(tools))
		for _, t := range tools {
			t.Alias = propose(t)
			wanted[t.Alias]++
		}
		var rest []*Tool
		for _, t := range tools {
			if wanted[t.Alias] > 1 || taken[t.Alias] || !isValidName(t.Alias) {
				rest = append(rest, t)
			}
		}
		for name := range wanted {
			taken[name] = true
		}
		tools = rest
	}
	for _, t := range tools {
		t.Alias = hashedName(t)
	}
}

// foldName drops what models get wrong in a name.
func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || r == '.' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// resolve finds the one tool that name means, by the strictest reading that finds any.
func resolve(tools []Tool, name string) (Tool, error) {
	key := foldName(name)
	readings := []func(*Tool) bool{
		func(t *Tool) bool { return t.Alias == name },
		func(t *Tool) bool { return t.Name == name },
		func(t *Tool) bool { return t.FullName() == name || qualifiedName(t) == name },
		func(t *Tool) bool { return foldName(t.Alias) == key || foldName(t.Name) == key },
		func(t *Tool) bool { return foldName(t.FullName()) == key || foldName(qualifiedName(t)) == key },
	}
	for _, means := range readings {
		var found Tool
		var aliases []string
		for i := range tools {
			if means(&tools[i]) {
				found, aliases = tools[i], append(aliases, tools[i].Alias)
			}
		}
		if len(aliases) == 1 {
			return found, nil
		}
		if len(aliases) > 1 {
			return Tool{}, fmt.Errorf("several tools are called %q; use one of %s", name, strings.Join(aliases, ", "))
		}
	}
	aliases := make([]string, len(tools))
	for i := range tools {
		aliases[i] = tools[i].Alias
	}
	return Tool{}, fmt.Errorf("%w %q%s", ErrUnknownTool, name, suggest.Hint(name, aliases))
}
