package roster

import (
	"fmt"
	"net/url"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider/base/proc"
)

// WrittenEndpoint returns a server's URL or command line as it was written, or why it cannot be changed here.
func (r *Roster) WrittenEndpoint(name string) (string, error) {
	switch known := r.get(name); {
	case known.from == Unknown:
		return "", fmt.Errorf("no server is called %q", name)
	case known.from == Builtin:
		return "", fmt.Errorf("%s is built in, and has no endpoint", name)
	case known.from != Saved && known.from != CommandLine, known.Problem != nil:
		return "", fmt.Errorf("%s is written in %s; edit it there", name, known.Place)
	case known.URL != "":
		return known.URL, nil
	default:
		return proc.Join(append([]string{known.Command}, known.Args...)...), nil
	}
}

// Move starts a server again at another endpoint, and keeps the rest of its entry. A saved one stays there.
func (r *Roster) Move(hub *mcpconn.Hub, name, endpoint string) error {
	if _, err := r.WrittenEndpoint(name); err != nil {
		return err
	}
	to, err := mcpconn.ParseEndpoint("name=" + endpoint)
	if err != nil {
		return err
	}
	known := r.get(name)
	entry, headers := known.Entry, known.Headers
	if known.from == CommandLine {
		headers = r.shared.Headers
	}
	if (len(headers) > 0 || entry.OAuth.ClientSecret+entry.OAuth.PrivateKey != "") && to.URL != "" && origin(to.URL) != origin(entry.URL) {
		return fmt.Errorf("%s has headers or a secret that are not for %s; add that as a new server", name, origin(to.URL))
	}
	entry.Type, entry.Command, entry.Args, entry.URL = "", to.Command, to.Args, to.URL
	if to.URL != "" && known.URL != "" {
		entry.Type = known.Type
	}

	var server mcpconn.Server
	if known.from == Saved {
		entry = entry.Anchored(r.cfg.Dirs.Work)
		if err := r.Stored().SetEndpoint(entry); err != nil {
			return err
		}
		r.forget(name)
		server, _ = r.listed(entry, Saved)
		server.Disabled = false
	} else {
		r.forget(name)
		if server, err = r.Endpoint(name + "=" + endpoint); err != nil {
			r.claim(name, known.Entry, known.from)
			return err
		}
	}
	hub.Remove(name)
	return hub.Add(server)
}

func origin(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host
}
