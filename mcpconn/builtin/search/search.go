// Package search ranks the toolsets' texts by their words and, given an
// embedding model, by their meaning too. It is no API.
package search

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/mcpconn/builtin/internal/dbdir"
	"github.com/triptych/triptych/provider/base/sqlitedb"
)

const (
	defaultTopK   = 5
	maxTopK       = 100
	maxQueryBytes = 16 << 10
	// meaningTimeout leaves a tool call time to answer from words alone.
	meaningTimeout = 15 * time.Second
)

// Schema is the index, for a database's first migration. The owner adds each
// text to words, as [sqlitedb.IndexText] gives it, under an id that it never
// reuses, and deletes it from words and vectors together.
const Schema = dbdir.Schema + `
CREATE VIRTUAL TABLE words USING fts5(text, content='', contentless_delete=1, ` + sqlitedb.Tokenize + `);
CREATE TABLE models (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, probe BLOB NOT NULL, embedded_through INTEGER NOT NULL);
CREATE TABLE vectors (item INTEGER NOT NULL, model INTEGER NOT NULL, vector BLOB NOT NULL, UNIQUE (item, model));
`

// Clear is the SQL that empties the index.
const Clear = `INSERT INTO words (words) VALUES ('delete-all'); DELETE FROM vectors; DELETE FROM models;`

// A Query is what to look for.
type Query struct {
	Text string
	TopK int // 0 means the default
}

// Results are a search's hits, best first.
type Results[T any] struct {
	Results []T `json:"results"`
	// Note says how the search fell short, if it did.
	Note string `json:"note,omitempty"`
}

// A Corpus is the searchable part of one database.
type Corpus struct {
	DB *dbdir.DB
	// Table holds the items, by the integer key "id".
	Table string
	// Text is an SQL expression for an item's text.
	Text string
	// Owner, if not nil, confines a search to items with that value in the column "user".
	Owner *string
}

// A hit is an item that a search found.
type hit struct {
	Corpus int // its index among those searched
	ID     int64
	Score  float64 // from 0 to 1; it compares only within one search
}

func (h hit) is(other hit) bool { return h.Corpus == other.Corpus && h.ID == other.ID }

// Engine searches corpora. Without an Embedder it goes by words alone.
type Engine struct {
	Embedder Embedder
	// Model is the Embedder's name. Vectors are never compared across models.
	Model string
}

// search returns the best hits in any of the corpora, and a note for the user or "".
func (e Engine) search(ctx context.Context, corpora []Corpus, q Query) (hits []hit, note string, err error) {
	switch {
	case strings.TrimSpace(q.Text) == "":
		return nil, "", errkind.Invalid.Errorf("the query is empty; give some words to look for")
	case len(q.Text) > maxQueryBytes:
		return nil, "", errkind.TooLarge.Errorf("the query is longer than %d KiB", maxQueryBytes>>10)
	case q.TopK < 0:
		return nil, "", errkind.Invalid.Errorf("top_k is %d; give a number from 1 to %d", q.TopK, maxTopK)
	}
	want := min(cmp.Or(q.TopK, defaultTopK), maxTopK)
	if e.Embedder == nil || len(corpora) == 0 {
		hits, err = byAnyWord(ctx, corpora, q.Text, want)
		return hits, "", err
	}
	depth := max(4*want, 40)
	limited, cancel := context.WithTimeout(ctx, meaningTimeout)
	defer cancel()
	near, note, err := e.byMeaning(limited, corpora, q.Text, depth)
	if err != nil {
		note = fmt.Sprintf("searched by words only, since the embedding model %s is unavailable: %v", e.Model, err)
		hits, err = byAnyWord(ctx, corpora, q.Text, want)
		return hits, note, err
	}
	matching, err := byWords(ctx, corpora, cmp.Or(withoutFillers(q.Text), q.Text), depth)
	return best(merge(near, matching), want), note, err
}

// byAnyWord ranks what matches only a filler last. Among a few texts, BM25 cannot tell that "the" is common.
func byAnyWord(ctx context.Context, corpora []Corpus, text string, want int) ([]hit, error) {
	telling := withoutFillers(text)
	hits, err := byWords(ctx, corpora, telling, want)
	if err != nil || len(hits) == want || sqlitedb.Match(telling) == sqlitedb.Match(text) {
		return hits, err
	}
	rest, err := byWords(ctx, corpora, text, want)
	ceiling := 1.0
	if len(hits) > 0 {
		ceiling = hits[len(hits)-1].Score / 2
	}
	for _, h := range rest {
		if !slices.ContainsFunc(hits, h.is) {
			h.Score *= ceiling
			hits = append(hits, h)
		}
	}
	return best(hits, want), err
}

func byWords(ctx context.Context, corpora []Corpus, text string, want int) ([]hit, error) {
	match := sqlitedb.Match(text)
	if match == "" {
		return nil, nil
	}
	var lists [][]hit
	for i, c := range corpora {
		query, args := "SELECT rowid, -bm25(words) AS score FROM words WHERE words MATCH ?", []any{match}
		if c.Owner != nil {
			query, args = query+" AND +rowid IN (SELECT id FROM "+c.Table+" WHERE user = ?)", append(args, *c.Owner)
		}
		hits, err := sqlitedb.Select(ctx, c.DB, func(h *hit) []any {
			h.Corpus = i
			return []any{&h.ID, &h.Score}
		}, query+" ORDER BY score DESC LIMIT ?", append(args, want)...)
		if err != nil {
			return nil, err
		}
		if len(hits) > 0 {
			lists = append(lists, hits)
		}
	}
	// BM25 depends on a corpus's size, so each is scaled by its own best hit;
	// else a small one would never be heard. The raw scores break the tie.
	slices.SortStableFunc(lists, func(a, b []hit) int { return cmp.Compare(b[0].Score, a[0].Score) })
	var all []hit
	for _, hits := range lists {
		for _, h := range hits {
			h.Score /= hits[0].Score
			all = append(all, h)
		}
	}
	return best(all, want), nil
}

// merge is reciprocal rank fusion, which needs no common scale.
func merge(rankings ...[]hit) []hit {
	const damping = 10
	var merged []hit
	for _, ranking := range rankings {
		for rank, h := range ranking {
			h.Score = damping / float64(damping+rank) / float64(len(rankings))
			if i := slices.IndexFunc(merged, h.is); i >= 0 {
				merged[i].Score += h.Score
			} else {
				merged = append(merged, h)
			}
		}
	}
	return merged
}

func best(hits []hit, want int) []hit {
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.Score, a.Score) })
	hits = hits[:min(want, len(hits))]
	for i := range hits {
		hits[i].Score = math.Round(hits[i].Score*1e4) / 1e4
	}
	return hits
}

// withoutFillers drops the English words that nearly every text has. In a
// merged ranking, a match on "the" would count for as much as one in meaning.
func withoutFillers(text string) string {
	const fillers = " a an and are as at be by can could did do does for from had has have how i if in is it its me my of on or our should so " +
		"that the their there they this to was we were what when where which who why will with would you your "
	return strings.Join(slices.DeleteFunc(strings.Fields(text), func(word string) bool {
		return strings.Contains(fillers, " "+strings.ToLower(strings.Trim(word, `?!.,"`))+" ")
	}), " ")
}
