package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/mcpconn/builtin/skills"
	"github.com/triptych/triptych/provider/base/userpath"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/ui/internal/app/trust"
)

// skillServers sets up the library, and returns its server if some folder may hold a skill. It reads none yet.
// Call it once the user's servers have their names, since one of them may be called "skills".
func (a *app) skillServers() ([]mcpconn.Server, error) {
	named := a.cfg.Skills
	if slices.Contains(named, "none") {
		return nil, nil
	}
	for _, folder := range named {
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			return nil, badUsagef("%s: %s is not a folder", a.cfg.Source("skills"), folder)
		}
	}
	own := []string{filepath.Join(a.cfg.Dirs.Config, "skills")}
	if home, err := os.UserHomeDir(); err == nil {
		own = append(own, trust.SkillFolders(home)...)
	}
	a.skills = skills.New(a.roster.ClaimBuiltin("skills"), func() skills.Found {
		first, _ := skills.Scan(named...)
		project, request, err := trust.Skills(a.cfg.Dirs)
		if !a.trusted(request, err) && request != nil {
			project = skills.Found{}
		}
		last, _ := skills.Scan(own...)
		all := slices.Concat(first.Skills, project.Skills, last.Skills)
		for i := range all {
			all[i].Description = a.secrets.String(all[i].Description)
		}
		return skills.Found{Skills: all, Problems: slices.Concat(first.Problems, project.Problems, last.Problems)}
	}, a.skillProblems())
	if !slices.ContainsFunc(slices.Concat(named, trust.SkillFolders(a.cfg.Dirs.Work), own), userpath.Exists) {
		return nil, nil
	}
	return []mcpconn.Server{a.skills.Server()}, nil
}

// skillProblems names each problem on stderr. The screen names only a few, so that a large collection cannot bury the chat.
func (a *app) skillProblems() func(string) {
	const mostOnScreen = 3
	var count atomic.Int32
	return func(problem string) {
		if n := count.Add(1); a.screen == nil || n <= mostOnScreen {
			a.notify("%s", problem)
		} else if n == mostOnScreen+1 {
			a.notify("more skills have problems; /skills lists them all")
		}
	}
}

// offerSkills fits the list of skills to each turn, and keeps the model from those that are only the user's to load.
func (a *app) offerSkills(hub *mcpconn.Hub) session.Interceptor {
	a.skillHub = hub
	return session.Interceptor{Review: func(ctx context.Context, m session.Moment) (v session.Verdict) {
		switch {
		case m.Phase == session.PhaseReady:
			a.skills.Offer(ctx, hub, m.Text, m.Window)
		case m.Phase == session.PhaseBeforeTool && m.Tool.Server == a.skills.Name():
			skill, found := a.skills.Find(gjson.GetBytes(m.Arguments, "name").String())
			if file := gjson.GetBytes(m.Arguments, "file").String(); found && !skill.ForModel && skills.IsMain(file) {
				v.Block = fmt.Sprintf("only the user may load the skill %s", skill.Name)
			}
		}
		return v
	}}
}

// refreshSkills searches the folders again, and takes in the skills of the servers that are ready.
func (a *app) refreshSkills(ctx context.Context) {
	if a.skills != nil {
		a.skills.Forget()
		a.listSkills(ctx)
	}
}

// listSkills makes servers' skills known before the first turn, for /NAME.
func (a *app) listSkills(ctx context.Context) {
	if a.skills != nil {
		a.skills.Offer(ctx, a.skillHub, "", nil)
	}
}
