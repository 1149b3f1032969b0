package knowledge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/mcpconn/builtin/internal/secretfile"
	"github.com/triptych/triptych/provider/base/suggest"
)

// A Report says what AddFiles did.
type Report struct {
	Added     int    `json:"added"`
	Updated   int    `json:"updated"`
	Unchanged int    `json:"unchanged"`
	Removed   int    `json:"removed"`
	Skipped   []Skip `json:"skipped"`
	// Partial are the files that were added with a part missing.
	Partial []Skip `json:"partial"`
}

// Kept counts the given files that are in the base now.
func (r Report) Kept() int { return r.Added + r.Updated + r.Unchanged }

// A Skip is a file or folder that was left out, in whole or in part, and why.
type Skip struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// A file is one to add. Its name starts with the last part of the path that the user gave.
type file struct{ name, path string }

type adder struct {
	service  Service
	base     string
	byName   map[string]Document
	byOrigin map[string]Document
	Report
}

// AddFiles brings a base up to date with files and folders: it adds what is new
// or changed, and removes what has gone from the folders. progress may be nil.
func AddFiles(ctx context.Context, service Service, base string, paths []string, progress func(done, total int, name string)) (Report, error) {
	a := adder{service: service, base: base, byName: map[string]Document{}, byOrigin: map[string]Document{}, Report: Report{Skipped: []Skip{}, Partial: []Skip{}}}
	var files []file
	var roots []string
	for _, path := range paths {
		root, found, err := a.walk(path)
		if err != nil {
			return a.Report, err
		}
		roots, files = append(roots, root), append(files, found...)
	}
	documents, err := service.Documents(ctx, base)
	if err != nil && !errors.Is(err, errkind.NotFound) {
		return a.Report, err
	}
	for _, d := range documents {
		a.byName[d.Name], a.byOrigin[d.Origin] = d, d
	}
	for i, f := range files {
		if progress != nil {
			progress(i, len(files), f.name)
		}
		if err := a.add(ctx, f); err != nil {
			return a.Report, fmt.Errorf("add %s: %w", f.name, err)
		}
	}
	for _, d := range a.byName {
		under := func(root string) bool { return strings.HasPrefix(d.Origin, root+string(filepath.Separator)) }
		if slices.ContainsFunc(roots, under) && isGone(d.Origin) {
			if err := a.remove(ctx, d); err != nil {
				return a.Report, err
			}
		}
	}
	return a.Report, nil
}

func isGone(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func (a *adder) skip(name string, reason error) {
	if pathError, ok := errors.AsType[*fs.PathError](reason); ok {
		reason = pathError.Err
	}
	a.Skipped = append(a.Skipped, Skip{name, reason.Error()})
}

func (a *adder) walk(given string) (root string, files []file, err error) {
	info, err := os.Stat(given)
	if err != nil {
		return "", nil, fmt.Errorf("cannot add %s: %w", given, errors.Unwrap(err))
	}
	if root, err = filepath.Abs(given); err != nil {
		return "", nil, err
	}
	if !info.IsDir() {
		return root, []file{{filepath.Base(root), root}}, nil
	}
	// The final separator makes the walk enter a root that is a link.
	err = filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		relative := strings.TrimLeft(strings.TrimPrefix(path, root), string(filepath.Separator))
		name := filepath.ToSlash(filepath.Join(filepath.Base(root), relative))
		if err == nil && relative != "" {
			err = leftOut(entry)
		}
		switch {
		case err != nil:
			if a.skip(name, err); entry != nil && entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir():
			files = append(files, file{name, path})
		}
		return nil
	})
	return root, files, err
}

// leftOut says why something in a folder is added only when it is named itself.
func leftOut(entry fs.DirEntry) error {
	const unlessNamed = "; name it to add it"
	switch name := entry.Name(); {
	case strings.HasPrefix(name, "."):
		return errors.New("it is hidden" + unlessNamed)
	case entry.IsDir() && slices.Contains([]string{"node_modules", "__pycache__", "site-packages"}, name):
		return errors.New("it holds installed or generated code" + unlessNamed)
	case entry.Type()&fs.ModeSymlink != 0:
		return errors.New("it is a link" + unlessNamed)
	case !entry.IsDir() && secretfile.Is(name) && formatOf(name) == Text:
		return errors.New("it may hold secrets" + unlessNamed)
	}
	return nil
}

// add returns only errors that would stop the next file too.
func (a *adder) add(ctx context.Context, f file) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	data, err := readFile(f.path)
	if err != nil {
		a.skip(f.name, err)
		return nil
	}
	draft := Draft{Name: a.nameFor(f), Origin: f.path, Digest: digestOf(f.name, data)}
	old, known := a.byName[draft.Name]
	if known && old.Digest == draft.Digest && old.Origin == draft.Origin {
		a.Unchanged++
		return nil
	}
	var document Document
	content, err := extract(ctx, f.name, data)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err == nil {
		draft.Content, draft.Format = content.text, content.format
		document, err = a.service.Add(ctx, a.base, draft)
		if err != nil && !errors.Is(err, errkind.Invalid) && !errors.Is(err, errkind.TooLarge) {
			return err
		}
	}
	if err != nil {
		a.skip(f.name, err)
		if unchanged := strings.HasPrefix(draft.Digest, old.Digest); known && old.Origin == f.path && !unchanged {
			return a.remove(ctx, old) // Its old text must not be cited as if it were still there.
		}
		return nil
	}
	a.byName[document.Name], a.byOrigin[document.Origin] = document, document
	if content.loss != "" {
		a.Partial = append(a.Partial, Skip{f.name, content.loss})
	}
	if known {
		a.Updated++
	} else {
		a.Added++
	}
	return nil
}

// nameFor keeps a file's name however it was reached. A name is taken over
// from a file that is not on this machine, as after a move or from a
// colleague's checkout, but never from one that is.
func (a *adder) nameFor(f file) string {
	if same, ok := a.byOrigin[f.path]; ok {
		return same.Name
	}
	if other, taken := a.byName[f.name]; taken && (other.Origin == "" || !isGone(other.Origin)) {
		return filepath.ToSlash(f.path)
	}
	return f.name
}

func (a *adder) remove(ctx context.Context, d Document) error {
	a.Removed++
	delete(a.byName, d.Name)
	return a.service.RemoveDocument(ctx, a.base, d.ID)
}

// RemoveNamed removes documents by their names, or none of them if one is unknown.
func RemoveNamed(ctx context.Context, service Service, base string, names []string) error {
	documents, err := service.Documents(ctx, base)
	if err != nil {
		return err
	}
	var known []string
	for _, d := range documents {
		known = append(known, d.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%s has no document %q, so nothing was removed%s", base, name, suggest.Hint(name, known))
		}
	}
	for _, d := range documents {
		if slices.Contains(names, d.Name) {
			if err := service.RemoveDocument(ctx, base, d.ID); err != nil {
				return err
			}
		}
	}
	return nil
}
