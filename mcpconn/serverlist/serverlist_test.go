package serverlist

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/triptych/triptych/mcpconn"
)

var testVariables = Variables{Work: "/project", Lookup: func(name string) (string, bool) {
	value, set := map[string]string{"KEY": "k1", "API_KEY": "k2", "EMPTY": "", "TRICKY": "${KEY}"}[name]
	return value, set
}}

// show puts all that matters of a server on one line.
func show(s mcpconn.Server) string {
	if s.Problem != nil {
		return s.Name + ": " + s.Problem.Error()
	}
	text := strings.TrimSpace(fmt.Sprintf("%s %s%s %s", s.Name, s.Command, s.URL, strings.Join(s.Args, ",")))
	for _, part := range [][2]any{
		{"env", s.Env}, {"dir", filepath.ToSlash(s.Dir)}, {"by", s.Transport}, {"headers", s.Headers}, {"timeout", s.Timeout}, {"off", s.Disabled},
		{"only", s.IncludeTools}, {"not", s.ExcludeTools}, {"client", s.OAuth.ClientID + s.OAuth.ClientSecret}, {"scopes", s.OAuth.Scopes},
	} {
		if value := strings.TrimPrefix(fmt.Sprint(part[1]), "map"); !strings.Contains(" [] 0s false ", " "+value+" ") && value != "" {
			text += fmt.Sprintf(" %s=%s", part[0], value)
		}
	}
	return text
}

func showAll(file *File) (lines []string) {
	for _, entry := range file.Entries {
		lines = append(lines, show(entry.Server(testVariables)))
	}
	return lines
}

