package composer

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/triptych/triptych/provider/base/userpath"
	"github.com/triptych/triptych/ui/internal/app/termtext"
)

const (
	maxIndexedFiles = 20_000
	maxFileChoices  = 200
)

// A fileIndex lists the files under the working folder, once for each "@" that is typed.
type fileIndex struct {
	once  sync.Once
	paths []string
}

// match returns the entries of the folder that prefix names, then files anywhere
// below the working folder that match it loosely. Folders end in a slash.
func (x *fileIndex) match(ctx context.Context, prefix string) []string {
	prefix = filepath.ToSlash(strings.TrimPrefix(prefix, `"`))
	folder, start := path.Split(prefix)
	found := slices.DeleteFunc(listFiles(folder, strings.HasPrefix(start, ".")), func(entry string) bool { return !hasPrefixFold(entry, prefix) })
	if start != "" && !filepath.IsAbs(userpath.ExpandHome(prefix)) {
		x.once.Do(func() { x.paths = walk(ctx) })
		for _, i := range rank(prefix, x.paths) {
			if len(found) >= maxFileChoices {
				break
			}
			if !slices.Contains(found, x.paths[i]) {
				found = append(found, x.paths[i])
			}
		}
	}
	return found[:min(len(found), maxFileChoices)]
}

// listFiles returns the paths in folder, which is "" or ends in a slash.
func listFiles(folder string, hidden bool) (paths []string) {
	dir, err := os.Open(userpath.ExpandHome(folder + "."))
	if err != nil {
		return nil // what cannot be read has no completions
	}
	defer dir.Close()
	entries, _ := dir.ReadDir(maxIndexedFiles)
	for _, entry := range entries {
		name := entry.Name()
		if name[0] == '.' && !hidden || termtext.Clean(name) != name || strings.ContainsAny(name, "\"\n\t") {
			continue
		}
		if entry.IsDir() {
			name += "/"
		}
		paths = append(paths, folder+name)
	}
	slices.Sort(paths)
	return paths
}

// walk goes breadth first, so that the limit costs only the deepest files.
func walk(ctx context.Context) (paths []string) {
	generated := []string{"node_modules", "__pycache__", "venv", "vendor", "target"}
	for folders := []string{""}; len(folders) > 0 && len(paths)+len(folders) < maxIndexedFiles && ctx.Err() == nil; folders = folders[1:] {
		for _, entry := range listFiles(folders[0], false) {
			if !strings.HasSuffix(entry, "/") {
				paths = append(paths, entry)
			} else if !slices.Contains(generated, path.Base(entry)) {
				folders = append(folders, entry)
			}
		}
	}
	return paths
}

// mentionOf writes a path as ReadMentions reads it. A folder is left open, to go on from.
func mentionOf(path string) string {
	switch {
	case strings.Contains(path, " "):
		return `@"` + path + `" `
	case strings.HasSuffix(path, "/"):
		return "@" + path
	default:
		return "@" + path + " "
	}
}
