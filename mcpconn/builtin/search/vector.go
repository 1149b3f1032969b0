package search

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"math"
	"slices"

	"github.com/triptych/triptych/provider/base/sqlitedb"
)

// scaleBytes is the size of the float32 that starts a packed vector.
const scaleBytes = 4

func unit(v []float32) []float32 {
	var squares float64
	for _, x := range v {
		squares += float64(x) * float64(x)
	}
	scaled := make([]float32, len(v))
	if length := math.Sqrt(squares); length > 0 {
		for i, x := range v {
			scaled[i] = float32(float64(x) / length)
		}
	}
	return scaled
}

// pack stores a direction as a scale and a byte for each dimension. A search
// reads every vector, so a quarter of the size is worth the third decimal.
func pack(v []float32) []byte {
	v = unit(v)
	scale := max(slices.Max(v), -slices.Min(v), 1e-9) / math.MaxInt8
	packed := binary.LittleEndian.AppendUint32(make([]byte, 0, scaleBytes+len(v)), math.Float32bits(scale))
	for _, x := range v {
		packed = append(packed, byte(int8(math.Round(float64(x/scale)))))
	}
	return packed
}

// cosine compares a unit vector with a packed one.
func cosine(query []float32, packed []byte) float64 {
	if len(packed) != scaleBytes+len(query) {
		return 0
	}
	var sum float32
	for i, b := range packed[scaleBytes:] {
		sum += query[i] * float32(int8(b))
	}
	return float64(sum * math.Float32frombits(binary.LittleEndian.Uint32(packed)))
}

// nearest adds a corpus's items to hits, which stays sorted and at most want long.
func nearest(ctx context.Context, c Corpus, index int, m model, query []float32, hits []hit, want int) ([]hit, error) {
	statement, args := "SELECT item, vector FROM vectors WHERE model = ?", []any{m.id}
	if c.Owner != nil {
		statement, args = statement+" AND item IN (SELECT id FROM "+c.Table+" WHERE user = ?)", append(args, *c.Owner)
	}
	var packed sql.RawBytes
	h := hit{Corpus: index}
	err := sqlitedb.EachRow(ctx, c.DB, func(rows *sql.Rows) error {
		if err := rows.Scan(&h.ID, &packed); err != nil {
			return err
		}
		if h.Score = cosine(query, packed); h.Score > 0 && (len(hits) < want || h.Score > hits[want-1].Score) {
			at, _ := slices.BinarySearchFunc(hits, h, func(a, b hit) int { return cmp.Compare(b.Score, a.Score) })
			hits = slices.Insert(hits, at, h)
			hits = hits[:min(len(hits), want)]
		}
		return nil
	}, statement, args...)
	return hits, err
}
