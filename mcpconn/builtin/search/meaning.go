package search

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/triptych/triptych/mcpconn/builtin/errkind"
	"github.com/triptych/triptych/provider/base/sqlitedb"
)

const (
	batchSize     = 32
	maxEmbedBytes = 2000 // of one text
	// catchUpTime is how long one call goes on embedding what is new.
	catchUpTime = 3 * time.Second
	// probeText goes with every request. Some servers answer to any name with
	// whatever model they have loaded, so a model is known by its vector for this.
	probeText = "The quick brown fox."
)

// An Embedder turns texts into vectors, one for each, in order.
type Embedder interface {
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

// Backlog reports a step of embedding.
type Backlog struct {
	Model     string `json:"model"` // "" if there is none, and so nothing to do
	Embedded  int    `json:"embedded"`
	Remaining int    `json:"remaining"`
}

// A model is one embedding model's progress through a corpus. Ids only grow,
// so every item up to through has its vector.
type model struct {
	id, through int64
	probe       []byte // packed
}

// gave reports whether this is the model that gave that vector for probeText.
func (m model) gave(probe []float32) bool {
	const alike = 0.95 // One model differs a little from run to run.
	return cosine(unit(probe), m.probe) > alike || bytes.Equal(pack(probe), m.probe)
}

func (e Engine) progress(ctx context.Context, db sqlitedb.Querier) (model, error) {
	found, err := sqlitedb.Select(ctx, db, func(m *model) []any { return []any{&m.id, &m.through, &m.probe} },
		"SELECT id, embedded_through, probe FROM models WHERE name = ?", e.Model)
	if len(found) == 0 {
		return model{}, err
	}
	return found[0], nil
}

// Embed spends a few seconds on the items that have no vector yet. Call it
// until none remain; it then drops the vectors of other models.
func (e Engine) Embed(ctx context.Context, c Corpus) (Backlog, error) {
	if e.Embedder == nil {
		return Backlog{}, nil
	}
	backlog, err := e.catchUp(ctx, c, time.Now().Add(catchUpTime))
	if errors.Is(err, errkind.Full) {
		return backlog, fmt.Errorf("embedding stopped: %w", err)
	} else if err != nil {
		return backlog, errkind.Upstream.Errorf("the embedding model %s is unavailable: %w", e.Model, err)
	}
	if backlog.Remaining > 0 {
		return backlog, nil
	}
	others, err := e.otherModels(ctx, c)
	if len(others) == 0 {
		return backlog, err
	}
	return backlog, c.DB.Update(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `DELETE FROM vectors WHERE model IN (SELECT id FROM models WHERE name <> ?1);
			DELETE FROM models WHERE name <> ?1`, e.Model)
		return err
	})
}

func (e Engine) otherModels(ctx context.Context, c Corpus) ([]string, error) {
	return sqlitedb.Select(ctx, c.DB, func(name *string) []any { return []any{name} }, "SELECT name FROM models WHERE name <> ?", e.Model)
}

type item struct {
	id   int64
	text string
}

func (e Engine) catchUp(ctx context.Context, c Corpus, until time.Time) (Backlog, error) {
	backlog := Backlog{Model: e.Model}
	for {
		m, err := e.progress(ctx, c.DB)
		if err != nil {
			return backlog, err
		}
		if time.Now().After(until) {
			err := c.DB.QueryRowContext(ctx, "SELECT count(*) FROM "+c.Table+" WHERE id > ?", m.through).Scan(&backlog.Remaining)
			return backlog, err
		}
		items, err := sqlitedb.Select(ctx, c.DB, func(i *item) []any { return []any{&i.id, &i.text} },
			"SELECT id, "+c.Text+" FROM "+c.Table+" WHERE id > ? ORDER BY id LIMIT ?", m.through, batchSize)
		if len(items) == 0 {
			return backlog, err
		}
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i] = item.text
		}
		vectors, err := e.embedFitting(ctx, append(texts, probeText))
		if err == nil {
			err = c.DB.Extend(ctx, func(tx *sql.Tx) error { return e.store(ctx, tx, c, m.through, items, vectors) })
		}
		if err != nil {
			return backlog, err
		}
		backlog.Embedded += len(items)
	}
}

// store saves the vectors of the items that follow the id after. The last vector is the probe.
func (e Engine) store(ctx context.Context, tx *sql.Tx, c Corpus, after int64, items []item, vectors [][]float32) error {
	m, err := e.adopt(ctx, tx, vectors[len(items)])
	if err != nil || m.through != after {
		return err // Another caller was first, or the model changed and starts over.
	}
	for i, item := range items {
		// The item may have been deleted while the model worked.
		_, err := tx.ExecContext(ctx, "INSERT OR REPLACE INTO vectors SELECT id, ?, ? FROM "+c.Table+" WHERE id = ?", m.id, pack(vectors[i]), item.id)
		if err != nil {
			return err
		}
	}
	_, err = tx.ExecContext(ctx, "UPDATE models SET embedded_through = ? WHERE id = ?", items[len(items)-1].id, m.id)
	return err
}

