package roster

import (
	"fmt"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/serverlist"
	"github.com/triptych/triptych/ui/internal/app/config"
)

// Add starts "[NAME=]ENDPOINT", and saves it for later runs.
func (r *Roster) Add(hub *mcpconn.Hub, endpoint string) (name string, err error) {
	server, err := r.Endpoint(endpoint)
	if err != nil {
		return "", err
	}
	if server.URL != "" { // the headers of --mcp-config are for the servers that it was given with
		server.Headers, server.Problem = nil, nil
	}
	if err = r.Save(server.Name); err == nil {
		err = hub.Add(server)
	}
	if err != nil {
		r.forget(server.Name)
		return "", err
	}
	return server.Name, nil
}

// IsSaved reports whether a server is one of the stored list.
func (r *Roster) IsSaved(name string) bool { return r.Origin(name) == Saved }

// Save adds one of this run's servers to the stored list.
func (r *Roster) Save(name string) error {
	known := r.get(name)
	switch {
	case known.from == Saved:
		return nil
	case known.from == Builtin:
		return fmt.Errorf("%s is built in, and needs no saving", name)
	case known.from == Unknown:
		return fmt.Errorf("no server is called %q", name)
	case known.Problem != nil:
		return known.Problem
	}
	entry := known.Anchored(r.cfg.Dirs.Work)
	if err := r.Stored().Add(entry); err != nil {
		return err
	}
	r.forget(name)
	r.claim(name, entry, Saved)
	return nil
}

// Switch switches a server on or off; a saved one stays so.
func (r *Roster) Switch(hub *mcpconn.Hub, name string, on bool) error {
	hub.SetEnabled(name, on)
	if known := r.get(name); known.from == Saved {
		return r.Stored().SetEnabled(known.Name, on)
	}
	return nil
}

// Remove ends a server, and takes a saved one out of the stored list.
func (r *Roster) Remove(hub *mcpconn.Hub, name string) error {
	switch known := r.get(name); known.from {
	case Builtin:
		return fmt.Errorf("%s is built in; it can be switched off, but not removed", name)
	case Saved:
		if err := r.Stored().Remove(known.Name); err != nil {
			return err
		}
	default:
	}
	r.forget(name)
	hub.Remove(name)
	return nil
}

// AddProject starts the servers of a .mcp.json that has just been trusted.
func (r *Roster) AddProject(hub *mcpconn.Hub, file *config.ProjectFile) error {
	list, err := serverlist.Parse(file.Path, file.Text, r.cfg.Dirs.Work)
	if err != nil {
		return err
	}
	for _, entry := range list.Entries {
		if name := r.nameFor(entry); r.IsSaved(name) {
			r.forget(name)
			hub.Remove(name)
		}
		if server, taken := r.listed(entry, Project); taken {
			if err := hub.Add(server); err != nil {
				return err
			}
		}
	}
	return nil
}
