package knowledge

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/mcpconn/builtin/internal/dbdir"
	"github.com/triptych/triptych/mcpconn/builtin/search"
)

func newStore(t *testing.T) *Store {
	s := NewStore(dbdir.Place{Dir: t.TempDir()}, search.Engine{})
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func write(t *testing.T, dir string, files map[string]string) string {
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func addFiles(t *testing.T, s *Store, paths ...string) Report {
	t.Helper()
	report, err := AddFiles(t.Context(), s, "kb", paths, nil)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func sources(t *testing.T, s *Store, query string, bases ...string) string {
	t.Helper()
	found, err := s.Search(t.Context(), bases, search.Query{Text: query})
	if err != nil {
		t.Fatalf("%q: %v", query, err)
	}
	var names []string
	for _, p := range found.Results {
		names = append(names, p.Base+":"+p.Source)
	}
	return strings.Join(names, " ")
}

func TestAddNamesWhatItSkips(t *testing.T) {
	s := newStore(t)
	report := addFiles(t, s, write(t, filepath.Join(t.TempDir(), "docs"), map[string]string{
		"a.md": "alpha", "latin.txt": "Malm\xf6", "wide.txt": "\xff\xfeb\x00e\x00t\x00a\x00", "src/main.go": "func gamma() {}", "page.html": "<p>delta",
		".git/HEAD": "x", "blank.md": "\n", "empty.txt": "", "logo.png": "\x89PNG\x00\x00\x01", "report.docx": "PK\x03\x04", "scan.pdf": "<html>Not found", "tls.key": "x",
	}))
	want := map[string]string{
		"docs/.git": "hidden", "docs/blank.md": "no text", "docs/empty.txt": "empty", "docs/logo.png": "binary",
		"docs/report.docx": "Office", "docs/scan.pdf": "not a PDF", "docs/tls.key": "secrets",
	}
	for _, skip := range report.Skipped {
		if reason, ok := want[skip.Name]; !ok || !strings.Contains(skip.Reason, reason) {
			t.Errorf("skipped %+v", skip)
		}
	}
	if report.Added != 5 || len(report.Skipped) != len(want) {
		t.Errorf("got %+v", report)
	}
	for query, want := range map[string]string{"malmo": "latin.txt", "beta": "wide.txt", "gamma": "src/main.go", "delta": "page.html"} {
		if got := sources(t, s, query, "kb"); got != "kb:docs/"+want {
			t.Errorf("%s is in %q", query, got)
		}
	}
}

func TestAddAgainRedoesOnlyWhatChanged(t *testing.T) {
	s := newStore(t)
	dir := write(t, filepath.Join(t.TempDir(), "docs"), map[string]string{"same.md": "alpha", "edited.md": "beta", "gone.md": "gamma"})
	addFiles(t, s, dir)
	write(t, dir, map[string]string{"edited.md": "delta", "new.md": "epsilon"})
	if err := os.Remove(filepath.Join(dir, "gone.md")); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(Report{Added: 1, Updated: 1, Unchanged: 1, Removed: 1, Skipped: []Skip{}, Partial: []Skip{}}, addFiles(t, s, dir)); diff != "" {
		t.Error(diff)
	}
	if stale, fresh := sources(t, s, "beta gamma", "kb"), sources(t, s, "delta", "kb"); stale != "" || fresh != "kb:docs/edited.md" {
		t.Errorf("the old text is in %q and the new in %q", stale, fresh)
	}
	if report := addFiles(t, s, filepath.Join(dir, "same.md")); report.Unchanged != 1 {
		t.Errorf("named alone, the same file gave %+v", report)
	}
}

func TestABaseOfTheFirstReleaseTakesTheBetterText(t *testing.T) {
	s := newStore(t)
	files := map[string]string{"stray.md": "Größe \xff", "plain.md": "alpha", "odd.pdf": "only the first release read this"}
	dir := write(t, filepath.Join(t.TempDir(), "docs"), files)
	for name, content := range files {
		sum := sha256.Sum256([]byte(content))
		if _, err := s.Add(t.Context(), "kb", Draft{Name: name, Content: "old", Origin: filepath.Join(dir, name), Digest: fmt.Sprintf("%x", sum[:16])}); err != nil {
			t.Fatal(err)
		}
	}
	if report := addFiles(t, s, dir); report.Updated != 1 || report.Unchanged != 1 || report.Removed != 0 || len(report.Skipped) != 1 {
		t.Errorf("got %+v", report)
	}
	if got := sources(t, s, "Größe", "kb"); got != "kb:stray.md" {
		t.Errorf("the word is in %q", got)
	}
}

func TestFilesOfOneNameAreBothKept(t *testing.T) {
	s := newStore(t)
	dir := write(t, t.TempDir(), map[string]string{"a/notes.md": "alpha", "b/notes.md": "beta"})
	addFiles(t, s, filepath.Join(dir, "a", "notes.md"))
	addFiles(t, s, filepath.Join(dir, "b", "notes.md"))
	if got := sources(t, s, "alpha beta", "kb"); strings.Count(got, "notes.md") != 2 {
		t.Errorf("got %q", got)
	}
}

func TestSearchByWords(t *testing.T) {
	s := newStore(t)
	for base, documents := range map[string]map[string]string{
		"kb":    {"1.md": "Bleed the casing before priming.", "2.md": "The café oils its fans.", "zh.md": "启动前请给水泵排气。", "ja.md": "ポンプを起動する前に空気を抜く。"},
		"other": {"3.md": "A casing of steel."},
	} {
		for name, content := range documents {
			if _, err := s.Add(t.Context(), base, Draft{Name: name, Content: content}); err != nil {
				t.Fatal(err)
			}
		}
	}
	for query, want := range map[string]string{
		"primed": "kb:1.md", "CAFE": "kb:2.md", "水泵": "kb:zh.md", "ポンプ": "kb:ja.md", "unicorn": "", "?!": "",
		`"prime" AND (NOT* -x NEAR/2 text:`: "kb:1.md", "fans bleed priming": "kb:1.md kb:2.md",
		"what is its casing": "kb:1.md kb:2.md", "its": "kb:2.md",
	} {
		if got := sources(t, s, query, "kb"); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
	if got := sources(t, s, "casing", "kb", "other", "kb"); got != "kb:1.md other:3.md" {
		t.Errorf("both bases gave %q", got)
	}
	if _, err := s.Search(t.Context(), []string{"othr"}, search.Query{Text: "x"}); !errors.Is(err, errkind.NotFound) || !strings.Contains(err.Error(), "other") {
		t.Errorf("a mistyped name: %v", err)
	}
}

func TestAsk(t *testing.T) {
	s := newStore(t)
	if _, err := s.Add(t.Context(), "kb", Draft{Name: "pumps.md", Content: "# Priming\nBleed the casing."}); err != nil {
		t.Fatal(err)
	}
	ask := func(model Model, question string) (Answer, error) {
		return Ask(t.Context(), s, model, []string{"kb"}, search.Query{Text: question})
	}
	echo := func(_ context.Context, _, prompt string) (string, error) { return prompt, nil }
	answer, err := ask(echo, "How to prime?")
	if answer.Answer != "[1] pumps.md, Priming\nBleed the casing.\n\nQuestion: How to prime?" || len(answer.Sources) != 1 {
		t.Errorf("got %+v, %v", answer, err)
	}
	if answer, err := ask(echo, "unicorns"); answer.Answer != noAnswer || len(answer.Sources) != 0 {
		t.Errorf("with no passage: %+v, %v", answer, err)
	}
	if _, err := ask(nil, "prime"); !errors.Is(err, errkind.NoModel) {
		t.Errorf("with no model: %v", err)
	}
}
