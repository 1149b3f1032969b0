package roster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider/base/suggest"
)

// shortestStart is the time that a server has to start in, however short the time limit of a call.
const shortestStart = 4 * time.Second

// Connected is the servers of one command, after their first attempt.
type Connected struct {
	*mcpconn.Hub
	Statuses []mcpconn.Status // Those that were late count as failed.
}

// NamedIn returns the one server that a target of the form "SERVER/…" names, or else all of them.
func NamedIn(target string, servers []mcpconn.Server) []mcpconn.Server {
	if i := slices.IndexFunc(servers, func(s mcpconn.Server) bool { return strings.HasPrefix(target, s.Name+"/") }); i >= 0 {
		return servers[i : i+1]
	}
	return servers
}

// Await waits for each server's tools, and with allLists for its resources and prompts too.
func (r *Roster) Await(ctx context.Context, hub *mcpconn.Hub, allLists bool) *Connected {
	limit := max(r.cfg.ToolTimeout(), shortestStart)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	late := hub.Wait(ctx)
	isListing := func(s mcpconn.Status) bool { return allLists && s.State == mcpconn.StateReady && s.Listing }
	for changed := hub.Changed(); ctx.Err() == nil && slices.ContainsFunc(hub.Servers(), isListing); changed = hub.Changed() {
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	c := &Connected{hub, slices.Clone(hub.Servers())}
	for i, s := range c.Statuses {
		if slices.Contains(late, s.Name) || isListing(s) {
			c.Statuses[i].State, c.Statuses[i].Err = mcpconn.StateFailed, fmt.Errorf("timed out after %s with no answer; raise --timeout to wait longer%s", limit, outputTail(hub, s.Name))
		}
	}
	return c
}

// outputTail returns a server's last lines of stderr and junk, which often say what it waits for.
func outputTail(hub *mcpconn.Hub, server string) string {
	var lines []string
	for _, f := range hub.Frames(0) {
		if f.Server == server && (f.Kind == mcpconn.FrameStderr || f.Kind == mcpconn.FrameJunk) {
			lines = append(lines, fmt.Sprintf("\n  %.1000s", f.Data))
		}
	}
	return strings.Join(lines[max(len(lines)-5, 0):], "")
}

// Ready returns the servers that can be used.
func (c *Connected) Ready() []mcpconn.Status {
	return slices.DeleteFunc(slices.Clone(c.Statuses), func(s mcpconn.Status) bool { return s.State != mcpconn.StateReady })
}

// FindTool resolves a tool's name. It refuses a listed server's tool where a server
// of the command line has failed, since that may be the one that the name meant.
func (r *Roster) FindTool(c *Connected, name string) (mcpconn.Tool, error) {
	tool, err := c.Resolve(name)
	if errors.Is(err, mcpconn.ErrUnknownTool) && len(c.Statuses) == 1 && c.Statuses[0].State == mcpconn.StateOff {
		return tool, fmt.Errorf("%s is switched off; start it with --servers %[1]s", c.Statuses[0].Name)
	}
	for _, s := range c.Statuses {
		if err == nil && s.Err != nil && r.NamedForThisRun(s.Name) && !tool.Builtin && !r.NamedForThisRun(tool.Server) {
			return tool, fmt.Errorf("%s failed, and nothing was called in its place; to call the listed server, write %s", s.Name, tool.FullName())
		}
	}
	return tool, err
}

// FindResource finds the one server that lists a URI, else has a template for it, else has resources.
func (c *Connected) FindResource(target string) (server, uri string, err error) {
	servers := c.Ready()
	for _, s := range servers {
		if uri, named := strings.CutPrefix(target, s.Name+"/"); named {
			return s.Name, uri, nil
		}
	}
	for _, offers := range []func(mcpconn.Status) bool{
		func(s mcpconn.Status) bool {
			return slices.ContainsFunc(s.Resources, func(r mcpconn.Resource) bool { return r.URI == target })
		},
		func(s mcpconn.Status) bool {
			return slices.ContainsFunc(s.Templates, func(t mcpconn.Template) bool {
				fixed, _, _ := strings.Cut(t.URITemplate, "{")
				return strings.HasPrefix(target, fixed)
			})
		},
		func(s mcpconn.Status) bool { return gjson.GetBytes(s.Capabilities, "resources").Exists() },
	} {
		var names []string
		for _, s := range servers {
			if offers(s) {
				names = append(names, s.Name)
			}
		}
		if len(names) == 1 {
			return names[0], target, nil
		}
		if len(names) > 1 {
			return "", "", fmt.Errorf("%s may each have it; name one, as in %s/%s", strings.Join(names, " and "), names[0], target)
		}
	}
	return "", "", errors.New("no connected server offers resources, so none has " + target)
}

// FindPrompt finds the one prompt that "NAME" or "SERVER/NAME" means.
func (c *Connected) FindPrompt(name string) (found mcpconn.Prompt, err error) {
	var all, matches []string
	for _, s := range c.Ready() {
		for _, p := range s.Prompts {
			if all = append(all, p.Name); p.Name == name || s.Name+"/"+p.Name == name {
				found, matches = p, append(matches, s.Name+"/"+p.Name)
			}
		}
	}
	if len(matches) == 0 {
		err = fmt.Errorf("unknown prompt %q%s", name, suggest.Hint(name, all))
	} else if len(matches) > 1 {
		err = fmt.Errorf("several prompts are called %q; use one of %s", name, strings.Join(matches, ", "))
	}
	return found, err
}
