package data

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/mcpconn/builtin/internal/dbdir"
	"github.com/triptych/triptych/mcpconn/builtin/search"
)

const flows = "site,flow\nMalmö,1.5\nOslo,2\n"

type fixture struct {
	*Store
	t testing.TB
}

func newFixture(t testing.TB) fixture {
	s := NewStore(dbdir.Place{Dir: t.TempDir()}, search.Engine{})
	t.Cleanup(func() { _ = s.Close() })
	return fixture{s, t}
}

func fileOf(name, content string) File {
	return File{Name: name, Origin: "/" + name, Content: io.NewSectionReader(strings.NewReader(content), 0, int64(len(content)))}
}

func (f fixture) add(set string, file File) Imported {
	f.t.Helper()
	imported, err := f.Import(f.t.Context(), set, file)
	if err != nil {
		f.t.Fatal(err)
	}
	return imported
}

// gives checks a query's columns and rows, as JSON.
func (f fixture) gives(sets, query, want string) {
	f.t.Helper()
	result, err := f.Query(f.t.Context(), strings.Fields(sets), query, 0)
	rows, _ := json.Marshal(result.Rows)
	if got := fmt.Sprint(result.Columns, string(rows)); got != want || err != nil {
		f.t.Errorf("%s\n got %s, %v\nwant %s", query, got, err, want)
	}
}

func TestQuery(t *testing.T) {
	f := newFixture(t)
	f.add("flows", fileOf("f.csv", flows))
	f.add("my-sites", fileOf("s.csv", "site,id,\"it's \"\"odd\"\"\",Site\nOslo,007,a;b,x\n"))
	f.gives("flows", "-- all\nselect sum(flow) FROM Flows; -- done", "[sum(flow)][[3.5]]")
	f.gives("flows", "SELECT site, site FROM flows ORDER BY flow DESC /* open", `[site site][["Oslo","Oslo"],["Malmö","Malmö"]]`)
	f.gives("flows", "WITH n AS (SELECT count(*) c FROM flows WHERE flow > '1.7' AND site <> 'a;''b') SELECT c FROM n", "[c][[1]]")
	f.gives("flows", "SELECT value, 1e999 i, x'ff' b FROM json_each('[null]')", `[value i b][[null,"+Inf","x'ff'"]]`)
	f.gives("flows my-sites", `SELECT * FROM flows JOIN [my-sites] USING (site)`, `[site flow id it's "odd" Site_2][["Oslo",2,"007","a;b","x"]]`)
}

func TestAQueryReachesOnlyItsRows(t *testing.T) {
	f := newFixture(t)
	f.add("flows", fileOf("f.csv", flows))
	f.add("salaries", fileOf("s.csv", "name,pay\nAda,9\n"))
	outside := filepath.Join(t.TempDir(), "outside.db")
	for _, query := range []string{
		"", "DELETE FROM flows", "SELECT 1; DROP TABLE flows", "SELECT 1;;SELECT 2", "SELECT 1\x00; DROP TABLE flows", "PRAGMA user_version = 9",
		"WITH x AS (SELECT * FROM flows) DELETE FROM set0.records", "SELECT 1) UNION SELECT (2", "SELECT ?", `SELECT "flw" FROM flows`,
		"ATTACH '" + outside + "' AS o", "VACUUM INTO '" + outside + "'", "SELECT load_extension('x')", "SELECT zeroblob(1e9)",
		"SELECT * FROM salaries", "SELECT * FROM sqlite_master", "SELECT sql FROM sqlite_temp_master, flows", "SELECT * FROM pragma_database_list",
		"SELECT origin FROM files, flows", "SELECT * FROM sqlite_dbpage",
	} {
		if _, err := f.Query(t.Context(), []string{"flows"}, query, 0); !errors.Is(err, errkind.Invalid) || !strings.Contains(err.Error(), `"flow" real`) {
			t.Errorf("%q: got %v, want a refusal with the columns", query, err)
		}
	}
	if _, err := os.Stat(outside); err == nil {
		t.Error("a query wrote a file")
	}
	f.gives("flows", "SELECT count(*) n FROM flows", "[n][[2]]")
}

func TestQueryLimits(t *testing.T) {
	f := newFixture(t)
	f.add("flows", fileOf("f.csv", flows))
	const endless = "WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c) SELECT "
	for _, c := range []struct {
		query       string
		limit, rows int
	}{
		{endless + "x FROM c", 0, defaultRows},
		{endless + "x FROM c", 3, 3},
		{endless + "hex(zeroblob(750000)) FROM c", 5, 2},
	} {
		if result, err := f.Query(t.Context(), []string{"flows"}, c.query, c.limit); len(result.Rows) != c.rows || !result.Truncated {
			t.Errorf("%s: %d rows, %v", c.query, len(result.Rows), err)
		}
	}
	// The first row comes at once, and the second never.
	f.queryTime = 100 * time.Millisecond
	if _, err := f.Query(t.Context(), []string{"flows"}, endless+"x FROM c WHERE x = 1", 0); err == nil || !strings.Contains(err.Error(), "timed out") {
		t.Errorf("got %v", err)
	}
}

