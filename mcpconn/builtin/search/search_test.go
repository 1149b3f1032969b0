package search

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn/builtin/internal/dbdir"
	"github.com/triptych/triptych/provider/base/sqlitedb"
)

// corpus stores texts. One that starts with "bob:" is his, and the others are nobody's.
func corpus(t *testing.T, texts ...string) Corpus {
	t.Helper()
	folder := &dbdir.Folder{Place: dbdir.Place{Dir: t.TempDir()}, Migrations: []string{Schema + "CREATE TABLE items (id INTEGER PRIMARY KEY, user TEXT, text TEXT);"}}
	t.Cleanup(func() { _ = folder.Close() })
	db, err := folder.Create(t.Context(), "notes")
	if err != nil {
		t.Fatal(err)
	}
	err = db.Write(t.Context(), func(tx *sql.Tx) (err error) {
		for i, text := range texts {
			_, failed := tx.Exec("INSERT INTO items VALUES (?1, iif(?2 LIKE 'bob:%', 'bob', ''), ?2); INSERT INTO words (rowid, text) VALUES (?1, ?3)", i+1, text, sqlitedb.IndexText(text))
			err = errors.Join(err, failed)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return Corpus{DB: db, Table: "items", Text: "text"}
}

type passage struct {
	text  string
	score float64
}

// ranks checks a search's texts, and that their scores fall from at most 1. It returns the note.
func ranks(t *testing.T, e Engine, corpora []Corpus, q Query, want ...string) string {
	t.Helper()
	found, err := Find(t.Context(), e, corpora, q, func(i int, ids string) ([]Keyed[passage], error) {
		return sqlitedb.Select(t.Context(), corpora[i].DB, func(k *Keyed[passage]) []any { return []any{&k.ID, &k.Item.text} }, "SELECT id, text FROM items WHERE id IN "+ids)
	}, func(p *passage) *float64 { return &p.score })
	var got []string
	ceiling := 1.0
	for _, p := range found.Results {
		if p.score < 0 || p.score > ceiling {
			t.Errorf("%q: the scores are %v", q.Text, found.Results)
		}
		got, ceiling = append(got, p.text), p.score
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("%q found %q, %v; want %q", q.Text, got, err, want)
	}
	return found.Note
}

// Each wanted order differs from the order in which the texts were stored.
func TestRankingByWords(t *testing.T) {
	const long = "a pump stands among many other things here today"
	for why, c := range map[string]struct {
		texts []string
		query string
		want  []string
	}{
		"more of the words":     {[]string{"pump runs", "pump leaks"}, "leaking pumps", []string{"pump leaks", "pump runs"}},
		"a rare word":           {[]string{"pump one", "pump two", "valve six"}, "pump valve", []string{"valve six", "pump one", "pump two"}},
		"a short text":          {[]string{long, "pump two"}, "pump", []string{"pump two", long}},
		"a whole tag":           {[]string{"flow of P2", "see P2.FLOW"}, "P2.FLOW", []string{"see P2.FLOW", "flow of P2"}},
		"fillers come last":     {[]string{"what is the time", long}, "What is the pump?", []string{long, "what is the time"}},
		"only fillers":          {[]string{"so", "to be or not"}, "to be", []string{"to be or not"}},
		"accents":               {[]string{"cafe shut", "Café crème"}, "CREME café", []string{"Café crème", "cafe shut"}},
		"Chinese":               {[]string{"水泵正常", "水泵漏水了"}, "水泵漏水", []string{"水泵漏水了", "水泵正常"}},
		"operators are text":    {[]string{"pump one", "pump NEAR door"}, `"pump NEAR( -door*`, []string{"pump NEAR door", "pump one"}},
		"punctuation finds not": {[]string{"what?!"}, "?!", nil},
	} {
		t.Run(why, func(t *testing.T) {
			texts := append(c.texts, "red", "green", "blue", "grey")
			ranks(t, Engine{}, []Corpus{corpus(t, texts...)}, Query{Text: c.query}, c.want...)
		})
	}
}

func TestASmallCorpusIsHeardBesideALargeOne(t *testing.T) {
	large := corpus(t, append(slices.Repeat([]string{"other"}, 30), "the pump in hall two", "pump manual")...)
	ranks(t, Engine{}, []Corpus{corpus(t, "my pump"), large}, Query{Text: "pump"}, "pump manual", "my pump", "the pump in hall two")
}

func TestTopKCountsOnlyTheOwnersTexts(t *testing.T) {
	c := corpus(t, append(slices.Repeat([]string{"pump"}, maxTopK+1), "bob: the pump in my cellar")...)
	for topK, want := range map[int]int{0: defaultTopK, 2: 2, maxTopK + 1: maxTopK} {
		ranks(t, Engine{}, []Corpus{c}, Query{"pump", topK}, slices.Repeat([]string{"pump"}, want)...)
	}
	c.Owner = new("bob")
	for _, e := range []Engine{{}, {Embedder: topics{"pump"}, Model: "m"}} {
		ranks(t, e, []Corpus{c}, Query{"pump", 1}, "bob: the pump in my cellar")
	}
}

// topics is an embedding model with a dimension for each list of words. With none it is down.
type topics []string

func (model topics) Embed(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	if len(model) == 0 {
		return nil, errors.New("it is down")
	}
	for _, text := range texts {
		vector := make([]float32, len(model))
		for word := range strings.FieldsSeq(text) {
			for i, topic := range model {
				if slices.Contains(strings.Fields(topic), word) {
					vector[i]++
				}
			}
		}
		vectors = append(vectors, vector)
	}
	return vectors, nil
}

func TestRankingByMeaningAndWords(t *testing.T) {
	const unrelated, near, nearest, both = "the weather", "puppy soup", "a hound", "dog food"
	corpora := []Corpus{corpus(t, unrelated, near, nearest, both, "part X17")}
	e := Engine{Embedder: topics{"dog hound puppy", "food soup", "quick"}, Model: "m"}
	ranks(t, e, corpora, Query{Text: "the dog"}, both, nearest, near)
	ranks(t, e, corpora, Query{Text: "X17"}, "part X17")

	e.Embedder = topics{"quick", "dog weather"}
	if note := ranks(t, e, corpora, Query{Text: "dog"}, both, unrelated); !strings.Contains(note, "changed from another of that name") {
		t.Errorf("with another model behind the name, the note is %q", note)
	}
	e.Embedder = topics{}
	if note := ranks(t, e, corpora, Query{Text: "the dog"}, both, unrelated); !strings.Contains(note, "by words only") || !strings.Contains(note, "it is down") {
		t.Errorf("with the model down, the note is %q", note)
	}
}

func TestAPackedVectorKeepsItsCosineToTwoDecimals(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		a, b := make([]float32, 384), make([]float32, 384)
		var dot, aa, bb float64
		likeness := 4*dice.Float64() - 2
		for i := range a {
			x := dice.NormFloat64()
			y := 50 * (likeness*x + dice.NormFloat64())
			a[i], b[i], dot, aa, bb = float32(x), float32(y), dot+x*y, aa+x*x, bb+y*y
		}
		if got, want := cosine(unit(a), pack(b)), dot/math.Sqrt(aa*bb); math.Abs(got-want) > 0.005 {
			t.Fatalf("the cosine is %.4f, want %.4f", got, want)
		}
	}
}
