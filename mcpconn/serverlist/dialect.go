package serverlist

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn/internal/wire"
	"github.com/triptych/triptych/provider/base/lazyregexp"
	"github.com/triptych/triptych/provider/base/suggest"
)

// dialect is a family of files, as far as they differ in more than their keys.
type dialect int

const (
	common dialect = iota // Claude, Cursor, VS Code, Windsurf, Zed
	gemini
	cline
	opencode
	crush
	codex
)

func detect(path, key string, root, entry gjson.Result) dialect {
	kind, name := entry.Get("type").Str, filepath.Base(path)
	switch {
	case key == "mcp_servers":
		return codex
	case strings.HasPrefix(key, "mcp.") || key == "mcp":
		if kind == "local" || kind == "remote" || entry.Get("command").IsArray() || strings.Contains(name+root.Get("$schema").Str, "opencode") {
			return opencode
		}
		if key == "mcp" {
			return crush
		}
	case key != "mcpServers":
	case strings.HasPrefix(name, "cline") || entry.Get("autoApprove").Exists() || entry.Get("transportType").Exists():
		return cline
	case name == "settings.json" || name == "gemini-extension.json" || entry.Get("httpUrl").Exists() || entry.Get("trust").Exists():
		return gemini
	}
	return common
}

// reader turns one entry into our own spelling, and keeps the first fault in it.
type reader struct {
	dialect dialect
	inputs  gjson.Result // VS Code's
	place   func(gjson.Result) string
	problem error
}

func (r *reader) fail(at gjson.Result, format string, args ...any) {
	if r.problem == nil {
		r.problem = fmt.Errorf("%s: %s", r.place(at), fmt.Sprintf(format, args...))
	}
}

// first returns the first of the keys that has a value.
func first(object gjson.Result, keys ...string) (string, gjson.Result) {
	for _, key := range keys {
		if value := object.Get(key); value.Type != gjson.Null {
			return key, value
		}
	}
	return "", gjson.Result{}
}

func (r *reader) entry(name string, v gjson.Result) Entry {
	e := Entry{Name: name, Place: r.place(v)}
	if !v.IsObject() {
		r.fail(v, `an entry must be an object, such as {"command": "…"} or {"url": "…"}`)
	}
	r.readCommand(&e, v)
	r.readRemote(&e, v)
	e.ExtraParams, e.Timeout = r.params(v), r.timeout(v)
	if e.Protocol = r.text(v, "protocol", "protocolVersion"); e.Protocol != "" && unicode.IsLetter(rune(e.Protocol[0])) {
		e.Protocol = "" // Some clients name the transport by this key.
	} else if err := wire.CheckProtocol(e.Protocol); err != nil {
		r.fail(v, "%v", err)
	}
	e.Disabled = v.Get("disabled").Bool() || v.Get("enabled").Type == gjson.False
	e.IncludeTools, e.ExcludeTools = r.list(v, "includeTools", "enabled_tools"), r.list(v, "excludeTools", "disabled_tools", "disabledTools")
	switch kind := strings.ToLower(r.text(v, "type", "transportType")); {
	case strings.TrimSpace(name) == "":
		e.Name = "unnamed"
		r.fail(v, "the server's name is empty")
	case e.Command == "" && e.URL == "":
		// Zed's extensions and switched-off defaults have neither, and are no fault.
		_, mark := first(v, "settings", "source")
		e.Disabled = e.Disabled || mark.Exists()
		r.fail(v, `the entry has no "command" and no "url"%s`, typoHint(v, "command", "url"))
	case kind == "ws" || kind == "websocket":
		r.fail(v, "the WebSocket transport is not supported")
	case e.URL == "" || e.Command != "" && (kind == "" || kind == "stdio" || kind == "local"):
		e.URL = ""
	case kind == "sse":
		e.Command, e.Args, e.Type = "", nil, "sse"
	case strings.Contains(kind, "http") || v.Get("httpUrl").Exists():
		e.Command, e.Args, e.Type = "", nil, "http"
	}
	if hint := typoHint(v, "args", "env", "headers", "disabled", "includeTools", "excludeTools"); hint != "" {
		e.Warnings = append(e.Warnings, e.Place+": a key is ignored"+hint)
	}
	e.Warnings = append(e.Warnings, r.foreignNotes(v, foreignInEntry)...)
	for _, key := range []string{"autoApprove", "alwaysAllow", "trust"} {
		if value := v.Get(key); value.Type == gjson.True || value.Get("#").Int() > 0 {
			e.Ignored = append(e.Ignored, key+" is not imported; see --allow")
		}
	}
	if v.Get("headersHelper").Exists() {
		e.Ignored = append(e.Ignored, `headersHelper is not run; give "headers" a ${VARIABLE}`)
	}
	e.Problem = r.problem
	return e
}