// adopt registers the model. Another one behind the same name starts over.
func (e Engine) adopt(ctx context.Context, tx *sql.Tx, probe []float32) (model, error) {
	m, err := e.progress(ctx, tx)
	if err != nil || m.gave(probe) {
		return m, err
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM vectors WHERE model = ?1;
		INSERT OR REPLACE INTO models (name, probe, embedded_through) VALUES (?2, ?3, 0)`, m.id, e.Model, pack(probe))
	if err != nil {
		return m, err
	}
	return e.progress(ctx, tx)
}

// embedFitting shortens the texts that the model finds too long, so that one
// of them cannot hold up all that come after it.
func (e Engine) embedFitting(ctx context.Context, texts []string) ([][]float32, error) {
	vectors, err := e.embed(ctx, texts, maxEmbedBytes)
	if err == nil {
		return vectors, nil
	}
	const surelyFits = 100
	if _, shortErr := e.embed(ctx, texts[:1], surelyFits); shortErr != nil {
		return nil, err
	}
	for _, text := range texts {
		limit := maxEmbedBytes
		one, err := e.embed(ctx, []string{text}, limit)
		for err != nil && limit > surelyFits {
			limit = min(limit, len(text)) / 2
			one, err = e.embed(ctx, []string{text}, limit)
		}
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, one...)
	}
	return vectors, nil
}

func (e Engine) embed(ctx context.Context, texts []string, limit int) ([][]float32, error) {
	cut := make([]string, len(texts))
	for i, text := range texts {
		if cut[i] = strings.ToValidUTF8(text[:min(len(text), limit)], ""); strings.TrimSpace(cut[i]) == "" {
			cut[i] = "-" // Endpoints refuse an empty text.
		}
	}
	vectors, err := e.Embedder.Embed(ctx, cut)
	switch {
	case err != nil:
		return nil, err
	case len(vectors) != len(texts):
		return nil, fmt.Errorf("it gave %d vectors for %d texts", len(vectors), len(texts))
	case slices.ContainsFunc(vectors, func(v []float32) bool { return len(v) == 0 || len(v) != len(vectors[0]) }):
		return nil, errors.New("it gave vectors that are empty or differ in size")
	}
	return vectors, nil
}

func (e Engine) byMeaning(ctx context.Context, corpora []Corpus, text string, want int) (hits []hit, note string, err error) {
	vectors, err := e.embedFitting(ctx, []string{text, probeText})
	if err != nil {
		return nil, "", err
	}
	query, until := unit(vectors[0]), time.Now().Add(catchUpTime)
	var notes []string
	for i, c := range corpora {
		m, said, err := e.prepare(ctx, c, vectors[1], until)
		if err != nil {
			return nil, "", err
		}
		notes = append(notes, said...)
		if hits, err = nearest(ctx, c, i, m, query, hits, want); err != nil {
			return nil, "", err
		}
	}
	return hits, strings.Join(notes, "; "), nil
}

// prepare brings a corpus's vectors up to date as far as time allows.
func (e Engine) prepare(ctx context.Context, c Corpus, probe []float32, until time.Time) (m model, notes []string, err error) {
	if m, err = e.progress(ctx, c.DB); err != nil {
		return m, nil, err
	}
	if !m.gave(probe) {
		others, err := e.otherModels(ctx, c)
		if err != nil {
			return m, nil, err
		}
		if m.id != 0 {
			others = []string{"another of that name"}
		}
		if len(others) > 0 {
			notes = append(notes, fmt.Sprintf("the embedding model of %q changed from %s to %s, so its texts are embedded again", c.DB.Name, others[0], e.Model))
		}
		if err := c.DB.Update(ctx, func(tx *sql.Tx) error { _, err := e.adopt(ctx, tx, probe); return err }); err != nil {
			return m, nil, err
		}
	}
	backlog, err := e.catchUp(ctx, c, until)
	if errors.Is(err, errkind.Full) {
		notes = append(notes, fmt.Sprintf("the quota is full, so the newest texts in %q are not embedded and were searched by words only", c.DB.Name))
	} else if err != nil {
		return m, nil, err
	}
	if backlog.Remaining > 0 {
		notes = append(notes, fmt.Sprintf("%d texts in %q are not yet embedded with %s and were searched by words only; adding its files again finishes that",
			backlog.Remaining, c.DB.Name, e.Model))
	}
	m, err = e.progress(ctx, c.DB)
	return m, notes, err
}
