package oauth

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/triptych/triptych/provider/base/privatefile"
	"github.com/triptych/triptych/provider/base/statefile"
)

// store keeps one server's grant in a folder that has a private file for each
// issuer. With no folder it keeps nothing.
type store struct{ dir, key string }

type issuerFile struct {
	Version int    `json:"version"`
	Issuer  string `json:"issuer"`
	// Grants is by the digest of a server's URL, which may hold a key.
	Grants map[string]*grant `json:"grants"`
}

func newStore(dir, server string) store { return store{dir, digest(strings.TrimSuffix(server, "/"))} }

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

func (s store) path(issuer string) string { return filepath.Join(s.dir, digest(issuer)+".json") }

func (s store) locked(work func() error) error {
	if s.dir == "" {
		return work()
	}
	return privatefile.WithLock(s.path(""), work)
}

// find returns the server's grant, or nil and what was wrong with the files.
func (s store) find() (_ *grant, fault error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		file, err := readIssuer(filepath.Join(s.dir, entry.Name()))
		if err != nil {
			fault = err
		} else if g := file.Grants[s.key]; g != nil {
			g.Issuer = file.Issuer
			return g, nil
		}
	}
	return nil, fault
}

func readIssuer(path string) (issuerFile, error) {
	return statefile.Load[issuerFile](path, "remove the file and sign in again")
}

// save replaces the server's grant, or with nil removes it. Call it while locked.
func (s store) save(g *grant) error {
	if s.dir == "" {
		return nil
	}
	if old, _ := s.find(); old != nil && (g == nil || g.Issuer != old.Issuer) { // a broken file is left alone
		if err := s.put(old.Issuer, nil); err != nil {
			return err
		}
	}
	if g == nil {
		return nil
	}
	return s.put(g.Issuer, g)
}

func (s store) put(issuer string, g *grant) error {
	file, err := readIssuer(s.path(issuer))
	if err != nil {
		return err
	}
	if file.Grants == nil {
		file.Grants = map[string]*grant{}
	}
	if file.Grants[s.key] = g; g == nil {
		delete(file.Grants, s.key)
	}
	if len(file.Grants) == 0 {
		return os.Remove(s.path(issuer))
	}
	return statefile.Save(s.path(issuer), issuerFile{statefile.Version, issuer, file.Grants})
}

// lenientServers lists the digests of the servers whose issuer the user has accepted as it is.
// It outlasts their grants. Its name does not end in .json, as those of the issuers' files do.
func (a *Account) lenientServers() statefile.File[[]string] {
	return statefile.File[[]string]{Path: filepath.Join(a.config.Dir, "lenient")}
}

func (a *Account) isLenient() (bool, error) {
	if a.config.Lenient || a.config.Dir == "" {
		return a.config.Lenient, nil
	}
	servers, err := a.lenientServers().Read()
	return slices.Contains(servers, a.store.key), err
}

func (a *Account) rememberLenient() error {
	if a.config.Dir == "" {
		return nil
	}
	return a.lenientServers().Update(func(servers *[]string) { *servers = union(*servers, []string{a.store.key}) })
}
