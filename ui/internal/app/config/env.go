package config

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider/base/dotenv"
	"github.com/triptych/triptych/provider/base/lazyregexp"
	"github.com/triptych/triptych/provider/base/syntaxerr"
)

// endpointVariables are those by which a .env could redirect a key or start a program.
var endpointVariables = []string{
	"ANTHROPIC_BASE_URL", "AZURE_API_BASE", "AZURE_OPENAI_ENDPOINT", "HF_ENDPOINT", "MCP_CONFIG", "OLLAMA_HOST",
	"OPENAI_API_BASE", "OPENAI_BASE_URL", "TRIPTYCH_BASE_URL", "TRIPTYCH_MODEL", "TRIPTYCH_PROFILE",
}

// Env is the environment laid over the working folder's .env. That file never
// changes the process's own environment, so children don't inherit it.
type Env struct {
	// File is the .env, or nil if there is none.
	File   *ProjectFile
	values map[string]string
}

// LoadEnv reads the working folder's .env.
func LoadEnv(dirs Dirs) (*Env, error) {
	file, err := dirs.ProjectFile(".env")
	if err != nil || file == nil {
		return &Env{}, err
	}
	values, err := dotenv.Parse(file.Path, file.Text)
	if err != nil {
		return nil, err
	}
	return &Env{File: file, values: values}, nil
}

var (
	envLine      = lazyregexp.New(`^\s*(?:export\s+)?(\w+)\s*=\s*([^'\s].*)`)
	envReference = lazyregexp.New(`(?:^|[^\\])\$\{?([A-Z0-9_]+)(:-)?`)
)

// Doubts names the lines of .env that give a key or an endpoint another value than their writer meant.
func (e *Env) Doubts(keyVariables []string) (doubts []string) {
	if e.File == nil {
		return nil
	}
	for i, line := range strings.Split(e.File.Text, "\n") {
		match := envLine().FindStringSubmatch(line)
		if match == nil || os.Getenv(match[1]) != "" || !slices.Contains(keyVariables, match[1]) && !slices.Contains(endpointVariables, match[1]) {
			continue
		}
		place := fmt.Sprintf("%s:%d: %s", e.File.Path, i+1, match[1])
		written, _, _ := strings.Cut(match[2], " #")
		if syntaxerr.LooksPasted(e.values[match[1]]) {
			doubts = append(doubts, place+" has a curly quote or an invisible space, as copied from a web page; type it again")
		} else if used := envReference().FindStringSubmatch(written); used != nil && (e.values[used[1]] == "" || used[2] != "") {
			doubts = append(doubts, place+" has a $, which can refer only to a variable on an earlier line; put the value in single quotes to keep the $")
		}
	}
	return doubts
}

// Lookup returns a variable. An untrusted .env gives keys and plain values, but no address or path.
func (e *Env) Lookup(name string) (string, bool) {
	value, set := os.LookupEnv(name)
	if value != "" {
		return value, true
	}
	if fromFile, found := e.values[name]; found && (e.File.Trusted || !isAddress(name, fromFile)) {
		return fromFile, true
	}
	return value, set
}

// Get is Lookup with "" for a variable that is not set.
func (e *Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Endpoints lists the variables in .env that point the program itself elsewhere.
func (e *Env) Endpoints() []string {
	return slices.DeleteFunc(slices.Clone(endpointVariables), func(name string) bool { return e.values[name] == "" })
}

// Addresses returns the variables in .env that take effect only once it is trusted, as NAME=value.
func (e *Env) Addresses() (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(e.values)) {
		if value := e.values[name]; value != "" && isAddress(name, value) {
			lines = append(lines, name+"="+value)
		}
	}
	return lines
}

// isAddress errs on the wide side, since ${NAME} in a server list or pipeline can be any variable.
func isAddress(name, value string) bool {
	last := strings.ToUpper(name[strings.LastIndex(name, "_")+1:])
	return slices.Contains(endpointVariables, name) || strings.Contains(value, "://") ||
		slices.Contains([]string{"URL", "URI", "HOST", "ENDPOINT", "BASE", "PROXY", "PATH", "DIR", "BIN", "COMMAND", "EDITOR", "VISUAL", "BROWSER", "SHELL"}, last)
}
