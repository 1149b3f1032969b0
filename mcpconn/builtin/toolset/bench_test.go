package toolset

import (
	"context"
	"fmt"
	"hash/crc64"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/triptych/triptych/mcpconn/builtin/search"
)

// scatter gives each text a random direction of its own, at once.
type scatter struct{ dimensions int }

func (s scatter) Embed(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	for _, text := range texts {
		dice := rand.New(rand.NewPCG(crc64.Checksum([]byte(text), crc64.MakeTable(crc64.ISO)), 1))
		vector := make([]float32, s.dimensions)
		for i := range vector {
			vector[i] = dice.Float32() - 0.5
		}
		vectors = append(vectors, vector)
	}
	return vectors, nil
}

func BenchmarkSearchByMeaning(b *testing.B) {
	stores := Open(b.TempDir(), Options{Engine: search.Engine{Embedder: scatter{768}, Model: "scatter"}})
	defer stores.Close()
	for _, size := range []int{10_000, 100_000} {
		name, records := fmt.Sprint("rows", size), make([]string, size)
		for i := range records {
			records[i] = fmt.Sprintf(`{"note":"note %d"}`, i)
		}
		if _, err := stores.Data.Insert(b.Context(), name, "["+strings.Join(records, ",")+"]"); err != nil {
			b.Fatal(err)
		}
		if _, err := EmbedAll(b.Context(), stores.Data.Embed, name, nil); err != nil {
			b.Fatal(err)
		}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				found, err := stores.Data.Search(b.Context(), []string{name}, search.Query{Text: "elsewhere"})
				if err != nil || len(found.Results) == 0 || found.Note != "" {
					b.Fatal(found, err)
				}
			}
		})
	}
}
