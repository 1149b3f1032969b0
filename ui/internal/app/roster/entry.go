package roster

import (
	"errors"
	"fmt"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/serverlist"
)

// AddFlags are what `mcp add` puts in an entry beside its endpoint.
type AddFlags struct {
	Env, Headers   []string
	Dir, Transport string
	OAuth          serverlist.OAuth
}

// NewEntry reads "[NAME=]ENDPOINT", "NAME ENDPOINT" or "[NAME] -- COMMAND ARG…".
func NewEntry(args []string, dashAt int, f AddFlags) (entry serverlist.Entry, err error) {
	name := ""
	if len(args) > 1 && dashAt != 0 {
		name, args = args[0], args[1:]
		if name == "" || strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return entry, fmt.Errorf("%q cannot be a name, which has only letters, digits, - and _; write `triptych mcp add NAME -- COMMAND…`", name)
		}
		name += "="
	}
	endpoint := args[0]
	if len(args) > 1 {
		endpoint = shellquote.Join(args...)
	}
	server, err := mcpconn.ParseEndpoint(name + endpoint)
	if name != "" && len(args) == 1 && strings.Contains(endpoint, "${") && (strings.HasPrefix(endpoint, "http://") || strings.HasPrefix(endpoint, "https://")) {
		server, err = mcpconn.Server{Name: strings.TrimSuffix(name, "="), URL: endpoint}, nil // no URL until it is filled in
	}
	if err != nil {
		return entry, err
	}
	entry = EntryOf(server)
	entry.Dir, entry.OAuth = f.Dir, f.OAuth
	if entry.Env, err = pairs("--env", f.Env, "="); err != nil {
		return entry, err
	}
	if entry.Headers, err = pairs("--header", f.Headers, ":="); err != nil {
		return entry, err
	}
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
