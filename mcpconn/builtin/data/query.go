package data

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/mcpconn/builtin/internal/dbdir"
	"github.com/triptych/triptych/provider/base/table"
)

const (
	maxQueryTime   = 10 * time.Second
	maxQueryBytes  = 64 << 10
	defaultRows    = 200
	maxRows        = 10_000
	maxResultBytes = 4 << 20
	maxJoinedSets  = 10 // SQLite attaches no more
	// maxValuesBytes is shared among a statement's words, since each may hold a value at the same time.
	maxValuesBytes = 512 << 20
)

// Query implements [Service]. The statement runs on a connection of its own,
// which has only the sets that it names, read-only.
func (s *Store) Query(ctx context.Context, sets []string, query string, limit int) (Table, error) {
	switch {
	case len(query) > maxQueryBytes:
		return Table{}, errkind.TooLarge.Errorf("the query is longer than %d KiB", maxQueryBytes>>10)
	case limit < 0:
		return Table{}, errkind.Invalid.Errorf("limit is %d; give a number from 1 to %d", limit, maxRows)
	}
	dbs, release, err := s.OpenAll(ctx, sets)
	if err != nil {
		return Table{}, err
	}
	defer release()
	limited, cancel := context.WithTimeout(ctx, s.queryTime)
	defer cancel()
	result, err := run(limited, dbs, query, min(cmp.Or(limit, defaultRows), maxRows))
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return Table{}, ctx.Err()
	case limited.Err() != nil:
		return Table{}, errkind.Invalid.Errorf("the query timed out after %v; make it simpler or narrower", s.queryTime)
	case errors.Is(err, errkind.Invalid):
		described, _ := s.List(ctx, sets...) // It only helps the next try.
		return Table{}, fmt.Errorf("%w\n%s", err, schemaOf(described))
	}
	return Table{}, err
}

func run(ctx context.Context, dbs []*dbdir.DB, query string, limit int) (Table, error) {
	statement, err := parseStatement(query)
	if err != nil {
		return Table{}, err
	}
	sandbox, err := sql.Open("sqlite", "file::memory:?_dqs=0") // Else a misspelt "name" is read as a string.
	if err != nil {
		return Table{}, err
	}
	defer sandbox.Close()
	conn, err := sandbox.Conn(ctx)
	if err != nil {
		return Table{}, err
	}
	defer conn.Close()
	if err := attach(ctx, conn, statement.named(dbs)); err != nil {
		return Table{}, err
	}
	columns, err := confine(conn, statement)
	if err != nil {
		return Table{}, explain(err)
	}
	// The driver can interrupt only the step that gives the first row, so all the work is done in that one.
	rows, err := conn.QueryContext(ctx, fmt.Sprintf(`WITH "?" AS MATERIALIZED (SELECT * FROM (%s) LIMIT %d) SELECT * FROM "?"`, statement.text, limit+1))
	if err != nil {
		return Table{}, explain(err)
	}
	defer rows.Close()
	return collect(rows, columns, limit)
}

// named returns the sets that the statement mentions. Of two that differ only in case, the one spelt as it is wins.
func (s statement) named(dbs []*dbdir.DB) (named []*dbdir.DB) {
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for _, db := range dbs {
			if slices.ContainsFunc(s.words, func(word string) bool { return same(word, db.Name) }) &&
				!slices.ContainsFunc(named, func(other *dbdir.DB) bool { return strings.EqualFold(other.Name, db.Name) }) {
				named = append(named, db)
			}
		}
	}
	return named
}

