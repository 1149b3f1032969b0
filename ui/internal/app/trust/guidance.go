package trust

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/triptych/triptych/mcpconn/builtin/skills"
	"github.com/triptych/triptych/ui/internal/app/config"
	"github.com/triptych/triptych/ui/internal/app/termtext"
)

// Instructions returns the request of the folder's AGENTS.md, or else of its CLAUDE.md. It is nil if there is none.
func Instructions(dirs config.Dirs) (*Request, error) {
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		file, err := dirs.ProjectFile(name)
		if err != nil {
			return nil, err
		}
		if file == nil || strings.TrimSpace(file.Text) == "" {
			continue
		}
		effects := []string{"give the model these instructions:"}
		for line := range strings.SplitSeq(Tidy(file.Text), "\n") {
			effects = append(effects, "| "+line)
		}
		return &Request{file, effects}, nil
	}
	return nil, nil
}

// Tidy returns instructions as the user is shown them and the model gets them, so that
// no control sequence can hide a part from the one but not the other.
func Tidy(text string) string {
	return strings.TrimSpace(termtext.Clean(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)))
}

// SkillFolders are where the home folder and the working folder keep skills.
func SkillFolders(in string) []string {
	return []string{filepath.Join(in, ".agents", "skills"), filepath.Join(in, ".claude", "skills")}
}

// Skills returns the working folder's skills, and one request for them all. It is nil if there are none.
func Skills(dirs config.Dirs) (skills.Found, *Request, error) {
	if dirs.InHome() {
		return skills.Found{}, nil, nil
	}
	found, digest := skills.Scan(SkillFolders(dirs.Work)...)
	if len(found.Skills) == 0 {
		return found, nil, nil
	}
	file, err := dirs.ProjectText(filepath.Join("{.agents,.claude}", "skills"), digest)
	if err != nil {
		return skills.Found{}, nil, err
	}
	request := &Request{File: file}
	for _, skill := range found.Skills {
		place, _ := filepath.Rel(dirs.Work, skill.Place) // It was found under that folder.
		request.Effects = append(request.Effects, fmt.Sprintf("offer the skill %s (%s): %s", skill.Name, place, skill.Description))
	}
	return found.Pinned(), request, nil
}

// Guidance returns the requests of the folder's files that speak to the model.
func Guidance(dirs config.Dirs) (requests []Request, err error) {
	instructions, err := Instructions(dirs)
	if err != nil {
		return nil, err
	}
	_, offered, err := Skills(dirs)
	for _, request := range []*Request{instructions, offered} {
		if request != nil {
			requests = append(requests, *request)
		}
	}
	return requests, err
}
