package toolview

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/ui/internal/app/termtext"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

// A member is one name and value of a JSON object.
type member struct {
	name  string
	value gjson.Result
}

func membersOf(object gjson.Result) (members []member) {
	for name, value := range object.ForEach {
		members = append(members, member{name.Str, value})
	}
	return members
}

// key is the name as the lists below spell it, so that oldText is old_text too.
func (m member) key() string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return r
	}, strings.ToLower(m.name))
}

func (m member) is(keys ...string) bool { return slices.Contains(keys, m.key()) }

func (m member) isText() bool { return m.value.Type == gjson.String }

// How much an argument says about a call, the most first.
const (
	rankAction  = iota // what is run, asked or fetched
	rankPath           // what it is done to
	rankText           // any other text, or a list of some
	rankPlace          // where it is done
	rankSetting        // numbers and switches, which mean nothing without their names
)

func (m member) rank() int {
	switch {
	case !m.isText() && m.value.Get("0").Type != gjson.String:
		return rankSetting
	case m.is("command", "cmd", "script", "code", "query", "sql", "pattern", "url", "uri", "question", "message"):
		return rankAction
	case m.is("repo", "repopath", "repository", "cwd", "workdir", "workingdir", "workingdirectory", "root", "workspace", "projectpath") && m.holdsPath():
		return rankPlace
	case m.holdsPath():
		return rankPath
	}
	return rankText
}

// holdsPath reports whether the value is a file's or folder's path, or a list of them.
func (m member) holdsPath() bool {
	text, key := m.value.Str, m.key()
	if m.value.IsArray() {
		text = m.value.Get("0").Str
	}
	const longestPath = 4096
	if text == "" || len(text) > longestPath || strings.Contains(text, "\n") || strings.Contains(text, "://") {
		return false
	}
	named := slices.ContainsFunc([]string{"path", "paths", "file", "files", "filename", "dir", "directory"}, func(end string) bool { return strings.HasSuffix(key, end) })
	return named || (filepath.IsAbs(text) || strings.HasPrefix(text, "~/")) && !strings.Contains(text, " ")
}

// brief is the value in a few words, or "" if it is empty.
func (m member) brief() string {
	switch value := m.value; {
	case m.isText() && m.holdsPath():
		return termtext.OneLine(shortPath(value.Str), lineBytes)
	case m.isText() && strings.Contains(value.Str, "\n\n"): // A blank line follows a title, as in a commit's message.
		title, _, _ := strings.Cut(strings.TrimSpace(value.Str), "\n\n")
		return termtext.OneLine(title, lineBytes) + " …"
	case m.isText():
		return termtext.OneLine(value.Str, lineBytes)
	case value.IsArray():
		return briefList(m)
	case value.IsObject():
		return briefObject(value, nil)
	case value.Type == gjson.Null:
		return ""
	default:
		return termtext.OneLine(value.Raw, lineBytes)
	}
}

func briefList(m member) string {
	const named = 3
	items := m.value.Array()
	if len(items) > 0 && items[0].Type == gjson.JSON {
		return look.Plural(len(items), "item")
	}
	var briefs []string
	for _, item := range items[:min(len(items), named)] {
		if len(items) > 1 && m.holdsPath() {
			item.Str = filepath.Base(item.Str)
		}
		briefs = append(briefs, member{m.name, item}.brief())
	}
	if len(items) > named {
		briefs = append(briefs, fmt.Sprintf("%d more", len(items)-named))
	}
	return strings.Join(briefs, ", ")
}

// briefObject lists an object's plain values, but for those that leave out reports.
// Long texts come last, so that a narrow row still shows the figures.
func briefObject(object gjson.Result, leaveOut func(member) bool) string {
	const longText = 16
	var short, long string
	for name, value := range object.ForEach {
		m := member{name.Str, value}
		switch {
		case value.Type == gjson.JSON || m.brief() == "" || leaveOut != nil && leaveOut(m):
		case len(value.Str) > longText:
			long += ", " + m.name + " " + m.brief()
		default:
			short += ", " + m.name + " " + m.brief()
		}
		if len(short)+len(long) > lineBytes {
			break
		}
	}
	return termtext.OneLine(strings.TrimPrefix(short+long, ", "), lineBytes)
}

