package pdftext

import (
	"bytes"
	"compress/zlib"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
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

const wideMap = `/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapName /M def
1 begincodespacerange <0000> <FFFF> endcodespacerange
2 beginbfchar <0001> <6C34> <0002> <FB01> endbfchar
2 beginbfrange <0010> <0029> <0061> <0030> <0031> [<00E5> <00F6>] endbfrange
endcmap CMapName currentdict /CMap defineresource pop end end`

// pages makes a PDF with a standard font /S, a two-byte font /W and a form /X.
func pages(contents ...string) []byte {
	objects := []string{
		"<< /Type /Catalog /Pages 2 0 R >>", "",
		"<< /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
		"<< /Subtype /Type0 /Encoding /Identity-H /ToUnicode 5 0 R /DescendantFonts [<< /W [2 [600] 16 41 500] >>] >>",
		stream("", wideMap),
		stream("/Subtype /Form /Matrix [1 0 0 1 0 -100]", "BT /S 10 Tf (In a form) Tj ET"),
	}
	kids := ""
	for _, content := range contents {
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects, fmt.Sprintf("<< /Type /Page /Contents %d 0 R >>", len(objects)+2), stream("", content))
	}
	objects[1] = "<< /Type /Pages /Kids [" + kids + "] /Resources << /Font << /S 3 0 R /W 4 0 R >> /XObject << /X 6 0 R >> >> >>"
	return build(objects...)
}

var samples = map[string]string{
	"BI /W 2 /H 2 ID \x00(\xff> EI BT /S 10 Tf (After an image) Tj ET":    "After an image",
	`BT /S 10 Tf (Before a cut) Tj <41`:                                   "Before a cut",
	`BT /S 10 Tf 12 TL (Malm\366) Tj (next) ' 0 -30 Td (paragraph) Tj ET`: "Malmö\nnext\n\nparagraph",
	`BT /S 10 Tf [(W) 80 (ord) -300 (gap)] TJ ET`:                         "Word gap",
	`BT /S 10 Tf (illicit) Tj 22 0 Td (word) Tj ET`:                       "illicit word",
	`BT /S 10 Tf (hyphen-) Tj 0 -12 Td (ated) Tj ET`:                      "hyphenated",
	`BT /W 10 Tf <0002> Tj 6 0 Td <0023> Tj 8 0 Td <000100300031> Tj ET`:  "fit 水åö",
	`BT /W 10 Tf 0 1 -1 0 0 0 Tm <0010> Tj 5 0 Td <0011> Tj ET`:           "ab",
	`BT /S 10 Tf (Above) Tj ET /X Do`:                                     "Above\n\nIn a form",
}

func TestPageText(t *testing.T) {
	for content, want := range samples {
		if got, _, err := Extract(t.Context(), pages(content), 1<<20); got != want+"\f" {
			t.Errorf("%s: got %q, %v; want %q", content, got, err, want)
		}
	}
}

func TestADamagedPageIsNamedAndLosesNoOther(t *testing.T) {
	const one, three = "BT /S 10 Tf (one) Tj ET", "BT /S 10 Tf (three) Tj ET"
	whole := pages(one, "BT /S 10 Tf (two) Tj ET", three)
	var packed bytes.Buffer
	packer := zlib.NewWriter(&packed)
	fmt.Fprint(packer, "BT /S 10 Tf (two) Tj ")
	_ = packer.Flush() // and never closed, as in a file that was cut
	const room = "                                                                      "
	withFilter := func(entries string) []byte {
		file := pages(one, room+packed.String(), three)
		old := fmt.Sprintf("<<  /Length %d >>\nstream\n%s", len(room)+packed.Len(), room)
		filtered := fmt.Sprintf("<< %s /Length %d >>\nstream\n", entries, packed.Len())
		return bytes.Replace(file, []byte(old), fmt.Appendf(nil, "%*s", len(old), filtered), 1)
	}
	for name, c := range map[string]struct {
		file   []byte
		second string
	}{
		"a stray operator": {pages(one, "BT /S 10 Tf (two) Tj end (lost) Tj", three), "two"},
		"only numbers":     {pages(one, "BT /S 10 Tf (two) Tj "+strings.Repeat("1 ", maxOperandBytes), three), "two"},
		"a cut stream":     {withFilter("/Filter /FlateDecode"), "two"},
		"vast rows":        {withFilter("/Filter/FlateDecode/DecodeParms<</Predictor 12/Columns 99999999999>>"), ""},
		"a broken object":  {bytes.Replace(whole, []byte("\n9 0 obj"), []byte("\n9 0 bad"), 1), ""},
		"a missing object": {bytes.Replace(whole, []byte(" 9 0 R 11"), []byte(" 9 7 R 11"), 1), ""},
	} {
		got, partial, err := Extract(t.Context(), c.file, 1<<20)
		if got != "one\f"+c.second+"\fthree\f" || !slices.Equal(partial, []int{2}) {
			t.Errorf("%s: got %q, %v, %v", name, got, partial, err)
		}
	}
	if _, partial, err := Extract(t.Context(), whole, 1<<20); partial != nil || err != nil {
		t.Errorf("a sound file: %v, %v", partial, err)
	}
}

func TestUnreadableFilesSayWhy(t *testing.T) {
	const catalog = "<< /Type /Catalog /Pages 2 0 R >>"
	whole := pages("BT /S 10 Tf (text) Tj ET")
	packedIndex := func(entries string) []byte {
		return fmt.Appendf(nil, "%%PDF-1.5\n1 0 obj\n%s\nendobj\nstartxref\n9\n%%%%EOF\n", stream("/Type /XRef "+entries, strings.Repeat("\x01", 99)))
	}
	for _, c := range []struct {
		file []byte
		says string
	}{
		{pages("0 0 10 10 re f"), "run OCR"},
		{whole[:len(whole)/2], "not a PDF that can be read"},
		{bytes.Replace(whole, []byte("/Root"), fmt.Appendf(nil, "/Prev %d /Root", bytes.Index(whole, []byte("xref"))), 1), "not a PDF that can be read"},
		{append(pages(""), make([]byte, 500)...), "run OCR"},
		{[]byte("plain text"), "not a PDF that can be read"},
		// Each of these would have the parser ask for terabytes.
		{bytes.Replace(whole, []byte("xref\n0 "), []byte("xref\n99999999999 "), 1), "index of objects"},
		{packedIndex("/Size 99999999999 /W [1 1 1]"), "index of objects"},
		{packedIndex("/Size 2 /W [1 1 1] /Index [99999999999 1]"), "index of objects"},
		{packedIndex("/Size 2 /W [1 9999999999999 1]"), "index of objects"},
		{build(catalog, "<< /Kids [2 0 R] >>"), "no text"},
	} {
		if _, _, err := Extract(t.Context(), c.file, 1<<20); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("got %v, want %s", err, c.says)
		}
	}
}

func FuzzExtract(f *testing.F) {
	for content := range samples {
		f.Add(pages(content), false)
		f.Add([]byte(content), true)
	}
	f.Fuzz(func(t *testing.T, data []byte, isPage bool) {
		if isPage {
			data = pages(string(data))
		}
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		if text, _, err := Extract(ctx, data, 1<<16); ctx.Err() != nil || !utf8.ValidString(text) {
			t.Errorf("got %q, %v", text, err)
		}
	})
}