var dialects = []struct {
	client, path, text string
	want               []string
}{
	{"Claude Desktop", "/c/claude_desktop_config.json",
		`{"globalShortcut": "", "mcpServers": {"b": {"command": "npx", "args": ["-y", "x", 3], "env": {"Mixed_Case": "pa$$word"}}, "a": {"command": "sh", "args": ["-c", "echo $1 ${1} $KEY"]}}}`,
		[]string{"b npx -y,x,3 env=[Mixed_Case:pa$$word]", "a sh -c,echo $1 ${1} $KEY"}},
	{"Claude Code", "/c/.claude.json",
		`{"mcpServers": {"a": {"type": "http", "url": "${BASE:-https://h}/mcp", "headers": {"K": "Bearer ${KEY}", "T": "${TRICKY}${EMPTY}${NO:-${KEY}}"}, "timeout": 60000}},
		  "projects": {"/else": {"mcpServers": {"c": {"command": "c"}}}, "/project": {"mcpServers": {"b": {"type": "sse", "url": "https://h"}}}}}`,
		[]string{"a https://h/mcp by=http headers=[K:Bearer k1 T:${KEY}k1] timeout=1m0s", "b https://h by=sse"}},
	{"Cursor", "/p/.cursor/mcp.json",
		`{"mcpServers": {"a": {"url": "https://h", "auth": {"CLIENT_ID": "id", "CLIENT_SECRET": "${env:KEY}", "scopes": ["r"]}}, "b": {"command": "npx -y 'a b'"}}}`,
		[]string{"a https://h dir=/p client=idk1 scopes=[r]", "b npx -y,a b dir=/p"}},
	{"VS Code", "/p/.vscode/mcp.json", `// mine
		{"inputs": [{"id": "api-key", "password": true}, {"id": "site", "default": "north"},],
		 "servers": {"a": {"type": "stdio", "command": "${workspaceFolder}/run", /* why */ "env": {"K": "${input:api-key}", "S": "${input:site}", "N": 8, "U": null},},},} // end`,
		[]string{"a /p/run env=[K:k2 N:8 S:north] dir=/p"}},
	{"VS Code's settings", "/c/settings.json", `{"mcp": {"servers": {"a": {"command": "a"}}}}`, []string{"a a"}},
	{"Windsurf", "/c/mcp_config.json", `{"mcpServers": {"a": {"serverUrl": "https://h?k=${env:KEY}", "disabledTools": ["rm"]}}}`, []string{"a https://h?k=k1 not=[rm]"}},
	{"Gemini CLI", "/p/.gemini/settings.json",
		`{"mcp": {"allowed": ["a"]}, "mcpServers": {"a": {"httpUrl": "https://h/sse", "headers": {"K": "$KEY-${KEY}"}, "trust": true, "timeout": 5000},
		  "b": {"command": "b", "args": ["$API_KEY", "$lower"], "cwd": "sub", "includeTools": ["x"], "excludeTools": ["y"]}}}`,
		[]string{"a https://h/sse by=http headers=[K:k1-k1] timeout=5s", "b b k2,$lower dir=sub only=[x] not=[y]"}},
	{"Cline", "/c/cline_mcp_settings.json",
		`{"mcpServers": {"a": {"type": "streamableHttp", "url": "https://h", "timeout": 1800, "autoApprove": ["x"]}, "b": {"transportType": "stdio", "command": "b", "disabled": true}}}`,
		[]string{"a https://h by=http timeout=30m0s", "b b off=true"}},
	{"Zed", "/c/settings.json",
		`{"theme": "x", "context_servers": {"a": {"command": {"path": "a", "args": ["1"], "env": {"K": "v"}}, "settings": {}}, "b": {"url": "https://h", "enabled": false}}}`,
		[]string{"a a 1 env=[K:v]", "b https://h off=true"}},
	{"opencode 1", "/c/opencode.jsonc",
		`{"mcp": {"servers": {"type": "local", "command": ["a", "1"], "environment": {"K": "{env:KEY}"}}, "b": {"type": "remote", "url": "https://h", "oauth": false, "enabled": false}}}`,
		[]string{"servers a 1 env=[K:k1]", "b https://h off=true"}},
	{"opencode 2", "/c/opencode.json",
		`{"mcp": {"servers": {"a": {"type": "remote", "url": "https://h", "disabled": true, "oauth": {"clientId": "{env:KEY}", "scope": "r w"}}}}}`,
		[]string{"a https://h off=true client=k1 scopes=[r w]"}},
	{"Crush", "/c/crush.json",
		`{"mcp": {"a": {"type": "http", "url": "https://h", "headers": {"K": "Bearer $KEY"}, "timeout": 1200, "disabled_tools": ["x"]}}}`,
		[]string{"a https://h by=http headers=[K:Bearer k1] timeout=20m0s not=[x]"}},
	{"Codex", "/c/config.toml", `model = "m"
[mcp_servers.z]
command = "z"
args = ["${KEY}"]
env_vars = ["KEY"]
tool_timeout_sec = 90.5
enabled_tools = ["x"]
[mcp_servers.z.env]
A = "b"
[mcp_servers."a.b"]
url = "https://h"
bearer_token_env_var = "KEY"
http_headers = { X = "1" }
env_http_headers = { Y = "API_KEY" }
enabled = false`,
		[]string{"z z ${KEY} env=[A:b KEY:k1] timeout=1m30.5s only=[x]", "a.b https://h headers=[Authorization:Bearer k1 X:1 Y:k2] off=true"}},
	{"a bare snippet", "/c/a.json", `{"a": {"command": "a", "env": {"K": "$KEY", "P": "$UNSET"}}}`, []string{"a a env=[K:k1 P:$UNSET]"}},
}