// A shape is what a call's arguments would do to a file.
type shape struct {
	path        string       // the file, if one is named
	edits       []change     // replacements within it
	content     gjson.Result // its whole new text
	contentName string
	patch       string   // a unified diff
	others      []member // the path, and all that is none of the above
}

func shapeOf(arguments gjson.Result) shape {
	var s shape
	members := membersOf(arguments)
	if at := slices.IndexFunc(members, func(m member) bool { return m.isText() && m.rank() == rankPath }); at >= 0 {
		s.path = members[at].value.Str
	}
	if edit, rest, found := editIn(members); found {
		s.edits, members = []change{edit}, rest
	}
	for _, m := range members {
		switch edits := editsIn(m.value); {
		case edits != nil:
			s.edits = append(s.edits, edits...)
		case m.isText() && s.patch == "" && !m.is(contentKeys...) && isDiff(m.value.Str):
			s.patch = m.value.Str
		case m.isText() && s.path != "" && !s.content.Exists() && m.is(contentKeys...):
			s.content, s.contentName = m.value, m.name
		default:
			s.others = append(s.others, m)
		}
	}
	return s
}

var contentKeys = []string{"content", "contents", "text", "filetext", "filecontent", "newcontent", "data", "body"}

func (s shape) changes() []change {
	if s.patch != "" {
		return append(slices.Clip(s.edits), change{patch: s.patch})
	}
	return s.edits
}

// editIn finds an old and a new text among members, and returns the rest.
func editIn(members []member) (edit change, rest []member, found bool) {
	pairs := [][2]string{{"old", "new"}, {"search", "replace"}, {"find", "replace"}, {"original", "replacement"}}
	for i, before := range members {
		for _, pair := range pairs {
			ending, isOld := strings.CutPrefix(before.key(), pair[0])
			// An old and a new name or path are a renaming, which reads better as it is.
			if !isOld || !before.isText() || !slices.Contains([]string{"", "text", "string", "str", "content", "code"}, ending) {
				continue
			}
			if j := slices.IndexFunc(members, func(m member) bool { return m.isText() && m.key() == pair[1]+ending }); j >= 0 {
				rest = slices.Delete(slices.Clone(members), max(i, j), max(i, j)+1)
				return change{before: before.value.Str, after: members[j].value.Str}, slices.Delete(rest, min(i, j), min(i, j)+1), true
			}
		}
	}
	return change{}, members, false
}

// editsIn returns a list's edits, or nil unless each of its items is one.
func editsIn(list gjson.Result) (edits []change) {
	if !list.IsArray() {
		return nil
	}
	for _, item := range list.ForEach {
		edit, rest, found := editIn(membersOf(item))
		if !found {
			return nil
		}
		edit.options = rest
		edits = append(edits, edit)
	}
	return edits
}

var folders = sync.OnceValues(func() (work, home string) {
	work, _ = os.Getwd()
	home, _ = os.UserHomeDir()
	return work, home
})

func isHere(path string) bool { return shortPath(path) == "." }

// shortPath keeps the end of a path, which is what tells one file from the next.
func shortPath(path string) string {
	const longest = 32
	work, home := folders()
	if filepath.IsAbs(path) {
		if within, err := filepath.Rel(work, path); err == nil && filepath.IsLocal(within) {
			return within
		}
		if within, err := filepath.Rel(home, path); err == nil && filepath.IsLocal(within) && within != "." {
			path = filepath.Join("~", within)
		}
	}
	parts := strings.Split(filepath.ToSlash(path), "/")
	if len(path) <= longest || len(parts) <= 3 {
		return path
	}
	return "…/" + strings.Join(parts[len(parts)-2:], "/")
}