func attach(ctx context.Context, conn *sql.Conn, dbs []*dbdir.DB) error {
	if len(dbs) > maxJoinedSets {
		return errkind.Invalid.Errorf("one query can name at most %d data sets", maxJoinedSets)
	}
	for i, db := range dbs {
		columns, err := columnsOf(ctx, db)
		if err != nil {
			return err
		}
		selected := make([]string, len(columns))
		for j, c := range columns {
			selected[j] = stored(j) + " AS " + quote(c.Name)
		}
		_, err = conn.ExecContext(ctx, fmt.Sprintf("PRAGMA busy_timeout = 5000; ATTACH ?1 AS set%d; CREATE TEMP VIEW %s AS SELECT %s FROM set%[1]d.records",
			i, quote(db.Name), strings.Join(selected, ", ")), db.ReadOnlyURI())
		if err != nil {
			return err
		}
	}
	return nil
}

// confine lets the connection do nothing but read the attached rows, and returns the statement's column names.
func confine(conn *sql.Conn, statement statement) (columns []string, err error) {
	longest := min(table.MaxRowBytes, maxValuesBytes/max(len(statement.words), 1))
	if _, err := sqlite.Limit(conn, sqlite3.SQLITE_LIMIT_LENGTH, longest); err != nil {
		return nil, err
	}
	err = conn.Raw(func(raw any) error {
		driver, ok := raw.(interface {
			sqlite.AuthorizerRegisterer
			ColumnInfo(query string) ([]sqlite.ColumnInfo, error)
		})
		if !ok {
			return errors.New("the SQLite driver cannot confine a query")
		}
		if err := driver.RegisterAuthorizer(authorize); err != nil {
			return err
		}
		infos, err := driver.ColumnInfo(statement.text)
		for _, info := range infos {
			columns = append(columns, info.Name)
		}
		return err
	})
	return columns, err
}

func authorize(action sqlite.AuthorizerActionCode, name, detail, database, _ string) sqlite.AuthorizerReturnCode {
	allowed := false
	switch name = strings.ToLower(name); action {
	case sqlite.AuthSelect, sqlite.AuthRecursive:
		allowed = true
	case sqlite.AuthFunction:
		allowed = detail != "load_extension" && detail != "fts3_tokenizer"
	case sqlite.AuthRead:
		// "temp" has the views; count(*) and a WITH table come with no database.
		allowed = name == "records" || name == "json_each" || name == "json_tree" ||
			(database == "temp" || database == "") && !strings.HasPrefix(name, "sqlite_")
	}
	if allowed {
		return sqlite.AuthorizerOK
	}
	return sqlite.AuthorizerDeny
}

// explain tells the statement's own faults from the machine's.
func explain(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		if strings.HasPrefix(err.Error(), "missing ") { // the driver's word for a ? or :name
			return errkind.Invalid.Errorf("the query has a parameter; write the value in its place")
		}
		return err
	}
	switch failure.Code() & 0xff {
	case sqlite3.SQLITE_AUTH:
		return errkind.Invalid.Errorf("a query can only read the tables below")
	case sqlite3.SQLITE_TOOBIG:
		return errkind.Invalid.Errorf("a value or row is too big for a statement of this length; select less, or use substr")
	case sqlite3.SQLITE_ERROR, sqlite3.SQLITE_MISMATCH, sqlite3.SQLITE_RANGE:
		return errkind.Invalid.Errorf("%s", strings.TrimSuffix(strings.TrimPrefix(err.Error(), "SQL logic error: "), " (1)"))
	}
	return err
}

func collect(rows *sql.Rows, columns []string, limit int) (Table, error) {
	result := Table{Columns: columns, Rows: [][]json.RawMessage{}}
	cells, size := make([]cell, len(columns)), 0
	for rows.Next() {
		if err := rows.Scan(pointersTo(cells)...); err != nil {
			return Table{}, err
		}
		row := make([]json.RawMessage, len(cells))
		for i, c := range cells {
			row[i], size = json.RawMessage(c), size+len(c)+1
		}
		if len(result.Rows) == limit || size > maxResultBytes {
			result.Truncated = true
			result.Note = fmt.Sprintf("only the first %d rows are shown; aggregate, select less, or page with LIMIT and OFFSET", len(result.Rows))
			break
		}
		result.Rows = append(result.Rows, row)
	}
	return result, rows.Err()
}
