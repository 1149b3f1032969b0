package sqlitedb

import (
	"database/sql"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

var corpus = []string{
	"The pumps were running hot.",
	"Noted, héron.",
	"水泵二号的流量太低",
	"ポンプの圧力が高いです",
	"Read P2.FLOW first",
	"the flow of things",
	"Straße in Łódź",
	"펌프가 고장났습니다",
	"Καλημέρα, नमस्ते दुनिया",
}

func indexed(t testing.TB) *sql.DB {
	t.Helper()
	db, err := Open(t.Context(), filepath.Join(t.TempDir(), "x.db"), Schema{Migrations: []string{
		`CREATE VIRTUAL TABLE t USING fts5(text, content='', contentless_delete=1, ` + Tokenize + `)`,
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	for i, text := range corpus {
		if _, err := db.Exec("INSERT INTO t(rowid, text) VALUES (?, ?)", i, IndexText(text)); err != nil {
			t.Fatal(err)
		}
	}
	return db
}

func hits(t *testing.T, db *sql.DB, match string) (ids []int) {
	t.Helper()
	if match == "" {
		return nil
	}
	rows, err := db.Query("SELECT rowid FROM t WHERE t MATCH ? ORDER BY rank", match)
	if err != nil {
		t.Fatalf("%s: %v", match, err)
	}
	defer rows.Close()
	for rows.Next() {
		var id int
		if err := rows.Scan(&id); err != nil {
			t.Fatal(err)
		}
		ids = append(ids, id)
	}
	if err := rows.Err(); err != nil {
		t.Fatalf("%s: %v", match, err)
	}
	return ids
}

func TestSearchRule(t *testing.T) {
	db := indexed(t)
	for query, want := range map[string][]int{
		"pump runs":     {0},
		"HERON":         {1},
		`héron "b OR (`: {1},
		"he\u0301ron":   {1},
		"流量是多少":         {2},
		"泵":             {2},
		"ﾎﾟﾝﾌﾟ":         {3},
		"圧力":            {3},
		"P2.FLOW":       {4, 5},
		"strasse lodz":  {6},
		"펌프":            {7},
		"καλημερα":      {8},
		"दुनिया":        {8},
		"walrus":        nil,
		`*"-^:`:         nil,
	} {
		got := hits(t, db, Match(query))
		if !slices.Equal(got, want) {
			t.Errorf("%q found %v, want %v", query, got, want)
		}
		if len(want) > 0 && len(Spans(corpus[want[0]], query)) == 0 {
			t.Errorf("%q marks nothing in %q", query, corpus[want[0]])
		}
	}
	if got := hits(t, db, MatchPrefix("walrus hér")); !slices.Equal(got, []int{1}) {
		t.Errorf("a half-typed word found %v", got)
	}
}

func TestExcerptShowsTheMatch(t *testing.T) {
	filler := strings.Repeat("lorem ipsum\n", 100)
	got := Excerpt("valve "+filler+"the valves are mauve "+filler, "mauve valve", 60)
	if !strings.Contains(got, "valves are mauve") || !strings.HasPrefix(got, "…") || !strings.HasSuffix(got, "…") || len(got) > 70 {
		t.Errorf("got %q", got)
	}
}

func FuzzMatch(f *testing.F) {
	for _, seed := range append(corpus, `a" OR "b`, "NEAR(a b)", "text:x", "\x00\xff", "\u0301") {
		f.Add(seed)
	}
	db := indexed(f)
	f.Fuzz(func(t *testing.T, query string) {
		hits(t, db, MatchPrefix(query))
		if got := Excerpt(query, query, 12); utf8.ValidString(query) && !utf8.ValidString(got) {
			t.Errorf("excerpt %q splits a character", got)
		}
	})
}
