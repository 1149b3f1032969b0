package store

import (
	"slices"
	"testing"
)

func TestTheBestHitComesFirstWhateverItsAge(t *testing.T) {
	const long, common, rare, both = "a pump stands among many other things here", "pump two", "valve six", "pump valve"
	s := newStore(t)
	say(t, s, "", "hello", long, rare)
	say(t, s, "", "hello", both, "red", "green", "blue")
	say(t, s, "", "hello", common)
	say(t, s, "bob", "hello", "valve pump valve")
	for _, c := range []struct {
		query Query
		want  []string
	}{
		{Query{Text: "pump valve"}, []string{both, rare, common, long}},
		{Query{Text: "pump valve", Limit: 2}, []string{both, rare}},
		{Query{Text: "pump valve", OnePerChat: true}, []string{both, rare, common}},
		{Query{Text: "pump valve", User: "bob"}, []string{"valve pump valve"}},
		{Query{Text: "val"}, nil},
		{Query{Text: "six val", Unfinished: true}, []string{rare, both}},
	} {
		var got []string
		for _, hit := range must(s.Search(t.Context(), c.query)) {
			got = append(got, hit.Excerpt)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v found %q, want %q", c.query, got, c.want)
		}
	}
}
