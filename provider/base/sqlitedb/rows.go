package sqlitedb

import (
	"context"
	"database/sql"
	"errors"
)

// A Querier is a database, a connection or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// ErrEnoughRows ends [EachRow] early, and is no failure.
var ErrEnoughRows = errors.New("enough rows")

// EachRow runs a query and visits its rows.
func EachRow(ctx context.Context, db Querier, visit func(*sql.Rows) error, query string, args ...any) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); errors.Is(err, ErrEnoughRows) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return rows.Err()
}

// Select runs a query and returns a T for each row. Fields says where its columns go. Only a failure gives nil.
func Select[T any](ctx context.Context, db Querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	list := []T{}
	err := EachRow(ctx, db, func(rows *sql.Rows) error {
		list = append(list, *new(T))
		return rows.Scan(fields(&list[len(list)-1])...)
	}, query, args...)
	if err != nil {
		return nil, err
	}
	return list, nil
}