func TestEveryDialectReadsAndSurvivesAnImport(t *testing.T) {
	for _, d := range dialects {
		t.Run(d.client, func(t *testing.T) {
			file, err := Parse(d.path, d.text, "/project")
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(d.want, showAll(file)); diff != "" {
				t.Fatal(diff)
			}
			stored := Stored(filepath.Join(t.TempDir(), "mcp.json"))
			for _, entry := range file.Entries {
				if err := stored.Add(entry.Anchored("/project")); err != nil {
					t.Fatal(err)
				}
			}
			again, err := stored.Read()
			if err != nil {
				t.Fatal(err)
			}
			for i, entry := range again.Entries {
				was, is := file.Entries[i].Server(testVariables), entry.Server(testVariables)
				if was.Dir, is.Dir = "", ""; show(was) != show(is) {
					t.Errorf("%s became %s", show(was), show(is))
				}
			}
			if saved, _ := os.ReadFile(string(stored)); strings.Contains(string(saved), "k1") || !json.Valid(saved) {
				t.Errorf("saved as %s", saved)
			}
		})
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, d := range dialects {
		text := "\ufeff" + strings.ReplaceAll(d.text, "\n", "\r\n")
		var little, big []byte
		for _, unit := range utf16.Encode([]rune(text)) {
			little, big = append(little, byte(unit), byte(unit>>8)), append(big, byte(unit>>8), byte(unit))
		}
		for _, data := range [][]byte{[]byte(text), little, big} {
			path := filepath.Join(t.TempDir(), filepath.Base(d.path))
			write(t, path, string(data))
			if file, err := Read(path, "/project"); err != nil || len(file.Entries) != len(d.want) {
				t.Errorf("%s: %+v, %v", d.client, file, err)
			}
		}
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestFaultsNameFileLineAndCause(t *testing.T) {
	entry := func(members string) string {
		return "{\"mcpServers\": {\n\"ok\": {\"command\": \"ok\"},\n\"p\": {" + members + "}}}"
	}
	for text, want := range map[string]string{
		entry(`"command" "x"`):                       "f:3:17: invalid character",
		entry(`"command": "C:\Users\s3cret"`):        `f:3:18: a string has a bad escape or a control character; write a backslash as \\`,
		entry(`"command": s3cret`):                   "f:3:18: text needs double quotes",
		"{\n\"mcpServers\": {":                       "the file ends before",
		"\n[1]":                                      "f:2: not a JSON object",
		"{\n\"mcpServers\": []}":                     `f:2: "mcpServers" must be an object`,
		`{"mcpservers": {}}`:                         `no server list: expected "mcpServers"`,
		"{\n\"headers\": 1}":                         `f:2: "headers" must be an object`,
		"[mcp_servers.a]\ncommand = x":               "f:2: ",
		"[mcp_servers.a]\n[mcp_servers.b]\nargs = 1": `b: f:2: "args" must be a list`,
		strings.Repeat("[", 1<<20):                   "limit",

		entry("\"command\": \"x\",\n\"args\": \"-y\""):                 `p: f:4: "args" must be a list`,
		entry(`“command”: "x"`):                                        "f:3:7: a no-break space or a curly quote",
		entry("\"command\": \"caf\xe9\""):                              "f:3: the text is not UTF-8",
		`"mcpServers": {}`:                                             "f:1:13: this is only a part of a list",
		"```json\n{}\n```":                                             "f:1: a Markdown fence",
		entry(`"comand": "x"`):                                         `did you mean "command" for "comand"?`,
		entry(`"url": "localhost:1/mcp"`):                              `p: f:3: its "url" must start with http://`,
		entry(`"url": "http://h", "headers": {"A": "s3cret\n"}`):       `p: f:3: the header "A" has a line break`,
		entry(`"args": []`):                                            `p: f:3: the entry has no "command"`,
		entry(`"type": "ws", "url": "ws://h"`):                         "WebSocket",
		entry(`"command": "x", "timeout": "soon"`):                     `"timeout" must be a number`,
		entry(`"command": "${ONE}", "env": {"A": "${env:TWO}"}`):       "p: f:3: the variable ONE is not set; the variable TWO is not set",
		entry(`"command": "${EMPTY}"`):                                 "empty",
		entry(`"command": "x", "env": {"A": "${input:my-token}"}`):     `"my-token" has no value; set the variable MY_TOKEN`,
		`{"mcp": {"p": {"url": "h", "headers": {"A": "$(op read)"}}}}`: "never run",
	} {
		file, err := Parse("f", text, "")
		got := fmt.Sprint(err)
		if err == nil {
			got = strings.Join(showAll(file), "\n")
		}
		if !strings.Contains(got, want) || strings.Contains(got, "s3cret") {
			t.Errorf("%.100s\ngave %s\nwant %s", text, got, want)
		}
	}
}

func TestAnUnknownKeyNeverStopsAServer(t *testing.T) {
	for member, want := range map[string]string{
		`"excludetools": ["a"]`: `f:1: a key is ignored; did you mean "excludeTools" for "excludetools"?`,
		`"envs": {"A": "b"}`:    `f:1: a key is ignored; did you mean "env" for "envs"?`,
		`"envs": {}`:            "",
		`"disable": false`:      "",
		`"note": "n", "tags": ["t"], "icon": "i", "description": "d", "enabled": true`: "",
	} {
		file, err := Parse("f", `{"mcpServers": {"p": {"command": "x", `+member+`}}}`, "")
		if err != nil {
			t.Fatal(err)
		}
		if server := file.Entries[0].Server(testVariables); server.Problem != nil || strings.Join(server.Warnings, "") != want {
			t.Errorf("%s gave the problem %v and the warnings %q; want only %q", member, server.Problem, server.Warnings, want)
		}
	}
}

func TestValuesFromFiles(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "key"), "from a file\n")
	write(t, filepath.Join(dir, "vars"), "A=loses\nB=b\n")
	file, err := Parse(filepath.Join(dir, "mcp.json"), `{"servers": {"p": {"command": "x", "envFile": "${workspaceFolder}/vars", "env": {"A": "${file:key}"}}}}`, dir)
	if err != nil {
		t.Fatal(err)
	}
	moved := file.Entries[0].Anchored(dir)
	moved.Place = "/elsewhere/mcp.json:1"
	for work, entry := range map[string]Entry{dir: file.Entries[0], "/elsewhere": moved} {
		if got := show(entry.Server(Variables{Work: work})); got != "p x env=[A:from a file B:b]" {
			t.Error(got)
		}
	}
}

func TestEditsKeepTheRestOfTheFile(t *testing.T) {
	stored := Stored(filepath.Join(t.TempDir(), "mcp.json"))
	write(t, string(stored), `// mine
{
  "mcpServers": {
    "a": {
      "command": "a",
      "unknown": 9007199254740993
    }, // about a
    "b": {"command": "b"}, // about b
  }
}
`)
	for _, err := range []error{stored.Add(Entry{Name: "c", URL: "https://h?a&b"}), stored.Remove("b"), stored.SetEnabled("a", false), stored.SetEnabled("c", false), stored.SetEnabled("c", true)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	got, _ := os.ReadFile(string(stored))
	if diff := cmp.Diff(`// mine
{
  "mcpServers": {
    "a": {
      "command": "a",
      "unknown": 9007199254740993,
      "disabled": true
    }, // about a
    // about b
    "c": {
      "url": "https://h?a&b"
    }
  }
}
`, string(got)); diff != "" {
		t.Error(diff)
	}
	if stored.Add(Entry{Name: "a"}) == nil || stored.Remove("b") == nil {
		t.Error("a taken or missing name went unnoticed")
	}
	write(t, string(stored), "{oops")
	err := stored.Add(Entry{Name: "d"})
	if got, _ := os.ReadFile(string(stored)); err == nil || string(got) != "{oops" {
		t.Errorf("%v, and it holds %s", err, got)
	}
}

func FuzzParse(f *testing.F) {
	for _, d := range dialects {
		f.Add(d.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "ile") || strings.Contains(text, `\u`) {
			t.Skip("it might name a file outside the test")
		}
		file, err := Parse("f", text, "/project")
		if err != nil {
			if !strings.HasPrefix(err.Error(), "f:") && !strings.HasPrefix(err.Error(), "f ") {
				t.Errorf("%v names no file", err)
			}
			return
		}
		for _, entry := range file.Entries {
			if s := entry.Server(testVariables); s.Name == "" || s.Problem == nil && s.Command+s.URL == "" {
				t.Errorf("the hub would refuse %+v", s)
			}
			if _, err := json.Marshal(entry.Anchored("/project")); err != nil {
				t.Error(err)
			}
		}
	})
}
