package data

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/provider/base/suggest"
	"github.com/triptych/triptych/provider/base/table"
)

// A target is a column of a file, and the set's column that takes it.
type target struct {
	table.Column
	position int
	numeric  bool // the set's column turns text that looks like a number into one
}

func (t target) value(c table.Cell) (any, error) {
	value := t.Value(c)
	if text, ok := value.(string); ok && t.numeric && t.Type == table.Text && isCode(text) {
		return nil, fmt.Errorf("column %q holds numbers, where %.40q would lose digits; add all of the rows again with that column as text", t.Name, text)
	}
	return value, nil
}

// isCode reports whether storing text as a number would change what it says.
func isCode(text string) bool {
	if _, err := strconv.ParseFloat(text, 64); err != nil {
		return false
	}
	return len(text) > 18 || text[0] == '+' || len(text) > 1 && text[0] == '0' && text[1] != '.'
}

func affinity(t table.Type) string {
	switch t {
	case table.Integer, table.Boolean:
		return "INTEGER"
	case table.Real:
		return "REAL"
	}
	return "TEXT"
}

// placeColumns finds or makes the set's column for each of a file's.
func placeColumns(ctx context.Context, tx *sql.Tx, incoming []table.Column) (targets []target, notes []string, err error) {
	columns, err := columnsOf(ctx, tx)
	if err != nil {
		return nil, nil, err
	}
	claimed := map[int]bool{}
	for _, in := range incoming {
		// SQL takes "Name" and "name" for one column, so the second in a file needs another name.
		base := cmp.Or(strings.TrimSpace(strings.ReplaceAll(in.Name, "\x00", "")), "column")
		find := func(name string) int {
			return slices.IndexFunc(columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
		}
		name := suggest.Free(base, "_", func(name string) bool { return claimed[find(name)] || name != base && hasColumn(incoming, name) })
		if name != base {
			notes = append(notes, fmt.Sprintf("column %q is called %q, since SQL would confuse it with an earlier column", in.Name, name))
		}
		at, old := find(name), Column{}
		if at >= 0 {
			old = columns[at]
		} else if at, columns = len(columns), append(columns, Column{}); at == table.MaxColumns {
			return nil, nil, errkind.TooLarge.Errorf("the data set would have more than %d columns", table.MaxColumns)
		}
		if columns[at], err = widen(old, Column{name, in.Type, in.Unit}); err != nil {
			return nil, nil, err
		}
		if err := saveColumn(ctx, tx, at, old, columns[at]); err != nil {
			return nil, nil, err
		}
		claimed[at] = true
		targets = append(targets, target{in, at, affinity(columns[at].Type) != "TEXT"})
	}
	return targets, notes, nil
}

func hasColumn(columns []table.Column, name string) bool {
	return slices.ContainsFunc(columns, func(c table.Column) bool { return strings.EqualFold(c.Name, name) })
}

// widen returns the column that holds both the old values and the new.
func widen(old, in Column) (Column, error) {
	switch {
	case old.Type == "":
		return in, nil
	case old.Type == table.Empty:
		return Column{old.Name, in.Type, in.Unit}, nil
	case old.Unit != "" && in.Unit != "" && old.Unit != in.Unit:
		return old, errkind.Invalid.Errorf("column %q is in %s, but the new rows are in %s; add them to a data set of their own", old.Name, old.Unit, in.Unit)
	case affinity(old.Type) == "INTEGER" && (in.Type == table.Real || in.Type == table.Integer):
		old.Type = in.Type
	}
	return old, nil
}

func saveColumn(ctx context.Context, tx *sql.Tx, position int, old, now Column) error {
	if old == now {
		return nil
	}
	change := "INSERT OR REPLACE INTO columns VALUES (?1, ?2, ?3, ?4);"
	if old.Type == table.Empty {
		change += "ALTER TABLE records DROP COLUMN " + stored(position) + ";"
	}
	if old.Type == table.Empty || old.Type == "" {
		change += "ALTER TABLE records ADD COLUMN " + stored(position) + " " + affinity(now.Type)
	}
	_, err := tx.ExecContext(ctx, change, position, now.Name, string(now.Type), now.Unit)
	return err
}
