package search

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// Keyed is an item with its id.
type Keyed[T any] struct {
	ID   int64
	Item T
}

// Find searches and turns the hits into items. load fetches those of one corpus,
// given their ids as an SQL list, and score says where an item keeps its score.
func Find[T any](ctx context.Context, e Engine, corpora []Corpus, q Query,
	load func(corpus int, ids string) ([]Keyed[T], error), score func(*T) *float64,
) (Results[T], error) {
	hits, note, err := e.search(ctx, corpora, q)
	if err != nil {
		return Results[T]{}, err
	}
	loaded := make([][]Keyed[T], len(corpora))
	for i := range corpora {
		var ids []string
		for _, h := range hits {
			if h.Corpus == i {
				ids = append(ids, strconv.FormatInt(h.ID, 10))
			}
		}
		if len(ids) == 0 {
			continue
		}
		if loaded[i], err = load(i, "("+strings.Join(ids, ",")+")"); err != nil {
			return Results[T]{}, err
		}
	}
	found := Results[T]{Results: []T{}, Note: note}
	for _, h := range hits {
		// An item may have been deleted since it was ranked.
		if at := slices.IndexFunc(loaded[h.Corpus], func(k Keyed[T]) bool { return k.ID == h.ID }); at >= 0 {
			item := loaded[h.Corpus][at].Item
			*score(&item) = h.Score
			found.Results = append(found.Results, item)
		}
	}
	return found, nil
}
