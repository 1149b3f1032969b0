package toolset

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/mcpconn/builtin/knowledge"
	"github.com/triptych/triptych/mcpconn/builtin/memory"
	"github.com/triptych/triptych/mcpconn/builtin/search"
)

// A thesaurus stands in for an embedding model: each group of words is a dimension.
type thesaurus struct {
	groups   []string
	down     bool
	longest  int // of a text that it takes, if not 0
	embedded []string
}

func newThesaurus() *thesaurus {
	return &thesaurus{groups: []string{"car automobile fox", "dog puppy"}}
}

func (m *thesaurus) Embed(_ context.Context, texts []string) (vectors [][]float32, err error) {
	for _, text := range texts {
		if m.down || m.longest > 0 && len(text) > m.longest {
			return nil, errors.New("refused")
		}
		vector := make([]float32, len(m.groups))
		for i, group := range m.groups {
			for word := range strings.FieldsSeq(group) {
				vector[i] += float32(strings.Count(text, word))
			}
		}
		vectors = append(vectors, vector)
	}
	m.embedded = append(m.embedded, texts[:len(texts)-1]...) // The last is the probe.
	return vectors, nil
}

func openWith(t testing.TB, dir, name string, model search.Embedder) *Stores {
	s := Open(dir, Options{Engine: search.Engine{Embedder: model, Model: name}})
	t.Cleanup(func() { _ = s.Close() })
	return s
}

const manual = "# One\nWash the car.\n# Two\nFeed the dog.\n# Three\nPart XK42."

var ada = memory.Scope{Name: memory.Default, User: "ada"}

func fill(t *testing.T, s *Stores) {
	t.Helper()
	_, memoryErr := s.Memory.Add(t.Context(), ada, memory.Draft{Content: "Has a dog", Tags: []string{"pets"}})
	_, knowledgeErr := s.Knowledge.Add(t.Context(), "kb", knowledge.Draft{Name: "manual.md", Content: manual})
	_, dataErr := s.Data.Insert(t.Context(), "things", `[{"thing":"car","price":1.5},{"thing":"dog","price":2}]`)
	if err := errors.Join(memoryErr, knowledgeErr, dataErr); err != nil {
		t.Fatal(err)
	}
}

func passages(t *testing.T, s *Stores, query string) (contents, note string) {
	t.Helper()
	found, err := s.Knowledge.Search(t.Context(), []string{"kb"}, search.Query{Text: query})
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range found.Results {
		contents += p.Content
	}
	return contents, found.Note
}

// findsByMeaning checks what fill stored, in all three toolsets.
func findsByMeaning(t *testing.T, s *Stores) {
	t.Helper()
	puppy := search.Query{Text: "puppy"}
	if got, note := passages(t, s, "puppy"); got != "Feed the dog." || note != "" {
		t.Errorf("knowledge: %q, %q", got, note)
	}
	if found, err := s.Memory.Search(t.Context(), ada, puppy); len(found.Results) != 1 || found.Results[0].Tags[0] != "pets" {
		t.Errorf("memory: %+v, %v", found, err)
	}
	if found, err := s.Memory.Search(t.Context(), memory.Scope{Name: memory.Default, User: "bob"}, puppy); len(found.Results) != 0 || err != nil {
		t.Errorf("another user's memory: %+v, %v", found, err)
	}
	if found, err := s.Data.Search(t.Context(), []string{"things"}, puppy); len(found.Results) != 1 || string(found.Results[0].Row) != `{"thing":"dog","price":2}` {
		t.Errorf("data: %+v, %v", found, err)
	}
}

func TestMeaningAndWordsAreMerged(t *testing.T) {
	s := openWith(t, t.TempDir(), "a", newThesaurus())
	fill(t, s)
	findsByMeaning(t, s)
	if got, _ := passages(t, s, "the automobile xk42"); got != "Wash the car.Part XK42." {
		t.Errorf("got %q", got)
	}
}

