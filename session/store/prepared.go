package store

import (
	"context"
	"database/sql"
	"sync"

	"github.com/triptych/triptych/provider/base/sqlitedb"
)

// A querier is a transaction.
type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// A database is an open file. It keeps the statements of its writes compiled, since every save runs the same few.
type database struct {
	*sql.DB
	statements sync.Map // a *sql.Stmt by its text
}

func (db *database) write(ctx context.Context, change func(querier) error) error {
	tx := &preparedTx{db: db, unprepared: map[string]bool{}}
	err := sqlitedb.Write(ctx, db.DB, func(begun *sql.Tx) error {
		tx.Tx = begun
		return change(tx)
	})
	// Preparing them during the transaction would open a second connection.
	for query := range tx.unprepared {
		if statement, err := db.PrepareContext(ctx, query); err == nil {
			db.statements.Store(query, statement)
		}
	}
	return err
}

type preparedTx struct {
	*sql.Tx
	db         *database
	unprepared map[string]bool
}

func (t *preparedTx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if statement := t.prepared(ctx, query); statement != nil {
		return statement.ExecContext(ctx, args...)
	}
	return t.Tx.ExecContext(ctx, query, args...)
}

func (t *preparedTx) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	if statement := t.prepared(ctx, query); statement != nil {
		return statement.QueryRowContext(ctx, args...)
	}
	return t.Tx.QueryRowContext(ctx, query, args...)
}

func (t *preparedTx) prepared(ctx context.Context, query string) *sql.Stmt {
	known, _ := t.db.statements.Load(query)
	if statement, ok := known.(*sql.Stmt); ok {
		return t.StmtContext(ctx, statement)
	}
	t.unprepared[query] = true
	return nil
}
