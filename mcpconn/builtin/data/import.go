package data

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/provider/base/sqlitedb"
	"github.com/triptych/triptych/provider/base/table"
)

// Import implements [Service].
func (s *Store) Import(ctx context.Context, set string, file File) (Imported, error) {
	return s.write(ctx, set, file, true)
}

// digestOf hashes a file's bytes and then, after a dot, how they are read.
func digestOf(file File) (string, error) {
	options := sha256.Sum256(fmt.Appendf(nil, "%#v", file.Options))
	digest := sha256.New()
	if _, err := io.Copy(digest, io.NewSectionReader(file.Content, 0, file.Content.Size())); err != nil {
		return "", fmt.Errorf("read %s: %w", file.Name, err)
	}
	return fmt.Sprintf("%x.%x", digest.Sum(nil)[:16], options[:4]), nil
}

// Insert adds a JSON object, or an array of them, as rows.
func (s *Store) Insert(ctx context.Context, set, records string) (Imported, error) {
	if records = strings.TrimSpace(records); strings.HasPrefix(records, "{") {
		records = "[" + records + "]" // Alone, an object with a list in it would be read as a wrapper.
	}
	content := io.NewSectionReader(strings.NewReader(records), 0, int64(len(records)))
	return s.write(ctx, set, File{Name: "data.json", Content: content, Options: table.Options{Literal: true}}, false)
}

// write adds a file's rows in one transaction. If tracked, they replace those that it gave before.
func (s *Store) write(ctx context.Context, set string, file File, tracked bool) (result Imported, err error) {
	if strings.HasPrefix(strings.ToLower(set), "sqlite_") {
		return result, errkind.Invalid.Errorf("%q cannot name a data set, since SQLite keeps names that start with sqlite_", set)
	}
	reader, err := table.NewReader(file.Name, file.Content, file.Options)
	if err != nil {
		return result, errkind.Invalid.Errorf("%w", err)
	}
	columns, notes, err := table.Infer(ctx, reader)
	if err != nil {
		return result, errkind.Invalid.Errorf("%w", err)
	}
	if len(columns) == 0 {
		return result, errkind.Invalid.Errorf("%s has no rows with a column in them", file.Name)
	}
	var digest string
	if tracked {
		if digest, err = digestOf(file); err != nil {
			return result, err
		}
	}
	db, err := s.Create(ctx, set)
	if err != nil {
		return result, err
	}
	defer db.Release()
	err = db.Write(ctx, func(tx *sql.Tx) error {
		if tracked {
			earlier, err := spansOf(ctx, tx, file.Origin, digest)
			if err != nil {
				return err
			}
			if len(earlier) == 1 && earlier[0].digest == digest && !file.Replace { // The rows stay, and keep their vectors.
				result = Imported{Inserted: earlier[0].rows(), Replaced: earlier[0].rows(), Notes: notes}
				_, err := tx.ExecContext(ctx, "UPDATE files SET origin = ? WHERE rowid = ?", file.Origin, earlier[0].id)
				return err
			}
			if result.Replaced, err = makeRoom(ctx, tx, earlier, file.Replace); err != nil {
				return err
			}
		}
		targets, renamed, err := placeColumns(ctx, tx, columns)
		if err != nil {
			return err
		}
		result.Notes = append(notes, renamed...)
		if result.Inserted, err = insertRows(ctx, tx, reader, file, targets); err != nil || !tracked {
			return err
		}
		_, err = tx.ExecContext(ctx, "INSERT INTO files SELECT ?, ?, seq - ? + 1, seq FROM sqlite_sequence", file.Origin, digest, result.Inserted)
		return err
	})
	return result, err
}

// A span is the rows that came from one file.
type span struct {
	id, first, last int
	digest          string
}

func (s span) rows() int { return s.last - s.first + 1 }

// spansOf finds what came from the same origin or the same bytes.
func spansOf(ctx context.Context, tx *sql.Tx, origin, digest string) ([]span, error) {
	ofBytes, _, _ := strings.Cut(digest, ".")
	return sqlitedb.Select(ctx, tx, func(s *span) []any { return []any{&s.id, &s.first, &s.last, &s.digest} },
		"SELECT rowid, first, last, digest FROM files WHERE instr(digest, ?) = 1 OR origin = nullif(?, '')", ofBytes, origin)
}

// makeRoom deletes the spans, or all rows, and counts them. If none is left,
// the columns go too, so that a corrected file gets its own types.
func makeRoom(ctx context.Context, tx *sql.Tx, spans []span, all bool) (replaced int, err error) {
	var total int
	if err := tx.QueryRowContext(ctx, "SELECT count(*) FROM records").Scan(&total); err != nil {
		return 0, err
	}
	for _, s := range spans {
		replaced += s.rows()
	}
	if all || replaced == total {
		return total, empty(ctx, tx)
	}
	for _, s := range spans {
		_, err := tx.ExecContext(ctx, `DELETE FROM words WHERE rowid BETWEEN ?1 AND ?2; DELETE FROM vectors WHERE item BETWEEN ?1 AND ?2;
			DELETE FROM records WHERE id BETWEEN ?1 AND ?2; DELETE FROM files WHERE rowid = ?3`, s.first, s.last, s.id)
		if err != nil {
			return 0, err
		}
	}
	return replaced, nil
}

func insertRows(ctx context.Context, tx *sql.Tx, reader *table.Reader, file File, targets []target) (count int, err error) {
	names, index := make([]string, len(targets)), map[string]int{}
	for i, t := range targets {
		names[i], index[t.Name] = stored(t.position), i
	}
	insert, err := tx.PrepareContext(ctx, "INSERT INTO records ("+strings.Join(names, ", ")+") VALUES (?"+strings.Repeat(", ?", len(names)-1)+")")
	if err != nil {
		return 0, err
	}
	defer insert.Close()
	indexWords, err := tx.PrepareContext(ctx, "INSERT INTO words (rowid, text) VALUES (last_insert_rowid(), ?)")
	if err != nil {
		return 0, err
	}
	defer indexWords.Close()
	// Watching a context costs a goroutine for each statement. Once it ends, the transaction refuses the next row.
	unwatched := context.WithoutCancel(ctx)
	values := make([]any, len(targets))
	var text []byte
	for row, err := range reader.All() {
		if err != nil {
			return 0, errkind.Invalid.Errorf("%w", err)
		}
		clear(values)
		for _, c := range row.Cells {
			i, known := index[c.Column]
			if !known {
				return 0, errkind.Invalid.Errorf("%s changed while it was read; add it again", file.Name)
			}
			if values[i], err = targets[i].value(c); err != nil {
				return 0, errkind.Invalid.Errorf("%s:%d: %w", file.Name, row.Line, err)
			}
		}
		text = appendWords(text[:0], values)
		if _, err = insert.ExecContext(unwatched, values...); err == nil {
			_, err = indexWords.ExecContext(unwatched, sqlitedb.IndexText(string(text)))
		}
		if err != nil {
			if ctx.Err() != nil {
				err = ctx.Err()
			}
			return 0, err
		}
		if count++; count%1024 == 0 && file.Progress != nil {
			done, total := reader.Progress()
			file.Progress(float64(done) / float64(total))
		}
	}
	return count, nil
}

func appendWords(text []byte, values []any) []byte {
	for _, value := range values {
		switch v := value.(type) {
		case string:
			text = append(text, v...)
		case int64:
			text = strconv.AppendInt(text, v, 10)
		case float64:
			text = strconv.AppendFloat(text, v, 'f', -1, 64)
		}
		text = append(text, '\n')
	}
	return text
}
