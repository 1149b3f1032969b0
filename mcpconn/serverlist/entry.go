package serverlist

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/kballard/go-shellquote"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider/base/dotenv"
	"github.com/triptych/triptych/provider/base/lazyregexp"
	"github.com/triptych/triptych/provider/base/textfile"
	"github.com/triptych/triptych/provider/base/userpath"
)

const maxValueBytes = 1 << 20

// Entry is one server in the common mcpServers form, its variables unexpanded.
type Entry struct {
	Name  string `json:"-"`
	Place string `json:"-"` // file:line
	// Problem says why the entry is unusable, and Ignored what of it has no effect here.
	Problem error    `json:"-"`
	Ignored []string `json:"-"`
	// Warnings name what looks like a mistake in an entry that can still be used.
	Warnings []string `json:"-"`

	Type         string                     `json:"type,omitempty"`
	Command      string                     `json:"command,omitempty"`
	Args         []string                   `json:"args,omitempty"`
	Env          map[string]string          `json:"env,omitempty"`
	EnvFile      string                     `json:"envFile,omitempty"`
	Dir          string                     `json:"cwd,omitempty"`
	URL          string                     `json:"url,omitempty"`
	Headers      map[string]string          `json:"headers,omitempty"`
	OAuth        OAuth                      `json:"oauth,omitzero"`
	ExtraParams  map[string]json.RawMessage `json:"extra_params,omitempty"`
	Protocol     string                     `json:"protocol,omitempty"`
	Timeout      int64                      `json:"timeout,omitempty"` // milliseconds
	IncludeTools []string                   `json:"includeTools,omitzero"`
	ExcludeTools []string                   `json:"excludeTools,omitempty"`
	Disabled     bool                       `json:"disabled,omitempty"`
}

// OAuth is an entry's sign-in settings.
type OAuth struct {
	ClientID          string   `json:"clientId,omitempty"`
	ClientSecret      string   `json:"clientSecret,omitempty"`
	ClientMetadataURL string   `json:"clientMetadataUrl,omitempty"`
	RedirectURI       string   `json:"redirectUri,omitempty"`
	Scopes            []string `json:"scopes,omitempty"`
	GrantType         string   `json:"grantType,omitempty"`
	PrivateKey        string   `json:"privateKey,omitempty"`
	KeyID             string   `json:"keyId,omitempty"`
	Lenient           bool     `json:"lenient,omitempty"`
}

// GrantClientCredentials is the GrantType of a client that signs in with no user.
const GrantClientCredentials = "client_credentials"

// literal escapes text so that nothing in it is taken for a variable.
func literal(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// Variables is what an entry's ${…} are filled in from.
type Variables struct {
	Lookup func(name string) (string, bool)
	// Work is the working folder.
	Work string
}

// unexpanded returns the server as the entry spells it, for showing.
func (e Entry) unexpanded() mcpconn.Server { return e.server(func(text string) string { return text }) }

// Server fills in the entry's variables. If one is unset, the server has a Problem that names it.
func (e Entry) Server(variables Variables) mcpconn.Server {
	x := expander{Variables: variables, folder: e.folder()}
	s := e.server(x.expand)
	if s.Dir = userpath.ExpandHome(s.Dir); s.Dir == "" && isEditorFolder(x.folder) {
		s.Dir = x.workspace()
	}
	if e.EnvFile != "" {
		s.Env = x.withEnvFile(x.expand(e.EnvFile), s.Env)
	}
	s.Command = userpath.ExpandHome(s.Command)
	// Several clients hand "command" to a shell, so people put arguments in it.
	if _, err := os.Stat(s.Command); err != nil && len(s.Args) == 0 && strings.Contains(s.Command, " ") && !strings.Contains(s.Command, `\`) {
		if words, err := shellquote.Split(s.Command); err == nil && len(words) > 0 {
			s.Command, s.Args = words[0], words[1:]
		}
	}
	for i, arg := range s.Args {
		s.Args[i] = userpath.ExpandHome(arg)
	}
	if s.URL != "" && !strings.Contains(s.URL, "://") {
		x.fail(`its "url" must start with http:// or https://`)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		if strings.ContainsFunc(s.Headers[name], func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) {
			x.fail("the header %q has a line break or a control character in its value", name)
		}
	}
	if s.Command == "" && s.URL == "" && e.Command+e.URL != "" {
		x.fail("its command or URL is empty once variables are filled in")
	}
	if e.Problem == nil && x.faults != nil {
		s = e.unexpanded()
		s.Problem = fmt.Errorf("%s: %s", e.Place, strings.Join(x.faults, "; "))
	}
	return s
}