func TestOnlyChangedPassagesAreEmbeddedAgain(t *testing.T) {
	model := newThesaurus()
	s := openWith(t, t.TempDir(), "a", model)
	for _, content := range []string{manual, "# Zero\nNew.\n" + manual} {
		model.embedded = nil
		if _, err := s.Knowledge.Add(t.Context(), "kb", knowledge.Draft{Name: "manual.md", Content: content}); err != nil {
			t.Fatal(err)
		}
		if _, err := EmbedAll(t.Context(), s.Knowledge.Embed, "kb", nil); err != nil {
			t.Fatal(err)
		}
	}
	if got := strings.Join(model.embedded, "|"); got != "Zero\nNew." {
		t.Errorf("embedded %q", got)
	}
}

func TestAnotherModelIsNeverMixedIn(t *testing.T) {
	for _, c := range []struct {
		name   string
		groups []string
	}{
		{"b", []string{"dog puppy", "car automobile fox"}},
		{"a", []string{"dog puppy", "car automobile fox"}},
		{"a", []string{"car automobile fox", "cat", "dog puppy"}},
	} {
		dir := t.TempDir()
		first := openWith(t, dir, "a", newThesaurus())
		fill(t, first)
		findsByMeaning(t, first)
		if got, note := passages(t, openWith(t, dir, c.name, &thesaurus{groups: c.groups}), "puppy"); got != "Feed the dog." || !strings.Contains(note, "changed") {
			t.Errorf("%v: got %q, %q", c, got, note)
		}
	}
}

func TestAModelThatIsDownLeavesWords(t *testing.T) {
	model := newThesaurus()
	model.down = true
	s := openWith(t, t.TempDir(), "a", model)
	fill(t, s)
	if _, err := EmbedAll(t.Context(), s.Knowledge.Embed, "kb", nil); !errors.Is(err, errkind.Upstream) {
		t.Errorf("embedding: %v", err)
	}
	if got, note := passages(t, s, "wash"); got != "Wash the car." || !strings.Contains(note, "words only") {
		t.Errorf("got %q, %q", got, note)
	}
	model.down = false
	findsByMeaning(t, s)
}

func TestATextTooLongForTheModelIsShortened(t *testing.T) {
	model := newThesaurus()
	model.longest = 300
	s := openWith(t, t.TempDir(), "a", model)
	if _, err := s.Knowledge.Add(t.Context(), "kb", knowledge.Draft{Name: "long.md", Content: "A dog. " + strings.Repeat("More. ", 150)}); err != nil {
		t.Fatal(err)
	}
	if got, note := passages(t, s, "puppy"); !strings.HasPrefix(got, "A dog.") || note != "" {
		t.Errorf("got %.20q, %q", got, note)
	}
}

func TestVectorsStayWithinTheQuota(t *testing.T) {
	const quota = 1 << 20
	dir, model := t.TempDir(), newThesaurus()
	model.groups = append(model.groups, make([]string, 4000)...)
	s := Open(dir, Options{Engine: search.Engine{Embedder: model, Model: "wide"}, Quota: quota})
	if _, err := s.Knowledge.Add(t.Context(), "kb", knowledge.Draft{Name: "a.md", Content: manual + strings.Repeat("\n# More\nText.", 1000)}); err != nil {
		t.Fatal(err)
	}
	if _, err := EmbedAll(t.Context(), s.Knowledge.Embed, "kb", nil); !errors.Is(err, errkind.Full) {
		t.Errorf("embedding ended with %v", err)
	}
	if got, note := passages(t, s, "automobile"); got != "Wash the car." || !strings.Contains(note, "quota is full") {
		t.Errorf("the vectors that fitted gave %q, with the note %q", got, note)
	}
	_ = s.Close()
	if info, err := os.Stat(filepath.Join(dir, "knowledge", "kb.db")); err != nil || info.Size() > quota {
		t.Errorf("the base is %+v, %v", info, err)
	}
}
