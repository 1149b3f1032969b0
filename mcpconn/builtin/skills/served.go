package skills

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/mcpconn"
	"github.com/triptych/triptych/provider/base/jsontext"
	"github.com/triptych/triptych/provider/base/textfile"
)

const maxPages = 100

func offersSkills(server mcpconn.Status) bool {
	return server.State == mcpconn.StateReady && gjson.GetBytes(server.Capabilities, "extensions."+gjson.Escape(mcp.ExtensionSkills)).Exists()
}

// listServed reads each skill by itself, so that a broken one hides no other.
func listServed(ctx context.Context, hub *mcpconn.Hub, server string) (found Found) {
	params := []byte("{}")
	for range maxPages {
		page, err := hub.Request(ctx, server, string(mcp.MethodSkillsList), params)
		if err != nil {
			found.Problems = append(found.Problems, fmt.Sprintf("cannot list the skills of %s: %v", server, err))
			break
		}
		for _, item := range gjson.GetBytes(page, "skills").Array() {
			uri := item.Get("uri").Str
			base := strings.TrimSuffix(uri, mainFile)
			skill, _, err := describe(uri, path.Base(base), func(key string) string { return item.Get("frontmatter." + key).String() })
			if err != nil {
				found.Problems = append(found.Problems, fmt.Sprintf("skipped the skill %.200s of %s: %v", uri, server, err))
				continue
			}
			files := served{hub: hub, server: server, base: base}
			if resources := item.Get("resources"); resources.IsArray() {
				files.digests = map[string]string{}
				for _, file := range resources.Array() {
					if name, inside := strings.CutPrefix(file.Get("uri").Str, base); inside {
						files.digests[name] = file.Get("digest").Str
					}
				}
			}
			skill.Server, skill.source = server, files
			found.Skills = append(found.Skills, skill)
		}
		cursor := gjson.GetBytes(page, "nextCursor").Str
		if cursor == "" || len(found.Skills) > maxVisited {
			break
		}
		params = fmt.Appendf(nil, `{"cursor":%s}`, jsontext.Quote(cursor))
	}
	return found
}

// served is a skill whose files are a server's resources.
type served struct {
	hub          *mcpconn.Hub
	server, base string
	digests      map[string]string // by file; nil if the server makes the files as they are read
}

func (s served) list() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.digests)), func(name string) bool { return name == mainFile })
}

func (s served) read(ctx context.Context, name string) (string, error) {
	name = path.Clean(name)
	digest, listed := s.digests[name]
	if !listed && (s.digests != nil || strings.HasPrefix(name, "..") || strings.ContainsAny(name, `%\`)) {
		return "", fmt.Errorf("there is no file %q inside this skill", name)
	}
	contents, err := s.hub.ReadResource(ctx, s.server, s.base+name)
	if err != nil {
		return "", err
	}
	var data []byte
	for _, content := range contents {
		data = append(append(data, content.Text...), content.Data...)
	}
	if listed && !strings.EqualFold(digest, fmt.Sprintf("sha256:%x", sha256.Sum256(data))) {
		return "", fmt.Errorf("%s of %s is not the file that it listed: the digest differs", s.base+name, s.server)
	}
	return textfile.ReadFrom(strings.NewReader(string(data)), name, maxFileBytes)
}
