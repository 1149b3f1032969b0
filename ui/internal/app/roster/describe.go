package roster

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/triptych/triptych/mcpconn/serverlist"
	"github.com/triptych/triptych/provider/redact"
	"github.com/triptych/triptych/ui/internal/app/config"
	"github.com/triptych/triptych/ui/internal/app/termtext"
)

// DescribeProject says what each server of the folder's .mcp.json would start or reach.
func (r *Roster) DescribeProject(file *config.ProjectFile) (lines []string, err error) {
	list, err := serverlist.Parse(file.Path, file.Text, r.cfg.Dirs.Work)
	if err != nil {
		return nil, err
	}
	for _, entry := range list.Entries {
		lines = append(lines, Describe(entry)...)
	}
	return lines, nil
}

// Describe says all that an entry would do, for the user to judge. Its
// command line is whole, since a word that looks like a key may be a program.
func Describe(e serverlist.Entry) []string {
	if e.Problem != nil {
		return []string{fmt.Sprintf("skip %s: %v", termtext.Printable(e.Name), e.Problem)}
	}
	lines := []string{fmt.Sprintf("connect to %s as %s", e.URL, e.Name)}
	if e.URL == "" {
		lines[0] = fmt.Sprintf("start %s: %s", e.Name, shellquote.Join(append([]string{e.Command}, e.Args...)...))
	}
	if e.Disabled {
		lines[0] += " (switched off)"
	}
	detail := func(label, value string) {
		if value != "" {
			lines = append(lines, "  "+label+value)
		}
	}
	table := func(label, separator string, values map[string]string) {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			value := values[name]
			if redact.Sensitive(name) && !strings.Contains(value, "${") {
				value = "(hidden)"
			}
			detail(label, name+separator+value)
		}
	}
	detail("in the folder ", e.Dir)
	detail("with the variables in ", e.EnvFile)
	table("with ", "=", e.Env)
	table("sending ", ": ", e.Headers)
	for _, value := range []string{e.OAuth.ClientID, e.OAuth.ClientSecret, e.OAuth.PrivateKey, e.OAuth.KeyID, e.OAuth.ClientMetadataURL, e.OAuth.RedirectURI} {
		if strings.Contains(value, "${") {
			detail("signing in with ", value)
		}
	}
	if e.OAuth.Lenient {
		detail("signing in ", "leniently")
	}
	detail("speaking only revision ", e.Protocol)
	for _, note := range slices.Concat(e.Warnings, e.Ignored) {
		detail("note: ", note)
	}
	for i, line := range lines {
		lines[i] = termtext.Printable(line)
	}
	return lines
}
