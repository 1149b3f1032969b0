package stories

import (
	"bufio"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/triptych/triptych/mcpconn/builtin/search"
	"github.com/triptych/triptych/mcpconn/builtin/toolset"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// A prose makes words whose frequencies fall off as a language's do.
type prose struct{ *rand.Zipf }

func newProse() prose { return prose{rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 50_000)} }

func (p prose) words(n int) string {
	words := make([]string, n)
	for i := range words {
		words[i] = fmt.Sprint("w", p.Uint64())
	}
	return strings.Join(words, " ")
}

func writePassages(_ *testing.B, home *storytest.Home, n int) string {
	const perFile = 100
	text := newProse()
	for file := range n / perFile {
		var content strings.Builder
		for range perFile {
			fmt.Fprintf(&content, "# %s\n\n%s\n\n", text.words(3), text.words(100))
		}
		home.Write(fmt.Sprintf("docs/%d.md", file), content.String())
	}
	return "docs"
}

func writeRows(b *testing.B, home *storytest.Home, n int) string {
	file, err := os.Create(home.Path("rows.csv"))
	if err != nil {
		b.Fatal(err)
	}
	text, out := newProse(), bufio.NewWriter(file)
	fmt.Fprintln(out, "id,site,flow,day,note")
	for i := range n {
		fmt.Fprintf(out, "%d,%s,%d.5,2024-03-%02d,%s\n", i, text.words(1), i%1000, 1+i%28, text.words(8))
	}
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
	return file.Name()
}

// BenchmarkToolsetScale adds a tenth of the size and then all of it, with the
// real binary, and compares a search with the same FTS5 query made directly.
func BenchmarkToolsetScale(b *testing.B) {
	for _, c := range []struct {
		toolset string
		size    int
		write   func(*testing.B, *storytest.Home, int) string
	}{{"knowledge", 100_000, writePassages}, {"data", 1_000_000, writeRows}} {
		b.Run(c.toolset, func(b *testing.B) {
			add := func(size int) (home *storytest.Home, seconds, peakMiB float64) {
				home = storytest.New(b)
				home.Run("--version").Succeeds() // so that no build is counted
				before := childCPUSeconds(b)
				peakMiB = peakMiBOf(home.Spawn(c.toolset, "add", "big", c.write(b, home, size)))
				return home, childCPUSeconds(b) - before, peakMiB
			}
			for b.Loop() {
				_, small, _ := add(c.size / 10)
				home, large, peak := add(c.size)
				b.ReportMetric(large, "cpu-s-to-add")
				b.ReportMetric(large/small, "×time-for-10×")
				b.ReportMetric(peak, "MiB-peak")
				for name, words := range map[string][]string{"common": {"w3", "w40"}, "rare": {"w900", "w7000"}} {
					ours, direct := timeSearch(b, home.DataDir, c.toolset, words)
					b.ReportMetric(ours*1000, "ms-"+name)
					b.ReportMetric(ours/direct, "×direct-"+name)
				}
			}
		})
	}
}

// childCPUSeconds counts processor time, which a busy machine does not stretch as it does the clock's.
func childCPUSeconds(b *testing.B) float64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

// timeSearch takes turns, so that a busy machine slows both alike, and returns each one's best time in seconds.
func timeSearch(b *testing.B, dir, kind string, words []string) (ours, direct float64) {
	stores := toolset.Open(dir, toolset.Options{})
	defer stores.Close()
	db, err := sql.Open("sqlite", filepath.Join(dir, kind, "big.db"))
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	query := search.Query{Text: strings.Join(words, " "), TopK: 1}
	ours, direct = 1e9, 1e9
	for range 15 {
		start := time.Now()
		if kind == "data" {
			err = foundOnce(stores.Data.Search(b.Context(), []string{"big"}, query))
		} else {
			err = foundOnce(stores.Knowledge.Search(b.Context(), []string{"big"}, query))
		}
		between := time.Now()
		directErr := db.QueryRow("SELECT rowid FROM words WHERE words MATCH ? ORDER BY bm25(words) LIMIT 1", strings.Join(words, " OR ")).Scan(new(int))
		if err := errors.Join(err, directErr); err != nil {
			b.Fatal(err)
		}
		ours, direct = min(ours, between.Sub(start).Seconds()), min(direct, time.Since(between).Seconds())
	}
	return ours, direct
}