// typoHint points out a key that is one typo away from a wanted key that the object lacks, unless it says nothing.
// It may still be some client's own, as "envs" is.
func typoHint(object gjson.Result, wanted ...string) string {
	for key, value := range object.ForEach {
		if len(key.Str) > 32 || slices.Contains([]string{"{}", "[]", "false", "null"}, value.Raw) {
			continue
		}
		for _, name := range wanted {
			if !object.Get(name).Exists() && suggest.OneSlip(key.Str, name) {
				return fmt.Sprintf("; did you mean %q for %q?", name, key.Str)
			}
		}
	}
	return ""
}

func (r *reader) readCommand(e *Entry, v gjson.Result) {
	switch command := v.Get("command"); {
	case command.IsObject(): // older Zed
		v, e.Command = command, r.text(command, "path")
	case command.IsArray():
		if words := r.list(v, "command"); len(words) > 0 {
			e.Command, e.Args = words[0], words[1:]
		}
	default:
		e.Command = r.text(v, "command")
	}
	e.Args = append(e.Args, r.list(v, "args")...)
	e.Env, e.Dir, e.EnvFile = r.table(v, "env", "environment"), r.text(v, "cwd"), r.text(v, "envFile")
	for _, name := range v.Get("env_vars").Array() {
		name := cmp.Or(name.Get("name").Str, name.Str)
		e.Env = with(e.Env, name, "${"+name+":-}")
	}
}

func (r *reader) readRemote(e *Entry, v gjson.Result) {
	e.URL, e.Headers = r.text(v, "httpUrl", "serverUrl", "url"), r.table(v, "headers", "http_headers")
	for header, variable := range r.table(v, "env_http_headers") {
		e.Headers = with(e.Headers, header, "${"+variable+"}")
	}
	if variable := r.text(v, "bearer_token_env_var"); variable != "" {
		e.Headers = with(e.Headers, "Authorization", "Bearer ${"+variable+"}")
	}
	e.OAuth = OAuth{
		ClientID:          r.text(v, "oauth.clientId", "oauth.client_id", "auth.CLIENT_ID", "oauth_client_id"),
		ClientSecret:      r.text(v, "oauth.clientSecret", "oauth.client_secret", "auth.CLIENT_SECRET", "oauth_client_secret"),
		ClientMetadataURL: r.text(v, "oauth.clientMetadataUrl"),
		RedirectURI:       r.text(v, "oauth.redirectUri", "oauth.redirect_uri"),
		GrantType:         r.text(v, "oauth.grantType", "oauth.grant_type"),
		PrivateKey:        r.text(v, "oauth.privateKey", "oauth.private_key"),
		KeyID:             r.text(v, "oauth.keyId", "oauth.key_id"),
		Lenient:           v.Get("oauth.lenient").Bool(),
	}
	if !slices.Contains([]string{"", "authorization_code", GrantClientCredentials}, e.OAuth.GrantType) {
		r.fail(v.Get("oauth"), `"grantType" must be "authorization_code" or %q`, GrantClientCredentials)
	}
	if _, port := first(v, "oauth.callbackPort", "oauth_callback_port"); port.Int() > 0 && e.OAuth.RedirectURI == "" {
		e.OAuth.RedirectURI = fmt.Sprintf("http://localhost:%d/callback", port.Int())
	}
	_, scopes := first(v, "oauth.scopes", "oauth.scope", "auth.scopes", "scopes")
	for _, scope := range scopes.Array() {
		e.OAuth.Scopes = append(e.OAuth.Scopes, strings.Fields(scope.Str)...)
	}
}

func with(table map[string]string, key, value string) map[string]string {
	if table == nil {
		table = map[string]string{}
	}
	table[key] = value
	return table
}

