package pdf

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/tetratelabs/wazero"
)

func stream(entries, content string) string {
	return fmt.Sprintf("<< %s /Length %d >>\nstream\n%s\nendstream", entries, len(content), content)
}

// build writes a PDF of objects numbered from 1, of which the first is the catalog.
func build(objects ...string) []byte {
	file := []byte("%PDF-1.4\n")
	index := fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		index += fmt.Sprintf("%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "%strailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n", index, len(objects)+1, len(file))
}

// pages makes a PDF with a standard font /S, a Japanese font /J that is not embedded,
// a font /M that maps to a character beyond 16 bits, and a form /X.
func pages(contents ...string) []byte {
	objects := []string{
		"<< /Type /Catalog /Pages 2 0 R >>", "",
		"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding << /BaseEncoding /WinAnsiEncoding /Differences [1 /fi] >> >>",
		"<< /Type /Font /Subtype /Type0 /BaseFont /Ryumin-Light /Encoding /90ms-RKSJ-H /DescendantFonts [<< /Type /Font /Subtype /CIDFontType0 " +
			"/BaseFont /Ryumin-Light /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >> >>] >>",
		stream("/Subtype /Form /BBox [0 0 600 800]", "BT /S 10 Tf 50 100 Td (In a form) Tj ET"),
		stream("", "begincmap 1 begincodespacerange <00> <FF> endcodespacerange 2 beginbfchar <41> <D842DFB7> <42> <0078> endbfchar endcmap"),
	}
	kids := ""
	for _, content := range contents {
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects, fmt.Sprintf("<< /Type /Page /Parent 2 0 R /Contents %d 0 R >>", len(objects)+2), stream("", content))
	}
	objects[1] = fmt.Sprintf("<< /Type /Pages /Count %d /Kids [%s] /Resources << /Font << /S 3 0 R /J 4 0 R /M << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /ToUnicode 6 0 R >> >> /XObject << /X 5 0 R >> >> >>", len(contents), kids)
	return build(objects...)
}

func says(text string) string { return "BT /S 10 Tf 50 700 Td (" + text + ") Tj ET" }

func TestMain(m *testing.M) {
	if flag.Parse(); testing.Short() {
		fmt.Println("-short skips PDFium")
		return
	}
	// Interpreting these small files is far quicker than compiling PDFium, and leaves the user's cache alone.
	loadPDFium = sync.OnceValues(func() (pdfium.Pool, error) { return start(wazero.NewRuntimeConfigInterpreter()) })
	os.Exit(m.Run())
}

func TestPageText(t *testing.T) {
	for content, want := range map[string]string{
		says(`Malm\366) Tj 0 -12 Td (next`):          "Malmö\nnext",
		says(`\001lled`):                             "filled",
		says(`a hyphen-) Tj 0 -12 Td (ated word`):    "a hyphenated word",
		says(`the Navier-) Tj 0 -12 Td (Stokes law`): "the Navier-Stokes law",
		"BT /J 10 Tf 50 700 Td <93FA967B> Tj ET":     "日本",
		"BT /M 10 Tf 50 700 Td (AAB) Tj ET":          "𠮷𠮷x",
		"/X Do":                                      "In a form",
	} {
		if got, _, err := Extract(t.Context(), pages(content), 1<<20); got != want+"\f" {
			t.Errorf("%s: got %q, %v; want %q", content, got, err, want)
		}
	}
	if got, _, err := Extract(t.Context(), append([]byte("junk before the header\n"), pages(says("one"))...), 1<<20); got != "one\f" {
		t.Errorf("with an odd header: got %q, %v", got, err)
	}
}

func TestADamagedPageIsNamedAndLosesNoOther(t *testing.T) {
	file := bytes.Replace(pages(says("one"), says("two"), says("three")), []byte("\n9 0 obj"), []byte("\n9 0 bad"), 1)
	if got, lost, err := Extract(t.Context(), file, 1<<20); got != "one\f\fthree\f" || !slices.Equal(lost, []int{2}) {
		t.Errorf("got %q, %v, %v", got, lost, err)
	}
}

func TestUnreadableFilesSayWhy(t *testing.T) {
	for says, file := range map[string][]byte{
		"run OCR":       pages("0 0 10 10 re f"),
		"cut short":     pages(says("text"))[:40],
		"no PDF header": []byte("plain text"),
		"40,000 pages":  bytes.Replace(pages(says("text")), []byte("/Type /Pages /Count 1"), []byte("/Count 50000         "), 1),
	} {
		if _, _, err := Extract(t.Context(), file, 1<<20); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %s", err, says)
		}
	}
}

func TestCancellingStopsAPageAndFreesItsInstance(t *testing.T) {
	slow := pages(strings.Repeat("q Q ", 500_000))
	for range maxInstances + 1 {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		if _, _, err := Extract(ctx, slow, 1<<20); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		cancel()
	}
	if got, _, err := Extract(t.Context(), pages(says("one")), 1<<20); got != "one\f" {
		t.Errorf("afterwards: got %q, %v", got, err)
	}
}
