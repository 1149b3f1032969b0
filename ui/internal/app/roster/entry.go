package roster

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/serverlist"
	"github.com/triptych/triptych/provider/base/proc"
	"github.com/triptych/triptych/provider/base/userpath"
)

// AddFlags are what `mcp add` puts in an entry beside its endpoint.
type AddFlags struct {
	Env, Headers      []string
	Dir, Transport    string
	OAuth             serverlist.OAuth
	ClientCredentials bool
	KeyFile           string
	// Inputs and Pick are for a registry's server.json.
	Inputs []string
	Pick   int
}

// NewEntry reads "[NAME=]ENDPOINT", "NAME ENDPOINT" or "[NAME] -- COMMAND ARG…".
func NewEntry(args []string, dashAt int, f AddFlags) (entry serverlist.Entry, err error) {
	name := ""
	if len(args) > 1 && dashAt != 0 {
		name, args = args[0], args[1:]
		if err := checkName(name); err != nil {
			return entry, err
		}
		name += "="
	}
	endpoint := args[0]
	if len(args) > 1 {
		endpoint = proc.Join(args...)
	}
	server, err := mcpconn.ParseEndpoint(name + endpoint)
	if name != "" && len(args) == 1 && strings.Contains(endpoint, "${") && (strings.HasPrefix(endpoint, "http://") || strings.HasPrefix(endpoint, "https://")) {
		server, err = mcpconn.Server{Name: strings.TrimSuffix(name, "="), URL: endpoint}, nil // no URL until it is filled in
	}
	if err != nil {
		return entry, err
	}
	if f.Inputs != nil || f.Pick != 0 {
		return entry, errors.New("--input and --pick are for a registry's server.json")
	}
	if strings.HasSuffix(server.URL, "/server.json") {
		return entry, errors.New("that looks like a registry's server.json; download it, and name the file")
	}
	return f.apply(EntryOf(server))
}

func checkName(name string) error {
	if name == "" || strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return fmt.Errorf("%q cannot be a name, which has only letters, digits, - and _; write `triptych mcp add NAME -- COMMAND…`", name)
	}
	return nil
}

// apply lays the flags over an entry.
func (f AddFlags) apply(entry serverlist.Entry) (serverlist.Entry, error) {
	env, envErr := pairs("--env", f.Env, "=")
	headers, headerErr := pairs("--header", f.Headers, ":=")
	oauth, oauthErr := f.signIn()
	if err := cmp.Or(envErr, headerErr, oauthErr); err != nil {
		return entry, err
	}
	entry.Dir, entry.OAuth, entry.Env, entry.Headers = f.Dir, oauth, overlay(entry.Env, env), overlay(entry.Headers, headers)
	switch isURL := entry.URL != ""; {
	case isURL && (entry.Env != nil || f.Dir != ""):
		return entry, errors.New("--env and --cwd are for a command; a URL takes --header")
	case !isURL && (entry.Headers != nil || f.OAuth.ClientID != ""):
		return entry, errors.New("--header and --client-id are for a URL; a command takes --env")
	case isURL && (f.Transport == "http" || f.Transport == "sse"):
		entry.Type = f.Transport
	case f.Transport != "" && (isURL || f.Transport != "stdio"):
		return entry, fmt.Errorf("--transport %s does not suit this endpoint: a URL takes http or sse", f.Transport)
	}
	return entry, nil
}

func (f AddFlags) signIn() (serverlist.OAuth, error) {
	oauth := f.OAuth
	if f.KeyFile != "" {
		path, err := filepath.Abs(userpath.ExpandHome(f.KeyFile))
		if err != nil || !userpath.Exists(path) {
			return oauth, errors.New("--private-key names no file; it takes the path of a key in PEM form")
		}
		oauth.PrivateKey = "${file:" + path + "}"
	}
	if f.ClientCredentials {
		if oauth.GrantType = serverlist.GrantClientCredentials; oauth.ClientID == "" || oauth.ClientSecret+oauth.PrivateKey == "" {
			return oauth, errors.New("--client-credentials needs --client-id, and --client-secret or --private-key")
		}
	}
	return oauth, nil
}

func overlay(table, over map[string]string) map[string]string {
	if table == nil {
		return over
	}
	maps.Copy(table, over)
	return table
}

func pairs(flag string, words []string, separators string) (table map[string]string, err error) {
	for _, word := range words {
		at := strings.IndexAny(word, separators)
		if at <= 0 || strings.ContainsAny(word[:at], " \t") {
			return nil, fmt.Errorf("%s takes NAME%cVALUE", flag, separators[0])
		}
		if table == nil {
			table = map[string]string{}
		}
		table[word[:at]] = strings.TrimLeft(word[at+1:], " ")
	}
	return table, nil
}
