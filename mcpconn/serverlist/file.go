// Package serverlist reads the server lists of other MCP clients and keeps our
// own. Reading one never runs anything in it. It is no API.
package serverlist

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/provider/base/syntaxerr"
	"github.com/triptych/triptych/provider/base/textfile"
)

const (
	maxFileBytes = 16 << 20
	maxServers   = 1000
	// maxBrackets keeps the parsers, which recurse, within the stack.
	maxBrackets = 200_000
)

// ErrNoList is matched by the error for a sound file with no server list in it.
var ErrNoList = errors.New("no server list")

// File is a server list in any dialect.
type File struct {
	Path    string
	Entries []Entry
	// Shared holds the headers and extra params for servers named elsewhere.
	Shared Entry
}

// Read reads the list at path. Work is the working folder, by which some files
// keep a list for each project.
func Read(path, work string) (*File, error) {
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	return Parse(path, text, work)
}

// Parse is like Read, for text that is already in memory. A fault within one entry is that entry's Problem.
func Parse(path, text, work string) (*File, error) {
	if strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets {
		return nil, fmt.Errorf("%s has more than the limit of %d objects and arrays", path, maxBrackets)
	}
	if line, cause := syntaxerr.BadEncoding(strings.ReplaceAll(text, "\r", "")); cause != "" { // to JSON a CR is a space
		return nil, fmt.Errorf("%s:%d: %s", path, line, cause)
	}
	s := source{path: path, text: text}
	parse := s.parseJSON
	if strings.EqualFold(filepath.Ext(path), ".toml") || !strings.HasPrefix(strings.TrimSpace(text), "{") && strings.Contains(text, "[mcp_servers") {
		parse = s.parseTOML
	}
	file, err := parse(work)
	if err == nil && len(file.Entries) > maxServers {
		return nil, fmt.Errorf("%s lists more than the limit of %d servers", path, maxServers)
	}
	return file, err
}

// source is a file's text, to which errors point.
type source struct{ path, text string }

func (s source) place(offset int) string {
	return fmt.Sprintf("%s:%d", s.path, 1+strings.Count(s.text[:min(offset, len(s.text))], "\n"))
}

// tree parses JSON with comments and trailing commas.
func (s source) tree() (hujson.Value, error) {
	text := s.text
	if !strings.HasSuffix(text, "\n") {
		text += "\n" // ends a last comment
	}
	if strings.TrimSpace(text) == "" {
		text = "{}\n"
	}
	tree, err := hujson.Parse([]byte(text))
	if err != nil {
		return tree, s.syntaxError(err)
	}
	if tree.Value.Kind() != '{' {
		return tree, fmt.Errorf(`%s: not a JSON object; a list looks like {"mcpServers": {"NAME": {"command": "…"}}}`, s.place(tree.StartOffset))
	}
	return tree, nil
}

func (s source) syntaxError(err error) error {
	var line, column int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
	cause := errors.Unwrap(err).Error()
	// The parser quotes a bad literal, which may be a key.
	if _, literal, found := strings.Cut(cause, "invalid literal: "); found {
		switch {
		case !strings.HasPrefix(literal, `"`):
			cause = "text needs double quotes around it"
		case strings.Contains(literal, "\n"):
			cause = "a string is not closed on its line"
		default:
			cause = `a string has a bad escape or a control character; write a backslash as \\`
		}
	} else if strings.Contains(cause, "unexpected EOF") {
		cause = "the file ends before a quote, bracket or comment is closed"
	} else if strings.Contains(cause, "':' after top-level value") {
		cause = "this is only a part of a list; put { before it and } after it"
	}
	return fmt.Errorf("%s:%d:%d: %s", s.path, line, column, cmp.Or(syntaxerr.PastedOn(s.text, line), cause))
}