// timeout returns milliseconds.
func (r *reader) timeout(v gjson.Result) int64 {
	key, value := first(v, "tool_timeout_sec", "timeout.execution", "timeout.request", "timeout")
	if !value.Exists() || value.IsObject() {
		return 0
	}
	const year = 365 * 24 * 3600 * 1000
	limit := value.Float()
	if !(limit > 0) {
		if value.Type != gjson.Number || limit < 0 {
			r.fail(value, "%q must be a number above 0", key)
		}
		return 0
	}
	// Where the file does not give its unit away, nobody means less than a second.
	if r.dialect == codex || r.dialect == crush || r.dialect == cline && limit <= 3600 || limit < 1000 {
		limit *= 1000
	}
	return int64(min(max(limit, 1000), year))
}

func (r *reader) params(v gjson.Result) (params map[string]json.RawMessage) {
	if key, value := first(v, "extra_params"); value.Exists() && json.Unmarshal([]byte(value.Raw), &params) != nil {
		r.fail(value, "%q must be an object", key)
	}
	return params
}

func (r *reader) text(object gjson.Result, keys ...string) string {
	key, value := first(object, keys...)
	if value.Exists() && value.Type != gjson.String {
		r.fail(value, "%q must be a string", key)
	}
	return r.rewriteVariables(value.Str, false)
}

func (r *reader) list(object gjson.Result, keys ...string) []string {
	key, value := first(object, keys...)
	if !value.Exists() {
		return nil
	}
	items := value.Array()
	if !value.IsArray() || slices.ContainsFunc(items, func(item gjson.Result) bool { return item.Type == gjson.JSON || item.Type == gjson.Null }) {
		r.fail(value, `%q must be a list of strings, such as ["a", "b"]`, key)
	}
	list := make([]string, len(items))
	for i, item := range items {
		list[i] = r.rewriteVariables(item.String(), false)
	}
	return list
}

func (r *reader) table(object gjson.Result, keys ...string) (table map[string]string) {
	key, value := first(object, keys...)
	if value.Exists() && !value.IsObject() && value.Raw != "[]" {
		r.fail(value, `%q must be an object, such as {"NAME": "value"}`, key)
		return nil
	}
	for name, item := range value.ForEach {
		if item.Type == gjson.JSON {
			r.fail(item, "%q in %q must be a string", name.Str, key)
		} else if item.Type != gjson.Null {
			table = with(table, name.Str, r.rewriteVariables(item.String(), true))
		}
	}
	return table
}

var (
	opencodeVariable = lazyregexp.New(`\$?\{((?:env|file):[^}]+)\}`)
	bareVariable     = lazyregexp.New(`\$[A-Za-z_]\w*`)
	wholeVariable    = lazyregexp.New(`^(\w+ )?\$([A-Z][A-Z0-9_]+)$`)
	shellCommand     = lazyregexp.New(`\$\(.*\)`)
	input            = lazyregexp.New(`\$\{input:[^}:]+\}`)
)

// rewriteVariables writes the dialect's variables as ${…}. A setting is the value of a
// variable or header, where no shell will see it.
func (r *reader) rewriteVariables(text string, setting bool) string {
	if !strings.ContainsAny(text, "${") {
		return text
	}
	switch r.dialect {
	case codex:
		return literal(text)
	case opencode:
		return opencodeVariable().ReplaceAllString(text, "$${$1}")
	case gemini, crush:
		if setting && r.dialect == crush {
			text = shellCommand().ReplaceAllLiteralString(text, "${command:shell}")
		}
		return bareVariable().ReplaceAllStringFunc(text, func(word string) string {
			if word != strings.ToUpper(word) { // if unset, it is more likely part of a password or script
				return "${" + word[1:] + ":-" + word + "}"
			}
			return "${" + word[1:] + "}"
		})
	case common, cline:
	}
	if setting {
		text = wholeVariable().ReplaceAllString(text, "$1$${$2:-$$$2}")
	}
	return input().ReplaceAllStringFunc(text, func(word string) string {
		for _, declared := range r.inputs.Array() {
			if word == "${input:"+declared.Get("id").Str+"}" && declared.Get("default").Exists() {
				return strings.TrimSuffix(word, "}") + ":-" + declared.Get("default").String() + "}"
			}
		}
		return word
	})
}
