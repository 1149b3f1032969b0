package mcpconn

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider/base/proc"
	"github.com/triptych/triptych/provider/base/userpath"
)

// ParseEndpoint reads "[NAME=]ENDPOINT". The endpoint is a URL, else a file that
// exists, else a command line, which is split as a shell would and run without
// one. A Python or JavaScript file gets its interpreter. Without a name, one is
// made from the endpoint.
func ParseEndpoint(text string) (Server, error) {
	var s Server
	text = strings.TrimSpace(text)
	if name, rest, ok := strings.Cut(text, "="); ok && name != "" && !strings.ContainsFunc(name, isNotNameRune) {
		s.Name, text = name, strings.TrimSpace(rest)
	}
	var err error
	if scheme, _, ok := strings.Cut(text, "://"); ok && !strings.ContainsFunc(scheme, isNotNameRune) {
		s.URL, err = text, checkURL(text)
	} else {
		s.Command, s.Args, err = parseCommand(text)
	}
	if err != nil {
		return Server{}, err
	}
	if s.Name == "" {
		s.Name = defaultName(s)
	}
	return s, nil
}

// cutSocket reads "unix:///path/to/socket#/mcp", as VS Code writes HTTP over a socket.
func cutSocket(text string) (socket, path string, ok bool) {
	text, ok = strings.CutPrefix(text, "unix://")
	socket, path, _ = strings.Cut(text, "#")
	return socket, "/" + strings.TrimPrefix(path, "/"), ok && socket != ""
}

func checkURL(text string) error {
	if _, _, ok := cutSocket(text); ok {
		return nil
	}
	address, err := url.Parse(text)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("bad URL: %w", failure.Err) // without the URL, which may hold a key
	}
	if address.Scheme != "http" && address.Scheme != "https" {
		return fmt.Errorf("%s:// is not supported: give an http:// or https:// URL, or a command", address.Scheme)
	}
	if address.Hostname() == "" {
		return errors.New("the URL names no host; one looks like http://localhost:8000/mcp")
	}
	return nil
}

func parseCommand(text string) (command string, args []string, err error) {
	words := []string{text}
	if !isFile(userpath.ExpandHome(text)) {
		if words, err = proc.Split(text); err != nil {
			return "", nil, fmt.Errorf("cannot split the command line: %s", strings.ToLower(err.Error()))
		}
	}
	if len(words) == 0 || words[0] == "" {
		return "", nil, errors.New("the endpoint is empty: give a URL, a script or a command line")
	}
	for i, word := range words {
		words[i] = userpath.ExpandHome(word)
	}
	if !isFile(words[0]) {
		host, _, _ := strings.Cut(text, "/")
		if _, port, err := net.SplitHostPort(host); err == nil && len(words) == 1 && port != "" && strings.Trim(port, "0123456789") == "" {
			return "", nil, fmt.Errorf("%q looks like an address: write http://%s", text, text)
		}
		return words[0], words[1:], nil
	}
	path, err := filepath.Abs(words[0])
	if err != nil {
		return "", nil, err
	}
	if interpreter := interpreterOf(path); interpreter != "" {
		return interpreter, append([]string{path}, words[1:]...), nil
	}
	if len(words) > 1 && filepath.Base(words[0]) == words[0] {
		if _, err := exec.LookPath(words[0]); err == nil {
			return words[0], words[1:], nil // as in a shell, PATH wins over a file of that name here
		}
	}
	return path, words[1:], nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func interpreterOf(path string) string {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".js", ".mjs", ".cjs":
		return "node"
	case ".py":
		// A project's own environment has the packages that its script imports.
		for _, python := range []string{".venv/bin/python", "venv/bin/python", ".venv/Scripts/python.exe", "venv/Scripts/python.exe"} {
			if python = filepath.Join(filepath.Dir(path), python); isFile(python) {
				return python
			}
		}
		if _, err := exec.LookPath("python3"); err != nil || runtime.GOOS == "windows" {
			return "python"
		}
		return "python3"
	}
	return ""
}

// defaultName picks the word of an endpoint that says most about the server.
func defaultName(s Server) string {
	if address, err := url.Parse(s.URL); err == nil && s.URL != "" {
		labels := strings.Split(address.Hostname(), ".")
		if net.ParseIP(address.Hostname()) != nil || address.Hostname() == "" {
			return "server"
		}
		return cmp.Or(sanitize(labels[max(len(labels)-2, 0)]), "server")
	}
	launchers := []string{"env", "npx", "bunx", "pnpm", "dlx", "uvx", "uv", "pipx", "run", "node", "deno", "bun", "go", "docker", "podman", "sh", "bash"}
	for _, word := range append([]string{s.Command}, s.Args...) {
		base := filepath.Base(word)
		name, _, _ := strings.Cut(base, "@")
		name, _, _ = strings.Cut(name, ":")
		name = strings.TrimSuffix(name, filepath.Ext(name))
		if name == "" || word[0] == '-' || (strings.Contains(word, "=") || strings.Contains(base, " ")) && !isFile(word) || strings.HasPrefix(name, "python") || slices.Contains(launchers, name) {
			continue
		}
		for _, prefix := range []string{"mcp-server-", "mcp_server_", "server-"} {
			name = strings.TrimPrefix(name, prefix)
		}
		if name != "" {
			return sanitize(name)
		}
	}
	return "server"
}
