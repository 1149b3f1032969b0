package skills

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/triptych/triptych/mcpconn/builtin/internal/secretfile"
	"github.com/triptych/triptych/provider/base/textfile"
)

const (
	maxDepth   = 5
	maxVisited = 10_000 // folders under one root, or files of one skill
)

// Found is what a search for skills gave.
type Found struct {
	Skills []Skill
	// Problems name each skill that is broken or doubtful, with its file and line.
	Problems []string
}

// A scan searches folders.
type scan struct {
	Found
	seen    map[string]bool // real paths, since skills are often linked from one folder into another
	visited int
	digest  []byte
}

// Scan finds the skills under some folders, of which any may be missing.
// The digest changes whenever one of their SKILL.md files does.
func Scan(roots ...string) (found Found, digest string) {
	s := scan{seen: map[string]bool{}}
	for _, root := range roots {
		s.visited = 0
		if s.walk(root, 0); s.visited > maxVisited {
			s.Problems = append(s.Problems, fmt.Sprintf("%s has more than the limit of 10,000 folders; the rest were not searched for skills", root))
		}
	}
	return s.Found, fmt.Sprintf("%x", s.digest)
}

func skipped(name string) bool {
	return name == ".git" || name == "node_modules" || name == "__pycache__"
}

func (s *scan) walk(dir string, depth int) {
	real, err := filepath.EvalSymlinks(dir)
	if err != nil || s.seen[real] {
		return
	}
	if s.visited++; s.visited > maxVisited {
		return
	}
	s.seen[real] = true
	entries, err := os.ReadDir(real)
	if errors.Is(err, fs.ErrPermission) {
		s.Problems = append(s.Problems, err.Error())
	}
	if at := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), mainFile) }); at >= 0 {
		if s.add(dir, real, entries[at].Name()); depth > 0 { // A stray file in a root must hide no skill.
			return
		}
	}
	for _, entry := range entries {
		if depth < maxDepth && !skipped(entry.Name()) && (entry.IsDir() || entry.Type()&fs.ModeSymlink != 0) {
			s.walk(filepath.Join(dir, entry.Name()), depth+1)
		}
	}
}

func (s *scan) add(dir, real, file string) {
	place := filepath.Join(dir, file)
	text, err := readRegular(place)
	var skill Skill
	var warning string
	if err == nil {
		skill, warning, err = parse(place, filepath.Base(dir), text)
	}
	if err != nil {
		s.Problems = append(s.Problems, "skipped the skill "+err.Error())
		return
	}
	if warning != "" {
		s.Problems = append(s.Problems, warning)
	}
	sum := sha256.Sum256(fmt.Appendf(s.digest, "%s\x00%s", real, text))
	skill.source, s.digest = folder{real, file, sha256.Sum256([]byte(text)), false}, sum[:]
	s.Skills = append(s.Skills, skill)
}

// readRegular opens no pipe, which would never answer.
func readRegular(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	return textfile.Read(path, maxFileBytes)
}

// A folder holds one skill.
type folder struct {
	dir, main string
	sum       [sha256.Size]byte // of the main file when it was found
	pinned    bool
}

// Pinned returns the skills such that each loads only while its SKILL.md is as it was found, and so as it was trusted.
func (f Found) Pinned() Found {
	f.Skills = slices.Clone(f.Skills)
	for i, skill := range f.Skills {
		if own, local := skill.source.(folder); local {
			own.pinned = true
			f.Skills[i].source = own
		}
	}
	return f
}

func (f folder) read(_ context.Context, name string) (string, error) {
	if name == mainFile { // The user may have linked it from elsewhere.
		text, err := readRegular(filepath.Join(f.dir, f.main))
		if err == nil && f.pinned && sha256.Sum256([]byte(text)) != f.sum {
			return "", errors.New("this skill has changed since the user trusted it")
		}
		return text, err
	}
	if inside, err := filepath.Rel(f.dir, name); err == nil && filepath.IsAbs(name) {
		name = inside
	}
	root, err := os.OpenRoot(f.dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("there is no file %q inside this skill", name)
	}
	if real, _ := filepath.EvalSymlinks(filepath.Join(f.dir, name)); secretfile.Is(name) || secretfile.Is(strings.TrimPrefix(real, f.dir)) {
		return "", fmt.Errorf("%q looks as if it holds secrets, so this tool does not read it", name)
	}
	file, err := root.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := textfile.ReadFrom(file, name, maxFileBytes)
	if strings.ContainsRune(text, 0) {
		return "", fmt.Errorf("%q is not text", name)
	}
	return text, err
}

func (f folder) list() (files []string) {
	_ = fs.WalkDir(os.DirFS(f.dir), ".", func(name string, entry fs.DirEntry, err error) error { // What cannot be listed is left out.
		switch {
		case len(files) > maxVisited:
			return fs.SkipAll
		case err != nil || entry.IsDir() && skipped(entry.Name()):
			return fs.SkipDir
		case !entry.IsDir() && name != f.main && !strings.HasPrefix(entry.Name(), "."):
			files = append(files, name)
		}
		return nil
	})
	return files
}