func (s source) parseJSON(work string) (*File, error) {
	tree, err := s.tree()
	if err != nil {
		return nil, err
	}
	tree.Standardize() // keeps every offset
	root := gjson.ParseBytes(tree.Pack())
	key, lists := serverLists(root, work)
	file := &File{Path: s.path}
	for _, list := range lists {
		if !list.IsObject() && list.Type != gjson.Null {
			return nil, fmt.Errorf("%s: %q must be an object with a member for each server", s.place(list.Index), key)
		}
		for name, value := range list.ForEach {
			if name.Type != gjson.String || len(file.Entries) > maxServers {
				break
			}
			if key == "mcp" && !value.IsObject() {
				continue // a setting beside the servers
			}
			r := reader{dialect: detect(s.path, key, root, value), inputs: root.Get("inputs"), place: func(v gjson.Result) string { return s.place(v.Index) }}
			file.add(r.entry(name.Str, value))
		}
	}
	r := reader{place: func(v gjson.Result) string { return s.place(v.Index) }}
	if len(file.Entries) > 0 { // A note on the whole file is made once, on a server that will start if any does.
		e := &file.Entries[max(slices.IndexFunc(file.Entries, func(e Entry) bool { return !e.Disabled && e.Problem == nil }), 0)]
		e.Warnings = slices.Concat(e.Warnings, r.foreignNotes(root, foreignInFile), r.foreignNotes(projectSettings(root, work), foreignInFile))
	}
	file.Shared = Entry{Place: s.place(root.Get("headers").Index), Headers: r.table(root, "headers"), ExtraParams: r.params(root)}
	switch {
	case r.problem != nil:
		return nil, r.problem
	case lists == nil && len(root.Map()) > 0 && !root.Get("headers").Exists() && !root.Get("extra_params").Exists():
		return nil, fmt.Errorf(`%s:1: %w: expected "mcpServers", "servers", "context_servers" or "mcp", or "headers" and "extra_params"`, s.path, ErrNoList)
	}
	return file, nil
}

// add lets a later entry replace an earlier one of its name, as JSON readers do.
func (f *File) add(entry Entry) {
	f.Entries = append(slices.DeleteFunc(f.Entries, func(e Entry) bool { return e.Name == entry.Name }), entry)
}

// serverLists returns the objects that hold servers, and the key that they stand under.
func serverLists(root gjson.Result, work string) (key string, lists []gjson.Result) {
	for _, list := range []gjson.Result{root.Get("mcpServers"), projectSettings(root, work).Get("mcpServers")} {
		if list.Exists() {
			lists = append(lists, list)
		}
	}
	if lists != nil {
		return "mcpServers", lists
	}
	for _, key := range []string{"servers", "context_servers", "mcp_servers", "mcp.servers", "mcp"} {
		if list := root.Get(key); list.Exists() && !isEntry(list) {
			return key, []gjson.Result{list}
		}
	}
	// A snippet from a server's own page often has no key around it.
	members := root.Get("@values").Array()
	if len(members) > 0 && !slices.ContainsFunc(members, func(v gjson.Result) bool { return !isEntry(v) }) {
		return "", []gjson.Result{root}
	}
	return "", nil
}

// projectSettings returns what Claude Code keeps for the working folder.
func projectSettings(root gjson.Result, work string) gjson.Result {
	return root.Get("projects").Get(gjson.Escape(filepath.ToSlash(work)))
}

func isEntry(v gjson.Result) bool {
	return v.Get("command").IsArray() || slices.ContainsFunc([]string{"command", "url", "serverUrl", "httpUrl"}, func(key string) bool {
		return v.Get(key).Type == gjson.String
	})
}

func (s source) parseTOML(string) (*File, error) {
	var document struct {
		Servers map[string]map[string]any `toml:"mcp_servers"`
	}
	if err := toml.Unmarshal([]byte(s.text), &document); err != nil {
		line, cause := syntaxerr.TOML(s.text, err)
		return nil, fmt.Errorf("%s:%d: %s", s.path, line, cause)
	}
	if document.Servers == nil {
		return nil, fmt.Errorf("%s:1: %w: expected tables named [mcp_servers.NAME]", s.path, ErrNoList)
	}
	file, offsets := &File{Path: s.path}, map[string]int{}
	for name, table := range document.Servers {
		if len(file.Entries) > maxServers {
			break
		}
		for _, header := range []string{"mcp_servers", "mcp_servers." + name + "]", `mcp_servers."` + name + `"]`} {
			offsets[name] = max(offsets[name], strings.Index(s.text, header))
		}
		data, err := json.Marshal(table)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.place(offsets[name]), err)
		}
		r := reader{dialect: codex, place: func(gjson.Result) string { return s.place(offsets[name]) }}
		file.Entries = append(file.Entries, r.entry(name, gjson.ParseBytes(data)))
	}
	slices.SortFunc(file.Entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(offsets[a.Name], offsets[b.Name]), cmp.Compare(a.Name, b.Name))
	})
	return file, nil
}
