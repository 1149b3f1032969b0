package skills

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/internal/tool"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider/base/suggest"
)

// A Library is a run's skills, and the server that offers them. It is safe for concurrent use.
type Library struct {
	name   string
	find   func() Found
	notify func(problem string)
	all    atomic.Pointer[Found]

	mu      sync.Mutex
	local   *Found           // nil until it is first wanted
	served  map[string]Found // by server
	told    map[string]bool  // problems
	server  *server.MCPServer
	offered string // the tool's description
	prompt  string // that it was last fitted to
}

// New returns a library whose server has that name. Find is first called when that server starts, in the background.
func New(name string, find func() Found, notify func(problem string)) *Library {
	return &Library{name: name, find: find, notify: notify, told: map[string]bool{}}
}

// Name is the server's.
func (l *Library) Name() string { return l.name }

// Found returns the skills found so far, by name, and their problems. It never waits.
func (l *Library) Found() Found {
	if all := l.all.Load(); all != nil {
		return *all
	}
	return Found{}
}

// Find returns the skill of that name, or else the one whose folder has it.
func (l *Library) Find(name string) (Skill, bool) {
	all := l.Found().Skills
	name = strings.Trim(name, "/ ")
	at := slices.IndexFunc(all, func(s Skill) bool { return strings.EqualFold(s.Name, name) })
	if at < 0 {
		at = slices.IndexFunc(all, func(s Skill) bool { return filepath.Base(filepath.Dir(s.Place)) == name })
	}
	if at < 0 {
		return Skill{}, false
	}
	return all[at], true
}

// Server returns the in-process server that has the tool.
func (l *Library) Server() mcpconn.Server {
	l.mu.Lock()
	defer l.mu.Unlock()
	hooks := &server.Hooks{}
	hooks.AddBeforeListTools(func(context.Context, any, *mcp.ListToolsRequest) {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.local == nil {
			l.gather()
			l.describe("", nil)
		}
	})
	l.server = tool.Server(l.name, nil, server.WithHooks(hooks))
	l.offered = ""
	return mcpconn.Server{Name: l.name, Builtin: true, InProcess: l.server, NeedsApproval: tool.NeedsApproval(nil)}
}

// Forget makes the next Offer search the folders again.
func (l *Library) Forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.local = nil
}

// gather merges the skills. Of two with one name the first counts, and a server's comes after every folder's.
func (l *Library) gather() {
	if l.local == nil {
		l.local = new(l.find())
	}
	sources := []Found{*l.local}
	for _, name := range slices.Sorted(maps.Keys(l.served)) {
		sources = append(sources, l.served[name])
	}
	var all []Skill
	var problems []string
	byName := map[string]Skill{}
	for _, found := range sources {
		problems = append(problems, found.Problems...)
		for _, skill := range found.Skills {
			if first, taken := byName[strings.ToLower(skill.Name)]; !taken {
				byName[strings.ToLower(skill.Name)], all = skill, append(all, skill)
			} else if !skill.isCopyOf(first) {
				problems = append(problems, fmt.Sprintf("the skill %s hides %s, which has the same name", first.Place, skill.Place))
			}
		}
	}
	slices.SortFunc(all, func(a, b Skill) int { return strings.Compare(a.Name, b.Name) })
	l.all.Store(&Found{all, problems})
	for _, problem := range problems {
		if !l.told[problem] {
			l.told[problem] = true
			l.notify(problem)
		}
	}
}

// describe sets the tool, and reports whether that changed it.
func (l *Library) describe(prompt string, window func() int) (changed bool) {
	if window == nil {
		if l.offered != "" {
			return false
		}
		window = func() int { return 0 }
	}
	l.prompt = cmp.Or(prompt, l.prompt)
	description, schema := catalogue(l.Found().Skills, l.prompt, window)
	if changed = description != l.offered; !changed {
		return false
	}
	if l.offered = description; description == "" {
		l.server.SetTools()
	} else {
		l.server.SetTools(tool.New(tool.Spec{Tool: manifest.Skill, Description: description, Schema: schema}, l.run))
	}
	return true
}

// patience bounds the wait for servers' lists of skills, and then for the hub to take the tool.
const patience = 10 * time.Second

// Offer brings the hub's tool up to date: with the skills of its servers, and with what fits the window for this prompt.
// An empty prompt means the last one. If window is nil, a tool that is on offer stays as it is.
func (l *Library) Offer(ctx context.Context, hub *mcpconn.Hub, prompt string, window func() int) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	l.mu.Lock()
	known := l.served
	l.mu.Unlock()
	served := map[string]Found{}
	for _, status := range hub.Servers() {
		if !offersSkills(status) {
			continue
		}
		found, listed := known[status.Name]
		if !listed || len(found.Skills) == 0 {
			found = listServed(ctx, hub, status.Name)
		}
		served[status.Name] = found
	}
	l.mu.Lock()
	l.served = served
	l.gather()
	started := l.server != nil
	l.mu.Unlock()
	if !started && len(l.Found().Skills) == 0 {
		return
	}
	var own mcpconn.Server
	if !started {
		own = l.Server()
	}
	l.mu.Lock()
	changed, description := l.describe(prompt, window), l.offered
	l.mu.Unlock()
	switch status := l.status(hub); {
	case !started:
		if err := hub.Add(own); err != nil {
			l.notify(err.Error())
			return
		}
	case changed && status.State != mcpconn.StateOff:
		hub.Restart(l.name)
	default:
		return
	}
	l.await(context.WithoutCancel(ctx), hub, description)
}

func (l *Library) status(hub *mcpconn.Hub) mcpconn.Status {
	for _, status := range hub.Servers() {
		if status.Name == l.name {
			return status
		}
	}
	return mcpconn.Status{State: mcpconn.StateOff}
}

func (l *Library) await(ctx context.Context, hub *mcpconn.Hub, description string) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for ctx.Err() == nil {
		changed, status := hub.Changed(), l.status(hub)
		current := len(status.Tools) == 0 && description == "" || len(status.Tools) > 0 && status.Tools[0].Description == description
		if status.State == mcpconn.StateOff || status.State == mcpconn.StateReady && current {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (l *Library) run(ctx context.Context, args *tool.Arguments) (string, error) {
	name, file, query := args.Optional("name"), args.Optional("file"), args.Optional("query")
	skill, found := l.Find(name)
	switch {
	case args.Err != nil:
		return "", args.Err
	case name == "" && query != "":
		return search(l.Found().Skills, query), nil
	case !found:
		var names []string
		for _, skill := range forModel(l.Found().Skills) {
			names = append(names, skill.Name)
		}
		return "", fmt.Errorf("there is no skill %.80q%s\n%s", name, suggest.Hint(name, names), search(l.Found().Skills, name+" "+query))
	case file == "":
		return skill.load(ctx)
	}
	return skill.source.read(ctx, file)
}
