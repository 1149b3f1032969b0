//go:build linux

package stories

import (
	"bytes"
	"compress/zlib"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// pdfOf makes a PDF whose pages all have the same packed content, and pads it with that many bytes.
func pdfOf(pages int, content io.Reader, padding int) string {
	var packed bytes.Buffer
	packer := zlib.NewWriter(&packed)
	_, _ = io.Copy(packer, content)
	_ = packer.Close()
	file, index := []byte("%PDF-1.4\n%"+strings.Repeat("x", padding)+"\n"), "xref\n0 5\n0000000000 65535 f \n"
	for i, object := range []string{
		"<< /Pages 2 0 R >>",
		fmt.Sprintf("<< /Count %d /Kids [%s] /Resources << /Font << /F << /Type /Font /BaseFont /Helvetica >> >> >> >>", pages, strings.Repeat("3 0 R ", pages)),
		"<< /Type /Page /Parent 2 0 R /Contents 4 0 R >>",
		fmt.Sprintf("<< /Filter /FlateDecode /Length %d >>\nstream\n%s\nendstream", packed.Len(), packed.Bytes()),
	} {
		index += fmt.Sprintf("%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%s%strailer\n<< /Size 5 /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n", file, index, len(file))
}

func callToolset(home *storytest.Home, tool string, arguments map[string]any, flags ...string) *storytest.Result {
	encoded, _ := json.Marshal(arguments)
	return home.Pipe(string(encoded), append([]string{"mcp", "call", tool, "-"}, flags...)...)
}

func toolsetLimits() []limit {
	const words, drawing = "BT /F 10 Tf (Some words) Tj ET\n", "100.123 200.456 m 300.123 400.456 l S\n"
	add := func(home *storytest.Home, paths ...string) *storytest.Result {
		return home.Run(append([]string{"knowledge", "add", "kb"}, paths...)...)
	}
	// skips checks that a file is left out with a reason, and holds up no other.
	skips := func(home *storytest.Home, path, reason string) {
		add(home, path, home.Write("small.txt", "text")).Succeeds().Prints("1 skipped").Says(reason)
	}
	remember := func(home *storytest.Home, size, tags, tagSize int) *storytest.Result {
		list := strings.Fields(numbered(fmt.Sprintf("%%0%dd", tagSize), 0, tags, " "))
		return callToolset(home, "memory.add", map[string]any{"content": padded("", size, "x"), "tags": list}, "--memory")
	}
	query := func(home *storytest.Home, sql string, rows int) *storytest.Result {
		home.Run("data", "add", "d", home.Write("d.csv", "a\n1\n")).Succeeds()
		return callToolset(home, "data.query", map[string]any{"query": sql, "limit": rows}, "--data", "d")
	}
	counting := func(to int, what string) string {
		return fmt.Sprintf("WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n+1 FROM c WHERE n < %d) SELECT %s FROM c", to, what)
	}
	search := func(home *storytest.Home, text string) *storytest.Result {
		add(home, home.Write("a.txt", "the pump leaks")).Succeeds()
		return callToolset(home, "knowledge.search", map[string]any{"query": text, "top_k": 100_000}, "--knowledge", "kb")
	}
	return []limit{
		limitOf("The name of a base or set", "64 bytes",
			under(func(_ *testing.T, home *storytest.Home) {
				home.Run("data", "add", strings.Repeat("Å", 32), home.Write("d.csv", "a\n1\n")).Succeeds()
			}),
			over(func(_ *testing.T, home *storytest.Home) {
				home.Run("data", "add", strings.Repeat("x", 100_000), home.Write("d.csv", "a\n1\n")).Exits(1).Says("up to 64")
			})),
		limitOf("A memory item", "64 KiB, and 64 tags of 256 bytes",
			under(func(_ *testing.T, home *storytest.Home) { remember(home, 64*kib, 64, 256).Succeeds() }),
			over(func(_ *testing.T, home *storytest.Home) {
				remember(home, mib, 1, 1).Exits(1).Prints("64 KiB")
				remember(home, 1, 100_000, 6).Exits(1).Prints("64 tags")
				remember(home, 1, 1, 257).Exits(1).Prints("256 bytes")
				home.Run("memory", "list", "--json").PrintsExactly("[]\n")
			})),
		limitOf("A document", "16 MiB",
			under(func(_ *testing.T, home *storytest.Home) {
				add(home, home.Write("a.md", padded("", 16*mib, "The pump leaks.\n\n"))).Succeeds().Prints("1 added")
			}).within(512),
			under(func(_ *testing.T, home *storytest.Home) {
				add(home, home.Write("a.html", padded("", 16*mib, "<p>The <b>pump</b> leaks."))).Succeeds().Prints("1 added")
			}).within(2048),
			over(func(t *testing.T, home *storytest.Home) {
				skips(home, vast(t, home, "a.md"), "16 MiB")
				skips(home, "/dev/zero", "not a regular file")
			}),
			over(func(_ *testing.T, home *storytest.Home) {
				text := "BT /F 10 Tf (" + strings.Repeat("word ", 1000) + ") Tj ET"
				skips(home, home.Write("a.pdf", pdfOf(10_000, strings.NewReader(text), 0)), "16 MiB")
			}).within(1024)),
		limitOf("A document's passages", "200,000",
			under(func(_ *testing.T, home *storytest.Home) {
				add(home, home.Write("a.md", strings.Repeat("# a\n", 200_000))).Succeeds().Prints("1 added")
			}).within(1024),
			over(func(_ *testing.T, home *storytest.Home) {
				skips(home, home.Write("a.md", padded("", 16*mib, "# a\n")), "200,000 passages")
			}).within(1024)),
		limitOf("A PDF", "64 MiB, 40,000 pages",
			under(func(_ *testing.T, home *storytest.Home) {
				add(home, home.Write("a.pdf", pdfOf(40_000, strings.NewReader(words), 63*mib))).Succeeds().Prints("1 added").Omits("damaged")
			}).within(1024),
			over(func(t *testing.T, home *storytest.Home) { skips(home, vast(t, home, "a.pdf"), "64 MiB") }),
			over(func(_ *testing.T, home *storytest.Home) {
				skips(home, home.Write("a.pdf", pdfOf(40_001, strings.NewReader(words), 0)), "40,000 pages")
			}).within(1024)),
		limitOf("The memory to read a PDF's page", "256 MiB",
			under(func(_ *testing.T, home *storytest.Home) {
				add(home, home.Write("a.pdf", pdfOf(1, repeated("", drawing, 300_000, words), 0))).Succeeds().Prints("1 added").Omits("too large")
			}).within(1024),
			over(func(_ *testing.T, home *storytest.Home) {
				for _, content := range []io.Reader{repeated(words, drawing, 1_500_000, ""), repeated(words, "1 ", 250*mib, "")} {
					skips(home, home.Write("a.pdf", pdfOf(1, content, 0)), "damaged or too large")
				}
			}).within(1024)),
		limitOf("A search", "16 KiB",
			under(func(_ *testing.T, home *storytest.Home) {
				search(home, padded("pump "+numbered("w%d", 0, 2000, " "), 16*kib, " ")).Succeeds().Prints("the pump leaks")
			}),
			over(func(_ *testing.T, home *storytest.Home) {
				search(home, padded("", mib, "pump ")).Exits(1).Prints("16 KiB")
			})),
		limitOf("An SQL statement", "64 KiB, 10 s",
			under(func(_ *testing.T, home *storytest.Home) {
				query(home, padded("SELECT 41 + a FROM d WHERE a IN (…1)", 64*kib, "2,"), 0).Succeeds().Prints("42")
			}),
			over(func(_ *testing.T, home *storytest.Home) {
				query(home, padded("SELECT 1", mib, " "), 0).Exits(1).Prints("64 KiB")
			}),
			over(func(_ *testing.T, home *storytest.Home) {
				query(home, counting(1e18, "count(*)"), 0).Exits(1).Prints("timed out after 10s")
			}).within(256)),
		limitOf("A value or row in SQL", "32 MiB, or 512 MiB divided by the statement's words",
			under(func(_ *testing.T, home *storytest.Home) {
				query(home, "SELECT length(CAST(zeroblob(33554432) || '' AS BLOB))", 0).Succeeds().Prints("33554432")
			}),
			over(func(_ *testing.T, home *storytest.Home) {
				query(home, "SELECT "+numbered("randomblob(30000%03d)", 0, 1000, ","), 0).Exits(1).Prints("too big")
				query(home, counting(1e18, "group_concat(hex(zeroblob(5000)))"), 0).Exits(1)
			}).within(1024)),
		limitOf("A query's result", "10,000 rows, 4 MiB",
			under(func(_ *testing.T, home *storytest.Home) {
				query(home, counting(10_000, "n, hex(zeroblob(200))"), 10_000).Succeeds().Prints("[10000,").Omits("only the first")
			}).within(512),
			over(func(_ *testing.T, home *storytest.Home) {
				query(home, counting(1e18, "n"), 1e6).Succeeds().Prints("only the first 10000 rows")
			}),
			over(func(_ *testing.T, home *storytest.Home) {
				query(home, counting(100, "hex(zeroblob(500000))"), 0).Succeeds().Prints("only the first 4 rows")
			}).within(512)),
	}
}