func TestAFileReplacesItsOwnRows(t *testing.T) {
	f := newFixture(t)
	f.add("t", fileOf("jan.csv", "site,flow\nOslo,1\n"))
	f.add("t", fileOf("feb.csv", "Flow,site,note\n2.5,Bergen,new\n"))
	f.add("t", fileOf("copy-of-feb.csv", "Flow,site,note\n2.5,Bergen,new\n"))
	if imported := f.add("t", fileOf("jan.csv", "site,flow\nTromsø,3\n")); imported.Inserted != 1 || imported.Replaced != 1 {
		t.Errorf("got %+v", imported)
	}
	f.gives("t", "SELECT * FROM t", `[site flow note][["Bergen",2.5,"new"],["Tromsø",3,null]]`)
	found, err := f.Search(t.Context(), []string{"t"}, search.Query{Text: "oslo tromso"})
	if len(found.Results) != 1 || string(found.Results[0].Row) != `{"site":"Tromsø","flow":3,"note":null}` {
		t.Errorf("found %+v, %v", found.Results, err)
	}
	other := fileOf("other.csv", "name\nAda\n")
	other.Replace = true
	f.add("t", other)
	f.gives("t", "SELECT * FROM t", `[name][["Ada"]]`)
}

func TestTheSameFileIsReadAgainOnlyWithOtherOptions(t *testing.T) {
	f := newFixture(t)
	file := fileOf("f.csv", flows)
	f.add("t", file)
	f.add("t", file)
	f.gives("t", "SELECT max(id) m FROM set0.records, t", "[m][[2]]")
	file.Options.Text = []string{"flow"}
	f.add("t", file)
	f.gives("t", "SELECT flow FROM t", `[flow][["1.5"],["2"]]`)
}

func TestAFailedImportChangesNothing(t *testing.T) {
	f := newFixture(t)
	f.add("t", fileOf("f.csv", flows))
	for _, file := range []File{fileOf("f.csv", "site,flow\nA,1\nB,\"2\n"), fileOf("g.csv", "site,flow,extra\nA,1,x\nB,007,y\n")} {
		if _, err := f.Import(t.Context(), "t", file); !errors.Is(err, errkind.Invalid) || !strings.Contains(err.Error(), file.Name+":3") {
			t.Errorf("got %v", err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	interrupted := fileOf("f.csv", "site,flow\n"+strings.Repeat("A,1\n", 3000))
	interrupted.Progress = func(float64) { cancel() }
	if _, err := f.Import(ctx, "t", interrupted); !errors.Is(err, context.Canceled) {
		t.Errorf("interrupted: %v", err)
	}
	f.gives("t", "SELECT * FROM t", `[site flow][["Malmö",1.5],["Oslo",2]]`)
}

func TestRecordsKeepTheirTypes(t *testing.T) {
	f := newFixture(t)
	for _, records := range []string{`{"n":1,"late":null,"code":"12","parts":[{"a":1}]}`, `[{"n":2.5,"late":3,"code":" a "},{"n":2.5,"late":3,"code":""}]`} {
		if _, err := f.Insert(t.Context(), "t", records); err != nil {
			t.Fatal(err)
		}
	}
	f.gives("t", "SELECT * FROM t", `[n late code parts][[1,null,"12","[{\"a\":1}]"],[2.5,3," a ",null],[2.5,3,"",null]]`)
	sets, err := f.List(t.Context())
	if got := schemaOf(sets); got != `Table "t" (rows: 3): "n" real, "late" integer, "code" text, "parts" text` {
		t.Errorf("got %s, %v", got, err)
	}
	if err := f.Remove(t.Context(), "t"); err != nil {
		t.Fatal(err)
	}
	if _, err := f.List(t.Context(), "t"); !errors.Is(err, errkind.NotFound) {
		t.Errorf("after its removal: %v", err)
	}
}

// FuzzQuery holds that a query is answered or refused as the caller's fault, and changes nothing.
func FuzzQuery(f *testing.F) {
	for _, seed := range []string{"SELECT * FROM flows", "WITH x AS (VALUES (1)) SELECT 'a;''b', [c] /* ; */ FROM x; --", "SELECT 1; DELETE FROM set0.records"} {
		f.Add(seed)
	}
	store := newFixture(f)
	store.add("flows", fileOf("f.csv", flows))
	f.Fuzz(func(t *testing.T, query string) {
		if _, err := store.Query(t.Context(), []string{"flows"}, query, 0); err != nil && !errors.Is(err, errkind.Invalid) && !errors.Is(err, errkind.TooLarge) {
			t.Error(err)
		}
		fixture{store.Store, t}.gives("flows", "SELECT sum(flow) s FROM flows", "[s][[3.5]]")
	})
}
