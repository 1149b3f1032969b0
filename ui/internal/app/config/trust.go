package config

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/triptych/triptych/provider/base/statefile"
	"github.com/triptych/triptych/provider/base/textfile"
)

// A ProjectFile is a file found in the working folder. Use its Text, never the
// file again: that text is what the user trusts.
type ProjectFile struct {
	Path, Text string
	Trusted    bool
	// Changed says that the user trusted an earlier version.
	Changed bool

	digests statefile.File[map[string]string]
}

// ProjectFile reads a file in the working folder, or returns nil if there is none.
func (d Dirs) ProjectFile(name string) (*ProjectFile, error) {
	path := filepath.Join(d.Work, name)
	// Python users often have a folder called .env, and a pipe would never end.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, nil //nolint:nilerr // a file that can't be found has no effect
	}
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	return d.ProjectText(name, text)
}

// InHome reports whether the working folder is the home folder, whose files are the user's own.
func (d Dirs) InHome() bool {
	home, _ := os.UserHomeDir() // Without one, the answer is no.
	there, errThere := os.Stat(home)
	here, errHere := os.Stat(d.Work)
	return errThere == nil && errHere == nil && os.SameFile(here, there)
}

// ProjectText is ProjectFile for a text that stands for something in the working folder.
func (d Dirs) ProjectText(name, text string) (*ProjectFile, error) {
	path := filepath.Join(d.Work, name)
	if folder, err := filepath.EvalSymlinks(d.Work); err == nil {
		path = filepath.Join(folder, name)
	}
	file := &ProjectFile{Path: path, Text: text, digests: statefile.File[map[string]string]{Path: d.DataFile("trust.json")}}
	digests, err := file.digests.Read()
	if err != nil {
		return nil, err
	}
	file.Trusted = digests[path] == file.digest()
	file.Changed = digests[path] != "" && !file.Trusted
	return file, nil
}

// Trust lets this version of the file take effect from now on.
func (f *ProjectFile) Trust() error {
	f.Trusted, f.Changed = true, false
	return f.digests.Update(func(digests *map[string]string) {
		if *digests == nil {
			*digests = map[string]string{}
		}
		(*digests)[f.Path] = f.digest()
	})
}

// Revoke forgets that any version of the file was trusted.
func (f *ProjectFile) Revoke() error {
	f.Trusted, f.Changed = false, false
	return f.digests.Update(func(digests *map[string]string) { delete(*digests, f.Path) })
}

func (f *ProjectFile) digest() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(f.Text))) }