func (e Entry) server(expand func(string) string) mcpconn.Server {
	table := func(values map[string]string) map[string]string {
		values = maps.Clone(values)
		for _, name := range slices.Sorted(maps.Keys(values)) {
			values[name] = expand(values[name])
		}
		return values
	}
	s := mcpconn.Server{
		Name: e.Name, Warnings: e.Warnings, Command: expand(e.Command), Env: table(e.Env), Dir: expand(e.Dir),
		URL: strings.TrimSpace(expand(e.URL)), Transport: mcpconn.Transport(e.Type), Headers: table(e.Headers), ExtraParams: e.ExtraParams,
		OAuth: mcpconn.OAuth{
			ClientID: expand(e.OAuth.ClientID), ClientSecret: expand(e.OAuth.ClientSecret),
			ClientMetadataURL: expand(e.OAuth.ClientMetadataURL), RedirectURL: expand(e.OAuth.RedirectURI), Scopes: e.OAuth.Scopes,
			ClientCredentials: e.OAuth.GrantType == GrantClientCredentials, PrivateKey: expand(e.OAuth.PrivateKey), KeyID: expand(e.OAuth.KeyID), Lenient: e.OAuth.Lenient,
		},
		Timeout: time.Duration(e.Timeout) * time.Millisecond, Disabled: e.Disabled, Problem: e.Problem,
		IncludeTools: e.IncludeTools, ExcludeTools: e.ExcludeTools, Protocol: e.Protocol,
	}
	for _, arg := range e.Args {
		s.Args = append(s.Args, expand(arg))
	}
	return s
}

// folder returns the folder of the entry's file.
func (e Entry) folder() string {
	folder, _ := filepath.Abs(filepath.Dir(e.Place)) // without a working folder nothing has got this far
	return folder
}

// isEditorFolder reports whether folder holds an editor's settings for the project around it.
func isEditorFolder(folder string) bool {
	home, _ := os.UserHomeDir()
	return slices.Contains([]string{".vscode", ".cursor", ".zed"}, filepath.Base(folder)) && filepath.Dir(folder) != home
}

// expander fills in variables, and collects those that it cannot.
type expander struct {
	Variables
	folder string
	faults []string
}

func (x *expander) fail(format string, args ...any) {
	if fault := fmt.Sprintf(format, args...); len(x.faults) < 10 && !slices.Contains(x.faults, fault) {
		x.faults = append(x.faults, fault)
	}
}

var (
	variable     = lazyregexp.New(`\$\$\{|\$\{(?:[^{}]|\$\{[^{}]*\})*\}`)
	variableName = lazyregexp.New(`^[A-Za-z_]\w*$`)
)

func (x *expander) expand(text string) string {
	if !strings.Contains(text, "${") {
		return text
	}
	return variable().ReplaceAllStringFunc(text, func(word string) string {
		if word == "$${" {
			return "${"
		}
		name, fallback, hasFallback := strings.Cut(word[2:len(word)-1], ":-")
		value, err := x.value(name)
		switch {
		case errors.Is(err, errNoVariable):
			return word
		case hasFallback && value == "":
			return x.expand(fallback)
		case err != nil:
			x.fail("%v", err)
		}
		return value
	})
}

// VariableFor returns the name of the variable that gives an input its value: API_KEY for api-key.
func VariableFor(input string) string {
	return strings.ToUpper(strings.NewReplacer("-", "_", ".", "_", " ", "_").Replace(input))
}

var errNoVariable = errors.New("it is the server's own text, such as ${1}")

func (x *expander) value(name string) (string, error) {
	switch kind, rest, _ := strings.Cut(name, ":"); kind {
	case "env":
		name = cmp.Or(rest, name)
	case "file":
		text, err := textfile.Read(userpath.Within(x.folder, rest), maxValueBytes)
		return strings.TrimSpace(text), err
	case "input":
		name = VariableFor(rest)
		if value, set := x.Lookup(name); set {
			return value, nil
		}
		return "", fmt.Errorf("the input %q has no value; set the variable %s", rest, name)
	case "command", "config":
		return "", errors.New("it takes a value from a command or an editor, which is never run; put the value in a ${VARIABLE}")
	case "userHome":
		return os.UserHomeDir()
	case "workspaceFolder", "workspaceRoot", "cwd":
		return x.workspace(), nil
	case "workspaceFolderBasename":
		return filepath.Base(x.workspace()), nil
	case "pathSeparator", "/":
		return string(filepath.Separator), nil
	}
	if !variableName().MatchString(name) {
		return "", errNoVariable
	}
	if value, set := x.Lookup(name); set {
		return value, nil
	}
	if name == "CLAUDE_PROJECT_DIR" {
		return x.workspace(), nil
	}
	return "", fmt.Errorf("the variable %s is not set", name)
}

func (x *expander) workspace() string {
	if isEditorFolder(x.folder) {
		return filepath.Dir(x.folder)
	}
	return x.Work
}

// withEnvFile lays env over the variables in a file.
func (x *expander) withEnvFile(path string, env map[string]string) map[string]string {
	text, err := textfile.Read(userpath.Within(x.workspace(), path), maxValueBytes)
	if err != nil {
		x.fail("envFile: %v", err)
		return env
	}
	values, err := dotenv.Parse(path, text)
	if err != nil {
		x.fail("envFile: %v", err)
		return env
	}
	maps.Copy(values, env)
	return values
}
